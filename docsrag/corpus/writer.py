"""What each outcome does to the corpus. Only evidence about a page removes it."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace

from docsrag.core.counts import RunCounts
from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.outcomes import (
    COMPILATION,
    DROPPED,
    EXCLUDED,
    FILTERED,
    REMOVING,
    Alias,
    Changed,
    Failed,
    Gone,
    Skipped,
    Unchanged,
)
from docsrag.core.pages import DUPLICATE, LIVE, SKIPPED, StoredPage, original_of
from docsrag.core.urls import page_key, path_of
from docsrag.corpus.confirmations import Confirmations
from docsrag.corpus.history import History
from docsrag.corpus.rows import error_row, json_line, success_mark, timestamp
from docsrag.corpus.state import Corpus
from docsrag.items import Move, Page

# For a page that was never stored, these do not count as failed fetches.
_NO_PAGE = (Code.REDIRECT_OUT_OF_SCOPE, Code.NOT_A_DOCUMENT, Code.REQUEST_CANCELLED)
# These do for a stored page, since the site has shown something else in its place.
_NOT_ITSELF = (Code.NO_CONTENT, Code.NEEDS_JAVASCRIPT)
_NOT_FROM_HTML = ("markdown", "rst", "notebook", "openapi", "pdf")
_SIGN_IN_PAGE = re.compile(r"log.?(in|on)|sign.?(in|on|up)|register|account|auth|sso", re.I)

logger = logging.getLogger(__name__)


@dataclass
class Removal:
    reason: str
    moved_to: str = ""  # the key of a page that has to be stored first
    # What is stored in its place. If it now equals another page, it is published if that one goes.
    pending: StoredPage | None = None


class CorpusWriter:
    """Commits a page in a transaction. Removals wait for the end, to be judged together."""

    def __init__(
        self, corpus: Corpus, run: str, counts: RunCounts, *, keeps_bodies: bool, may_shrink: bool
    ) -> None:
        self._corpus, self._history, self._run = corpus, History(corpus), run
        self._counts, self._keeps_bodies, self._may_shrink = counts, keeps_bodies, may_shrink
        self._pages_before = corpus.count()
        self._confirmations = Confirmations(corpus, run)
        # At least the number of stored pages that have each content, which spares most a query.
        self._pages_by_content = Counter(
            hash(p.content_hash) for p in corpus.listing("content_hash")
        )
        self._removals: dict[str, Removal] = {}
        self._outcomes: dict[str, str] = {}  # by URL
        self._walls: dict[str, PageError] = {}  # the pages that are walls or notices, by key
        self._redirected: dict[
            str, str
        ] = {}  # for URLs that have no outcome yet, their target's key
        self._in_feed: set[str] = set()  # the keys of the pages whose rows this run has given

    def remove_later(self, key: str, reason: str) -> None:
        self._removals[key] = Removal(reason)

    def leave_out_later(self, record: StoredPage) -> None:
        """Keep this record, which has no rows, in the place of a page in the corpus."""
        self._removals[record.key] = Removal(record.reasons[0], pending=record)

    def has_winning_equal(self, record: StoredPage, stored: StoredPage | None) -> bool:
        """Whether a page in the corpus has this content, and does not call this its original."""
        is_counted = stored is not None and stored.content_hash == record.content_hash
        if self._pages_by_content[hash(record.content_hash)] <= is_counted:
            return False
        for key in self._corpus.live_equals(record):
            if key in self._removals and self._removals[key].pending:
                continue
            other = self._corpus.record(key)
            assert other
            yields = page_key(original_of(other.url, other.relations)) == record.key
            if not yields or page_key(original_of(record.url, record.relations)) == key:
                return True
            self._removals[key] = Removal(DUPLICATE, pending=other)
        return False

    def apply(self, page: Page) -> bytes:
        """Commit the page's outcome, and give its rows for the feeds, as JSON lines."""
        if self._is_as_stored(page):
            return self._confirm(page)
        self.save_confirmations()
        with self._corpus.transaction():
            rows = self._old_address(page, page.moved) if page.moved else b""
            match page.outcome:
                case Changed(record):
                    rows += self._store(page, record)
                    if page.stored or page.inner_anchors:
                        self._corpus.put_anchors(record.key, page.inner_anchors)
                case Unchanged(record):
                    rows += self._store(page, record)
                case Gone() | Failed() as failure:
                    if failure.error.is_wall:
                        self._walls[page.key] = failure.error
                    rows += self._fail(page.url, page.stored, failure, fetched=bool(page.bodies))
                case Skipped() as skipped:
                    rows += self._skip(page, skipped)
            if success_mark(page.url) in rows:
                self._in_feed.add(page.key)
            return rows

    def _is_as_stored(self, page: Page) -> bool:
        """Then only its date and its outcome are to be written."""
        stored = page.stored
        if (
            not stored
            or not isinstance(page.outcome, Unchanged)
            or page.moved
            or not page.confirmed
        ):
            return False
        is_live = stored.state == page.outcome.record.state == LIVE
        is_new_here = stored.url not in self._outcomes and stored.key not in self._removals
        return is_live and is_new_here and all(body.stored for body in page.bodies)

    def _confirm(self, page: Page) -> bytes:
        record = page.stored
        assert record
        self._count_page(record)
        self._outcomes[record.url] = "unchanged"
        self._counts.outcomes["unchanged"] += 1
        self._in_feed.add(record.key)
        self._confirmations.add(record, page.revision)
        return record.rows

    def save_confirmations(self) -> None:
        self._confirmations.save()

    def finish(self, *, capped: bool) -> list[StoredPage]:
        """Apply the removals, and publish the duplicates whose equals have gone.

        Gives the pages that are in the corpus and not yet in the feeds.
        """
        self.save_confirmations()
        with self._corpus.transaction():
            self._fail_moves_to_walls()
        with self._corpus.transaction():
            due = [
                key for key, removal in self._removals.items() if self._is_due(key, removal, capped)
            ]
            published = self._apply_removals(due)
            left = self._corpus.count()
            shrinks = due and 2 * left < self._pages_before and not self._may_shrink
            if shrinks:
                self._corpus.connection.rollback()
                self._counts.held_back, due = len(due), []
                published = self._apply_removals(due)
            for record, outcome, changes in published:
                self._count(changes)
                self._note(
                    record.url, outcome, record if outcome != "removed" else None, self._why(record)
                )
            if any(not r.pending and (r.moved_to or k in due) for k, r in self._removals.items()):
                self._reconsider_compilations()
        kept = (self._corpus.record(key) for key in self._removals if key not in due)
        live = [record for record, outcome, _ in published if outcome in ("new", "changed")]
        live += (record for record in kept if record and record.state == LIVE)
        return [record for record in live if record.key not in self._in_feed]

    def _reconsider_compilations(self) -> None:
        """The pages that they repeat may have gone, so the next run reads them again."""
        for page in self._corpus.listing("key", "reasons", state=SKIPPED):
            if COMPILATION in page.reasons and (old := self._corpus.record(page.key)):
                self._corpus.save(self._run, replace(old, fingerprint="", settings_hash=""), old)

    def _fail_moves_to_walls(self) -> None:
        """A page that redirects to a wall or a notice has failed, as that one has."""
        for url, target in self._redirected.items():
            if error := self._walls.get(target):
                self._fail(url, None, Failed(error), fetched=False)

    def _why(self, record: StoredPage) -> str:
        return self._removals[record.key].reason if record.key in self._removals else ""

    def _is_due(self, key: str, removal: Removal, capped: bool) -> bool:
        if removal.moved_to:
            arrived = self._corpus.record(removal.moved_to)
            return not capped and arrived is not None and arrived.state != SKIPPED
        return not capped or removal.reason in (EXCLUDED, DROPPED)

    def _apply_removals(self, due: list[str]) -> list[tuple[StoredPage, str, tuple[int, int]]]:
        done = []
        corpus = self._corpus
        for key in sorted(due, key=lambda key: bool(self._removals[key].pending)):
            if not (old := corpus.record(key)):
                continue
            pending = self._removals[key].pending
            if pending and pending.state == SKIPPED:
                if pending.fingerprint != old.fingerprint:
                    corpus.drop_bodies({old.body_url, old.twin_url})
                done.append((old, "removed", corpus.save(self._run, pending, old)))
            elif pending:
                new = replace(pending, state=DUPLICATE if corpus.live_equals(pending) else LIVE)
                if new.fingerprint != old.fingerprint:
                    corpus.drop_bodies({old.body_url, old.twin_url})
                outcome = "changed" if new.state == LIVE else "duplicate"
                done.append((new, outcome, corpus.save(self._run, new, old)))
            elif changes := corpus.remove(self._run, old):
                done += [(old, "removed", changes)] if old.state == LIVE else []
        for key in self._waiting():
            waiting = corpus.record(key)
            if waiting and not corpus.live_equals(waiting):
                new = replace(waiting, state=LIVE)
                done.append((new, "new", corpus.save(self._run, new, waiting)))
        return done

    def _waiting(self) -> list[str]:
        """The duplicates that this run has confirmed, in its order."""
        keys = {page.url: page.key for page in self._corpus.listing("key", state=DUPLICATE)}
        return [
            keys[url]
            for url, outcome in self._outcomes.items()
            if outcome == "duplicate" and url in keys
        ]

    def _old_address(self, page: Page, move: Move) -> bytes:
        old = self._corpus.record(move.old_key)
        if not old or not (move.is_temporary and old.state == LIVE):
            self._redirected[old.url if old else move.old_key] = page.key
        if not old:
            return b""
        if move.is_temporary and old.state == LIVE:
            self._counts.fetches += isinstance(page.outcome, Alias | Skipped)
            failure = Failed(PageError(Code.TEMPORARY_REDIRECT))
            return self._fail(old.url, old, failure, fetched=False)
        self._removals[old.key] = Removal("moved", moved_to=page.key)
        self._note(old.url, "moved", None, f"to {page.url}")
        return b""

    def _fail(
        self, url: str, stored: StoredPage | None, failure: Gone | Failed, *, fetched: bool
    ) -> bytes:
        error = failure.error
        last_good = stored.rows if stored and stored.state == LIVE else b""
        self._counts.fetches += 1
        if _is_unfetched(url, error, has_body=fetched, is_stored=bool(last_good)):
            self._counts.unfetched.append(url)
        self._counts.errors[str(error)] += 1
        logger.warning("%s: %s", url, error)
        markdown = error.markdown or "(no text)" if isinstance(error, NeedsReview) else ""
        self._note(url, "quarantined" if markdown else "failed", None, str(error), markdown)
        if stored and isinstance(failure, Gone):
            self.remove_later(stored.key, str(error))
            last_good = b""
        return last_good + json_line(error_row(url, error))

    def _skip(self, page: Page, skipped: Skipped) -> bytes:
        stored = page.stored
        if stored and (stored.state == LIVE or skipped.reason == DROPPED):
            if skipped.record and not skipped.record.rows and skipped.reason in REMOVING:
                self.leave_out_later(skipped.record)
            elif skipped.reason in REMOVING:
                self.remove_later(stored.key, skipped.reason)
            elif skipped.reason != FILTERED:
                return stored.rows
        elif skipped.record:
            self._save(page, replace(skipped.record, state=SKIPPED))
        self._note(page.url, "skipped", None, skipped.reason)
        return b""

    def _count_page(self, record: StoredPage) -> None:
        self._counts.fetches += 1
        self._counts.platforms[record.platform] += (
            record.platform != "generic" or record.strategy != "markdown"
        )
        if record.truncated:
            self._counts.truncated.append(record.url)
        if record.strategy not in ("content_css", *_NOT_FROM_HTML):
            self._counts.unselected.append(record.url)

    def _store(self, page: Page, record: StoredPage) -> bytes:
        stored = page.stored
        was_live = bool(stored and stored.state == LIVE)
        self._count_page(record)
        if not stored or stored.content_hash != record.content_hash:
            self._pages_by_content[hash(record.content_hash)] += 1
        self._removals.pop(record.key, None)
        if record.state == DUPLICATE and was_live:
            self._removals[record.key] = Removal(DUPLICATE, pending=record)
        else:
            self._save(page, record)
        if record.state == DUPLICATE:
            equals = filter(None, map(self._corpus.record, self._corpus.live_equals(record)))
            why = next((f"the same as {equal.url}" for equal in equals), "")
            self._note(record.url, "duplicate", record, why)
            return b""
        same = stored is not None and stored.rows == record.rows
        self._note(record.url, ("unchanged" if same else "changed") if was_live else "new", record)
        return record.rows

    def _save(self, page: Page, record: StoredPage) -> None:
        if page.confirmed:
            record = replace(record, confirmed_at=timestamp(), lastmod=page.revision)
        elif page.stored:
            record = replace(
                record, confirmed_at=page.stored.confirmed_at, lastmod=page.stored.lastmod
            )
        self._count(self._corpus.save(self._run, record, page.stored))
        for body in page.bodies:
            self._corpus.keep_body(body, with_data=self._keeps_bodies)

    def _count(self, changes: tuple[int, int]) -> None:
        self._counts.upserts += changes[0]
        self._counts.deletes += changes[1]

    def _note(
        self, url: str, outcome: str, record: StoredPage | None, why: str = "", markdown: str = ""
    ) -> None:
        """A page's outcome, in place of any that this run gave it before."""
        if earlier := self._outcomes.get(url):
            self._counts.outcomes[earlier] -= 1
            self._history.drop_outcome(self._run, url)
        self._outcomes[url] = outcome
        self._counts.outcomes[outcome] += 1
        self._history.put_outcome(self._run, url, outcome, record, why, markdown)


def _is_unfetched(url: str, error: PageError, *, has_body: bool, is_stored: bool) -> bool:
    """Whether the error counts toward the failure of the run."""
    if error.is_gone:
        return False
    if error.is_wall:  # a site's own sign-in page is what a link to it promises
        return is_stored or not _SIGN_IN_PAGE.search(path_of(url))
    if is_stored:
        return not has_body or error.code in _NOT_ITSELF or error.is_empty_shell
    return not has_body and error.code not in _NO_PAGE
