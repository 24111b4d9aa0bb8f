"""The pages that a run would remove. They wait for its end, to be judged together."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from docsrag.core.counts import RunCounts
from docsrag.core.outcomes import DROPPED, EXCLUDED
from docsrag.core.pages import DUPLICATE, LIVE, SKIPPED, StoredPage
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.history import OutcomeLog


@dataclass
class Removal:
    reason: str
    moved_to: str = ""  # the key of a page that has to be stored first
    # The record to store in the page's place. A duplicate is published if its equal goes.
    pending: StoredPage | None = None
    is_expected: bool = False  # it does not count toward the loss of half of the corpus


class _Change(NamedTuple):
    record: StoredPage
    outcome: str
    rows: tuple[int, int]  # the upserts and the deletes


class Removals:
    def __init__(
        self, corpus: Corpus, run: str, counts: RunCounts, log: OutcomeLog, *, may_shrink: bool
    ) -> None:
        self._corpus, self._run, self._counts, self._log = corpus, run, counts, log
        self._may_shrink, self._pages_before = may_shrink, corpus.live_count()
        self.by_key: dict[str, Removal] = {}

    def add(self, key: str, reason: str, *, is_expected: bool = False) -> None:
        self.by_key[key] = Removal(reason, is_expected=is_expected)

    def put_in_place(self, record: StoredPage) -> None:
        """Keep this record, with few or none of its rows, in the place of a page in the corpus."""
        self.by_key[record.key] = Removal(record.reasons[-1], pending=record)

    def settle(self, *, capped: bool) -> list[StoredPage]:
        """Apply the removals, and publish the duplicates whose equals have gone.

        Gives the pages that this has published, and those that stay after all.
        """
        due = {key for key, removal in self.by_key.items() if self._is_due(removal, capped)}
        with self._corpus.transaction():
            changes = self._apply(due) + self._publish_duplicates()
            expected = sum(self.by_key[key].is_expected for key in due)
            if (
                due
                and 2 * self._corpus.live_count() < self._pages_before - expected
                and not self._may_shrink
            ):
                self._corpus.connection.rollback()
                self._counts.held_back, due = len(due), set()
                changes = self._publish_duplicates()
            for change in changes:
                self._note(change)
        published = [change.record for change in changes if change.outcome in ("new", "changed")]
        kept = (self._corpus.record(key) for key in self.by_key if key not in due)
        return published + [record for record in kept if record and record.state == LIVE]

    def _is_due(self, removal: Removal, capped: bool) -> bool:
        if removal.moved_to:
            arrived = self._corpus.record(removal.moved_to)
            return not capped and arrived is not None and arrived.state != SKIPPED
        return not capped or removal.reason in (EXCLUDED, DROPPED)

    def _apply(self, due: set[str]) -> list[_Change]:
        """Removals with a pending record come last, when it is known whether their equals stay."""
        changes = []
        for key, removal in sorted(self.by_key.items(), key=lambda item: bool(item[1].pending)):
            if key not in due or not (old := self._corpus.record(key)):
                continue
            if removal.pending:
                changes.append(self._replace(old, removal.pending))
                continue
            rows = self._corpus.remove(self._run, old)
            if old.state == LIVE:
                changes.append(_Change(old, "removed", rows))
        return changes

    def _replace(self, old: StoredPage, new: StoredPage) -> _Change:
        if new.fingerprint != old.fingerprint:
            self._corpus.bodies.drop({old.body_url, old.companion_url})
        if new.state == SKIPPED:
            return _Change(old, "removed", self._corpus.save(self._run, new, old))
        new = replace(new, state=DUPLICATE if self._corpus.live_equals(new) else LIVE)
        outcome = "changed" if new.state == LIVE else "duplicate"
        return _Change(new, outcome, self._corpus.save(self._run, new, old))

    def _publish_duplicates(self) -> list[_Change]:
        """The duplicates that this run has confirmed and that now have no equal, in its order."""
        keys = {page.url: page.key for page in self._corpus.page_columns("key", state=DUPLICATE)}
        changes = []
        for url, outcome in self._log.by_url.items():
            old = self._corpus.record(keys[url]) if outcome == "duplicate" and url in keys else None
            if old and not self._corpus.live_equals(old):
                new = replace(old, state=LIVE)
                changes.append(_Change(new, "new", self._corpus.save(self._run, new, old)))
        return changes

    def _note(self, change: _Change) -> None:
        record, is_removed = change.record, change.outcome == "removed"
        why = self.by_key[record.key].reason if record.key in self.by_key else ""
        if is_removed:  # the error that showed it to be gone is no failure
            self._counts.errors -= Counter([why])
        self._counts.add_changes(*change.rows)
        self._log.note(record.url, change.outcome, None if is_removed else record, why)
