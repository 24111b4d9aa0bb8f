"""The command that makes the output match the project file."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docsrag.cli.common import AsJson, GivenOutputDir, as_table, emit
from docsrag.cli.indexing import embedding_progress
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.options.output_folder import PROJECT_FILE
from docsrag.terminal import printable

if TYPE_CHECKING:
    from docsrag.api import SyncResult

ProjectFile = Annotated[Path, typer.Option(help="The project file.")]
Jobs = Annotated[int, typer.Option(min=1, max=64, help="Corpora to crawl at once.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_COLUMNS = {
    "PAGES": "corpus_pages",
    "CHUNKS": "corpus_chunks",
    "NEW": "new",
    "CHANGED": "changed",
    "REMOVED": "removed",
    "CONVERTED": "converted",
    "EMBEDDED": "embedded",
}


def sync(
    names: Annotated[list[str] | None, typer.Argument(help="Only these of its corpora.")] = None,
    project: ProjectFile = PROJECT_FILE,
    jobs: Jobs = 4,
    no_vectors: Annotated[bool, typer.Option("--no-vectors", help="Keywords only.")] = False,
    allow_shrink: Annotated[
        bool, typer.Option("--allow-shrink", help="Even if over half of a corpus's pages go.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Say only what went wrong.")] = False,
    every: Annotated[str, typer.Option(help="Go on syncing, as in 30m, 24h or 7d.")] = "",
    output_dir: GivenOutputDir = None,
    as_json: AsJson = False,
) -> None:
    """Crawl or refresh each corpus in docsrag.toml, and index it.

    \b
    Examples:
      docsrag sync
      docsrag sync scrapy team --no-vectors
      docsrag sync --quiet --every 24h
    """
    from docsrag import api

    def sync_once() -> bool:
        results = api.sync(
            project / PROJECT_FILE if project.is_dir() else project,
            only=names,
            jobs=jobs,
            vectors=not no_vectors,
            allow_shrink=allow_shrink,
            output_dir=output_dir,
            on_crawled=tell_of if sys.stderr.isatty() and not quiet else None,
            show_progress=None if quiet else embedding_progress,
        )
        troubled = [result for result in results if result.has_failed or result.has_lost_its_docs]
        if told := troubled if quiet else results:
            emit(json.dumps(list(map(vars, told))) if as_json else _described(told))
        return any(result.has_failed for result in results)

    if quiet:
        logging.getLogger("docsrag").setLevel(logging.ERROR)
    if not every:
        raise typer.Exit(sync_once())
    _repeat(sync_once, _seconds_in(every))


def _seconds_in(period: str) -> float:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([smhd])", period.strip().lower())
    if not found or not float(found[1]):
        raise UsageProblem("--every needs a number and a unit, as in 30m, 24h or 7d.")
    return float(found[1]) * _SECONDS[found[2]]


def _repeat(sync_once: Callable[[], object], seconds: float) -> None:
    """A mistake in the file ends only the first round, while someone is there to see it."""
    due = time.monotonic() + seconds
    sync_once()
    while True:
        time.sleep(max(due - time.monotonic(), 0))
        due = time.monotonic() + seconds
        try:
            sync_once()
        except (UsageProblem, StorageProblem) as problem:
            print(printable(str(problem)), file=sys.stderr, flush=True)


def tell_of(result: "SyncResult") -> None:
    print(f"{result.name}: {result.status} in {result.seconds:.0f} s", file=sys.stderr)


def _described(results: list["SyncResult"]) -> str:
    from docsrag.api.syncing import UNLISTED

    table = [("CORPUS", "STATUS", *_COLUMNS, "SECONDS")]
    notes: list[str] = []
    for result in results:
        counts = (
            f"{result.counts[key]:,}" if key in result.counts else "" for key in _COLUMNS.values()
        )
        seconds = f"{result.seconds:.1f}" if result.seconds else ""
        table.append((result.name, result.status, *counts, seconds))
        notes += (f"{result.name}: {note}" for note in result.problems + result.warnings)
        if result.status == UNLISTED:
            notes.append(f"{result.name}: It is kept. To delete it: docsrag remove {result.name}")
    return printable("\n".join([as_table(table), "", *notes]).rstrip())
