"""The page, and the section in it, that an address leads to."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote

from docsrag.chunking.joining import continuation
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.pages import InnerAnchors
from docsrag.core.syntax import HEADING_LINE, without_section_line
from docsrag.core.urls import page_key, route_of, web_url
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.reader import KeywordIndex
from docsrag.search.text import RowFields
from docsrag.search.where import Where


@dataclass
class Place:
    corpus: str
    rows: list[RowFields]  # of a section and those below it, or of a whole page
    depth: int = 0  # the number of headings above that section
    anchored: int = 0  # which of the rows has the anchor
    unknown_anchor: str = ""

    def parts(self) -> list[str]:
        """What each row adds to the Markdown."""
        parts: list[str] = []
        earlier, path = "", None
        for row in self.rows:
            body = without_section_line(row["markdownChunk"])
            if not parts and self.depth:
                body = _without_headings_above(body, _levels_of(row)[: self.depth])
            if row["sectionPath"] == path:
                parts.append(continuation(earlier, body))
            else:
                parts.append(f"\n\n{body}" if parts else body)
            earlier, path = body, row["sectionPath"]
        return parts


def headings_of(row: RowFields) -> list[str]:
    return re.split(r"(?:^| > )H\d: ", row["sectionPath"])[1:]


def starts_section(row: RowFields) -> bool:
    """And does not go on with one."""
    heading = HEADING_LINE.match(without_section_line(row["markdownChunk"]))
    levels = _levels_of(row)
    return bool(heading and levels and heading[0].index(" ") <= levels[-1])


def is_part_of_section(row: RowFields, index: KeywordIndex) -> bool:
    """Whether the chunk before it or the one after it is of the same section."""
    at, path = row.get("chunkIndex", 0), row.get("sectionPath", "")
    if at and not starts_section(row):
        return True
    after = (
        index.row_at(row["sourceUrl"], at + 1) if at + 1 < row.get("totalChunksInPage", 0) else {}
    )
    return bool(after) and after["sectionPath"] == path and not starts_section(after)


def _levels_of(row: RowFields) -> list[int]:
    return list(map(int, re.findall(r"(?:^| > )H(\d): ", row["sectionPath"])))


def _without_headings_above(body: str, levels: list[int]) -> str:
    """A heading with no text of its own is at the top of the first chunk below it."""
    while (heading := re.match(r"(#+) .*\n\n(?=#+ )", body)) and len(heading[1]) in levels[:-1]:
        body = body[heading.end() :]
    return body


def find_place(corpus: IndexedCorpus, url: str, where: Where) -> Place | None:
    address, anchor = _split(url)
    with corpus.keywords(where) as index:
        page = _own_url(index, address)
        if not page and route_of(address):  # Swagger UI's anchors look like routes
            address, _, anchor = url.partition("#")
            page = _own_url(index, address)
            is_anchor = any(row["extractionStrategy"] == "openapi" for row in index.page(page)[:1])
            page = page if is_anchor else ""
        rows = index.page(page or _equal_page(corpus, address))
    if not rows:
        return None
    anchor = unquote(anchor)
    if not anchor:
        return Place(corpus.name, rows)
    own = [unquote(row["anchorUrl"].removeprefix(row["sourceUrl"])) for row in rows]
    # A heading with no text of its own is in the first row below it, which may have its anchor too.
    chunk, depth = inner_anchors(corpus, rows[0]["sourceUrl"]).get(anchor, ("", 0))
    for at, row in enumerate(rows):
        if row["chunkId"] == chunk:
            return _section(corpus.name, rows, at, depth)
        if own[at] in (f"#{anchor}", f"?id={anchor}"):
            return _section(corpus.name, rows, at, len(headings_of(row)))
    return Place(corpus.name, rows, unknown_anchor=anchor)


def _split(url: str) -> tuple[str, str]:
    """A page's address and an anchor. After a route such as `#/guide`, that is `?id=setup`."""
    if route_of(url):
        address, anchor = [*re.split(r"\?id=|(?<=.)#(?!!?/)", url, maxsplit=1), ""][:2]
        return address, anchor
    return url.partition("#")[::2]


def page_address(url: str) -> str:
    return _split(url)[0]


def _own_url(index: KeywordIndex, address: str) -> str:
    """How the corpus spells a page's address; nothing if it has no such page."""
    address = index.full_prefix(address)
    if address in index.urls(address)[:1]:
        return address
    if not (normal := web_url(address) or (address if address.startswith("file:") else "")):
        return ""
    wanted = loose_key(normal + route_of(address))
    # Any spelling of it begins with its folder, unless its host is spelled otherwise.
    near = index.urls(normal.partition("?")[0].rstrip("/").rpartition("/")[0])
    same = [url for url in near or index.urls() if loose_key(url) == wanted]
    return min(same, key=lambda url: page_key(url) != page_key(normal), default="")


def loose_key(url: str) -> str:
    return re.sub(r"^https?://(www\.)?|\.html?$", "", unquote(page_key(url)))


def _section(corpus: str, rows: list[RowFields], at: int, depth: int) -> Place:
    """Around the row at this index. Two sections in a row may have the same headings."""
    path = headings_of(rows[at])[:depth]

    def is_inside(row: RowFields) -> bool:
        return headings_of(row)[:depth] == path and (depth > 0 or not headings_of(row))

    def is_start(row: RowFields) -> bool:
        return headings_of(row) == path and starts_section(row)

    first = at
    while first and not is_start(rows[first]) and is_inside(rows[first - 1]):
        first -= 1
    later = takewhile(lambda row: is_inside(row) and not is_start(row), rows[at + 1 :])
    return Place(corpus, [*rows[first : at + 1], *later], depth, anchored=at - first)


def inner_anchors(corpus: IndexedCorpus, url: str) -> InnerAnchors:
    from docsrag.corpus.state import links

    with suppress(StorageProblem, UsageProblem), corpus.state() as state:
        return links.inner_anchors(state, url)
    return {}


def _equal_page(corpus: IndexedCorpus, url: str) -> str:
    from docsrag.corpus.state import links

    with suppress(StorageProblem, UsageProblem, ValueError), corpus.state() as state:
        return links.equal_page(state, url)
    return ""
