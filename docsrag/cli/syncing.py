"""The command that makes the output match the project file."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docsrag.cli.common import AsJson, GivenOutputDir, as_table, emit
from docsrag.cli.indexing import embedding_progress
from docsrag.options.output_folder import PROJECT_FILE
from docsrag.terminal import printable

if TYPE_CHECKING:
    from docsrag.api import SyncResult

ProjectFile = Annotated[Path, typer.Option(help="The project file.")]
Jobs = Annotated[int, typer.Option(min=1, max=64, help="Corpora to crawl at once.")]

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
    output_dir: GivenOutputDir = None,
    as_json: AsJson = False,
) -> None:
    """Crawl or refresh each corpus in docsrag.toml, and index it.

    \b
    Examples:
      docsrag sync
      docsrag sync scrapy team --no-vectors
    """
    from docsrag import api

    results = api.sync(
        project / PROJECT_FILE if project.is_dir() else project,
        only=names,
        jobs=jobs,
        vectors=not no_vectors,
        allow_shrink=allow_shrink,
        output_dir=output_dir,
        on_crawled=tell_of if sys.stderr.isatty() else None,
        show_progress=embedding_progress,
    )
    emit(json.dumps(list(map(vars, results))) if as_json else _described(results))
    raise typer.Exit(any(result.has_failed for result in results))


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
