"""How a corpus's runs ended, from its folder, so that a search need not open the state."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from docsrag.corpus.files.layout import CHUNKS_FILE

SUCCEEDED = ("complete", "capped")
# Why the last `sync` failed, if no run's own summary tells: the run may never have begun.
SYNC_FAILURE_FILE = ".failure.json"


def summaries_in(folder: Path) -> Iterator[dict[str, Any]]:
    """The last run first. A run that is under way has none yet."""
    runs = []
    with suppress(OSError):
        runs = sorted((folder / "runs").iterdir(), reverse=True)
    for run in runs:
        with suppress(OSError, ValueError):
            yield json.loads((run / "run.json").read_bytes())


def note_sync_failure(folder: Path, problems: list[str]) -> None:
    """With no problems, the last failure is forgotten."""
    file = folder / SYNC_FAILURE_FILE
    if not problems:
        return file.unlink(missing_ok=True)
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    folder.mkdir(parents=True, exist_ok=True)
    failure = {"format": 1, "status": "failed", "started": now, "problems": problems}
    file.write_text(json.dumps(failure))
    return None


def with_sync_failure(
    folder: Path, summaries: Iterator[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """The summaries, the last first, after any failure of `sync` that is later than they are."""
    last = next(summaries, None)
    with suppress(OSError, ValueError):
        failure = json.loads((folder / SYNC_FAILURE_FILE).read_bytes())
        if not last or failure["started"] > last["started"]:
            yield failure
    yield from filter(None, [last])
    yield from summaries


def why_behind(folder: Path, *, may_name_pages: bool = True) -> str:
    """Nothing, unless the last run failed."""
    summaries = with_sync_failure(folder, summaries_in(folder))
    if (last := next(summaries, {})).get("status") != "failed":
        return ""
    why = " ".join(last["problems"])[:300] if may_name_pages else ""
    if not (folder / CHUNKS_FILE).exists():
        return f"{folder.name} has never been synced. {why}".rstrip()
    good = next((run["started"] for run in summaries if run["status"] in SUCCEEDED), "")
    since = good and f", so its text is from {good[:16].replace('T', ' ')} UTC"
    return f"{folder.name} is behind: its last run failed{since}. {why}".rstrip()
