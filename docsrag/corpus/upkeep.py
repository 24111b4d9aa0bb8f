"""What is done to a corpus as a whole, around runs and between them."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import update

from docsrag.convert import CONVERSION_VERSION
from docsrag.core.counts import counted
from docsrag.core.errors import DamagedFile, StorageProblem
from docsrag.core.pages import LIVE
from docsrag.corpus.files import writing
from docsrag.corpus.files.report import write_report
from docsrag.corpus.rows import timestamp
from docsrag.corpus.scrubbing import scrub
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from docsrag.corpus.state.history import History
from docsrag.corpus.state.schema import bodies, facts

_REPEATED = "source_unchanged"  # in the summary of a run that looked at no page
# A state of format 3 may hold these. Nothing reads them, and they quote the pages.
_OBSOLETE_FACTS = ("frames", "pages converted since the frames were learnt")


def begin_run(
    corpus: Corpus, run: str, summary: dict[str, Any], definition: dict[str, Any], keep_bodies: bool
) -> int:
    """Gives the number of stored rows that a new `redact` has changed."""
    history = History(corpus)
    earlier = history.run_ids()
    newly_redacted = set(definition["redact"])
    # Another version of the conversion may find what the last one missed.
    if history.last_summary().get("versions", {}).get("conversion") in (None, CONVERSION_VERSION):
        newly_redacted -= set(corpus.definition().get("redact", ()))
    scrubs = bool(newly_redacted and (earlier or corpus.live_count()))
    with corpus.transaction():
        history.put_summary(run, summary)
        corpus.delete(facts, facts.c.name.in_(_OBSOLETE_FACTS))
        if not keep_bodies:
            kept = (bodies.c.corpus == corpus.name) & (bodies.c.size > 0)
            corpus.connection.execute(update(bodies).where(kept).values(data=b"", size=0))
        upserts = scrub(corpus, run, earlier, tuple(definition["redact"])) if scrubs else 0
        corpus.define(definition)
        # Now, so that this run's lines take the same room in the database.
        for other in _not_yet_shortened(history):
            history.drop_plain_outcomes(other)
    if scrubs:
        corpus.erase_leftovers()
        writing.remove_indexes(corpus.folder)
    _write_runs(corpus, earlier, again=scrubs)
    return upserts


def _write_runs(corpus: Corpus, runs: list[str], *, again: bool = False) -> None:
    """A run that was killed has its changes in the state, and no files yet.

    They must be there before a later run's, which a consumer would take for the next.
    """
    for run in runs:
        if again or not (writing.run_folder(corpus, run) / "run.json").exists():
            writing.write_run(corpus, run)


def end_run(corpus: Corpus, run: str, summary: dict[str, Any], keep_runs: int = 0) -> None:
    history = History(corpus)
    _put_summary(corpus, run, summary, keep_runs)
    write_report(corpus, run)
    writing.write_run(corpus, run)
    for earlier in _not_yet_shortened(history):
        with corpus.transaction():
            history.drop_repeated(earlier, run)
        writing.write_outcomes(corpus, earlier)


def repeat_last_run(corpus: Corpus, keep_runs: int) -> dict[str, Any]:
    """Record that the source is as the last run found it. No page is looked at, or gets a line."""
    history = History(corpus)
    last, run = history.last_summary(), history.new_id()
    pages = last["counts"]["corpus_pages"]
    same = {name: last["counts"][name] for name in ("corpus_pages", "corpus_chunks", "not_passed")}
    counts = dict.fromkeys(last["counts"], 0) | same | {"pages": pages, "unchanged": pages}
    summary = last | {
        "id": run,
        "started": timestamp(),
        "seconds": 0,
        "counts": counts,
        _REPEATED: True,
    }
    _put_summary(corpus, run, summary, keep_runs)
    writing.write_run(corpus, run)
    return summary


def _put_summary(corpus: Corpus, run: str, summary: dict[str, Any], keep_runs: int) -> None:
    history = History(corpus)
    with corpus.transaction():
        history.put_summary(run, summary)
        expired = history.run_ids()[:-keep_runs] if keep_runs else []
        for other in expired:
            history.forget(other)
    for other in expired:
        shutil.rmtree(writing.run_folder(corpus, other), ignore_errors=True)


def _not_yet_shortened(history: History) -> Iterator[str]:
    """Only the last run has a line for every page, so a night with no change adds a few KB."""
    for earlier in reversed(history.run_ids()[:-1]):
        yield earlier
        summary = history.summary(earlier)
        if summary.get("status") != "interrupted" and not summary.get(_REPEATED):
            return  # a run that ended has shortened the runs before it


def export(corpus: Corpus) -> None:
    runs = History(corpus).run_ids()
    writing.write_corpus(corpus)
    _write_runs(corpus, runs, again=True)
    if runs:
        write_report(corpus, runs[-1])


def erase(location: StateLocation, name: str) -> None:
    """Delete a corpus, also one whose state is damaged, lost or not yet made."""
    if name in location.names():
        with suppress(DamagedFile), Corpus.open(location, name, write=True) as corpus:
            corpus.erase()
    writing.remove_folder(location.output_dir / name)


def totals(corpus: Corpus) -> dict[str, int]:
    live = corpus.page_columns("sizes", state=LIVE)
    return {"corpus_pages": len(live), "corpus_chunks": sum(len(page.sizes) for page in live)}


def unconfirmed(corpus: Corpus, days: float) -> list[str]:
    """The keys of the pages that the site stopped vouching for this long before any other.

    Time in which nobody crawled, or the whole site was down, is no evidence against a page.
    """
    live = corpus.page_columns("key", "confirmed_at", state=LIVE)
    if not live:
        return []
    latest = max(page.confirmed_at for page in live)
    history = History(corpus)
    starts = (history.summary(run)["started"] for run in reversed(history.run_ids()))
    then = datetime.fromisoformat(next((start for start in starts if start <= latest), latest))
    earliest = timestamp(then - timedelta(days=days))
    return [page.key for page in live if page.confirmed_at < earliest]


def prune(corpus: Corpus, days: float, *, allow_shrink: bool) -> dict[str, Any]:
    """Remove the unconfirmed pages in a run of its own, and give its summary."""
    keys, history = unconfirmed(corpus, days), History(corpus)
    held = corpus.live_count()
    if 2 * len(keys) > held and not allow_shrink:
        raise StorageProblem(
            f"Removing {len(keys):,} of {counted(held, 'page')} would leave less than "
            "half of the corpus, so none was removed. To go ahead, add --allow-shrink."
        )
    _write_runs(corpus, history.run_ids())
    run, deletes = history.new_id(), 0
    summary: dict[str, Any] = {"id": run, "name": corpus.name, "started": timestamp()}
    with corpus.transaction():
        for record in filter(None, map(corpus.record, keys)):
            deletes += corpus.remove(run, record)[1]
            history.put_outcome(run, record.url, "removed", why="unconfirmed")
        counts = {"removed": len(keys), "deletes": deletes} | totals(corpus)
        history.put_summary(run, summary := summary | {"status": "complete", "counts": counts})
    writing.write_corpus(corpus)
    end_run(corpus, run, summary)
    return summary
