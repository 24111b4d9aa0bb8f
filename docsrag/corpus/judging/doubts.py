"""Changes that may be an outage and no edit. Such a change waits until a later run finds it again.

A site that is down may still answer 200, in any language and at any length. One page cannot show
that, but several can: they differed, and now they say the same.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import pairwise
from typing import Self

from docsrag.core.counts import RunCounts
from docsrag.core.outcomes import LANGUAGE, NOINDEX, Alias, Changed, Failed, Skipped
from docsrag.core.pages import LIVE, SKIPPED, Relations, StoredPage, languages_differ
from docsrag.core.text import likeness, without_targets, words_in
from docsrag.core.urls import path_of
from docsrag.corpus.state.corpus import Corpus
from docsrag.items import Page

# Facts of the corpus. By a page's key: the change that waits, and since when.
_WAITING = "changes that wait"
# By a page's key, the hash of a new text that was taken because no other page had it.
_TAKEN_ALONE, _MOST_TAKEN_ALONE = "pages that may be notices", 20

_ALIKE = 0.7  # the share of their words that two texts have in common when they say the same
_MOST_GROUPS = 200  # with which a page is compared
_HASHES_OF_A_TEXT = 50
_LONGEST_LANDING = 500  # words
_FEWEST_WORDS_FOR_PAIRS = 10
_ID = re.compile(r"\d.|.\d|^[a-f]{4}$")  # a word that may be a part of an id or of a time


@dataclass(frozen=True)
class _Gist:
    """What a page says, apart from what one notice would say differently on each page."""

    words: frozenset[str]
    names: frozenset[str]  # the words of the page's address and of its stored title

    @classmethod
    def of(cls, record: StoredPage, title: str = "") -> Self:
        words = ("#" if _ID.search(word) else word for word in _words(record.text))
        return cls(frozenset(words), frozenset(words_in(f"{title} {path_of(record.url)}")))

    def is_like(self, other: "_Gist") -> bool:
        names = self.names | other.names
        return likeness(self.words - names, other.words - names) >= _ALIKE

    @property
    def signature(self) -> str:
        """The least hashes of the words, which alike texts share and which quote nothing."""
        hashes = (sha256(word.encode()).hexdigest()[:6] for word in self.words if word.isalpha())
        return " ".join(sorted(hashes)[:_HASHES_OF_A_TEXT])


@dataclass
class _Change:
    key: str  # of the page whose rows are at stake
    signature: str  # alike in every run that finds this change
    # Shared by the pages that changed alike. Two or more old texts suggest an outage.
    old_hashes: set[str] = field(default_factory=set)
    is_doubtful_alone: bool = False


class Doubts:
    def __init__(
        self, corpus: Corpus, counts: RunCounts, hold_hours: float, *, takes_all: bool
    ) -> None:
        self._takes_all = takes_all
        self._corpus, self._counts, self._hold = corpus, counts, timedelta(hours=hold_hours)
        self._waiting: dict[str, list[str]] = corpus.fact(_WAITING) or {}
        self._answered: set[str] = set()  # the keys of the pages that this run has seen
        self._changes: dict[int, _Change] = {}  # by page number
        self._groups: dict[_Gist, set[str]] = {}  # for each new text, `_Change.old_hashes`
        self._moves: dict[int, tuple[str, str, bool]] = {}  # from, to, and whether temporary
        self._landings: dict[str, str] = {}  # the texts of the held pages that others lead to
        self._new_starts: dict[int, str] = {}  # the keys of new pages that a start URL leads to
        self._new_hashes: dict[str, str] = {}
        # An outage may reach one more page each night.
        self._taken_alone: dict[str, str] = {}
        for key, content_hash in (corpus.fact(_TAKEN_ALONE) or {}).items():
            record = corpus.record(key)
            if record and record.state == LIVE and record.content_hash == content_hash:
                self._taken_alone[key] = content_hash
                self._group_of(_Gist.of(record)).add(f"before {key}")

    def is_suspect(self, page: Page) -> bool:
        """Whether the page must be held until the others are known. Gets each page in its turn."""
        if not page.confirmed or isinstance(page.outcome, Failed):
            return False
        self._answered |= {page.key, page.moved.old_key if page.moved else page.key}
        if self._is_suspect_move(page):
            return True
        if page.is_behind_start and page.record and not page.stored and self._corpus.live_count():
            # The page that has moved here comes later, as an alias.
            self._landings[page.key] = page.record.text
            self._new_starts[page.number] = page.key
            return True
        record = page.outcome.record if isinstance(page.outcome, Changed | Skipped) else None
        if record and record.rows and (change := self._change_of(page, record)):
            self._changes[page.number] = change
            self._new_hashes[page.key] = record.content_hash
        return page.number in self._changes

    def settle(self) -> dict[int, str]:
        """For the number of each held page that has to wait, the key of the page that is kept."""
        self._judge_moves()
        now, held = datetime.now(UTC), len(self._changes.keys() | self._moves.keys())
        doubted = {n: change for n, change in self._changes.items() if self._doubts(change)}
        self._counts.doubts_too_many = 5 * len(doubted) > self._counts.fetches + held
        # A page that failed, or that a cap cut, goes on waiting.
        waiting = {key: entry for key, entry in self._waiting.items() if key not in self._answered}
        kept = {}
        for number, change in doubted.items():
            since = self._since(change)
            if self._counts.doubts_too_many or not since or now - since < self._hold:
                waiting[change.key] = [change.signature, (since or now).isoformat()]
                kept[number] = change.key
        targets = {target for number, (_, target, _) in self._moves.items() if number in kept}
        kept |= {number: key for number, key in self._new_starts.items() if key in targets}
        self._corpus.put_fact(_WAITING, waiting)
        self._remember_taken_alone(waiting)
        return kept

    def _remember_taken_alone(self, waiting: Container[str]) -> None:
        for change in self._changes.values():
            is_alone = len(change.old_hashes) == 1 and change.key not in waiting
            if is_alone and change.key in self._new_hashes:
                self._taken_alone[change.key] = self._new_hashes[change.key]
        latest = list(self._taken_alone.items())[-_MOST_TAKEN_ALONE:]
        self._corpus.put_fact(_TAKEN_ALONE, dict(latest))

    def _doubts(self, change: _Change) -> bool:
        is_doubtful = (
            len(change.old_hashes) > 1 or change.is_doubtful_alone or bool(self._since(change))
        )
        return is_doubtful and not self._takes_all

    def _since(self, change: _Change) -> datetime | None:
        """When an earlier run first found this change."""
        if change.key not in self._waiting:
            return None
        signature, since = self._waiting[change.key]
        is_same = likeness(set(signature.split()), set(change.signature.split())) >= _ALIKE
        return datetime.fromisoformat(since) if is_same else None

    def _change_of(self, page: Page, record: StoredPage) -> _Change | None:
        stored, reason = page.stored, getattr(page.outcome, "reason", "")
        if not stored or stored.state == SKIPPED:
            return None if reason else self._new_page_among_suspects(record)
        if page.fingerprint(stored.settings_hash) == stored.fingerprint:
            return None  # the user's options have changed, and the site has not
        mark = _new_mark(stored.relations, record.relations, reason)
        if not _lacks_most_of(record.text, stored):
            # A new mark does not matter while the page stays in the corpus with its words.
            is_leaving = mark and reason in (NOINDEX, LANGUAGE)
            return _Change(page.key, mark, is_doubtful_alone=True) if is_leaving else None
        gist = _Gist.of(record, stored.title)
        old_hashes = self._group_of(gist)
        old_hashes.add(stored.content_hash)
        return _Change(page.key, mark or gist.signature, old_hashes, is_doubtful_alone=bool(mark))

    def _new_page_among_suspects(self, record: StoredPage) -> _Change | None:
        """A new page shares the fate of the stored pages whose new text it has."""
        if not self._changes:
            return None
        gist = _Gist.of(record)
        alike = (old_hashes for other, old_hashes in self._groups.items() if gist.is_like(other))
        return next((_Change(record.key, gist.signature, old_hashes) for old_hashes in alike), None)

    def _group_of(self, gist: _Gist) -> set[str]:
        for other, old_hashes in self._groups.items():
            if gist.is_like(other):
                return old_hashes
        if len(self._groups) == _MOST_GROUPS:  # the oldest of the smallest makes room
            del self._groups[min(self._groups, key=lambda other: len(self._groups[other]))]
        return self._groups.setdefault(gist, set())

    def _is_suspect_move(self, page: Page) -> bool:
        """Whether a stored page now redirects to a new one. An alias has no text, so it is held."""
        old = self._corpus.record(page.moved.old_key) if page.moved else None
        if not page.moved or not old or old.state != LIVE:
            return False
        if page.stored and old.key not in self._waiting:
            return False
        if page.record and _is_poor_landing(page.record.text, old):
            self._landings[page.key] = page.record.text
        elif not isinstance(page.outcome, Alias):
            return False
        self._moves[page.number] = old.key, page.key, page.moved.is_temporary
        return True

    def _judge_moves(self) -> None:
        arrivals: dict[str, set[str]] = defaultdict(set)
        for number, (key, target, is_temporary) in self._moves.items():
            old = self._corpus.record(key)
            text = self._landings.get(target) or self._corpus.text(target)
            if old and _is_poor_landing(text, old):
                arrivals[target].add(old.content_hash)
                self._changes[number] = _Change(key, target, arrivals[target], is_temporary)


def _new_mark(before: Relations, now: Relations, why_skipped: str) -> str:
    """`noindex`, or a language, if the page has newly declared it."""
    if "noindex" in now.robots and "noindex" not in before.robots:
        return NOINDEX
    if languages_differ(before.language, now.language):
        return now.language
    return now.language if why_skipped == LANGUAGE and not before.language else ""


def _words(markdown: str) -> list[str]:
    return words_in(without_targets(markdown))


def _is_poor_landing(text: str, old: StoredPage) -> bool:
    return 0 < len(_words(text)) <= _LONGEST_LANDING and _lacks_most_of(text, old)


def _lacks_most_of(text: str, stored: StoredPage) -> bool:
    """The title's words do not count, since a notice may keep the page's heading."""
    title = set(words_in(stored.title))
    before, now = ([w for w in _words(part) if w not in title] for part in (stored.text, text))
    # Any long text has the common words of any short one, but not its pairs of words.
    by_pairs = len(before) >= _FEWEST_WORDS_FOR_PAIRS
    had, has = (Counter(pairwise(words) if by_pairs else words) for words in (before, now))
    return 2 * (had & has).total() < had.total()
