"""Reading a corpus's pages and sections."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from docsrag.api.places import Folder, Names, as_list, open_library
from docsrag.chunking import breadcrumb_of, estimate_tokens
from docsrag.chunking.excerpts import part_from
from docsrag.core.errors import NotFound, StorageProblem, UsageProblem
from docsrag.core.pages import InnerAnchors
from docsrag.core.urls import at_anchor
from docsrag.core.versions import highest_of_each
from docsrag.search.library import EVERYTHING, Library, Visibility
from docsrag.search.reading.pages import (
    Place,
    find_place,
    headings_of,
    inner_anchors,
    starts_section,
)
from docsrag.search.where import Conditions, Where

_TOKENS_FOR_NOTES = 45


@dataclass(frozen=True)
class Passage:
    """A page or a section, or as much of it as a budget allows."""

    corpus: str
    url: str  # of its page
    breadcrumb: str
    text: str
    next_start: int = 0  # where to go on from; 0 at the end
    notice: str = ""

    def __str__(self) -> str:
        return self.as_text("start=")

    def as_text(self, option: str) -> str:
        """`option` is how the reader gives the place to go on from."""
        more = self.next_start and f"(There is more: read again with {option}{self.next_start}.)"
        return "\n\n".join(
            filter(None, [self.notice and f"({self.notice})", self.text, more or ""])
        )


@dataclass(frozen=True)
class OutlineEntry:
    """A page, or a section. Its size includes the sections below it."""

    title: str
    url: str
    tokens: int
    depth: int = 0  # the number of headings above a section's text


@dataclass(frozen=True)
class WholePage:
    corpus: str
    rows: list[dict[str, Any]]
    at: int | None  # the row that the address's anchor leads to, if it has one


def whole_page(
    url: str,
    corpora: Names = None,
    *,
    store: str | None = None,
    output_dir: Folder = None,
    read_only: bool = False,
    version: str = "",
    scope: Visibility = EVERYTHING,
) -> WholePage:
    library = open_library(output_dir, store, read_only)
    place = _place_at(url, library, as_list(corpora), version, (), scope)
    (indexed,) = library.choose([place.corpus])
    with indexed.keywords(scope.where) as index:
        rows = index.page(place.rows[0]["sourceUrl"])
    anchored = place.rows[place.anchored]
    return WholePage(
        place.corpus, rows, rows.index(anchored) if place.depth and anchored in rows else None
    )


def read(
    url: str,
    corpora: Names = None,
    *,
    start: int | None = None,
    budget: int | None = None,
    store: str | None = None,
    output_dir: Folder = None,
) -> str:
    """A page as Markdown or, with any `#anchor` in it, the section there and those below it.

    With a `budget` in tokens, a longer text ends in a line that gives the `start` to go on from.
    """
    return str(
        passage(url, corpora, start=start, budget=budget, store=store, output_dir=output_dir)
    )


def passage(
    url: str,
    corpora: Names = None,
    *,
    start: int | None = None,
    budget: int | None = None,
    store: str | None = None,
    output_dir: Folder = None,
    read_only: bool = False,
    version: str = "",
    where: Conditions = (),
    scope: Visibility = EVERYTHING,
) -> Passage:
    """What `read` gives, in its parts. `start` counts characters."""
    library = open_library(output_dir, store, read_only)
    place = _place_at(url, library, as_list(corpora), version, where, scope)
    parts, first = place.parts(), place.rows[0]
    markdown, notice = "".join(parts), ""
    room = budget - _TOKENS_FOR_NOTES if budget else len(markdown)
    before = "".join(parts[: place.anchored])
    is_far_in = estimate_tokens(markdown) > room and 8 * estimate_tokens(before) > room
    if start is None and is_far_in:
        start = len(markdown) - len(markdown[len(before) :].lstrip("\n "))
        notice = "From the anchor on; start=0 gives the whole section."
    elif place.unknown_anchor and not start:
        notice = "The page has no such anchor, so this is all of it."
    if (start := max(start or 0, 0)) >= len(markdown):
        raise UsageProblem(f"The text has only {len(markdown)} characters; start is beyond them.")
    text, next_start = part_from(markdown, start, room) if budget else (markdown[start:], 0)
    breadcrumb = breadcrumb_of(first["pageTitle"], headings_of(first)[: place.depth])
    return Passage(place.corpus, first["sourceUrl"], breadcrumb, text, next_start, notice)


def outline(
    corpus: Names = None,
    url: str = "",
    *,
    url_prefix: str = "",
    depth: int | None = None,
    start: int = 0,
    count: int | None = None,
    store: str | None = None,
    output_dir: Folder = None,
    read_only: bool = False,
    version: str = "",
    where: Conditions = (),
    scope: Visibility = EVERYTHING,
) -> list[OutlineEntry]:
    """A corpus's pages or, with `url`, the sections of one: `count` of them, from `start` on.

    `depth` keeps to so many levels of sections below the page, or below the section at `url`.
    """
    library, names = open_library(output_dir, store, read_only), as_list(corpus)
    window = slice(max(start, 0), None if count is None else max(start, 0) + count)
    if url:
        place = _place_at(url, library, names, version, where, scope)
        (indexed,) = library.choose([place.corpus])
        sections = _sections(place, inner_anchors(indexed, place.rows[0]["sourceUrl"]))
        deepest = max(place.depth, 1) + depth if depth else None
        return [entry for entry in sections if not deepest or entry.depth <= deepest][window]
    indexed, *others = library.choose(names, version, scope, everything=True)
    if others:
        raise UsageProblem(f"Name one corpus: {', '.join(c.name for c in [indexed, *others])}.")
    with indexed.keywords(library.checked_filter(Where.of(where), [indexed], scope)) as index:
        pages = map(index.page, index.urls(index.full_prefix(url_prefix))[window])
        return [
            OutlineEntry(
                rows[0]["pageTitle"], rows[0]["sourceUrl"], _tokens(Place("", rows).parts())
            )
            for rows in pages
        ]


def _place_at(
    url: str, library: Library, names: list[str], version: str, where: Conditions, scope: Visibility
) -> Place:
    """Of the versions of a library that have the page, the highest."""
    corpora = (
        library.choose(names, version, scope, everything=True)
        if names or version
        else library.every_version(scope)
    )
    checked = library.checked_filter(Where.of(where), corpora, scope)
    url = url.strip().encode(errors="replace").decode()
    places = {}
    for corpus in corpora if url else ():
        with suppress(*[] if len(corpora) == 1 else [StorageProblem]):
            if place := find_place(corpus, url, checked):
                places[corpus.name] = place
    if not places:
        raise NotFound("There is no such page or section; search and outline give their URLs.")
    first, *others = (places[name] for name in highest_of_each(places))
    if any(other.parts() != first.parts() for other in others):
        raise UsageProblem(f"Several corpora have that page; name one: {', '.join(places)}.")
    return first


def _sections(place: Place, anchors: InnerAnchors) -> list[OutlineEntry]:
    # The anchors of the headings that have no text of their own, and so no row.
    bare = {(chunk, depth): name for name, (chunk, depth) in reversed(anchors.items())}
    entries: list[OutlineEntry] = []
    opened: list[tuple[str, int]] = []  # each heading above the last row, with its entry's number
    for row, part in zip(place.rows, place.parts(), strict=True):
        headings = headings_of(row)
        del opened[_still_open([heading for heading, _ in opened], row) :]
        for depth in range(len(opened) + 1, len(headings) + 1):
            anchor = bare.get((row["chunkId"], depth), "")
            bare_url = anchor and at_anchor(row["sourceUrl"], anchor)
            url = row["anchorUrl"] if depth == len(headings) else bare_url
            opened.append((headings[depth - 1], len(entries)))
            entries.append(
                OutlineEntry(breadcrumb_of(row["pageTitle"], headings[:depth]), url, 0, depth)
            )
        if not headings and not entries:
            entries.append(OutlineEntry(row["pageTitle"], row["anchorUrl"], 0))
        tokens = estimate_tokens(part)
        for number in [number for _, number in opened] or [0]:
            entries[number] = replace(entries[number], tokens=entries[number].tokens + tokens)
    return [entry for entry in entries if entry.depth >= place.depth]


def _still_open(opened: list[str], row: dict[str, Any]) -> int:
    """How many of the headings above the last row are above this one too."""
    headings = headings_of(row)
    above = headings[:-1] if starts_section(row) else headings
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(opened, above, strict=False))
    return len(list(shared))


def _tokens(parts: list[str]) -> int:
    return estimate_tokens("".join(parts))
