"""A hit's text as a model should get it, and the hits' texts fitted into a number of tokens."""

import re
from collections import Counter
from dataclasses import replace

from docsrag.chunking import estimate_tokens
from docsrag.chunking.excerpts import passages
from docsrag.core.syntax import without_section_line
from docsrag.search.keywords.phrases import STOP_WORDS
from docsrag.search.keywords.terms import indexed_text
from docsrag.search.query import Hit
from docsrag.search.text import RowFields, without_links

_GAP = "…"
_SMALLEST_SHARE = 80  # tokens; less would show a hit's breadcrumb and little else
_HEADING = re.compile(r"#{1,6} (.+)\n*")


def text_of(row: RowFields) -> str:
    body = without_links(without_section_line(row["markdownChunk"]))
    breadcrumb = row["sectionBreadcrumb"]
    # The breadcrumb already has the headings that the chunk opens with.
    while (heading := _HEADING.match(body)) and heading[1].replace("`", "") in breadcrumb:
        body = body[heading.end() :]
    return f"{breadcrumb}\n\n{body}".rstrip()


def fitted(hits: list[Hit], query: str, budget: int) -> list[Hit]:
    """If not all fit, each may take half of the room that is left, for its best passages."""
    left = budget
    kept: list[Hit] = []
    for place, hit in enumerate(hits):
        needed_below = sum(estimate_tokens(later.text) for later in hits[place + 1 :])
        room = max(left - needed_below, min(left, _SMALLEST_SHARE), left // 2)
        if text := _cut(hit.text, query, room, at_any_cost=not kept):
            kept.append(replace(hit, text=text, is_part=hit.is_part or text != hit.text))
            left -= estimate_tokens(text + "\n\n")
    return kept


def _cut(text: str, query: str, room: int, *, at_any_cost: bool) -> str:
    if estimate_tokens(text) <= room:
        return text
    breadcrumb, _, body = text.partition("\n\n")
    room_for_body = room - estimate_tokens(f"{breadcrumb}\n\n{_GAP}\n\n")
    pieces = list(passages(body, room_for_body - estimate_tokens(f"\n\n{_GAP}\n\n")))
    chosen: set[int] = set()
    for number in _by_relevance(pieces, query):
        if (cost := estimate_tokens(f"{pieces[number]}\n\n{_GAP}\n\n")) <= room_for_body:
            chosen.add(number)
            room_for_body -= cost
        elif not chosen:
            break  # the others are not worth showing without the best
    if not chosen:
        return _beginning(text, room) if at_any_cost else ""
    shown = [
        piece if number in chosen else _GAP
        for number, piece in enumerate(pieces)
        if number in chosen or number == 0 or number - 1 in chosen
    ]
    return "\n\n".join([breadcrumb, *shown])


def _beginning(text: str, room: int) -> str:
    while estimate_tokens(text) > room:
        text = text[: min(len(text) - 1, len(text) * room // estimate_tokens(text))]
    return text


def _by_relevance(pieces: list[str], query: str) -> list[int]:
    """The pieces' numbers. A word of the query counts for more the fewer pieces have it."""
    asked = _stems(query)
    shared = [asked & _stems(piece) for piece in pieces]
    counts = Counter(stem for stems in shared for stem in stems)
    scores = [sum(1 / counts[stem] for stem in stems) for stems in shared]
    return sorted(range(len(pieces)), key=lambda number: -scores[number])


def _stems(text: str) -> set[str]:
    return {
        term[:5] if term.isalpha() else term
        for term in indexed_text(text).split()
        if term not in STOP_WORDS
    }
