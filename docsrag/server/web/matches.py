"""Where a text has a query's words, and the short passage of a hit that shows them."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from markdown_it.token import Token
from markupsafe import Markup, escape

from docsrag.core.syntax import without_section_line
from docsrag.search.keywords.phrases import stems_in
from docsrag.search.keywords.terms import words_of
from docsrag.server.web.markdown import parse, text_in

_LENGTH, _LEAD = 260, 60  # characters: of a passage, and before its first match


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    terms: frozenset[str]  # of the query, that it stands for


class Matcher:
    def __init__(self, query: str) -> None:
        self._stems = stems_in(query)
        unspaced = [part for word in words_of(query) if word.is_unspaced for part in word.parts]
        symbols = re.findall(r"(?<!\S)[^\w\s\"'.,?]{2,4}(?!\S)", query)
        self._literals = {text for text in unspaced if len(text) > 1 or not unspaced[1:]} | {
            *symbols
        }

    def matches_in(self, text: str) -> list[Match]:
        words = ((found, self._stems & stems_in(found[0])) for found in re.finditer(r"\w+", text))
        found = [
            Match(*word.span(), frozenset(terms))
            for word, terms in words
            if terms and not self._literals & terms
        ]
        for literal in self._literals:
            places = re.finditer(re.escape(literal), text)
            found += (Match(*place.span(), frozenset([literal])) for place in places)
        return sorted(found, key=lambda match: match.start)

    def score(self, text: str) -> int:
        return len({term for match in self.matches_in(text) for term in match.terms})

    def passage_of(self, chunk: str) -> Markup:
        """The stretch of a chunk that has most of the query's words, with those marked."""
        text = _plain(parse(without_section_line(chunk)))
        matches = self.matches_in(text)
        starts = [match.start for match in matches]

        def variety(number: int) -> int:
            within = matches[number : bisect_left(starts, starts[number] + _LENGTH - _LEAD)]
            return len({term for match in within for term in match.terms})

        first = starts[max(range(len(matches)), key=variety)] if matches else 0
        start = _word_start(text, max(min(first - _LEAD, len(text) - _LENGTH), 0))
        end = (
            len(text) if len(text) - start < _LENGTH + _LEAD else _word_start(text, start + _LENGTH)
        )
        return _marked(text, start, end, matches)


def _plain(tokens: list[Token]) -> str:
    """Without the headings, which the hit's title has, unless there is nothing else."""
    parts, before = [], ""
    for token in tokens:
        if before != "heading_open" and (text := text_in(token)):
            parts.append(f"{text} ·" if before in ("td_open", "th_open") else text)
        before = token.type
    return " ".join(" ".join(parts or map(text_in, tokens)).split()).removesuffix(" ·")


def _word_start(text: str, at: int) -> int:
    space = text.rfind(" ", max(at - 20, 0), at)
    return at if not at or space < 0 else space + 1


def _marked(text: str, start: int, end: int, matches: list[Match]) -> Markup:
    parts, at = [escape("… " if start else "")], start
    for match in (match for match in matches if match.start < end):
        if (first := max(match.start, at)) < (last := min(match.end, end)):
            parts += escape(text[at:first]), Markup("<mark>{}</mark>").format(text[first:last])
            at = last
    return Markup().join([*parts, text[at:end].rstrip(), " …" if end < len(text) else ""])
