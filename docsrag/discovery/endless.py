"""Ending the series of pages that a site makes without end, such as calendars and filters.

A series is the pages whose addresses differ only in a query's values or in a date. It is followed
for as long as its pages bring new words, so long listings and wikis are read to their end.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from docsrag.core.pages import StoredPage
from docsrag.core.text import masked_words, without_targets
from docsrag.core.urls import page_key

# A series ends when the pages since its last new words have cost this much.
_ALLOWANCE = 200
_COST_WITH_NEW_LINKS, _COST_WITH_NEW_NUMBERS, _COST_OF_A_REPEAT = 1, 4, 40
_MOST_REMEMBERED = 300_000
_DATE = re.compile(r"(?<!\d)(19|20)\d\d([/-]\d\d?){1,2}(?!\d)")
_DATE_NAMES = frozenset(("date", "day", "week", "month", "year"))


class _Series(NamedTuple):
    path: str
    names: frozenset[str]  # of its query's parameters
    is_dated: bool


def is_loop(url: str) -> bool:
    """Whether its path is one that relative links make ever longer."""
    segments = Counter(urlsplit(page_key(url)).path.split("/")[1:])
    return segments.total() > 20 or max(segments.values(), default=0) > 3


def is_in_series(url: str) -> bool:
    return _series_of(url) is not None


class EndlessSeries:
    def __init__(self, dead_ends: set[str]) -> None:
        """`dead_ends` are the keys of the pages at which earlier runs ended a series."""
        self.dead_ends = dead_ends
        self._spent: Counter[_Series] = Counter()
        self._listed_by: dict[str, _Series] = {}  # pages outside a series that one has led to
        self._seen: set[int] = set()  # the hashes of texts and of pairs of words, with their path

    def note_page(self, url: str, record: StoredPage) -> None:
        """A listing that has led to a page with new words is worth following further."""
        series = self._listed_by.pop(record.key, None)
        if series and self._has_new_words(url, series, record.text):
            self._spent[series] = 0

    def refused(
        self, url: str, text: str | None, links: list[str], *, is_changed: bool
    ) -> set[str]:
        """Which of a page's links to pages not yet found lead nowhere new.

        `text` is the page's Markdown, where that is known.
        """
        if not (series := _series_of(url)):
            return set()
        key, linked = page_key(url), {link: _series_of(link) for link in links}
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        has_news = self._has_new_words(url, series, text or "")
        # A refresh reads the pages in another order, and must not go a step further each night.
        if key in self.dead_ends and not (has_news and is_changed):
            return {link for link, other in linked.items() if other}
        self.dead_ends.discard(key)
        if has_news:
            self._spent[series] = 0
            return set()
        self._listed_by.update((page_key(link), series) for link in linked if not linked[link])
        self._spent[series] += self._cost(series, text, list(linked.values()))
        refused = {link for link, other in linked.items() if other and self._ends(series, other)}
        if refused:
            self.dead_ends.add(key)
        return refused

    def _has_new_words(self, url: str, series: _Series, text: str) -> bool:
        pairs = {hash((series.path, pair)) for pair in _pairs_of_words(text, url)}
        has_new = not pairs <= self._seen
        self._seen |= pairs
        return has_new

    def _cost(self, series: _Series, text: str | None, linked: list[_Series | None]) -> int:
        digest = hash((series.path, without_targets(text or "")))
        is_repeat = text is not None and digest in self._seen
        self._seen.add(digest)
        if any(not other or not (other.is_dated or other.names & series.names) for other in linked):
            return _COST_WITH_NEW_LINKS
        return _COST_OF_A_REPEAT if is_repeat else _COST_WITH_NEW_NUMBERS

    def _ends(self, series: _Series, linked: _Series) -> bool:
        adds_a_filter = linked.path == series.path and linked.names > series.names
        is_spent = linked.is_dated and self._spent[linked] > _ALLOWANCE
        return adds_a_filter or is_spent or self._spent[series] > _ALLOWANCE


def _series_of(url: str) -> _Series | None:
    address, _, query = page_key(url).partition("?")
    path, dates = _DATE.subn("#", address)
    if not query and not dates:
        return None
    names = frozenset(name.lower() for name, _ in parse_qsl(query, keep_blank_values=True))
    return _Series(path, names, bool(dates or names & _DATE_NAMES or _DATE.search(query)))


def _pairs_of_words(text: str, url: str) -> Iterator[tuple[str, str]]:
    """Numbers are no news, and nor are the words that a page repeats from its own query."""
    echoed = set(masked_words(" ".join(map(" ".join, parse_qsl(urlsplit(url).query)))))
    for line in without_targets(text).split("\n"):
        words = [word for word in masked_words(line) if word not in echoed and word != "#"]
        yield from pairwise(["", *words])
