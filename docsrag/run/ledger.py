"""What each finished page does to the corpus. Only evidence about a page removes it."""

import logging
from dataclasses import dataclass, replace

from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.pages import Page, StoredPage
from docsrag.core.urls import page_key
from docsrag.corpus.history import History
from docsrag.corpus.rows import error_row, from_json_lines, timestamp
from docsrag.corpus.state import DUPLICATE, LIVE, SKIPPED, Corpus
from docsrag.discovery.rules import EXCLUDED, REMOVING
from docsrag.items import Row
from docsrag.options.arguments import Arguments
from docsrag.run.tally import RunReport

logger = logging.getLogger(__name__)


@dataclass
class Removal:
    reason: str
    moved_to: str = ""  # the key of a page that has to be stored first
    # A page that now equals another: this version is published if the other goes or changes.
    successor: StoredPage | None = None


class Ledger:
    def __init__(
        self, corpus: Corpus, run: str, arguments: Arguments, tally: RunReport, keeps_bodies: bool
    ) -> None:
        self._corpus, self._history, self._run = corpus, History(corpus), run
        self._arguments, self._tally, self._keeps_bodies = arguments, tally, keeps_bodies
        self._pages_before = corpus.count()
        self._removals: dict[str, Removal] = {}
        self._outcomes: dict[str, str] = {}

    def remove_later(self, key: str, reason: str) -> None:
        self._removals[key] = Removal(reason)

    def rival(self, record: StoredPage) -> str:
        """The key of the page in the corpus that has this content and wins over this page."""
        for key in self._corpus.live_equals(record):
            if key in self._removals and self._removals[key].successor:
                continue
            other = self._corpus.record(key)
            assert other
            yields = page_key(other.relations.canonical) == record.key
            if not yields or page_key(record.relations.canonical) == key:
                return key
            self._removals[key] = Removal(DUPLICATE, successor=other)
        return ""

    def enter(self, page: Page) -> list[Row]:
        """Commit a page, and give its rows for the feeds."""
        with self._corpus.transaction():
            rows = self._old_address(page) if page_key(page.url) != page.target.key else []
            if page.error:
                return rows + self._failed(page, page.error)
            if page.left_out:
                return rows + self._left_out(page)
            return rows + self._stored(page) if page.record else rows

    def close(self, *, capped: bool) -> list[StoredPage]:
        """Apply the removals, and publish the duplicates whose equals have gone.

        Gives the pages that are in the corpus and not yet in the feeds.
        """
        with self._corpus.transaction():
            due = [
                key for key, removal in self._removals.items() if self._is_due(key, removal, capped)
            ]
            published = self._apply(due)
            left = self._corpus.count()
            shrinks = due and 2 * left < self._pages_before and not self._arguments.allow_shrink
            if shrinks:
                self._corpus.connection.rollback()
                self._tally.held_back, due = len(due), []
                published = self._apply(due)
            for record, outcome, changes in published:
                self._count(changes)
                self._note(
                    record.url, outcome, record if outcome != "removed" else None, self._why(record)
                )
        kept = (self._corpus.record(key) for key in self._removals if key not in due)
        live = [record for record, outcome, _ in published if outcome in ("new", "changed")]
        return live + [record for record in kept if record and record.state == LIVE]

    def _why(self, record: StoredPage) -> str:
        return self._removals[record.key].reason if record.key in self._removals else ""

    def _is_due(self, key: str, removal: Removal, capped: bool) -> bool:
        if removal.moved_to:
            arrived = self._corpus.record(removal.moved_to)
            return not capped and arrived is not None and arrived.state != SKIPPED
        return not capped or removal.reason == EXCLUDED

    def _apply(self, due: list[str]) -> list[tuple[StoredPage, str, tuple[int, int]]]:
        done = []
        corpus = self._corpus
        for key in sorted(due, key=lambda key: bool(self._removals[key].successor)):
            if not (old := corpus.record(key)):
                continue
            if successor := self._removals[key].successor:
                new = replace(successor, state=DUPLICATE if corpus.live_equals(successor) else LIVE)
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

    def _old_address(self, page: Page) -> list[Row]:
        old = self._corpus.record(page.target.key)
        if not old:
            return []
        if page.detoured and old.state == LIVE:
            self._tally.fetches += not page.bodies
            return self._failed(
                Page(page.target, old.url, known=old), PageError(Code.TEMPORARY_REDIRECT)
            )
        self._removals[old.key] = Removal("moved", moved_to=page_key(page.url))
        self._note(old.url, "moved", None, f"to {page.url}")
        return []

    def _failed(self, page: Page, error: PageError) -> list[Row]:
        known = page.known if page.known and page.known.state == LIVE else None
        self._tally.fetches += 1
        # A link out of the site, or to a file, is no page that could have been fetched.
        no_page = error.code in (Code.REDIRECT_OUT_OF_SCOPE, Code.NOT_A_DOCUMENT) and not known
        self._tally.unfetched += not (page.bodies or error.is_gone or no_page)
        self._tally.errors[str(error)] += 1
        logger.warning("%s: %s", page.url, error)
        markdown = error.markdown or "(no text)" if isinstance(error, NeedsReview) else ""
        self._note(page.url, "quarantined" if markdown else "failed", None, str(error), markdown)
        if page.known and error.is_gone and not page.detoured:
            self.remove_later(page.known.key, str(error))
            known = None
        return [*from_json_lines(known.rows if known else b""), error_row(page.url, error)]

    def _left_out(self, page: Page) -> list[Row]:
        known = page.known
        if known and known.state == LIVE:
            if page.left_out not in REMOVING:
                return from_json_lines(known.rows)
            self.remove_later(known.key, page.left_out)
        elif page.record:
            self._save(page, replace(page.record, state=SKIPPED))
        self._note(page.url, "skipped", None, page.left_out)
        return []

    def _stored(self, page: Page) -> list[Row]:
        record, known = page.record, page.known
        assert record
        was_live = bool(known and known.state == LIVE)
        self._tally.fetches += 1
        self._tally.platforms[record.platform] += (
            record.platform != "generic" or record.strategy != "markdown"
        )
        self._tally.truncated += record.truncated
        self._tally.unselected += record.strategy not in ("content_css", "markdown", "pdf")
        self._removals.pop(record.key, None)
        if record.state == DUPLICATE and was_live:
            self._removals[record.key] = Removal(DUPLICATE, successor=record)
        else:
            self._save(page, record)
        if record.state == DUPLICATE:
            self._note(record.url, "duplicate", record)
            return []
        same = known is not None and known.rows == record.rows
        self._note(record.url, ("unchanged" if same else "changed") if was_live else "new", record)
        return page.rows or from_json_lines(record.rows)

    def _save(self, page: Page, record: StoredPage) -> None:
        if page.confirmed:
            record = replace(record, confirmed_at=timestamp(), lastmod=page.target.lastmod)
        elif page.known:
            record = replace(
                record, confirmed_at=page.known.confirmed_at, lastmod=page.known.lastmod
            )
        self._count(self._corpus.save(self._run, record, page.known))
        for body in page.bodies:
            self._corpus.keep_body(body, with_data=self._keeps_bodies)

    def _count(self, changes: tuple[int, int]) -> None:
        self._tally.upserts += changes[0]
        self._tally.deletes += changes[1]

    def _note(
        self, url: str, outcome: str, record: StoredPage | None, why: str = "", markdown: str = ""
    ) -> None:
        """A page's outcome, in place of any that this run gave it before."""
        if earlier := self._outcomes.get(url):
            self._tally.outcomes[earlier] -= 1
            self._history.drop_outcome(self._run, url)
        self._outcomes[url] = outcome
        self._tally.outcomes[outcome] += 1
        self._history.put_outcome(self._run, url, outcome, record, why, markdown)
