"""Menus and widgets. A name makes an element a suspect; only its shape convicts it."""

from collections.abc import Iterator

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import FURNITURE
from docsrag.convert.roles import roles_in, roles_of

_ARIA_ROLES = (
    "navigation", "search", "banner", "contentinfo", "menu", "menubar", "toolbar", "dialog",
    "alertdialog", "tooltip", "status",
)  # fmt: skip
_SHORT = 400


def drop_navigation(content: Content) -> None:
    if content.authored:
        return
    total = dom.length(content.root)
    menus = []
    for element in filter(content.holds, _suspects(content)):
        if _holds_content(element) or _is_in_text(element):
            continue
        roles, size = _roles(element), dom.length(element)
        marked = element.tag == "nav" or element.get("role") in _ARIA_ROLES
        named = "menu" in roles or element.tag in ("aside", "header", "footer")
        footer = element.tag == "footer" and not dom.inside(element, "blockquote", "figure")
        small = size < min(2 * _SHORT, 0.9 * total) and not dom.has(element, "verbatim")
        if (marked and (size < _SHORT or dom.link_density(element) > 0.3)) or (
            named and _is_menu(element)
        ):
            menus.append(element)
        elif ("extra" in roles and size < 0.8 * total) or (("widget" in roles or footer) and small):
            dom.drop(element)
    _drop_menus(content, [*menus, *_captioned_lists(content)])


def _captioned_lists(content: Content) -> Iterator[Element]:
    """Links under a theme's "Table of contents", which unlike an author's has no anchor."""
    for heading in content.tags(*dom.HEADINGS[1:]):
        links = heading.getnext()
        if links is None or links.tag not in ("ul", "ol") or heading.get("id"):
            continue
        if FURNITURE.fullmatch(dom.text(heading)) and dom.link_density(links) > 0.9:
            yield links


def _roles(element: Element) -> frozenset[str]:
    """A section's id, and that of a heading's wrapper, is the author's word and tells nothing."""
    headed = len(element) > 0 and element[0].tag in dom.HEADINGS and dom.has(element, "p")
    own_id = element.tag == "section" or "section" in dom.classes(element) or headed
    return roles_of(element) | roles_in("" if own_id else element.get("id", ""))


def _suspects(content: Content) -> Iterator[Element]:
    yield from content.tags("nav", "aside", "header", "footer")
    yield from content.find("menu", "widget", "extra", *(f"role={r}" for r in _ARIA_ROLES))
    for element in content.find("@id"):
        if element.tag != "span" and roles_in(element.get("id", "")) & {"menu", "widget", "extra"}:
            yield element


def _holds_content(element: Element) -> bool:
    if element.tag in dom.HEADINGS or dom.has(element, "pre", "main"):
        return True
    # A site's name in its banner is an h1 too, and a link home.
    return any(dom.link_density(title) < 1 for title in element.iter("h1") if dom.text(title))


def _is_in_text(element: Element) -> bool:
    if element.tag in dom.BLOCKS and element.tag not in ("td", "th", "tr", "li"):
        return False
    return element.tag in dom.BLOCKS or (
        dom.inside(element, "p", "td", "li", *dom.HEADINGS) and "widget" not in roles_of(element)
    )


def _is_menu(element: Element) -> bool:
    if (
        element.tag == "header"
        and dom.has(element, *dom.HEADINGS)
        and len(element.findall(".//a")) < 3
    ):
        return False
    unlinked = dom.length(element) * (1 - dom.link_density(element))
    prose = any(dom.length(p) > 60 and dom.link_density(p) < 0.5 for p in element.iter("p"))
    return (
        dom.has(element, "a") and not prose and (dom.link_density(element) > 0.6 or unlinked < 30)
    )


def _drop_menus(content: Content, menus: list[Element]) -> None:
    """A page that is nothing but a list of links keeps it."""
    listed = set(menus)
    menus = [menu for menu in dict.fromkeys(menus) if listed.isdisjoint(menu.iterancestors())]
    titles = [h for h in content.root.iter(*dom.HEADINGS) if listed.isdisjoint(h.iterancestors())]
    rest = dom.length(content.root) - sum(map(dom.length, [*menus, *titles]))
    if rest <= 0 and titles:
        beside = list(titles[0].itersiblings())
        menus = [menu for menu in menus if not any(dom.contains(b, menu) for b in beside)]
    for menu in menus:
        caption = menu.getprevious()
        if caption is not None and FURNITURE.match(dom.text(caption)) and dom.length(caption) < 30:
            dom.drop(caption)
        dom.drop(menu)
