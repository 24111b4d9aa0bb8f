"""The command that gives a project the docs of its dependencies."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docsrag.cli.common import AsJson, GivenOutputDir, emit
from docsrag.cli.syncing import Jobs, ProjectFile, tell_of
from docsrag.core.counts import counted
from docsrag.core.extras import install_command
from docsrag.options.output_folder import PROJECT_FILE
from docsrag.terminal import printable

if TYPE_CHECKING:
    from docsrag.api import SyncResult


def add(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="pypi:NAME, npm:NAME, a URL, ./FOLDER or git+URL.", show_default=False),
    ] = None,
    project: ProjectFile = PROJECT_FILE,
    jobs: Jobs = 4,
    output_dir: GivenOutputDir = None,
    as_json: AsJson = False,
) -> None:
    """Get the docs of this project's dependencies, or of other sources.

    It puts them into docsrag.toml, and syncs just those.

    \b
    Examples:
      docsrag add
      docsrag add pypi:httpx npm:vite ./docs
    """
    from docsrag import api

    added = api.add(
        sources or (),
        project=project / PROJECT_FILE if project.is_dir() else project,
        jobs=jobs,
        output_dir=output_dir,
        on_crawled=tell_of if sys.stderr.isatty() else None,
    )
    if as_json:
        emit(json.dumps({"results": list(map(vars, added.results)), "missing": added.missing}))
    else:
        lines = [*(line for result in added.results for line in _found(result)), *added.missing]
        is_searchable = any(result.counts.get("corpus_pages") for result in added.results)
        lines += _next_steps(added.output_dir.resolve()) if is_searchable else ()
        emit(printable("\n".join(lines)))
    lacks_what_was_asked = bool(added.missing and sources) or not added.results
    raise typer.Exit(lacks_what_was_asked or any(result.has_failed for result in added.results))


def _found(result: "SyncResult") -> Iterator[str]:
    pages = counted(result.counts.get("corpus_pages", 0), "page")
    yield f"{result.name}: {'failed' if result.has_failed else result.found or pages}"
    yield from (f"  {note}" for note in result.problems + result.warnings)


def _next_steps(output: Path) -> Iterator[str]:
    program = Path(sys.executable).with_name("docsrag")
    command = shutil.which(str(program)) or shutil.which("docsrag") or "docsrag"
    server = {"command": command, "args": ["mcp", "--output-dir", str(output)]}
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    yield '\nSearch works now: docsrag search --all "a question"'
    needs = "" if find_spec("lancedb") else f" For that, first {install_command('vectors')}"
    yield f"docsrag index makes it better, with vectors.{needs}"
    yield "\nTo connect an editor:"
    if not find_spec("mcp"):
        yield f"  First {install_command('mcp')}"
    yield f"  Claude Code:\n    claude mcp add docs -- {join([command, *server['args']])}"
    yield f"  Cursor, in .cursor/mcp.json:\n    {json.dumps({'mcpServers': {'docs': server}})}"
    for_vs_code = {"servers": {"docs": {"type": "stdio"} | server}}
    yield f"  VS Code, in .vscode/mcp.json:\n    {json.dumps(for_vs_code)}"
