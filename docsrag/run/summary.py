"""A run's status, and the summary that becomes its run.json."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from docsrag import __version__
from docsrag.convert import CONVERSION_VERSION
from docsrag.core.counts import RunCounts, counted, some_of
from docsrag.core.document import INCOMPLETE
from docsrag.core.errors import Code
from docsrag.core.pages import LARGE_SHEET
from docsrag.corpus.rows import timestamp
from docsrag.discovery.generated import UNREAD_OFFICE, UNREAD_PDF

if TYPE_CHECKING:
    from docsrag.run import Run

COMPLETE, CAPPED, INTERRUPTED, FAILED = "complete", "capped", "interrupted", "failed"
_NEEDS_AN_EXTRA = {UNREAD_PDF: Code.PDF_NOT_SUPPORTED, UNREAD_OFFICE: Code.OFFICE_NOT_SUPPORTED}


def status_of(counts: RunCounts, problem: str, *, is_finished: bool) -> str:
    if problem:
        return FAILED
    if not is_finished:
        return INTERRUPTED
    if counts.failures():
        return FAILED
    return CAPPED if counts.pages_cut or counts.rows_cut else COMPLETE


def summarise(
    run: "Run", run_id: str, started: datetime, totals: dict[str, int], unconfirmed: list[str]
) -> dict[str, Any]:
    """`totals` are those of the corpus and of its vector store."""
    counts, arguments, problem = run.counts, run.arguments, run.stop.problem
    return {
        "id": run_id,
        "name": arguments.name,
        "status": run.status,
        "problems": [problem] if problem else counts.failures() if run.is_finished else [],
        "warnings": [*counts.warnings, *_advice(run, unconfirmed)],
        "started": timestamp(started),
        "seconds": round((datetime.now(UTC) - started).total_seconds(), 2),
        "platform": next((name for name, _ in counts.platforms.most_common()), ""),
        "counts": counts.totals() | totals,
        "sources": dict(+counts.sources),
        **({"found": counts.found} if counts.found else {}),
        **({"settled": True} if counts.is_settled else {}),
        **({"awaits_tag": True} if counts.awaits_tag else {}),
        "errors": dict(counts.errors.most_common()),
        "left_out": counts.left_out.counts(),
        "rates": counts.rates(),
        "options": arguments.model_dump(exclude={"urls_file", "input"}),
        "pipelines": run.options.pipelines,
        "versions": {"docsrag": __version__, "conversion": CONVERSION_VERSION},
    }


def _advice(run: "Run", unconfirmed: list[str]) -> Iterator[str]:
    counts, arguments = run.counts, run.arguments
    if counts.rows_cut:
        yield f"max_items={arguments.max_items} cut the run. Leave it out to get every row."
    if arguments.content_css and counts.unselected:
        yield (
            f"content_css found no content on {counted(len(counts.unselected), 'page')}, and so "
            f"was not used there: {some_of(counts.unselected)}."
        )
    for reason, urls in sorted(counts.not_passed.items()):
        fate = "kept, with validationPassed false" if reason in INCOMPLETE else "quarantined"
        yield f"{counted(len(urls), 'page')} did not pass ({reason}; {fate}): {some_of(urls)}."
    left_out = counts.left_out.urls()
    for reason, code in _NEEDS_AN_EXTRA.items():
        if reason in left_out:
            yield f"These were left out, as {code.value}: {some_of(left_out[reason])}."
    if sheets := [*left_out.get(LARGE_SHEET, ()), *counts.with_large_sheets]:
        yield (
            f"A {LARGE_SHEET} is data, and was passed over in {counted(len(sheets), 'file')}: "
            f"{some_of(sheets)}. To take one in, name its file in include, or on a site in urls."
        )
    if counts.in_doubt and not counts.doubts_too_many:
        yield (
            f"The changes to {counted(len(counts.in_doubt), 'page')} may be an outage, and wait: "
            f"{some_of(counts.in_doubt)}. They are taken once they have lasted "
            f"DOCSRAG_HOLD_HOURS={run.config.hold_hours:g}, or at once with allow_shrink=true."
        )
    if counts.partly_kept:
        yield (
            "These pages repeat many others, so only what they alone say was kept: "
            f"{some_of(counts.partly_kept)}. To take one in whole, name it in urls."
        )
    if counts.truncated:
        yield (
            f"Only a part of {counted(len(counts.truncated), 'page')} arrived, and those rows are "
            f"flagged truncated: {some_of(counts.truncated)}. For the whole text, raise "
            "DOCSRAG_MAX_PAGE_BYTES, or DOWNLOAD_TIMEOUT if the site is slow."
        )
    if unconfirmed:
        yield (
            f"The site has not confirmed {counted(len(unconfirmed), 'page')} within "
            f"DOCSRAG_STALE_DAYS={run.config.stale_days:g}: {some_of(unconfirmed)}. "
            f"To remove such pages: docsrag prune {arguments.name}"
        )
