"""Furniture that only its place gives away: above the title, and at either end of the text."""

import re
from collections.abc import Iterator

from docsrag.convert import dom, phrases
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import all_roles
from docsrag.convert.sentences import word_count

# How many lines of the author's may be passed on the way in from an end.
_DEPTH = 4
_SHORT = 200
_INDEX = re.compile(r"[./]*+((index|contents|toc)\.\w+)?")


def drop_above_title(content: Content) -> None:
    """There stand breadcrumbs, labels, the site's name and its banners."""
    if content.title is None or not content.holds(content.title):
        return
    way = (content.title, *content.ancestors(content.title))
    above = [other for inner in way for other in inner.itersiblings(preceding=True)]
    if any(_begins_the_text(content, other) for other in above):
        return
    # Once a menu or a logo has been passed on the way up, even a sentence is the site's.
    in_banner = False
    for other in above:
        in_banner |= _is_banner(other) and other.getparent() is not content.title.getparent()
        is_table = dom.has(other, "th") and dom.has(other, "td") and dom.link_density(other) < 0.2
        written = content.has_sentences(other) or is_table or dom.has(other, "blockquote")
        if other.getparent() is content.title.getparent() and dom.has(other, "p"):
            linked = dom.link_density(other)
            is_menu = "menu" in all_roles(other) or (
                linked > 0.5 and len(other.findall(".//a")) > 3
            )
            written = (written or not _is_only_links(other)) and not is_menu
        if in_banner or not written:
            content.remove(other, "furniture")


def _begins_the_text(content: Content, element: Element) -> bool:
    """A title that comes after code, or after a section, is not where the page begins."""
    if dom.has(element, "pre"):
        return True
    section = dom.has(element, "h2") and dom.length(element) > 2 * _SHORT
    return section and content.has_sentences(element) and not _is_banner(element)


def _is_banner(element: Element) -> bool:
    if dom.has(element, "nav", "input") or all_roles(element) & {"menu", "brand"}:
        return True
    return any("brand" in all_roles(part) for part in element.iter("div", "a", "img", "td"))


def trim_ends(content: Content) -> None:
    """Drop the stock phrases and pagers that the text ends or begins with."""
    for from_end in () if content.authored else (True, False):
        passed = 0
        for leaf in filter(content.holds, _leaves(content.root, from_end=from_end)):
            chain = [leaf]
            for outer in content.ancestors(leaf):
                if dom.is_longer(outer, _SHORT) or dom.has(outer, "pre", "h1", "h2"):
                    break
                chain.append(outer)
            # On a page with little else, two links are its content.
            last = from_end and not passed and len(content.sentences) > 2
            if passed and dom.inside(leaf, "li"):
                break  # a list that holds the author's words is the author's
            stock = [
                part
                for part in chain
                if _is_stock(content, part, from_end)
                or (last and _is_pair(part))
                or (from_end and not passed and _is_bar_under_rule(part))
            ]
            if stock:
                # A link that says "Next page" also says which.
                content.remove(next(stock[-1].iterancestors("a"), stock[-1]), "furniture")
            elif (passed := passed + 1) > _DEPTH:
                break


def _is_only_links(element: Element) -> bool:
    """Brackets and bars between links are no words."""
    linked = "".join(dom.text(link) for link in element.iter("a", "button") if not link.get("name"))
    unlinked = sum(map(str.isalnum, dom.text(element))) - sum(map(str.isalnum, linked))
    return bool(linked) and unlinked <= 0


def _is_bar_under_rule(element: Element) -> bool:
    """A line of short links under a last rule, one of which leads to the index."""
    before = element.getprevious()
    if before is None or before.tag != "hr" or element.tag not in ("p", "div", "center"):
        return False
    links = [link for link in element.iterchildren("a") if "//" not in link.get("href", "//")]
    leads_home = any(_INDEX.fullmatch(link.get("href", "")) for link in links)
    short = all(word_count(dom.text(link)) <= 3 for link in links)
    return len(links) > 1 and leads_home and short and _is_only_links(element)


def _is_pair(element: Element) -> bool:
    """Two bare links side by side, under no heading: the pages before and after."""
    links = [child for child in element if child.tag == "a" and "//" not in child.get("href", "")]
    before = element.getprevious()
    headed = before is not None and (before.tag in dom.HEADINGS or dom.text(before).endswith(":"))
    bare = element.tag == "div" and not dom.has(element, "p", "img", *dom.HEADINGS)
    return (
        bare and len(links) == len(element) == 2 and dom.link_density(element) == 1 and not headed
    )


def _is_stock(content: Content, element: Element, from_end: bool) -> bool:
    if element.tag in ("h1", "pre", "code") or dom.inside(element, "blockquote", "pre", "dl"):
        return False
    parent = next(element.iterancestors())
    beside = ((element.tail or "") + (parent.text or "")).strip(" \n\t|·•-")
    words = dom.text(element)
    if (element.tag not in dom.BLOCKS and beside) or len(words) > _SHORT or _in_data_table(element):
        return False
    if element.tag in dom.HEADINGS:
        return bool(phrases.FURNITURE.fullmatch(words)) and not element.get("id")
    dated = element.tag != "td" and [dom.text(time) for time in element.iter("time")] == [words]
    if dated or phrases.FURNITURE.fullmatch(words):
        return True
    if phrases.COOKIE_NOTICE.match(words):
        return any(phrases.CONSENT.fullmatch(dom.text(part)) for part in parent.iter("a", "button"))
    if from_end and _is_footer_line(content, element, words):
        return True
    if dom.has(element, "a") and phrases.ARROWED.match(words):
        return True
    drawn = not dom.has(element, "p", "li") and not dom.inside(element, "p", "li")
    return drawn and dom.link_density(element) > 0.6 and bool(phrases.PAGER.search(words))


def _is_footer_line(content: Content, element: Element, words: str) -> bool:
    """A copyright or a generator's credit that is set apart from the author's text."""
    if not (phrases.COPYRIGHT.fullmatch(words) or phrases.CREDIT.fullmatch(words)):
        return False
    if element.tag in ("address", "small") or dom.has(element, "address", "small"):
        return True
    block = next(part for part in (element, *element.iterancestors()) if part.tag in dom.BLOCKS)
    earlier = block.itersiblings(preceding=True)
    before = next((other for other in earlier if other.tag == "hr" or dom.text(other)), None)
    if before is None:
        return not content.holds_title(next(block.iterancestors(), block))
    alike = before.tag == block.tag and before.get("class", "none") == block.get("class")
    running_text = block.tag in ("p", "li", "dd") and not block.attrib
    return before.tag == "hr" or not (alike or running_text or before.tag in dom.HEADINGS)


def _in_data_table(element: Element) -> bool:
    table = next(element.iterancestors("table"), None)
    return table is not None and (dom.has(table, "th") or len(table.findall(".//tr")) > 2)


def _leaves(element: Element, *, from_end: bool) -> Iterator[Element]:
    """The elements that have text of their own, from one end."""
    if dom.has_own_text(element) and not any(child.tag in dom.BLOCKS for child in element):
        yield element
        return
    for child in list(element.iterchildren(reversed=from_end)):
        yield from _leaves(child, from_end=from_end)
