"""Heavy dependencies, imported only when they are used."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from docsrag.core.errors import UsageProblem

_MARKS_OF_INSTALLERS = {"pipx": "pipx_metadata.json", "uv": "uv-receipt.toml"}


def tool_installer() -> str:
    """pipx or uv, if one of them has given docsrag an environment of its own."""
    marks = _MARKS_OF_INSTALLERS.items()
    return next((name for name, mark in marks if Path(sys.prefix, mark).exists()), "")


def install_command(extra: str) -> str:
    if not (installer := tool_installer()):
        return f'run pip install ".[{extra}]" in docsrag\'s folder.'
    from importlib.metadata import requires

    # The extra's own packages, since the folder that docsrag was installed from may be gone.
    lines = (line.partition(";") for line in requires("docsrag") or ())
    needed = " ".join(f'"{name.strip()}"' for name, _, marker in lines if f'"{extra}"' in marker)
    if installer == "pipx":
        return f"run: pipx inject docsrag {needed}"
    return f'run: uv pip install --python "{sys.executable}" {needed}'


def readers_installed() -> list[bool]:
    """For each extra that decides what a run can read, whether it is installed."""
    return [bool(find_spec(name)) for name in ("pdfplumber", "anydoc", "tree_sitter_typescript")]


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise UsageProblem(f"The extra {extra!r} is missing; {install_command(extra)}") from None
