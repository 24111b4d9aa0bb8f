"""What no reader reads: scripts, hidden text, icons, popups and controls."""

import re

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL
from docsrag.convert.roles import roles_of

_MACHINERY = ("script", "style", "svg", "link", "meta", "title", "canvas", "object", "map")
_NOT_SHOWN = re.compile(r"display:\s*none|visibility:\s*hidden")
_SENTENCE_HOLDERS = ("p", "li", "td", "th", "dt", "strong", *dom.HEADINGS)
_SHORT_FORM = 400
_TICKS = {
    "✓": re.compile(r"\b(check|checkmark|tick)\b"),
    "✗": re.compile(r"\b(xmark|times|cross|close)\b|[a-z]-x(-circle)?(?![\w-])"),
}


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
            dom.become(icon, "span", name)


def drop_machinery(content: Content) -> None:
    etree.strip_elements(content.root, *_MACHINERY, with_tail=False)
    for inert in content.tags("noscript", "template"):
        if dom.has(inert, "pre") or inert.get("shadowrootmode"):
            inert.tag = "div"
        else:
            dom.drop(inert)


def drop_unseen(content: Content) -> None:
    """What no reader sees, unless a click would show it."""
    if content.authored:
        return
    for element in content.find("unseen", "@hidden", "@aria-hidden", "@style"):
        if _is_unseen(element) and not _can_be_opened(element):
            dom.drop(element)
    dom.drop_all(icon for icon in content.find("icon") if dom.length(icon) < 30)
    dom.drop_all(
        popup
        for popup in content.find("popup")
        if popup.tag in ("div", "span") and _is_aside(popup)
    )
    for twin in (*content.find("dark"), *content.tags("img")):
        dark = "dark" in roles_of(twin) or re.search("#(only|gh)-dark", twin.get("src", ""))
        if dark and dom.has(twin, "img") and not dom.text(twin):
            dom.drop(twin)


def drop_controls(content: Content) -> None:
    for form in content.tags("form", "dialog"):
        if not dom.has(form, "pre", "h1", "main") and dom.length(form) < _SHORT_FORM:
            dom.drop(form)
    for button in (*content.tags("button"), *content.find("role=button")):
        in_sentence = dom.inside(button, *_SENTENCE_HOLDERS) or (button.tail or "").strip()
        # A control says one short thing; a row that opens says more.
        wraps = dom.has(button, "img", "pre", "p", "code", *dom.HEADINGS) or dom.length(button) > 40
        wraps |= len({piece.strip() for piece in button.itertext()} - {""}) > 1
        stock = dom.text(button) and CONTROL.fullmatch(dom.text(button))
        if stock or not (in_sentence or wraps or button.tag == "a"):
            dom.drop(button)
        elif wraps and not in_sentence:
            for part in button:
                part.tail = part.tail or " "
    for copier in content.find("copy"):
        if CONTROL.fullmatch(dom.text(copier)) and not dom.has(copier, "img"):
            dom.drop(copier)
    etree.strip_elements(content.root, "select", "textarea", "input", with_tail=False)


def _is_unseen(element: Element) -> bool:
    if element.get("hidden") not in (None, "until-found") or "unseen" in roles_of(element):
        return True
    if element.get("aria-hidden") == "true":
        return True
    return bool(_NOT_SHOWN.search(element.get("style", "")))


def _can_be_opened(element: Element) -> bool:
    if element.get("data-panel") or dom.has(element, "pre", "main"):
        return True
    if element.find(".//*[@data-panel]") is not None or element.get("role") == "region":
        return True
    near = roles_of(element) | roles_of(next(element.iterancestors()))
    return (
        element.tag in dom.BLOCKS
        and bool(near & {"fold", "tabs"})
        and dom.link_density(element) < 0.5
    )


def _is_aside(popup: Element) -> bool:
    """A popup's own box, as against the words that open it."""
    words = popup.get("class", "").lower()
    if dom.has(popup, "pre", "h1") or re.search("trigger|target|anchor", words):
        return False
    return popup.tag == "div" or bool(re.search("text|content|container|inner", words))
