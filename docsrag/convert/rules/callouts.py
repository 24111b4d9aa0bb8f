"""Callouts as a quote under a bold title, and folds as a bold summary above their body."""

import re

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL
from docsrag.convert.roles import KINDS, names, roles_in, roles_of
from docsrag.convert.writing.render import SCOPE

_ALERT = re.compile(r"\s*\[!(\w+)\][+-]?[ \t]*(?:([^\n]*)\n)?")
_ALARMS = ("warning", "caution", "danger")
_HOLDERS = ("div", "aside", "blockquote", "section", "p", "details", "dl")
_ATTRIBUTES = ("class", "data-callout-type", "data-callout", "data-type", "data-variant", "type")


def quote_callouts(content: Content) -> None:
    for quote in content.tags("blockquote"):
        opening = quote.find("p")
        if opening is not None and (alert := _ALERT.match(opening.text or "")):
            opening.text = (opening.text or "")[alert.end() :]
            _quote(
                content, quote, alert[1].lower(), dom.make("span", alert[2]) if alert[2] else None
            )
        elif len(quote) == 1 and not content.authored and _only_indents(quote):
            quote.tag = "div"
    folds = (fold for fold in content.tags("details") if _kind(fold))
    boxes = list(content.find("callout", "role=note"))
    boxes += (box for box in content.find("kind") if _has_title_of_kind(box))
    # After every signature, or around most of the text, `info` is only a description.
    plain = list(filter(_is_named_only_info, boxes))
    after_code = [
        b for b in plain if (above := b.getprevious()) is not None and dom.has(above, "pre")
    ]
    describes = plain and (len(after_code) > 1 or 3 * len(plain) > len(content.sentences) + 3)
    for box in (*boxes, *folds):
        if _is_callout(box) and not (describes and box in plain):
            _quote(content, box, _kind(box), _title(box))


def _is_named_only_info(box: Element) -> bool:
    as_callout = [name for name in dom.classes(box) if "callout" in roles_in(name)]
    return box.tag == "div" and as_callout == ["info"]


def _has_title_of_kind(box: Element) -> bool:
    title = _title(box)
    return title is not None and dom.text(title).lower().rstrip(":") in KINDS


def _only_indents(quote: Element) -> bool:
    """Hand-written pages set tables and lists of terms in by quoting them."""
    return quote[0].tag in ("table", "dl") and not dom.has_own_text(quote)


def open_folds(content: Content) -> None:
    for fold in content.tags("details"):
        fold.tag = "div"
        summary = fold.find("summary")
        if summary is None or not _continues_headings(fold, summary):
            fold.set(SCOPE, "nested")
        if summary is not None:
            _replace_with_label(content, summary)
    for button in content.tags("button"):
        panel = _panel_of(content, button)
        opens = panel is not None and dom.text(panel) and dom.link_density(panel) < 0.5
        if panel is not None and opens and not dom.has(panel, "h1", "input", "nav", "textarea"):
            panel.set("data-panel", "true")
            if dom.inside(button, *dom.HEADINGS, "p") or (button.tail or "").strip():
                button.tag = "span"
            else:
                _replace_with_label(content, button)


def _continues_headings(fold: Element, summary: Element) -> bool:
    """The fold's summary is a heading like that of the unfolded section before it."""
    heading = dom.first(summary, *dom.HEADINGS)
    if heading is None or not heading.get("id"):
        return False
    before = (outer.getprevious() for outer in (fold, *anchors.opened_by(fold)))
    section = next((other for other in before if other is not None), None)
    earlier = None if section is None else dom.first(section, *dom.HEADINGS)
    return earlier is not None and earlier.tag == heading.tag and not dom.inside(earlier, "strong")


def _panel_of(content: Content, button: Element) -> Element | None:
    """What a button shows: the element that it names, or the answer under its question."""
    if button.get("aria-controls"):
        return content.ids.get(button.get("aria-controls", ""))
    if target := button.get("data-bs-target") or button.get("data-target"):
        panel = content.ids.get(target.removeprefix("#"))
        return panel if panel is not None and content.has_sentences(panel) else None
    panel = button.getnext()
    folds = "fold" in roles_of(button) or dom.text(button).endswith(("?", "？"))
    return panel if folds and panel is not None and panel.tag in ("div", "p") else None


def _replace_with_label(content: Content, title: Element) -> None:
    # A fold that opens a tab may repeat the tab's name.
    tab = next(filter(None, (outer.get("data-panel") for outer in title.iterancestors())), "")
    says_nothing = CONTROL.fullmatch(dom.text(title)) or dom.text(title) == tab
    if says_nothing or _says_open_and_close(title):
        content.remove(title, "a control")
    else:
        dom.make_label(title)


def _says_open_and_close(title: Element) -> bool:
    """Two labels that differ in one word, such as "Show output" and "Hide output"."""
    labels = [dom.text(part).split() for part in title if dom.text(part)]
    if len(labels) != 2 or len(labels[0]) != len(labels[1]) or len(labels[0]) < 2:
        return False
    return sum(one != other for one, other in zip(*labels, strict=True)) == 1


def _is_callout(box: Element) -> bool:
    if (box.tag not in _HOLDERS and "-" not in str(box.tag)) or dom.has(box, "h1", "nav"):
        return False
    if (summary := box.find("summary")) is not None and _says_open_and_close(summary):
        return False
    if box.tag == "details" and _kind(box) == "info" and "alert" in dom.classes(box):
        return False  # some themes colour every fold like a callout
    marked = box.get("class") or box.get("role")
    return bool(marked and dom.text(box)) and dom.link_density(box) < 0.95


def _kind(box: Element) -> str:
    spelt = " ".join(names(" ".join(box.get(name, "") for name in _ATTRIBUTES)))
    words = re.split(
        "[ -]", re.sub(r"\bwarn\b", "warning", spelt).replace("macro-information", "info")
    )
    # `note` and `hint` are kinds, and also what some themes call every callout.
    found = [word for word in words if word in KINDS and (word != "hint" or "admonition" in words)]
    return min(found, key=lambda kind: kind in ("note", "hint"), default="")


def _title(box: Element) -> Element | None:
    """The element at the start of the box that its theme marks as the title."""
    outer = box
    while not (outer.text or "").strip():
        first = next((child for child in outer if dom.text(child)), None)
        if first is None or first.tag == "pre":
            break
        if first.tag in ("summary", "dt") or "title" in roles_of(first):
            return first if dom.length(first) < 200 and dom.text(first) != dom.text(box) else None
        if dom.text(first).lower().rstrip(":") in KINDS and not (first.tail or "").strip():
            return first
        outer = first
    return None


def _opens_with_kind(box: Element) -> bool:
    bold = dom.first(box, "b", "strong")
    if bold is not None and box in anchors.opened_by(bold) and dom.text(bold).lower() in KINDS:
        return True
    return bool(re.match(rf"({'|'.join(KINDS)})\s*[:!]", dom.text(box), re.I))


def _quote(content: Content, box: Element, kind: str, title: Element | None) -> None:
    for icon in list(box.iterdescendants("div")):
        if dom.is_first(icon) and re.fullmatch(r"\W{1,3}", dom.text(icon)):
            content.remove(icon, "an icon")
    name = dom.text(title) if title is not None else ""
    if title is not None and name.lower().rstrip(":") not in KINDS:
        if title.tag in dom.HEADINGS:
            title.tag = "span"
        title.attrib.clear()
        if kind in _ALARMS and kind not in name.lower():
            title.text = f"{kind.title()}: {title.text or ''}"
        dom.prepend(box, dom.label(title))
    elif title is not None:
        dom.drop(title)
        dom.prepend(box, dom.label(name.rstrip(":").title()))
    elif kind and not _opens_with_kind(box):
        dom.prepend(box, dom.label(kind.title()))
    box.tag = "blockquote"
    box.attrib.clear()
