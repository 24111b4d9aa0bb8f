"""The summaries of a corpus's runs, from its folder, so that a search need not open the state."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

SUCCEEDED = ("complete", "capped")


def summaries_in(folder: Path) -> Iterator[dict[str, Any]]:
    """The last run first. A run that is under way has none yet."""
    runs = []
    with suppress(OSError):
        runs = sorted((folder / "runs").iterdir(), reverse=True)
    for run in runs:
        with suppress(OSError, ValueError):
            yield json.loads((run / "run.json").read_bytes())


def why_behind(folder: Path, *, may_name_pages: bool = True) -> str:
    """Nothing, unless the last run failed."""
    summaries = summaries_in(folder)
    if (last := next(summaries, {})).get("status") != "failed":
        return ""
    good = next((run["started"] for run in summaries if run["status"] in SUCCEEDED), "")
    since = good and f", so its text is from {good[:10]}"
    why = " ".join(last["problems"])[:300] if may_name_pages else ""
    return f"{folder.name} is behind: its last run failed{since}. {why}".rstrip()
