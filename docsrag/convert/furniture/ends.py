"""What themes put before and after the text: banners, widgets, dates, credits and last links."""

from collections.abc import Iterator

from docsrag.convert import anchors, dom, phrases
from docsrag.convert.checking.blocks import read_blocks
from docsrag.convert.checking.ownership import is_authors
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import all_roles
from docsrag.convert.sentences import word_count

_LINES_PASSED = 4  # of the author's, on the way in from an end
_SHORT = 200  # characters
_LARGEST_WIDGET = 800
_QUOTING = ("blockquote", "pre", "dl")  # where an author may cite a stock phrase


def widgets(content: Content) -> Iterator[Element]:
    """Readers' comments, and small boxes with a widget's name."""
    for box in content.named("comments"):
        is_posts = dom.has(box, "form", "button", "time", "img", "li", "article", "a")
        if is_posts and box.tag in dom.BLOCKS and dom.length(box) < 0.8 * dom.length(content.root):
            yield box
    for box in (*content.named("widget", "footer"), *content.tags("footer")):
        if box.tag in (*dom.HEADINGS, "td", "th", "tr") or dom.inside(box, "blockquote", "figure"):
            continue
        is_section = any(heading.get("id") for heading in box.iter(*dom.HEADINGS))
        if not (is_section or dom.is_longer(box, _LARGEST_WIDGET) or dom.has(box, "verbatim")):
            yield box


def above_title(content: Content) -> Iterator[Element]:
    """Breadcrumbs, logos and the site's name. Any other text there stays."""
    above = list(filter(content.holds, content.above_title))
    if any(dom.has(other, "h2", "pre") and is_authors(other) for other in above):
        return  # the text has begun, so the title is a doubtful guess
    beside = set() if content.title is None else set(content.title.itersiblings(preceding=True))
    for other in above:
        is_links = dom.link_density(other) > 0.5
        if other in beside:
            is_one_line = other.tag == "p" or len(other.findall(".//a")) == 1  # "Package: lamp"
            is_furniture = is_links and not (is_one_line and _has_unlinked_words(other))
        else:
            is_plain = not dom.has(other, "p", "dl", "h2", "h3")
            is_label = is_plain and not dom.is_longer(other, _SHORT // 2)
            is_furniture = is_links or is_label
        if is_furniture or _is_banner(content, other):
            yield other


def _has_unlinked_words(element: Element) -> bool:
    unlinked = (piece for block in read_blocks(element).values() for piece in block.unlinked)
    return any(map(str.isalpha, "".join(unlinked)))


def _is_banner(content: Content, element: Element) -> bool:
    if any("brand" in all_roles(part) for part in element.iter("div", "a", "img", "td", "header")):
        return True
    return not dom.is_longer(element, _SHORT) and dom.text(element) in content.declared_title


def stock_lines(content: Content) -> Iterator[Element]:
    """The phrases that the text begins or ends with, and the links after a closing one."""
    for from_end in (True, False):
        passed: list[Element] = []
        for line in filter(content.holds, _lines(content.root, from_end=from_end)):
            if (passed and dom.inside(line, "li")) or len(passed) > _LINES_PASSED:
                break
            around = [line]
            for outer in content.ancestors(line):
                if dom.is_longer(outer, _SHORT) or dom.has(outer, "pre", "h1", "h2"):
                    break
                around.append(outer)
            stock = [part for part in around if _is_stock(content, part, from_end)]
            if from_end and not passed:
                stock += (part for part in around if _is_last_bar(content, part))
            if not stock:
                passed.append(line)
                continue
            if from_end and all(dom.inside(later, "a") for later in passed):
                yield from (next(later.iterancestors("a")) for later in passed)
                passed = []
            # A link that says "Next page" also says which.
            yield next(stock[-1].iterancestors("a"), stock[-1])


def repeated_menu(content: Content) -> Iterator[Element]:
    """The links that end the text, if the same links have been removed from above it."""
    last = next(_lines(content.root, from_end=True), content.root)
    removed = {removal.text for removal in content.account.removals}
    for outer in (last, *content.ancestors(last)):
        if dom.is_longer(outer, _LARGEST_WIDGET):
            return
        if len(outer.findall(".//a")) > 2 and dom.spaced_line(outer) in removed:
            yield outer
            return


def _lines(element: Element, *, from_end: bool) -> Iterator[Element]:
    """The elements that have text of their own, from one end."""
    if dom.has_own_text(element) and not any(child.tag in dom.BLOCKS for child in element):
        yield element
        return
    for child in list(element.iterchildren(reversed=from_end)):
        yield from _lines(child, from_end=from_end)


def _is_stock(content: Content, element: Element, from_end: bool) -> bool:
    if dom.has(element, "h1", *_QUOTING) or dom.inside(element, *_QUOTING):
        return False
    parent, words = next(element.iterancestors()), dom.text(element)
    beside = f"{dom.text_before(element)}{element.tail or ''}".strip(" \n\t|·•-")
    is_in_line = element.tag not in dom.BLOCKS and beside
    is_section = element.tag in dom.HEADINGS and element.get("id")
    is_code = words in map(dom.text, element.iter("code"))
    if is_in_line or is_section or is_code or len(words) > _SHORT:
        return False
    is_listed = dom.has(element, "li") or dom.inside(element, "li")
    if words.isalpha() and (is_listed or not dom.has(element, "a")):
        return False  # an author's item or cell may say "Edit" or "Share"
    if phrases.FURNITURE.fullmatch(words) or [*map(dom.text, element.iter("time"))] == [words]:
        return True
    if phrases.COOKIE_NOTICE.match(words):
        return any(phrases.CONSENT.fullmatch(dom.text(part)) for part in parent.iter("a", "button"))
    if from_end and (phrases.COPYRIGHT.fullmatch(words) or phrases.CREDIT.fullmatch(words)):
        return _is_set_apart(content, element)
    is_drawn = not dom.has(element, "p", "li") and not dom.inside(element, "p", "li")
    return is_drawn and dom.link_density(element) > 0.6 and bool(phrases.PAGER.search(words))


def _is_set_apart(content: Content, line: Element) -> bool:
    """An author may write a copyright or "Generated by" too, but as a plain paragraph."""
    block = line if line.tag in dom.BLOCKS else dom.block_around(line)
    if dom.has(block, "address", "small") or "small" in block.get("style", ""):
        return True
    earlier = block.itersiblings(preceding=True)
    before = next((other for other in earlier if other.tag == "hr" or dom.has_text(other)), None)
    if before is None:
        return not content.holds_title(next(block.iterancestors(), block))
    is_plain = block.tag in ("p", "li", "dd") and block.get("class") in (None, before.get("class"))
    return before.tag == "hr" or not (is_plain or before.tag in dom.HEADINGS)


def _is_last_bar(content: Content, element: Element) -> bool:
    """A last row of short links to the site's own pages, which nothing announces."""
    links = [link for link in element.iter("a") if link.get("href")]
    if len(links) < 2 or dom.has(element, "li", "dt") or dom.link_density(element) < 0.7:
        return False
    before = element.getprevious()
    if before is not None and before.tag == "hr":
        is_short = all(word_count(dom.text(link)) <= 4 for link in links)
        return is_short and not _has_unlinked_words(element)
    before = anchors.block_before(element)
    if before is None or before.tag in dom.HEADINGS or dom.text(before).endswith(":"):
        return False
    is_pair = len(links) == len(element) == 2 and not dom.has(element, "p", "img", *dom.HEADINGS)
    return element.tag == "div" and is_pair and len(content.sentences) > 2
