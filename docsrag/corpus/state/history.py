"""A corpus's runs: what each did with every page, and what it changed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, select

from docsrag.core.counts import RunCounts
from docsrag.core.pages import LIVE, StoredPage
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.schema import changes, facts, left_out, outcomes, runs

RUN_ID = re.compile(r"\d{8}T\d{6}\.\d{6}Z")
_LAST_FORGOTTEN = "last run that was thrown away"  # a fact
_ID_FORMAT = "%Y%m%dT%H%M%S.%fZ"
_READ_CHANGE = select(changes).where(changes.c.id == bindparam("id"))


class OutcomeLog:
    """The one outcome that each page has in a run, for its history and its counts."""

    def __init__(self, corpus: Corpus, run: str, counts: RunCounts) -> None:
        self._history, self._run, self._counts = History(corpus), run, counts
        self.by_url: dict[str, str] = {}

    def note(
        self, url: str, outcome: str, record: StoredPage | None, why: str = "", markdown: str = ""
    ) -> None:
        """A page's outcome, in place of any that this run gave it before."""
        if earlier := self.by_url.get(url):
            self._counts.outcomes[earlier] -= 1
            self._history.drop_outcome(self._run, url)
        self.count(url, outcome)
        self._history.put_outcome(self._run, url, outcome, record, why, markdown)

    def count(self, url: str, outcome: str) -> None:
        """For a page whose line in the history is written by someone else."""
        self.by_url[url] = outcome
        self._counts.outcomes[outcome] += 1


class History:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._connection = corpus, corpus.connection

    def run_ids(self) -> list[str]:
        return sorted(self._connection.scalars(self._corpus.select(runs, "run")))

    def new_id(self) -> str:
        """An id after every other, even if the clock has been put back."""
        moments = [datetime.now(UTC).replace(tzinfo=None)]
        moments += (
            datetime.strptime(last, _ID_FORMAT) + timedelta(microseconds=1)
            for last in self.run_ids()[-1:]
        )
        return max(moments).strftime(_ID_FORMAT)

    def summary(self, run: str) -> dict[str, Any]:
        query = self._corpus.select(runs, "summary").where(runs.c.run == run)
        return self._connection.scalar(query) or {}

    def last_summary(self) -> dict[str, Any]:
        return self.summary(max(self.run_ids(), default=""))

    def put_summary(self, run: str, summary: dict[str, Any]) -> None:
        self._corpus.delete(runs, runs.c.run == run)
        self._corpus.insert(runs, run=run, summary=summary)

    def put_left_out(self, run: str, urls: dict[str, list[str]]) -> None:
        self._corpus.delete(left_out, left_out.c.run == run)
        self._corpus.insert(left_out, run=run, urls=urls)

    def left_out(self, run: str) -> list[dict[str, str]]:
        """The lines of left_out.jsonl."""
        query = self._corpus.select(left_out, "urls").where(left_out.c.run == run)
        found = self._connection.scalar(query) or {}
        pairs = sorted((url, reason) for reason, urls in found.items() for url in urls)
        return [{"url": url, "reason": reason} for url, reason in pairs]

    def put_outcome(
        self,
        run: str,
        url: str,
        outcome: str,
        record: StoredPage | None = None,
        why: str = "",
        markdown: str = "",
    ) -> None:
        """`markdown` is that of a quarantined page."""
        line = outcome_line(url, outcome, record, why)
        self._corpus.insert(outcomes, run=run, url=url, line=line, quarantined=markdown)

    def drop_outcome(self, run: str, url: str) -> None:
        self._corpus.delete(outcomes, outcomes.c.run == run, outcomes.c.url == url)

    def outcomes(self, run: str) -> Iterator[tuple[dict[str, Any], str]]:
        """Each line of pages.jsonl, with the Markdown of a quarantined page."""
        query = self._corpus.select(outcomes, "line", "quarantined").where(outcomes.c.run == run)
        found = self._connection.execute(query.order_by(outcomes.c.url))
        return ((row.line, row.quarantined) for row in found)

    def quarantined_urls(self, run: str) -> list[str]:
        query = self._corpus.select(outcomes, "url").where(outcomes.c.run == run)
        is_quarantined = outcomes.c.line["outcome"].as_string() == "quarantined"
        return list(self._connection.scalars(query.where(is_quarantined)))

    def changes(self, run: str) -> Iterator[Any]:
        """The entries of the changes table, in order and one in memory at a time."""
        query = self._corpus.select(changes, "id").where(changes.c.run == run)
        for number in sorted(self._connection.scalars(query)):
            yield self._connection.execute(_READ_CHANGE, {"id": number}).one()

    def drop_plain_outcomes(self, run: str) -> None:
        """The lines of unchanged and new pages, as the run's changes tell which those were."""
        is_plain = outcomes.c.line["outcome"].as_string().in_(["unchanged", "new"])
        self._corpus.delete(outcomes, outcomes.c.run == run, is_plain)

    def drop_repeated(self, run: str, later: str) -> None:
        """Of an earlier run's pages and left-out addresses, keep what a later run does not say."""
        changed = self._corpus.select(changes, "url").where(changes.c.run == run)
        query = self._corpus.select(outcomes, "url", "line").where(outcomes.c.run == run)
        found = self._connection.execute(query.where(outcomes.c.url.not_in(changed)))
        lines = {row.url: row.line for row in found}
        for line, _ in list(self.outcomes(later)) if lines else ():
            if lines.get(line["url"]) == line:
                self.drop_outcome(run, line["url"])
        again, own = {tuple(line.values()) for line in self.left_out(later)}, defaultdict(list)
        for line in self.left_out(run):
            if tuple(line.values()) not in again:
                own[line["reason"]].append(line["url"])
        self.put_left_out(run, own)

    def forget(self, run: str) -> None:
        for table in (changes, left_out, outcomes, runs):
            self._corpus.delete(table, table.c.run == run)
        self._corpus.delete(facts, facts.c.name == _LAST_FORGOTTEN)
        self._corpus.insert(facts, name=_LAST_FORGOTTEN, value=run)

    def last_forgotten(self) -> str:
        return str(self._corpus.fact(_LAST_FORGOTTEN) or "")


def outcome_line(
    url: str, outcome: str, record: StoredPage | None, why: str = ""
) -> dict[str, Any]:
    """A page's line of pages.jsonl."""
    return {
        "url": url,
        "outcome": outcome,
        "strategy": record.strategy if record else "",
        "scores": record.scores if record else {},
        "reasons": (record.reasons if record else []) + ([why] if why else []),
        "chunks": len(record.sizes) if record and record.state == LIVE else 0,
    }
