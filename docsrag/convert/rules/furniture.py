"""What the theme put around and among the author's words."""

import re
from collections.abc import Iterator

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL, FURNITURE, PAGER
from docsrag.convert.roles import roles_in, roles_of

_MACHINERY = ("script", "style", "svg", "link", "meta", "title", "canvas", "object", "map")
_NOT_SHOWN = re.compile(r"display:\s*none|visibility:\s*hidden")
_LANDMARKS = ("navigation", "search", "banner", "contentinfo", "menu", "menubar", "toolbar")
_OVERLAYS = ("dialog", "alertdialog", "tooltip", "status")
_SENTENCE_HOLDERS = ("p", "li", "td", "th", "dt", "strong", *dom.HEADINGS)
_SHORT = 400


def drop_machinery(content: Content) -> None:
    for icon in content.tags("svg"):
        # In a table, a tick or a cross is the answer.
        if dom.inside(icon, "td") and (name := icon.get("aria-label") or icon.findtext("title")):
            dom.become(icon, "span", name)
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
        if not _holds_content(form) and dom.length(form) < _SHORT:
            dom.drop(form)
    for button in (*content.tags("button"), *content.find("role=button")):
        in_sentence = dom.inside(button, *_SENTENCE_HOLDERS) or button.tag == "a"
        names_part = dom.has(button, "img", "pre", *dom.HEADINGS) or dom.length(button) > 40
        if CONTROL.fullmatch(dom.text(button)) or not (in_sentence or names_part):
            if not dom.has(button, "img") or dom.text(button):
                dom.drop(button)
    dom.drop_all(
        c for c in content.find("copy") if CONTROL.fullmatch(dom.text(c)) and not dom.has(c, "img")
    )
    etree.strip_elements(content.root, "select", "textarea", "input", with_tail=False)


def drop_navigation(content: Content) -> None:
    if content.authored:
        return
    total = dom.length(content.root)
    menus = []
    for element in _suspects(content):
        roles = roles_of(element)
        if element.tag != "section" and not dom.has(element, "h2", "h3"):
            roles |= roles_in(element.get("id", ""))
        if not content.holds(element) or _holds_content(element) or _is_in_text(element):
            continue
        size = dom.length(element)
        marked = element.tag == "nav" or element.get("role") in _LANDMARKS + _OVERLAYS
        if (marked and (size < _SHORT or dom.link_density(element) > 0.3)) or (
            ("menu" in roles or element.tag in ("aside", "header", "footer")) and _is_menu(element)
        ):
            menus.append(element)
        elif "extra" in roles and size < 0.8 * total:
            dom.drop(element)
        elif "widget" in roles or (
            element.tag == "footer" and not dom.inside(element, "blockquote")
        ):
            if size < min(2 * _SHORT, 0.9 * total) and not dom.has(element, "verbatim"):
                dom.drop(element)
    _drop_menus(content, menus)
    _drop_before_title(content)
    _trim(content, from_end=True)
    _trim(content, from_end=False)


def _suspects(content: Content) -> Iterator[Element]:
    yield from content.tags("nav", "aside", "header", "footer")
    yield from content.find(
        "menu", "widget", "extra", *(f"role={r}" for r in _LANDMARKS + _OVERLAYS)
    )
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


def _drop_before_title(content: Content) -> None:
    """Above the title there are breadcrumbs, labels and the site's name, and rarely a sentence."""
    titles = [title for title in content.root.iter("h1") if dom.text(title)]
    title = next((t for t in titles if dom.link_density(t) < 1), None)
    if title is None:
        return
    above = [
        other
        for inner in (title, *content.ancestors(title))
        for other in inner.itersiblings(preceding=True)
    ]
    if any(dom.has(other, "pre", "h2") and dom.link_density(other) < 0.5 for other in above):
        return
    for other in above:
        written = dom.has(other, "p", "blockquote", "table") or dom.length(other) > 100
        if not written or (dom.link_density(other) > 0.5 and other.tag != "p"):
            dom.drop(other)


def _trim(content: Content, *, from_end: bool) -> None:
    """Drop the stock phrases and pagers that the text begins or ends with."""
    passed = 0
    for leaf in _leaves(content.root, from_end=from_end):
        if not content.holds(leaf):
            continue
        chain = [leaf]
        for outer in content.ancestors(leaf):
            if dom.length(outer) > 200 or dom.has(outer, "pre", "h1", "h2"):
                break
            chain.append(outer)
        stock = [part for part in chain if _is_stock(part)]
        if stock:
            dom.drop(stock[-1])
        elif (passed := passed + 1) > 4:
            return


def _is_stock(element: Element) -> bool:
    if element.tag in ("h1", "pre", "code") or dom.inside(element, "blockquote", "table", "pre"):
        return False
    parent = next(element.iterancestors())
    if element.tag not in dom.BLOCKS and ((element.tail or "") + (parent.text or "")).strip(
        " \n\t|·•-"
    ):
        return False
    words = dom.text(element)
    if len(words) > 200:
        return False
    if element.tag in dom.HEADINGS:
        return bool(FURNITURE.fullmatch(words)) and not element.get("id")
    if FURNITURE.fullmatch(words):
        return True
    links = list(element.iter("a"))
    paging = any({"prev", "next"} & set(link.get("rel", "").split()) for link in links)
    drawn = not dom.has(element, "p", "li") and not dom.inside(element, "p", "li")
    return dom.link_density(element) > 0.6 and (paging or (drawn and bool(PAGER.search(words))))


def _leaves(element: Element, *, from_end: bool) -> Iterator[Element]:
    """The elements that have text of their own, from one end."""
    own = (element.text or "").strip() or any((child.tail or "").strip() for child in element)
    if own and not any(child.tag in dom.BLOCKS for child in element):
        yield element
        return
    for child in list(element.iterchildren(reversed=from_end)):
        yield from _leaves(child, from_end=from_end)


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
    words = " ".join(dom.classes(popup)).lower()
    return (
        not _holds_content(popup)
        and not re.search("trigger|target|anchor", words)
        and (popup.tag == "div" or bool(re.search("text|content|container|inner", words)))
    )
