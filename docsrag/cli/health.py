"""The command that tells an operator how the corpora are."""

import json
from typing import TYPE_CHECKING

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, as_table, emit
from docsrag.core.counts import age_of
from docsrag.terminal import printable

if TYPE_CHECKING:
    from docsrag.api import CorpusStatus


def status(output_dir: OutputDir = OUTPUT, as_json: AsJson = False) -> None:
    """Show each corpus's age, size, last runs and last failure.

    The exit status is 1 if any last run failed.

    \b
    Example:
      docsrag status || echo "A corpus needs a look"
    """
    from docsrag import api

    found = api.status(output_dir=output_dir)
    described = _described(found) if found else f"There is no corpus in {output_dir}."
    emit(json.dumps(list(map(vars, found))) if as_json else printable(described))
    raise typer.Exit(any(corpus.has_failed for corpus in found))


def _described(corpora: list["CorpusStatus"]) -> str:
    table, failures = [("NAME", "PAGES", "UPDATED", "SIZE", "LAST RUNS, LATEST FIRST")], []
    for corpus in corpora:
        updated = age_of(corpus.updated) if corpus.updated else "never"
        runs = " ".join(run["status"].replace("complete", "ok") for run in corpus.runs)
        table.append(
            (corpus.name, f"{corpus.pages:,}", updated, f"{corpus.bytes / 1e6:,.1f} MB", runs)
        )
        if failure := corpus.last_failure:
            when = f" {age_of(failure['started'])}" if failure["started"] else ""
            failures.append(f"{corpus.name} last failed{when}: {failure['problem']}")
    return "\n".join([as_table(table), "", *failures]).rstrip()
