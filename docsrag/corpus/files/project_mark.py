"""Which project files name a corpus. One that they all have dropped is not searched unasked."""

import json
import os
from contextlib import suppress
from pathlib import Path

MARK_FILE = ".projects.json"
_FORMAT = 1


def is_dropped(folder: Path) -> bool:
    return _projects_of(folder) == []


def named_in(output: Path) -> list[str]:
    """With those that have never been synced."""
    return [mark.parent.name for mark in output.glob(f"*/{MARK_FILE}") if _projects_of(mark.parent)]


def marked_in(output: Path) -> list[str]:
    return [mark.parent.name for mark in output.glob(f"*/{MARK_FILE}")]


def note_project(folder: Path, project: Path, *, is_named: bool) -> None:
    earlier = _projects_of(folder)
    own = Path(os.path.relpath(project.resolve(), folder.resolve())).as_posix()
    # A file that has been moved or deleted names nothing.
    others = [path for path in earlier or () if path != own and (folder / path).exists()]
    now = sorted([*others, *([own] if is_named else [])])
    if folder.is_dir() and now != earlier and (is_named or own in (earlier or ())):
        (folder / MARK_FILE).write_text(json.dumps({"format": _FORMAT, "projects": now}))


def _projects_of(folder: Path) -> list[str] | None:
    """None, if no project file has ever named the corpus."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return list(json.loads((folder / MARK_FILE).read_bytes())["projects"])
    return None
