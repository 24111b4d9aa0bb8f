"""Furniture that only its place gives away: above the title, and at either end of the text."""

from collections.abc import Iterator

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import ARROWED, FURNITURE, PAGER

# How many lines of the author's may be passed on the way in from an end.
_DEPTH = 4


def drop_above_title(content: Content) -> None:
    """There stand breadcrumbs, labels and the site's name, and rarely a sentence."""
    titles = (title for title in content.root.iter("h1") if dom.text(title))
    title = next((title for title in titles if dom.link_density(title) < 1), None)
    if title is None or content.authored:
        return
    above = [
        other
        for inner in (title, *content.ancestors(title))
        for other in inner.itersiblings(preceding=True)
    ]
    # An h1 that comes after code, or after a section, is not where the page begins.
    for other in above:
        section = other.tag == "h2" or (dom.has(other, "h2") and dom.length(other) > 200)
        if dom.has(other, "pre") or (section and dom.link_density(other) < 0.5):
            return
    for other in above:
        written = dom.has(other, "p", "blockquote", "th") or dom.length(other) > 100
        if not written or (dom.link_density(other) > 0.5 and other.tag != "p"):
            dom.drop(other)


def trim_ends(content: Content) -> None:
    """Drop the stock phrases and pagers that the text ends or begins with."""
    for from_end in () if content.authored else (True, False):
        passed = 0
        for leaf in filter(content.holds, _leaves(content.root, from_end=from_end)):
            chain = [leaf]
            for outer in content.ancestors(leaf):
                if dom.has(outer, "pre", "h1", "h2") or dom.length(outer) > 200:
                    break
                chain.append(outer)
            last = from_end and not passed
            if passed and dom.inside(leaf, "li"):
                break  # a list that holds the author's words is the author's
            if stock := [part for part in chain if _is_stock(part) or (last and _is_pair(part))]:
                # A link that says "Next page" also says which.
                dom.drop(next(stock[-1].iterancestors("a"), stock[-1]))
            elif (passed := passed + 1) > _DEPTH:
                break


def _is_pair(element: Element) -> bool:
    """Two bare links side by side, under no heading: the pages before and after."""
    links = [child for child in element if child.tag == "a" and "//" not in child.get("href", "")]
    before = element.getprevious()
    headed = before is not None and (before.tag in dom.HEADINGS or dom.text(before).endswith(":"))
    bare = element.tag == "div" and not dom.has(element, "p", "img", *dom.HEADINGS)
    return (
        bare and len(links) == len(element) == 2 and dom.link_density(element) == 1 and not headed
    )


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
    dated = element.tag != "td" and [dom.text(time) for time in element.iter("time")] == [words]
    bare = element.tag == "a" and not dom.inside(element, "p", "li")
    if dated or (bare and words.strip("[]").lower() == "source"):
        return True
    if FURNITURE.fullmatch(words) or (dom.has(element, "a") and ARROWED.match(words)):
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
