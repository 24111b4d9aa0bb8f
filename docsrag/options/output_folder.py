"""Which folder holds the corpora."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from docsrag.core.errors import UsageProblem
from docsrag.options.saved_text import read_text

PROJECT_FILE = Path("docsrag.toml")
HIDDEN_OUTPUT = ".docsrag"  # that of a project file which `add` has made


def default_output(project: Path = PROJECT_FILE) -> Path:
    if named := os.environ.get("DOCSRAG_OUTPUT_DIR"):
        return Path(named).expanduser()
    return output_of(project) or Path("output")


def output_of(project: Path) -> Path | None:
    """The folder that a project file names. Mistakes in its corpora are left for `sync` to tell."""
    if not project.is_file():
        return None
    top = re.split(r"(?m)^[ \t]*\[", re.sub(r"\r\n?", "\n", read_text(project, "the file")))[0]
    named = None
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        named = tomllib.loads(top).get("output")
    if named is None and not re.search(r"(?m)^\s*output\s*=", top):
        return None
    # The file may be a stranger's, so no path or link may lead elsewhere.
    if isinstance(named, str) and "\0" not in named:
        folder = project.parent / named.replace("\\", "/")
        if (
            project.parent.resolve() in folder.resolve().parents
            and ".git" not in folder.resolve().parts
        ):
            return folder
    raise UsageProblem(
        f"{project}: output should name a folder within the one that this file is in."
    )


def keep_out_of_git(output: Path) -> None:
    if output.name == HIDDEN_OUTPUT and not os.path.lexists(output / ".gitignore"):
        output.mkdir(parents=True, exist_ok=True)
        (output / ".gitignore").write_text("*\n")
