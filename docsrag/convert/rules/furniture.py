"""Menus and widgets. A name makes an element a suspect; only its shape convicts it."""

from collections.abc import Iterator
from functools import cache

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.ownership import is_marked_as_furniture
from docsrag.convert.phrases import FURNITURE
from docsrag.convert.roles import (
    FURNITURE_ARIA_ROLES,
    all_roles,
    roles_in,
    roles_of,
)
from docsrag.convert.sentences import word_count

_LANDMARKS = ("nav", "aside", "header", "footer")
_SHORT = 400


def drop_navigation(content: Content) -> None:
    if content.authored:
        return
    total = cache(lambda: dom.length(content.root))
    menus = []
    for element in filter(content.holds, _suspects(content)):
        if _holds_content(content, element) or _is_in_text(element):
            continue
        roles, size = all_roles(element), dom.length(element)
        marked = element.tag == "nav" or element.get("role") in FURNITURE_ARIA_ROLES
        named = "menu" in roles or element.tag in ("aside", "header", "footer")
        if (marked and (size < _SHORT or dom.link_density(element) > 0.3)) or (
            named and _is_menu(content, element)
        ):
            menus.append(element)
        elif ("comments" in roles and size < 0.8 * total() and _is_extra(content, element)) or (
            size < 2 * _SHORT and _is_widget(content, element) and size < 0.9 * total()
        ):
            content.remove(element, "furniture")
    _drop_menus(content, [*menus, *_captioned_lists(content), *_link_boxes(content)])


def _is_extra(content: Content, element: Element) -> bool:
    """Readers' comments and other posts come with forms, dates, pictures, links or in a list."""
    if not content.has_sentences(element) or element in content.with_controls:
        return True
    return dom.has(element, "time", "img", "li", "article") or dom.link_density(element) > 0.05


def _is_widget(content: Content, element: Element) -> bool:
    """A small box with a widget's name. With a sentence in it, it also needs a widget's place."""
    footer = element.tag == "footer" and not dom.inside(element, "blockquote", "figure")
    if not (footer or "widget" in all_roles(element)) or dom.has(element, "verbatim"):
        return False
    if not content.has_sentences(element) or is_marked_as_furniture(element):
        return True
    if any(heading.get("id") for heading in element.iter(*dom.HEADINGS)):
        return False
    way = (element, *content.ancestors(element))
    later = [other for inner in way for other in inner.itersiblings()]
    opens_page = any(map(content.holds_title, later))
    ends_page = not any(content.has_sentences(other) and not _is_suspect(other) for other in later)
    among_paragraphs = (
        element.tag == "p" and next(element.itersiblings("p", preceding=True), None) is not None
    )
    box = next(element.iterancestors())
    in_form = (
        box in content.with_controls
        and dom.length(box) < 2 * _SHORT
        and not content.holds_title(box)
    )
    return (
        element in content.with_controls
        or in_form
        or opens_page
        or (ends_page and not among_paragraphs)
    )


def _is_suspect(element: Element) -> bool:
    return element.tag in _LANDMARKS or bool(all_roles(element) & {"menu", "widget", "comments"})


def _captioned_lists(content: Content) -> Iterator[Element]:
    """Links under a theme's "Table of contents", which unlike an author's has no anchor."""
    for heading in content.tags(*dom.HEADINGS[1:]):
        links = heading.getnext()
        if links is None or links.tag not in ("ul", "ol") or heading.get("id"):
            continue
        if FURNITURE.fullmatch(dom.text(heading)) and dom.link_density(links) > 0.9:
            yield links


def _link_boxes(content: Content) -> Iterator[Element]:
    """A box of links under captions, which opens with links to the page's own headings."""
    for caption in content.tags(*dom.HEADINGS[1:]):
        box, links = next(caption.iterancestors()), caption.getnext()
        if box.tag not in ("div", "aside") or content.has_sentences(box) or not content.holds(box):
            continue
        if links is None or links.tag not in ("ul", "ol") or not dom.is_first(caption):
            continue
        anchors = {heading.get("id") for heading in box.iter(*dom.HEADINGS)}
        if anchors - {"", box.get("id")} or dom.has(box, "pre"):
            continue
        targets = [content.ids.get(content.fragment(link)) for link in links.iter("a")]
        own = [
            t
            for t in targets
            if t is not None and dom.has(next(t.iterancestors(), t), *dom.HEADINGS)
        ]
        if targets and own == targets and dom.link_density(box) > 0.5:
            yield box


def _suspects(content: Content) -> Iterator[Element]:
    yield from content.tags(*_LANDMARKS)
    yield from content.find(
        "menu", "widget", "comments", *(f"role={r}" for r in FURNITURE_ARIA_ROLES)
    )
    for element in content.find("@id"):
        if element.tag != "span" and roles_in(element.get("id", "")) & {
            "menu",
            "widget",
            "comments",
        }:
            yield element


def _holds_content(content: Content, element: Element) -> bool:
    return (
        element.tag in dom.HEADINGS
        or dom.has(element, "pre", "main")
        or content.holds_title(element)
    )


def _is_in_text(element: Element) -> bool:
    if element.tag in dom.BLOCKS and element.tag not in ("td", "th", "tr", "li"):
        return False
    return element.tag in dom.BLOCKS or (
        dom.inside(element, "p", "td", "li", *dom.HEADINGS) and "widget" not in roles_of(element)
    )


def _is_menu(content: Content, element: Element) -> bool:
    if (
        element.tag == "header"
        and dom.has(element, *dom.HEADINGS)
        and len(element.findall(".//a")) < 3
    ):
        return False
    if not dom.has(element, "a") or content.has_sentences(element):
        return False
    lines = element.iter("p", "dd")
    if any(word_count(line.text or "") > 4 and not dom.has(line, "a") for line in lines):
        return False
    return dom.link_density(element) > 0.6 or dom.unlinked_length(element) < 30


def _is_caption(element: Element, menu: Element) -> bool:
    """A stock phrase, or a heading with no anchor that has nothing under it but the menu."""
    if FURNITURE.match(dom.text(element)):
        return True
    is_last = not any(map(dom.has_text, menu.itersiblings())) and not (menu.tail or "").strip()
    return element.tag in dom.HEADINGS and not element.get("id") and is_last


def _drop_menus(content: Content, menus: list[Element]) -> None:
    """A page that is nothing but a list of links keeps it."""
    if not menus:
        return
    listed = set(menus)
    menus = [menu for menu in dict.fromkeys(menus) if listed.isdisjoint(menu.iterancestors())]
    titles = [h for h in content.root.iter(*dom.HEADINGS) if listed.isdisjoint(h.iterancestors())]
    rest = dom.length(content.root) - sum(map(dom.length, [*menus, *titles]))
    if titles and rest < _SHORT // 2:
        opening = (titles[0], *anchors.opened_by(titles[0]))
        beside = {other for part in opening for other in part.itersiblings() if other.tag != "nav"}
        own = [m for m in menus if m in beside or not beside.isdisjoint(m.iterancestors())]
        # Under a footer's worth of text, the list has to be much the longer.
        kept = {menu for menu in own if rest <= 0 or dom.length(menu) > 5 * rest}
        menus = [menu for menu in menus if menu not in kept]
    for menu in menus:
        caption = menu.getprevious()
        if caption is not None and dom.length(caption) < 30 and _is_caption(caption, menu):
            content.remove(caption, "furniture")
        content.remove(menu, "furniture")
