"""The health of every corpus."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docsrag.api.places import Folder, folder_of
from docsrag.core.errors import StorageProblem
from docsrag.core.versions import in_order
from docsrag.corpus.files.project_mark import named_in
from docsrag.corpus.files.runs import SUCCEEDED, with_sync_failure

_RUNS_SHOWN = 7


@dataclass
class CorpusStatus:
    name: str
    pages: int = 0
    bytes: int = 0  # of its folder
    updated: str = ""  # when the last run that did not fail or stop early started
    runs: list[dict[str, str]] = field(default_factory=list)  # the last ones, latest first
    last_failure: dict[str, str] | None = None  # when it `started`, and its `problem`
    has_failed: bool = False  # its last run did, or it cannot be opened


def status(*, output_dir: Folder = None) -> list[CorpusStatus]:
    """Each corpus, and each source of a project file that has never been synced."""
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation
    from docsrag.corpus.state.history import History

    location = StateLocation(output := folder_of(output_dir))
    stored, named, found = location.names(), named_in(output), []
    for name in in_order({*stored, *named}):
        health, summaries = CorpusStatus(name, bytes=_size_of(output / name)), []
        try:
            if name in stored:
                with Corpus.open(location, name) as corpus:
                    if not corpus.has_had_pages() and name not in named:
                        continue
                    history, health.pages = History(corpus), corpus.live_count()
                    summaries = list(map(history.summary, reversed(history.run_ids())))
        except StorageProblem as problem:
            summaries = [{"status": "failed", "started": "", "problems": [str(problem)]}]
        _add_runs(health, list(with_sync_failure(output / name, iter(summaries))))
        found.append(health)
    return found


def _add_runs(health: CorpusStatus, runs: list[dict[str, Any]]) -> None:
    health.runs = [{key: run[key] for key in ("started", "status")} for run in runs[:_RUNS_SHOWN]]
    health.updated = next((run["started"] for run in runs if run["status"] in SUCCEEDED), "")
    if failure := next((run for run in runs if run["status"] == "failed"), None):
        health.last_failure = {
            "started": failure["started"],
            "problem": " ".join(failure["problems"]),
        }
        health.has_failed = failure is runs[0]


def _size_of(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # a run may be replacing it
            total += path.stat().st_size if path.is_file() else 0
    return total
