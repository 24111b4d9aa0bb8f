"""A page of a corpus as a person reads it: in parts, with its sections and their anchors."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from urllib.parse import unquote

from markdown_it.token import Token
from markupsafe import Markup

from docsrag.api.reading import WholePage
from docsrag.core.text import letters_in
from docsrag.search.reading.pages import Place, headings_of, starts_section
from docsrag.search.text import RowFields
from docsrag.server.web.markdown import as_html, parse, text_in
from docsrag.server.web.matches import Matcher

PLACE_ID = "docsrag-place"  # of the block that a hit or a link leads to
_TOKENS_OF_A_PART = 12_000
_MOST_SECTIONS = 400  # listed; beyond that the deepest levels are left out
_BLOCKS = ("paragraph_open", "heading_open", "list_item_open", "tr_open", "fence", "math_block")


@dataclass(frozen=True)
class Section:
    title: str
    depth: int
    part: int
    anchor: str


class Reader:
    def __init__(self, page: WholePage, part: int | None) -> None:
        """Without `part`, it is the one that has the place which was asked for."""
        self._page, self.title = page, page.rows[0]["pageTitle"]
        self._starts = _starts_of_parts(page.rows)
        self.parts = len(self._starts)
        self.part = min(part, self.parts) if part else self._part_of(page.at or 0)
        self._first, end = [*self._starts, len(page.rows)][self.part - 1 : self.part + 1]
        self._rows = page.rows[self._first : end]

    def sections(self) -> list[Section]:
        found, before = [], [self.title]
        for number, row in enumerate(self._page.rows):
            headings, part = headings_of(row), self._part_of(number)
            for depth, title in enumerate(headings if starts_section(row) else (), 1):
                # A heading with no text of its own opens the row of its first subsection.
                above = len(headings) - depth
                is_new = not above or headings[:depth] != before[:depth]
                if is_new and headings[:depth] != [self.title]:
                    found.append(Section(title, depth, part, _anchor_of(row, above)))
            before = headings
        top = min((section.depth for section in found), default=0)
        for deepest in range(top + 2, top - 1, -1):
            if len(shown := [s for s in found if s.depth <= deepest]) <= _MOST_SECTIONS:
                break
        return [Section(s.title, s.depth - top, s.part, s.anchor) for s in shown]

    def html(self, query: str, href_of: Callable[[str], str]) -> Markup:
        # A part's first chunk stands by itself, so a table that goes on there has its head.
        texts = Place("", self._rows).parts()
        lines = list(accumulate((text.count("\n") for text in texts), initial=0))
        tokens = parse("".join(texts))
        blocks: list[list[int]] = [[] for _ in self._rows]  # for each row, its blocks' tokens
        for at, token in enumerate(tokens):
            if token.type in _BLOCKS and token.map and not token.hidden:
                blocks[max(bisect_right(lines, token.map[0] - 1) - 1, 0)].append(at)
        for row, own in zip(self._rows, blocks, strict=True):
            _link_headings(tokens, own, row)
        if self._page.at is not None and 0 <= (number := self._page.at - self._first) < len(blocks):
            _mark_place(tokens, blocks[number], Matcher(query))
        return as_html(_under_title(tokens, self.title), href_of)

    def _part_of(self, row: int) -> int:
        return bisect_right(self._starts, row)


def _starts_of_parts(rows: list[RowFields]) -> list[int]:
    starts, size = [0], 0
    for number, row in enumerate(rows):
        if size and size + row["estimatedTokens"] > _TOKENS_OF_A_PART:
            starts.append(number)
            size = 0
        size += row["estimatedTokens"]
    return starts


def _anchor_of(row: RowFields, above: int) -> str:
    """The site's own, which links use too, or one for a heading so many `above` the row's own."""
    if above:
        return f"section-{row['chunkIndex']}-{above}"
    own = unquote(row["anchorUrl"].removeprefix(row["sourceUrl"]))
    return own.removeprefix("#").removeprefix("?id=") or f"section-{row['chunkIndex']}"


def _link_headings(tokens: list[Token], blocks: list[int], row: RowFields) -> None:
    """Of the headings that open a chunk, the last is its section's."""
    opening = list(takewhile(lambda at: tokens[at].type == "heading_open", blocks))
    for above, at in enumerate(reversed(opening), 0 if starts_section(row) else 1):
        anchor = _anchor_of(row, above)
        tokens[at].attrSet("id", anchor)
        link = Token("own_link", "", 0, content=anchor)
        tokens[at + 1].children = [*(tokens[at + 1].children or ()), link]


def _mark_place(tokens: list[Token], blocks: list[int], matcher: Matcher) -> None:
    """The block with most of the query's words, which may be one row of a table."""

    def score(span: tuple[int, int]) -> int:
        own = takewhile(
            lambda token: token.type not in _BLOCKS or token.hidden, tokens[span[0] + 1 : span[1]]
        )
        return matcher.score(" ".join(map(text_in, (tokens[span[0]], *own))))

    if blocks:
        at = max(pairwise([*blocks, len(tokens)]), key=score)[0]
        if tokens[at].type == "heading_open":  # which has its own id
            tokens.insert(at, Token("anchor", "", 0, content=PLACE_ID))
        else:
            tokens[at].attrSet("id", PLACE_ID)


def _under_title(tokens: list[Token], title: str) -> list[Token]:
    """The reader shows the title, so it does not stand in the text too."""
    first = next((at for at, token in enumerate(tokens) if token.tag == "h1"), None)
    if first is not None and letters_in(text_in(tokens[first + 1])) == letters_in(title):
        del tokens[first : first + 3]
    for token in tokens:
        token.tag = "h2" if token.tag == "h1" else token.tag
    return tokens
