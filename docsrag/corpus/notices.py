"""Notices that a site shows in place of its pages, with status 200, in any language.

One page alone cannot tell. Pages that differed, and now say the same short thing, can.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from docsrag.core.pages import StoredPage
from docsrag.core.text import likeness, masked_words, without_targets, words_in
from docsrag.core.urls import path_of

_MOST_WORDS = 300
# The share of their words that two texts have in common when they say the same thing.
_SAME, _EDITED = 0.7, 0.5
_MOST_GROUPS = 20  # under one heading; a site with more is showing no notice there
# Pages that each keep their own heading must be more, and must have lost most of their text.
_FEWEST_WITH_OWN_HEADINGS, _FEWEST_WORDS_LOST = 3, 50
_HEADING = re.compile(r"^#{1,6} (.*)", re.M)


@dataclass(frozen=True)
class Gist:
    """A page's text, without the ids and the address that a notice may repeat."""

    heading: str
    words: frozenset[str]  # of the rest
    length: int  # in words

    @classmethod
    def of(cls, record: StoredPage) -> Self:
        text = without_targets(record.text)
        heading = _HEADING.search(text)
        rest = _HEADING.sub("", text, count=1)
        path = path_of(record.url)
        words = masked_words(rest.replace(path, " ") if len(path) > 1 else rest)
        return cls(" ".join(words_in(heading[1])) if heading else "", frozenset(words), len(words))

    def is_like(self, other: "Gist", least: float = _SAME) -> bool:
        return self.heading == other.heading and likeness(self.words, other.words) >= least


def is_short(record: StoredPage) -> bool:
    return len(record.sizes) <= 3 and Gist.of(record).length <= _MOST_WORDS


def may_be_notice(stored: StoredPage, record: StoredPage) -> bool:
    """Whether the page is now short, and is no edit of what it was."""
    if not is_short(record):
        return False
    before, now = Gist.of(stored), Gist.of(record)
    headings = set(_HEADING.findall(record.text))
    if headings and headings <= set(_HEADING.findall(stored.text)):
        return _has_shrunk(before, now)
    return not now.is_like(before, _EDITED)


def _has_shrunk(before: Gist, now: Gist) -> bool:
    return before.length >= max(_FEWEST_WORDS_LOST, 3 * now.length)


class Notices:
    """The pages of one run that may be notices."""

    def __init__(self) -> None:
        self._groups: dict[str, list[dict[str, Gist]]] = defaultdict(list)  # by heading
        self._by_text: dict[frozenset[str], set[str]] = defaultdict(set)
        self._before: dict[str, Gist] = {}

    def add(self, stored: StoredPage, record: StoredPage) -> None:
        before, now = Gist.of(stored), Gist.of(record)
        self._before[record.key] = before
        self._join(record.key, now)
        if _has_shrunk(before, now) and "\n#" not in record.text:
            self._by_text[now.words].add(record.key)

    def add_earlier(self, record: StoredPage) -> None:
        """A page that an earlier run had to take at its word, as it was alone."""
        name = f"earlier {record.key}"
        self._before[name] = Gist(name, frozenset(), 0)
        self._join(name, Gist.of(record))

    def is_suspect(self, key: str) -> bool:
        return key in self._before

    def add_if_alike(self, record: StoredPage) -> bool:
        """A new page shares the fate of the stored ones whose words it has."""
        gist = Gist.of(record) if self._before and is_short(record) else None
        if gist and (group := self._group_of(gist)):
            group[record.key] = gist
            return True
        return False

    def keys(self) -> set[str]:
        """Of the pages that are notices."""
        found: set[str] = set()
        for group in (group for groups in self._groups.values() for group in groups):
            before = {self._before[key] for key in group if key in self._before}
            if len(before) > 1:
                found.update(group)
        for keys in self._by_text.values():
            if len({self._before[key] for key in keys}) >= _FEWEST_WITH_OWN_HEADINGS:
                found |= keys
        return found

    def _join(self, key: str, gist: Gist) -> None:
        if group := self._group_of(gist):
            group[key] = gist
        elif len(self._groups[gist.heading]) < _MOST_GROUPS:
            self._groups[gist.heading].append({key: gist})

    def _group_of(self, gist: Gist) -> dict[str, Gist] | None:
        groups = self._groups.get(gist.heading, ())
        return next((group for group in groups if gist.is_like(next(iter(group.values())))), None)
