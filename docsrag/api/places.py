"""Where the API's functions find the corpora."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from docsrag.options.output_folder import default_output
from docsrag.search.library import Library

Folder = str | os.PathLike[str] | None
Names = str | Sequence[str] | None


def folder_of(output_dir: Folder) -> Path:
    return Path(output_dir).expanduser() if output_dir else default_output()


def as_list(names: Names) -> list[str]:
    """Names may also be separated by commas. `*` stands for all, as no name does."""
    parts = [names] if isinstance(names, str) else names or ()
    found = (name.strip() for part in parts for name in part.split(","))
    return [name for name in found if name not in ("", "*")]


def open_library(output_dir: Folder, store: str | None, read_only: bool = False) -> Library:
    """The library's stores stay open from call to call, and threads may share it.

    With `read_only`, a keyword index that is missing or behind is made in a temporary folder.
    """
    store = os.environ.get("DOCSRAG_STORE", "") if store is None else store
    return _library(folder_of(output_dir), store, read_only, Path.cwd())


@lru_cache(maxsize=8)
def _library(output_dir: Path, store: str, read_only: bool, working_folder: Path) -> Library:
    """`working_folder` is a part of the key, since the paths may be relative to it."""
    return Library(output_dir, store, read_only=read_only)
