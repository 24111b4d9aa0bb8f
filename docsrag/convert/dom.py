"""Small operations on lxml trees."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias, cast

from lxml import etree

Element: TypeAlias = etree._Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd",
    "details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header",
    "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary",
    "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul",
})  # fmt: skip
_INVISIBLE = re.compile("[\u200b\ufeff\u00ad\ue000-\uf8ff]")
_PIECES = etree.XPath("descendant::text()", smart_strings=False)  # twice as fast as `itertext`


def raw_text(element: Element) -> str:
    if not len(element):  # far quicker than serialising it
        return element.text or ""
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def pieces(element: Element) -> list[str]:
    """The text, split wherever a tag stands."""
    return cast("list[str]", _PIECES(element))


def spaced_text(element: Element) -> str:
    """With a space wherever a tag stands, so that no two words are joined."""
    return " ".join(pieces(element))


def spaced_line(element: Element) -> str:
    """`spaced_text`, on one line."""
    return " ".join(spaced_text(element).split())


def text(element: Element) -> str:
    """What a reader sees, on one line."""
    return " ".join(visible(raw_text(element)).split())


def has_text(element: Element) -> bool:
    if element.text and visible(element.text).strip():
        return True
    for child in element:  # noqa: SIM110 (a generator costs more than the test)
        if has_text(child) or visible(child.tail or "").strip():
            return True
    return False


def visible(string: str) -> str:
    """Without zero-width spaces, soft hyphens and icon fonts' characters."""
    return string if string.isascii() else _INVISIBLE.sub("", string)


def length(element: Element) -> int:
    return len("".join(raw_text(element).split()))


def is_longer(element: Element, limit: int) -> bool:
    """Whether its `length` is over the limit, without reading all of a long one."""
    total = 0
    for piece in element.itertext():
        if (total := total + len("".join(piece.split()))) > limit:
            return True
    return False


def link_density(element: Element) -> float:
    links = (link for link in element.iter("a", "button") if link.get("name") is None)
    linked = sum(map(length, links))
    return min(linked / max(length(element), 1), 1.0)


def unlinked_length(element: Element) -> float:
    return length(element) * (1 - link_density(element))


def has_own_text(element: Element) -> bool:
    return bool("".join([element.text or "", *[child.tail or "" for child in element]]).strip())


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def first(element: Element, *tags: str) -> Element | None:
    return next(element.iter(*tags), None)


def has(element: Element, *tags: str) -> bool:
    if not len(element):  # far quicker than setting up a search
        return element.tag in tags
    return first(element, *tags) is not None


def inside(element: Element, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def block_around(element: Element) -> Element:
    return next(outer for outer in element.iterancestors() if outer.tag in BLOCKS)


def contains(outer: Element, inner: Element) -> bool:
    return outer is inner or outer in inner.iterancestors()


def with_ancestors(elements: Iterable[Element | None]) -> set[Element]:
    found: set[Element] = set()
    for outer in elements:
        while outer is not None and outer not in found:
            found.add(outer)
            outer = outer.getparent()
    return found


def comes_before(one: Element, other: Element) -> bool:
    order = one.getroottree().getroot().iter(str(one.tag), str(other.tag))
    return next(part for part in order if part is one or part is other) is one


def is_first(element: Element) -> bool:
    """Whether no text comes before it in its parent."""
    parent = element.getparent()
    if parent is None or (parent.text or "").strip():
        return False
    earlier = element.itersiblings(preceding=True)
    return not any((other.tail or "").strip() or has_text(other) for other in earlier)


def make(tag: str, content: str = "", *children: Element, **attributes: str) -> Element:
    # In the children's own document, or lxml would move each of their descendants there and back.
    element = (children[0].makeelement if children else etree.Element)(tag, attributes)
    element.text = content
    for child in children:
        drop(child)
        element.append(child)
    return element


def label(title: str | Element) -> Element:
    """The bold line that names a tab, callout, fold, term or file."""
    if isinstance(title, str):
        return make("p", "", make("strong", title))
    if has(title, "pre", *HEADINGS):
        return make("div", "", title)
    for part in list(title.iter()):
        if part.tag in BLOCKS:
            part.tag, part.tail = "span", " " + (part.tail or "")
        elif part.tag in ("button", "label"):
            part.tag = "span"
    return make("p", "", make("strong", "", title))


def make_label(title: Element) -> None:
    """Turn an element into a label, in its place."""
    title.addprevious(holder := make("div"))
    holder.append(label(title))


def drop(element: Element) -> None:
    """Take an element out of its tree, leaving the text that follows it."""
    parent = element.getparent()
    if parent is None:
        return
    if element.tail:
        set_text_before(element, text_before(element) + element.tail)
        element.tail = None
    parent.remove(element)


def text_before(element: Element) -> str:
    """The text between the element and its previous sibling, or the start of its parent."""
    previous = element.getprevious()
    return (next(element.iterancestors()).text if previous is None else previous.tail) or ""


def set_text_before(element: Element, text: str) -> None:
    if (previous := element.getprevious()) is None:
        next(element.iterancestors()).text = text
    else:
        previous.tail = text


def pad(element: Element) -> None:
    """Put a space on each side of an inline element."""
    set_text_before(element, text_before(element) + " ")
    element.tail = " " + (element.tail or "")


def prepend(parent: Element, child: Element) -> None:
    drop(child)
    child.tail, parent.text = parent.text, None
    parent.insert(0, child)


def wrap_loose_text(parent: Element) -> None:
    """Give each run of text that stands between the parent's blocks a `div` of its own."""
    if not has_own_text(parent):
        return
    runs = [make("div", parent.text or "")]
    parent.text = None
    parent.insert(0, runs[0])
    for child in parent[1:]:
        if child.tag in BLOCKS or (len(child) and has(child, *BLOCKS)):
            runs.append(make("div", child.tail or ""))
            child.tail = None
            child.addnext(runs[-1])
        else:
            runs[-1].append(child)
    drop_all(run for run in runs if not len(run) and not has_text(run))


def become(element: Element, tag: str, content: str = "", **attributes: str) -> None:
    """Turn an element into another, in its place."""
    element.clear(keep_tail=True)
    element.tag, element.text = tag, content
    element.attrib.update(attributes)


def select(element: Element, selector: str) -> list[Element]:
    return cast("list[Element]", compiled(selector)(element)) if selector else []


def drop_all(elements: Iterable[Element]) -> None:
    for element in list(elements):
        drop(element)


@cache
def compiled(selector: str) -> etree.XPath:
    from parsel import css2xpath

    return etree.XPath(css2xpath(selector))
