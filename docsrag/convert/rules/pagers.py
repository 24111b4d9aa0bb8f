"""Pagers and language switchers, known by their links' attributes wherever they stand."""

import re
from itertools import islice

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.sentences import word_count

_PAGING_RELATIONS = {"prev", "previous", "next", "up"}
_PAGING_KEYS = ("p", "n", "u")
_PAGING_PICTURE = re.compile(r"\W*+(prev|previous|next|up)( page)?\W*+", re.I)
# A method may be called `next` too, so the word needs an arrow or to say what it turns.
_PAGING_WORDS = re.compile(
    r"""\s*+((←|«|‹|<[<-]?)\ ?prev(ious)? | next\ ?(→|»|›|[>-]?>)
      | \[?(previous|next)\ (page|chapter|section|topic)\]?)\s*+""",
    re.I | re.X,
)
# A row of links that say nothing else is a pager.
_BAR_WORDS = {"Next", "Prev", "Previous", "Up", "Top", "Home", "Contents", "Index"}
_WORD = re.compile(r"\w")
_LANGUAGE_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2,4})?", re.I)
_LANGUAGE_NAMES = {
    "english", "deutsch", "français", "español", "italiano", "português", "русский", "nederlands",
    "polski", "türkçe", "українська", "日本語", "한국어", "中文", "简体中文", "繁體中文", "العربية",
}  # fmt: skip
# A pager laid out as a table or a list also names the book and the pages around.
_GRID = ("table", "tbody", "thead", "tr", "td", "th", "ul", "ol", "li")
_MAX_BAR_LINKS = 150
_MAX_LABELS = 300
_MAX_LABEL_WORDS = 8


def drop_pagers(content: Content) -> None:
    if content.authored:
        return
    for link in filter(content.holds, [a for a in content.root.iter("a") if _is_paging(a)]):
        if (bar := _bar_around(content, link)) is not None:
            content.remove(bar, "furniture")


def drop_language_switchers(content: Content) -> None:
    if content.authored:
        return
    named = [
        link for link in content.root.iter("a") if link.get("hreflang") or _names_language(link)
    ]
    for link in filter(content.holds, named):
        bar = _bar_around(content, link)
        if bar is None or dom.inside(link, "td"):
            continue
        links = [other for other in bar.iter("a") if other.get("href")]
        languages = [other for other in links if _names_language(other, by_code=True)]
        marked = any(other.get("hreflang") for other in languages)
        before = bar.getprevious()
        if not marked and before is not None and content.has_sentences(before):
            continue  # an author's list of translations
        if len(languages) >= max(0.7 * len(links), 1 if marked else 3):
            content.remove(bar, "furniture")


def _is_paging(link: Element) -> bool:
    if link.get("accesskey", "").lower() in _PAGING_KEYS:
        return True
    if relations := link.get("rel"):
        return not _PAGING_RELATIONS.isdisjoint(relations.lower().split())
    if _PAGING_WORDS.fullmatch(link.text or "") and not len(link):
        return True
    if link.text in _BAR_WORDS:
        return _is_in_bar_of_words(link)
    pictured = len(link) == 1 and link[0].tag == "img"
    return pictured and bool(_PAGING_PICTURE.fullmatch(link[0].get("alt", "")))


def _is_in_bar_of_words(link: Element) -> bool:
    row = next(link.iterancestors("tr"), None)
    if row is None or len(row) < 3:
        row = dom.block_around(link)
    words = {dom.text(other) for other in islice(row.iter("a"), 20) if other.get("href")}
    return len(words & _BAR_WORDS) > 1 and not any(map(_WORD.search, words - _BAR_WORDS))


def _names_language(link: Element, *, by_code: bool = False) -> bool:
    if not by_code:
        return (link.text or "").strip().lower() in _LANGUAGE_NAMES
    name = dom.text(link)
    declared = link.get("hreflang") and (link.get("lang") or "alternate" in link.get("rel", ""))
    return bool(declared) or name.lower() in _LANGUAGE_NAMES or bool(_LANGUAGE_CODE.fullmatch(name))


def _bar_around(content: Content, link: Element) -> Element | None:
    """The link with its labels and its like, unless it is a part of the author's text."""
    bar = link
    line = None
    for outer in content.ancestors(link):
        if len(outer[: _MAX_BAR_LINKS + 1]) > _MAX_BAR_LINKS:
            break
        if content.holds_title(outer) or dom.has(outer, "pre", *dom.HEADINGS):
            break
        if outer.tag in dom.BLOCKS and line is None:
            line = outer
            if not _is_labels(content, outer):
                break
        elif outer.tag in _GRID:
            if dom.unlinked_length(outer) > _MAX_LABELS or not _is_grid_of_bar(content, outer, bar):
                break
        elif outer.tag in dom.BLOCKS and dom.length(outer) > dom.length(bar):
            break
        bar = outer
    in_text = line is not None and not dom.contains(bar, line)
    beside_text = bar is link and bool((dom.text_before(link) + (link.tail or "")).strip())
    return None if (in_text or beside_text) and dom.text(bar) else bar


def _is_labels(content: Content, line: Element) -> bool:
    """Whether the words outside the line's links only label them, as `Next:` does."""
    if any(child.tag in dom.BLOCKS and dom.text(child) for child in line):
        return False
    if dom.unlinked_length(line) > _MAX_LABELS / 3:
        return False
    words = dom.text(line)
    for link in line.iter("a"):
        words = words.replace(dom.text(link), " ", 1)
    ends_sentence = words.rstrip().endswith((".", "。")) and word_count(words) > 1
    return not ends_sentence and word_count(re.sub(r"\W+", " ", words)) <= _MAX_LABEL_WORDS


def _is_grid_of_bar(content: Content, grid: Element, bar: Element) -> bool:
    """A table that lays out the whole page, or an author's list, holds more than the bar."""
    if len(grid.findall(".//a")) > 4 * _MAX_LABEL_WORDS:
        return False
    return not any(content.has_sentences(part) for part in grid.iter("p", "li", "div"))
