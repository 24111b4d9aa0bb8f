"""A hit's text as a model should get it, and the best passages of all the hits within a budget."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from docsrag.chunking import estimate_tokens
from docsrag.chunking.excerpts import passages
from docsrag.core.syntax import without_section_line
from docsrag.core.text import likeness, words_in
from docsrag.search.keywords.phrases import stems_in
from docsrag.search.query import Hit, Hits
from docsrag.search.text import RowFields, without_links

_GAP = "…"
_HEADING = re.compile(r"#{1,6} (.+)\n*")
_LONGEST_BLOCK = 250  # tokens; a longer one competes in parts
# What a passage loses of its chunk's score for being less near than the chunk's best passage, and
# for having none of the query's words that another of them has.
_FOR_MEANING, _FOR_WORDS = 0.3, 0.03
_ALIKE, _FEWEST_WORDS_TO_COMPARE = 0.9, 12


def text_of(row: RowFields) -> str:
    body = without_links(without_section_line(row["markdownChunk"]))
    breadcrumb = row["sectionBreadcrumb"]
    # The breadcrumb already has the headings that the chunk opens with.
    while (heading := _HEADING.match(body)) and heading[1].replace("`", "") in breadcrumb:
        body = body[heading.end() :]
    return f"{breadcrumb}\n\n{body}".rstrip()


@dataclass(eq=False)
class _Excerpt:
    """The passages of one hit, and which of them are shown."""

    hit: Hit
    pieces: list[str]
    shown: set[int] = field(default_factory=set)

    def text(self, shown: set[int]) -> str:
        if len(shown) == len(self.pieces):
            return self.hit.text
        parts = (
            piece if number in shown else _GAP
            for number, piece in enumerate(self.pieces)
            if number in shown or number == 0 or number - 1 in shown
        )
        return "\n\n".join([self.hit.text.partition("\n\n")[0], *parts])


def fitted(
    hits: Hits, query: str, budget: int, beside_text: Callable[[Hit], int] = lambda hit: 0
) -> list[Hit]:
    """`beside_text` gives the tokens that a hit takes apart from its text."""
    if sum(_tokens(hit.text) + beside_text(hit) for hit in hits) <= budget:
        return list(hits)
    room, taken = budget, list[set[str]]()
    excerpts = [_Excerpt(hit, _pieces_of(hit, budget - beside_text(hit))) for hit in hits]
    offers = [
        (worth, excerpt, number)
        for excerpt in excerpts
        for number, worth in enumerate(_worths(excerpt, query, hits.nearness_of(excerpt.hit)))
    ]
    passed_over: set[_Excerpt] = set()
    for _, excerpt, number in sorted(offers, key=lambda offer: -offer[0]):
        words = set(words_in(excerpt.pieces[number]))
        before = (
            _tokens(excerpt.text(excerpt.shown)) if excerpt.shown else -beside_text(excerpt.hit)
        )
        cost = _tokens(excerpt.text(excerpt.shown | {number})) - before
        if cost > room or _repeats(words, taken):
            # A hit's other passages are not worth showing without its best.
            passed_over.update([] if excerpt.shown else [excerpt])
        elif excerpt not in passed_over:
            excerpt.shown.add(number)
            taken.append(words)
            room -= cost
    texts = [(excerpt.hit, excerpt.text(excerpt.shown)) for excerpt in excerpts if excerpt.shown]
    if hits and not texts:
        texts = [(hits[0], _beginning(hits[0].text, budget - beside_text(hits[0])))]
    return [
        replace(hit, text=text, is_part=hit.is_part or text != hit.text)
        for hit, text in texts
        if text
    ]


def _tokens(text: str) -> int:
    return estimate_tokens(text + "\n\n")


def _pieces_of(hit: Hit, budget: int) -> list[str]:
    breadcrumb, _, body = hit.text.partition("\n\n")
    room = budget - _tokens(f"{breadcrumb}\n\n{_GAP}\n\n\n\n{_GAP}")
    return list(passages(body, min(room, _LONGEST_BLOCK))) or [""]


def _worths(excerpt: _Excerpt, query: str, nearness: list[float]) -> Iterator[float]:
    cosines = _cosines(excerpt.pieces, nearness or [0])
    asked = stems_in(query)
    shared = [asked & stems_in(piece) for piece in excerpt.pieces]
    # A word of the query counts for more the fewer pieces have it.
    counts = Counter(stem for stems in shared for stem in stems)
    matches = [sum(1 / counts[stem] for stem in stems) for stems in shared]
    for cosine, match in zip(cosines, matches, strict=True):
        lacking = 1 - match / max(matches) if max(matches) else 0
        yield excerpt.hit.score - _FOR_MEANING * (max(cosines) - cosine) - _FOR_WORDS * lacking


def _cosines(pieces: list[str], nearness: list[float]) -> list[float]:
    """A chunk is embedded in windows of equal length. A piece is as near as the best it lies in."""
    edges = list(accumulate((len(piece) + 1 for piece in pieces), initial=0))
    found = []
    for start, end in pairwise(edges):
        margin = (end - start) / 4  # a window that a piece only touches does not count
        first, last = (int(at * len(nearness) / edges[-1]) for at in (start + margin, end - margin))
        found.append(max(nearness[first : last + 1]))
    return found


def _repeats(words: set[str], taken: list[set[str]]) -> bool:
    is_long = len(words) >= _FEWEST_WORDS_TO_COMPARE
    return is_long and any(likeness(words, other) >= _ALIKE for other in taken)


def _beginning(text: str, room: int) -> str:
    while text and estimate_tokens(text) > room:
        text = text[: max(min(len(text) - 1, len(text) * room // estimate_tokens(text)), 0)]
    return text
