"""What each outcome does to the corpus. Only evidence about a page removes it."""

import logging
import re
from collections import Counter
from dataclasses import replace

from docsrag.core.counts import RunCounts
from docsrag.core.document import INCOMPLETE
from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.outcomes import (
    DROPPED,
    FILTERED,
    REMOVING,
    Alias,
    Changed,
    Failed,
    Gone,
    Skipped,
    Unchanged,
)
from docsrag.core.pages import (
    COMPILATION,
    DUPLICATE,
    LARGE_SHEET,
    LIVE,
    SKIPPED,
    StoredPage,
    original_of,
)
from docsrag.core.urls import page_key, path_of
from docsrag.corpus.judging.removals import Removal, Removals
from docsrag.corpus.rows import error_row, json_line, success_mark, timestamp
from docsrag.corpus.state.confirmations import Confirmations
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.history import OutcomeLog
from docsrag.items import Move, Page

# For a page that was never stored, these errors do not count as failed fetches.
_NO_PAGE = (Code.REDIRECT_OUT_OF_SCOPE, Code.NOT_A_DOCUMENT, Code.REQUEST_CANCELLED)
# For a stored page these errors are failed fetches, since the site has shown something else.
_NOT_ITSELF = (Code.NO_CONTENT, Code.NEEDS_JAVASCRIPT)
_NOT_FROM_HTML = ("markdown", "rst", "notebook", "openapi", "pdf", "office")
_SIGN_IN_PAGE = re.compile(r"log.?(in|on)|sign.?(in|on|up)|register|account|auth|sso", re.I)

logger = logging.getLogger(__name__)


class CorpusWriter:
    """Commits each page in a transaction of its own."""

    def __init__(
        self, corpus: Corpus, run: str, counts: RunCounts, *, keeps_bodies: bool, may_shrink: bool
    ) -> None:
        self._corpus, self._run = corpus, run
        self._counts, self._keeps_bodies = counts, keeps_bodies
        self._log = OutcomeLog(corpus, run, counts)
        self.removals = Removals(corpus, run, counts, self._log, may_shrink=may_shrink)
        self._confirmations = Confirmations(corpus, run)
        # At least the number of stored pages that have each content, which spares most a query.
        self._pages_by_content = Counter(
            hash(p.content_hash) for p in corpus.page_columns("content_hash")
        )
        self._walls: dict[str, PageError] = {}  # the pages that are walls or notices, by key
        # For URLs that have no outcome yet, their target's key.
        self._redirected: dict[str, str] = {}
        self._in_feed: set[str] = set()  # the keys of the pages whose rows this run has given

    def has_winning_equal(self, record: StoredPage, stored: StoredPage | None) -> bool:
        """Whether a page in the corpus has this content, and does not call this its original."""
        is_counted = stored is not None and stored.content_hash == record.content_hash
        if self._pages_by_content[hash(record.content_hash)] <= is_counted:
            return False
        for key in self._corpus.live_equals(record):
            if key in self.removals.by_key and self.removals.by_key[key].pending:
                continue
            other = self._corpus.record(key)
            assert other
            yields = page_key(original_of(other.url, other.relations)) == record.key
            if not yields or page_key(original_of(record.url, record.relations)) == key:
                return True
            self.removals.by_key[key] = Removal(DUPLICATE, pending=other)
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
        """If so, only the page's date and its outcome are to be written."""
        stored = page.stored
        if not stored or not isinstance(page.outcome, Unchanged):
            return False
        if page.moved or not page.confirmed:
            return False
        is_live = stored.state == page.outcome.record.state == LIVE
        is_new_here = stored.url not in self._log.by_url and stored.key not in self.removals.by_key
        return is_live and is_new_here and all(body.stored for body in page.bodies)

    def _confirm(self, page: Page) -> bytes:
        record = page.stored
        assert record
        self._count_page(record)
        self._log.count(record.url, "unchanged")
        self._in_feed.add(record.key)
        self._confirmations.add(record, page.revision)
        return record.rows

    def save_confirmations(self) -> None:
        self._confirmations.save()

    def finish(self, *, capped: bool) -> list[StoredPage]:
        """Settle the removals, and give the pages that are in the corpus and not in the feeds."""
        self.save_confirmations()
        with self._corpus.transaction():
            self._fail_moves_to_walls()
        late = self.removals.settle(capped=capped)
        return [record for record in late if record.key not in self._in_feed]

    def _fail_moves_to_walls(self) -> None:
        """A page that redirects to a wall or a notice has failed, as that one has."""
        for url, target in self._redirected.items():
            if error := self._walls.get(target):
                self.removals.by_key.pop(page_key(url), None)
                self._fail(url, None, Failed(error), fetched=False)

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
        self.removals.by_key[old.key] = Removal("moved", moved_to=page.key)
        self._log.note(old.url, "moved", None, f"to {page.url}")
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
        if error.code is Code.NOTICE:
            self._counts.in_doubt.append(url)
        logger.warning("%s: %s", url, error)
        for reason in error.reasons if isinstance(error, NeedsReview) else ():
            self._counts.not_passed[reason].append(url)
        markdown = error.markdown or "(no text)" if isinstance(error, NeedsReview) else ""
        self._log.note(url, "quarantined" if markdown else "failed", None, str(error), markdown)
        if stored and isinstance(failure, Gone):
            self.removals.add(stored.key, str(error))
            last_good = b""
        return last_good + json_line(error_row(url, error))

    def _skip(self, page: Page, skipped: Skipped) -> bytes:
        stored = page.stored
        if stored and (stored.state == LIVE or skipped.reason == DROPPED):
            if skipped.record and not skipped.record.rows and skipped.reason in REMOVING:
                self.removals.put_in_place(skipped.record)
            elif skipped.reason in REMOVING:
                self.removals.add(stored.key, skipped.reason)
            elif skipped.reason != FILTERED:
                return stored.rows
        elif skipped.record:
            self._save(page, replace(skipped.record, state=SKIPPED))
        self._log.note(page.url, "skipped", None, skipped.reason)
        return b""

    def _count_page(self, record: StoredPage) -> None:
        self._counts.fetches += 1
        self._counts.platforms[record.platform] += (
            record.platform != "generic" or record.strategy != "markdown"
        )
        for reason in set(record.reasons).intersection(INCOMPLETE):
            self._counts.not_passed[reason].append(record.url)
        if COMPILATION in record.reasons:
            self._counts.partly_kept.append(record.url)
        if LARGE_SHEET in record.reasons:
            self._counts.with_large_sheets.append(record.url)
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
        self.removals.by_key.pop(record.key, None)
        if record.state == DUPLICATE and was_live:
            self.removals.by_key[record.key] = Removal(DUPLICATE, pending=record)
        else:
            self._save(page, record)
        if record.state == DUPLICATE:
            equals = filter(None, map(self._corpus.record, self._corpus.live_equals(record)))
            why = next((f"the same as {equal.url}" for equal in equals), "")
            self._log.note(record.url, "duplicate", record, why)
            return b""
        same = stored is not None and stored.rows == record.rows
        self._log.note(
            record.url, ("unchanged" if same else "changed") if was_live else "new", record
        )
        return record.rows

    def _save(self, page: Page, record: StoredPage) -> None:
        if page.confirmed:
            record = replace(record, confirmed_at=timestamp(), lastmod=page.revision)
        elif page.stored:
            record = replace(
                record, confirmed_at=page.stored.confirmed_at, lastmod=page.stored.lastmod
            )
        self._counts.add_changes(*self._corpus.save(self._run, record, page.stored))
        for body in page.bodies:
            self._corpus.bodies.keep(body, with_data=self._keeps_bodies)


def _is_unfetched(url: str, error: PageError, *, has_body: bool, is_stored: bool) -> bool:
    """Whether the error counts toward the failure of the run."""
    if error.is_gone:
        return False
    if error.is_wall:  # a site's own sign-in page is what a link to it promises
        return is_stored or not _SIGN_IN_PAGE.search(path_of(url))
    if is_stored:
        return not has_body or error.code in _NOT_ITSELF or error.is_empty_shell
    return not has_body and error.code not in _NO_PAGE
