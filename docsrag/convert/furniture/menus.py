"""Links that a theme adds: menus, pagers, language switchers and tables of contents."""

import re
from collections.abc import Iterator
from itertools import islice

from docsrag.convert import anchors, dom, phrases
from docsrag.convert.checking.blocks import read_blocks
from docsrag.convert.checking.ownership import NAMED_CONTENT, is_authors, is_marked_as_furniture
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import FURNITURE_ARIA_ROLES, all_roles
from docsrag.convert.sentences import is_sentence, word_count

_GRIDS = ("table", "tbody", "thead", "tr", "td", "th", "ul", "ol", "li")
_SHORT = 400  # characters
_MOST_LABEL_WORDS = 8
_MOST_BAR_LINKS = 30
_FEWEST_MENU_LINKS = 5
_BAR_WORDS = {"next", "prev", "previous", "up", "top", "home", "contents", "index"}
_LANGUAGE_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2,4})?", re.I)
_LANGUAGE_NAMES = {
    "english", "deutsch", "français", "español", "italiano", "português", "русский", "nederlands",
    "polski", "türkçe", "українська", "日本語", "한국어", "中文", "简体中文", "繁體中文", "العربية",
}  # fmt: skip


def named_menus(content: Content) -> Iterator[Element]:
    """A tag, a role or a name makes an element a suspect, and only its links convict it."""
    suspects = [
        *content.tags("nav", "aside", "header", "footer"),
        *content.find(*(f"role={role}" for role in FURNITURE_ARIA_ROLES)),
        *content.named("menu", "edge"),
    ]
    for suspect in filter(content.holds, suspects):
        is_part_of_text = suspect.tag in (*dom.HEADINGS, "a", "td", "th", "tr", "li") or (
            suspect.tag not in dom.BLOCKS and dom.inside(suspect, "p", "td", "li", *dom.HEADINGS)
        )
        is_content = next(suspect.iterancestors()).get(NAMED_CONTENT)
        if is_part_of_text or is_content or not _is_menu(content, suspect):
            continue
        if not content.holds_title(suspect) and not _is_authors_list(content, suspect):
            yield from _with_caption(suspect)


def _is_menu(content: Content, element: Element) -> bool:
    linked = dom.link_density(element)
    if element.tag == "nav" or element.get("role") in FURNITURE_ARIA_ROLES:
        return linked > 0.3 or not dom.is_longer(element, _SHORT) or not dom.has(element, "p")
    if element.tag == "header" and dom.has(element, *dom.HEADINGS):
        return len(element.findall(".//a")) > 2 and linked > 0.5  # or it opens a section
    if _stands_in_text(content, element):
        return linked > 0.6
    return linked > (0.3 if content.guessed else 0.6) or (
        (linked > 0 or element.tag == "header") and dom.unlinked_length(element) < _SHORT / 8
    )


def _stands_in_text(content: Content, element: Element) -> bool:
    """The element has the title or an author's paragraph beside it; a side column has not."""
    beside = next(element.iterancestors())
    return any(other in content.sentences or other is content.title for other in beside)


def _is_authors_list(content: Content, menu: Element) -> bool:
    """Links that the text announces or describes, or that are all there is to the page."""
    is_above_title = any(outer in content.above_title for outer in (menu, *menu.iterancestors()))
    if is_above_title or is_marked_as_furniture(next(menu.iterancestors())):
        return False
    if dom.text(menu).lower().startswith("see also"):
        return True
    links = [link for link in menu.iter("a") if link.get("href")]
    if all(map(content.fragment, links)):
        return _is_whole_page(content, menu)
    if any(is_sentence(dom.text(line)) for link in links for line in link.iter("p", "div")):
        return True  # cards
    before = anchors.block_before(menu)
    if before is None or before is content.title or _is_stock_caption(before):
        return _is_whole_page(content, menu)
    if before.tag in dom.HEADINGS or dom.text(before).endswith((":", "：")):
        return True
    is_list = menu.tag != "nav" and dom.has(menu, "li", "dt") and "bar" not in all_roles(menu)
    return (is_list and _stands_in_text(content, menu)) or _is_whole_page(content, menu)


def _is_whole_page(content: Content, menu: Element) -> bool:
    """The menu stands under the title, and the page has little else."""
    if content.title is None or menu.tag == "nav" or len(content.sentences) > 2:
        return False
    under_title = (
        other
        for part in (content.title, *anchors.opened_by(content.title))
        for other in part.itersiblings()
    )
    is_under_title = any(dom.contains(other, menu) for other in under_title)
    return is_under_title and 2 * dom.length(menu) > dom.length(content.root)


def _is_stock_caption(element: Element) -> bool:
    return not dom.is_longer(element, 40) and bool(phrases.CAPTION.fullmatch(dom.text(element)))


def _with_caption(menu: Element) -> Iterator[Element]:
    before = anchors.block_before(menu)
    if before is not None and _is_stock_caption(before):
        yield before
    yield menu


def side_columns(content: Content) -> Iterator[Element]:
    """A cell of links, or a box with links and a field, beside the column that has the text."""
    fields = dom.with_ancestors(content.root.iter("input", "select"))
    for column in content.tags("td", "div") if content.guessed else ():
        beside = [column.getnext()] if column in fields else []
        if column.tag == "td":
            beside = [column.getprevious(), column.getnext()]
        texts = (other for other in beside if other is not None and content.has_sentences(other))
        if not any(dom.has(text, "h1", "h2") and dom.link_density(text) < 0.5 for text in texts):
            continue
        if len(column.findall(".//a")) >= _FEWEST_MENU_LINKS and dom.link_density(column) > 0.6:
            yield column


def tables_of_contents(content: Content) -> Iterator[Element]:
    """Links under a stock caption. An author's own has an anchor, and is not called "Index"."""
    for links in content.tags("ul", "ol", "dl"):
        caption = links.getprevious()
        if caption is None or not _is_stock_caption(caption) or dom.link_density(links) < 0.9:
            continue
        is_index = dom.text(caption) == "Index" and all(map(content.fragment, links.iter("a")))
        if is_index or not (caption.get("id") or _is_whole_page(content, links)):
            yield from (caption, links)


def pagers(content: Content) -> Iterator[Element]:
    for link in filter(content.holds, list(filter(_turns_page, content.root.iter("a")))):
        if (bar := _bar_around(content, link)) is not None:
            yield bar


def _turns_page(link: Element) -> bool:
    relations = link.get("rel", "").lower().split()
    if link.get("accesskey", "").lower() in ("p", "n", "u") or {"prev", "next"} & {*relations}:
        return True
    if len(link) == 1 and link[0].tag == "img":
        return link[0].get("alt", "").lower().removesuffix(" page") in ("prev", "previous", "next")
    label = (link.text or "").strip()
    if label.lower() in _BAR_WORDS:
        # A method may be called `next` too, so the word needs its like beside it.
        row = next(link.iterancestors("tr"), dom.block_around(link))
        labels = {dom.text(other).lower() for other in islice(row.iter("a"), _MOST_BAR_LINKS)}
        others = [label for label in labels - _BAR_WORDS if any(map(str.isalpha, label))]
        return len(labels & _BAR_WORDS) > 1 and len(others) < 2
    return bool(phrases.PAGING.fullmatch(label))


def language_switchers(content: Content) -> Iterator[Element]:
    for link in filter(content.holds, list(filter(_names_language, content.root.iter("a")))):
        if (bar := _bar_around(content, link)) is None or dom.inside(link, "td"):
            continue
        links = [other for other in bar.iter("a") if other.get("href")]
        named = [a for a in links if _names_language(a) or _LANGUAGE_CODE.fullmatch(dom.text(a))]
        is_marked = any(other.get("hreflang") for other in named)
        before = bar.getprevious()
        is_announced = not is_marked and before is not None and content.has_sentences(before)
        if len(named) >= max(0.7 * len(links), 1 if is_marked else 3) and not is_announced:
            yield bar


def _names_language(link: Element) -> bool:
    is_declared = link.get("hreflang") and (link.get("lang") or link.get("rel") == "alternate")
    return bool(is_declared) or (link.text or "").strip().lower() in _LANGUAGE_NAMES


def _bar_around(content: Content, link: Element) -> Element | None:
    """The link with its labels and its like, unless it is a part of the author's text."""
    line = dom.block_around(link)
    if line is content.root or line.tag in ("pre", *dom.HEADINGS) or not _is_labels(line):
        stands_alone = not (dom.text_before(link) + (link.tail or "")).strip()
        return link if stands_alone and line.tag == "div" else None
    bar = line
    for outer in content.ancestors(line):
        if len(outer) > _MOST_BAR_LINKS or dom.has(outer, "pre", *dom.HEADINGS):
            break
        # A pager that is laid out as a table or a list also names the book and the pages around.
        is_grid = outer.tag in _GRIDS and len(outer.findall(".//a")) < _MOST_BAR_LINKS
        if not (is_grid or dom.length(outer) == dom.length(bar)):
            break
        if dom.unlinked_length(outer) > _SHORT / 2 or content.holds_title(outer):
            break
        bar = bar if is_authors(outer) else outer
    return bar


def _is_labels(line: Element) -> bool:
    """Whether the words outside the line's links only label them, as `Next:` does."""
    if dom.is_longer(line, 2 * _SHORT):
        return False
    labels = " ".join(piece for block in read_blocks(line).values() for piece in block.unlinked)
    ends_sentence = labels.rstrip().endswith((".", "。"))
    return not ends_sentence and word_count(re.sub(r"\W+", " ", labels)) <= _MOST_LABEL_WORDS
