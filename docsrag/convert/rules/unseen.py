"""What is not in plain sight: scripts, icons, drawings, popups and hidden text."""

import re
from collections import Counter
from itertools import islice

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL
from docsrag.convert.roles import FURNITURE_ARIA_ROLES, all_roles, is_hidden, roles_of
from docsrag.convert.sentences import is_sentence, word_count
from docsrag.convert.untrusted import addresses_a_model

_MACHINERY = ("script", "style", "svg", "link", "meta", "title", "canvas", "object", "map")
_TICKS = {
    "✓": re.compile(r"\b(check|checkmark|tick)\b"),
    "✗": re.compile(r"\b(xmark|times|cross|close)\b|[a-z]-x(-circle)?(?![\w-])"),
}
_DRAWING = "a drawing, whose labels are kept"
_HIDING_ATTRIBUTES = {"hidden", "style", "aria-hidden"}


def name_ticks(content: Content) -> None:
    """In a table, a tick or a cross is the answer."""
    for icon in content.tags("svg", "i"):
        cells = (a for a in icon.iterancestors() if a.tag == "td" or a.get("role") == "cell")
        if (cell := next(cells, None)) is None or (icon.tag == "i" and dom.text(icon)):
            continue
        name = icon.get("aria-label") or icon.findtext("title")
        if not name and not dom.text(cell) and not dom.inside(icon, "button"):
            words = f"{icon.get('class', '')} {icon.get('data-icon', '')}"
            name = next((sign for sign, known in _TICKS.items() if known.search(words)), "")
        if name:
            content.replace(icon, dom.make("span", name), _DRAWING)


def read_drawings(content: Content) -> None:
    """A drawing's description and labels become a paragraph. An icon has a label at most."""
    for drawing in content.tags("svg"):
        if dom.inside(drawing, "a", "button", "mjx-container", *dom.HEADINGS):
            continue
        labels = [dom.spaced_line(part) for part in drawing.iter("text", "foreignobject")]
        described = [dom.text(part) for part in drawing.iterchildren("title", "desc")]
        described = [text for text in described if not re.match("Created (with|using) ", text)]
        worded = list(dict.fromkeys(label for label in labels if re.search(r"\w", label)))
        if word_count(" ".join(worded)) > 1 or any(map(is_sentence, described)):
            text = " · ".join(filter(None, [*described, *worded]))
            tag = "span" if dom.inside(drawing, "p") else "div"
            content.replace(drawing, dom.make(tag, f" {text} "), _DRAWING)
        elif (name := drawing.get("aria-label")) and _stands_for_word(drawing):
            content.replace(drawing, dom.make("span", name), _DRAWING)


def _stands_for_word(icon: Element) -> bool:
    return bool(dom.text_before(icon).strip() and (icon.tail or "").strip())


def drop_machinery(content: Content) -> None:
    content.remove_all(content.tags(*_MACHINERY), "a script or an icon", is_certain=True)
    for inert in content.tags("noscript", "template"):
        if dom.has(inert, "pre") or inert.get("shadowrootmode"):
            inert.tag = "div"
        elif inert.tag == "noscript" and dom.has(inert, "img") and not dom.text(inert):
            _use_fallback_picture(inert)
        else:
            content.remove(inert, "hidden text", is_certain=True)


def _use_fallback_picture(fallback: Element) -> None:
    """A lazy loader puts a placeholder before the picture that it shows without scripts."""
    fallback.tag = "span"
    if (placeholder := fallback.getprevious()) is not None and placeholder.tag == "img":
        dom.drop(placeholder)


def show_values(content: Content) -> None:
    """A field that cannot be edited only shows a value to copy."""
    for field in content.tags("input", "textarea"):
        if field.get("readonly") is None or field.get("type", "text") not in ("text", "url"):
            continue
        value = field.get("value") or field.text or ""
        if value.strip() and value != content.url and not is_hidden(field):
            dom.become(field, "pre" if field.tag == "textarea" else "code", value)


def drop_hidden(content: Content) -> None:
    """What no reader sees, unless a click or a script would show it."""
    if content.authored:
        return
    marked = content.find("unseen", "@hidden", "@aria-hidden", "@style")
    hidden = [e for e in marked if is_hidden(e) or e.get("aria-hidden") == "true"]
    copies = Counter(content.sentences.values() if hidden else ())
    for element in filter(content.holds, hidden):
        if _is_panel(element) or _speaks_for_cell(element):
            continue
        own = [content.sentences[part] for part in element.iter() if part in content.sentences]
        repeats = bool(own) and all(copies[sentence] > 1 for sentence in own)
        if repeats or not _is_revealed(element, bool(own)):
            copies.subtract(own)
            content.remove(element, "hidden text", is_certain=repeats)
    content.remove_all((icon for icon in content.find("icon") if dom.length(icon) < 30), "an icon")
    for twin in (*content.find("dark"), *content.tags("img")):
        dark = "dark" in roles_of(twin) or re.search("#(only|gh)-dark", twin.get("src", ""))
        if dark and dom.has(twin, "img") and not dom.text(twin):
            dom.drop(twin)


def _speaks_for_cell(element: Element) -> bool:
    """Words for screen readers that are all a cell says, where the eye gets an icon."""
    if "spoken" not in roles_of(element) or dom.inside(element, "button"):
        return False
    cell = next(element.iterancestors("td"), None)
    return cell is not None and dom.text(cell) == dom.text(element)


def _is_panel(element: Element) -> bool:
    if element.get("data-panel") or element.tag == "tr" or dom.has(element, "pre", "main"):
        return True
    if element.find(".//*[@data-panel]") is not None or element.get("role") == "region":
        return True
    near = roles_of(element) | roles_of(next(element.iterancestors()))
    folds = element.tag in dom.BLOCKS and bool(near & {"fold", "tabs"})
    return folds and dom.link_density(element) < 0.5


def _is_revealed(element: Element, has_sentences: bool) -> bool:
    """Whether it is an author's text that a script can reach and show."""
    text = dom.text(element)
    if all_roles(element) & {"spoken", "menu", "widget", "edge", "copy"} or not text:
        return False
    if dom.link_density(element) > 0.5 or "llms.txt" in text or addresses_a_model(text):
        return False
    if element.get("role") in ("alert", "status") or element.get("aria-live"):
        return False
    # A message about the page's state waits for an event, where a fold waits for its control.
    is_message = any("message" in roles_of(part) for part in islice(element.iter(), 3))
    if is_message or not (has_sentences or is_sentence(text)):
        return element.tag in dom.BLOCKS and _follows_control(element)
    named = not _HIDING_ATTRIBUTES.issuperset(element.attrib) or not is_hidden(element)
    structured = len(element) > 1 or dom.has(element, "li", "td", "dd")
    return named or structured or _follows_control(element)


def _follows_control(element: Element) -> bool:
    before = element.getprevious()
    if before is None or dom.length(before) > 200:
        return False
    controls = [part for part in before.iter() if _is_control(part)]
    return len(controls) == 1  # several make a toolbar


def _is_control(element: Element) -> bool:
    leads_nowhere = element.get("href", "/").startswith(("#", "javascript:"))
    return element.tag == "button" or bool(element.get("onclick")) or leads_nowhere


def open_popups(content: Content) -> None:
    """What a popup says goes in brackets, after the words that open it."""
    for aside in () if content.authored else content.find("@style", "@hidden"):
        if _expands_words(aside):
            dom.become(aside, "span", f" ({dom.text(aside)})")
    for popup in () if content.authored else content.find("popup", "role=tooltip"):
        if not _is_popups_box(popup) or popup.get("role") in FURNITURE_ARIA_ROLES:
            continue
        text = dom.text(popup)
        labels_control = "copy" in roles_of(popup) or CONTROL.fullmatch(text)
        in_name = dom.inside(popup, "code", "button", *dom.HEADINGS)
        if labels_control or in_name or word_count(text) < 3 or dom.link_density(popup) > 0.6:
            content.remove(popup, "a tooltip")
            continue
        for attribute in (*_HIDING_ATTRIBUTES, "role", "class"):
            popup.attrib.pop(attribute, None)
        is_in_line = popup.tag == "span" or dom.inside(popup, "p", "li", "td", "span", "a")
        if is_in_line and not dom.has(popup, "li", "table"):
            for part in list(popup.iter(*dom.BLOCKS)):
                dom.pad(part)
                part.tag = "span"
            dom.become(popup, "span", f" ({dom.text(popup)})")


def _expands_words(span: Element) -> bool:
    """Hidden words within a sentence, which the link right before them shows."""
    if span.tag != "span" or not is_hidden(span) or dom.has(span, *dom.BLOCKS):
        return False
    link = span.getprevious()
    if link is None or not link.get("href", "").startswith("javascript:") or link.tail:
        return False
    return bool(dom.text_before(link).strip()) and word_count(dom.text(span)) > 2


def _is_popups_box(popup: Element) -> bool:
    """As against the words that open it."""
    names = popup.get("class", "").lower()
    if dom.has(popup, "pre", "h1") or re.search("trigger|target|anchor", names):
        return False
    inner = (part for part in popup.iterdescendants() if "popup" in roles_of(part))
    if any(map(dom.has_text, inner)) and dom.has_own_text(popup):
        return False
    if popup.tag == "div" or popup.get("role") == "tooltip":
        return True
    return popup.tag == "span" and bool(re.search("text|content|container|inner", names))
