"""Reading a corpus's pages and sections."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote

from docsrag.api.places import Folder, Names, as_list, library_of
from docsrag.core.errors import UsageProblem
from docsrag.core.syntax import without_section_line
from docsrag.core.urls import page_key, web_url
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.text import RowFields


@dataclass(frozen=True)
class OutlineEntry:
    """A page, or a section."""

    title: str
    url: str
    tokens: int


def read(
    url: str,
    corpora: Names = None,
    *,
    start: int = 0,
    max_chunks: int | None = None,
    store: str | None = None,
    output_dir: Folder = None,
) -> str:
    """A page as Markdown or, with `#anchor`, a section and those below it.

    With `max_chunks`, a longer text ends in a line that gives the `start` to go on from.
    """
    library = library_of(output_dir, store)
    rows = _rows_at(url, library.choose(as_list(corpora), everything=True))
    start = max(start, 0)
    end = start + (max_chunks or len(rows))
    parts = [without_section_line(row["markdownChunk"]) for row in rows[start:end]]
    if end < len(rows):
        parts.append(f"(There is more: read again with start={end}.)")
    return "\n\n".join(parts)


def outline(
    corpus: str, url: str = "", *, store: str | None = None, output_dir: Folder = None
) -> list[OutlineEntry]:
    """A corpus's pages or, with `url`, the sections of one, each with its size."""
    sizes: Counter[tuple[str, str]] = Counter()
    library = library_of(output_dir, store)
    (indexed,) = library.choose([corpus])
    if url:
        for row in _rows_at(url, [indexed]):
            sizes[row["sectionBreadcrumb"], row["anchorUrl"]] += row["estimatedTokens"]
    else:
        with indexed.keywords() as index:
            for row in (row for page in index.urls() for row in index.page(page)):
                sizes[row["pageTitle"], row["sourceUrl"]] += row["estimatedTokens"]
    return [OutlineEntry(title, address, tokens) for (title, address), tokens in sizes.items()]


def _rows_at(url: str, corpora: list[IndexedCorpus]) -> list[RowFields]:
    found = []
    for corpus in corpora:
        with corpus.keywords() as index:
            wanted = page_key(web_url(index.full_prefix(url)))
            page = index.page(next((own for own in index.urls() if page_key(own) == wanted), ""))
        if rows := _section(page, unquote(url.partition("#")[2])):
            found.append(rows)
    if not found:
        raise UsageProblem("There is no such page or section; search gives their URLs.")
    if len(found) > 1:
        raise UsageProblem("Several corpora have that page; name one corpus.")
    return found[0]


def _section(rows: list[RowFields], anchor: str) -> list[RowFields]:
    """The rows at an anchor, and those of the sections below it."""
    if not anchor:
        return rows
    own = [row for row in rows if unquote(row["anchorUrl"].partition("#")[2]) == anchor]
    below = tuple(f"{row['sectionPath']} > " for row in own[:1])
    return [row for row in rows if row in own or row["sectionPath"].startswith(below)]
