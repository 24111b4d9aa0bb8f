"""The spider of a folder, or of one file."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pathspec import GitIgnoreSpec

from docsrag.core.addresses import Addresses
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.corpus.files.layout import has_own_rows
from docsrag.corpus.state.database import STATE_FILE
from docsrag.options.file_arguments import FolderArguments
from docsrag.options.validation import is_plain_file_in, read_text
from docsrag.spiders.files.base import Tree, TreeSpider, is_passed_over

# Each .gitignore that applies, outermost first, with the folder that it is in.
Ignores = tuple[tuple[Path, GitIgnoreSpec], ...]


class FilesSpider(TreeSpider):
    name = "files"
    model = FolderArguments
    metadata: ClassVar = {
        "title": "docsrag files",
        "description": "The documents in a folder to Markdown chunks.",
    }
    args: FolderArguments

    async def open_tree(self) -> Tree:
        return await asyncio.to_thread(Folder, self.args)


class Folder:
    def __init__(self, arguments: FolderArguments) -> None:
        named = Path(arguments.path)
        self._root = named.parent if named.is_file() else named
        root = arguments.base_url or self._root.as_uri().rstrip("/") + "/"
        self.addresses = Addresses(
            root, arguments.clean_urls, top="" if arguments.base_url else root
        )
        self.links: list[str] = []
        self.unreadable: list[str] = []
        self.paths = [named.name] if named.is_file() else self._walk()
        self._listed = None if named.is_file() else set(self.paths)

    def has(self, path: str) -> bool:
        if self._listed is not None:
            return path in self._listed
        return is_plain_file_in(self._root, path)

    def read(self, path: str, most_bytes: int) -> bytes:
        with (self._root / path).open("rb") as file:
            return file.read(most_bytes)

    def _walk(self) -> list[str]:
        found = []
        waiting = [(self._root, "", _ignores_above(self._root))]
        while waiting:
            folder, prefix, ignores = waiting.pop()
            try:
                entries = list(os.scandir(folder))
            except OSError as error:
                if not prefix:
                    raise StorageProblem(
                        f"Cannot read {folder} ({error.strerror}), so nothing was changed."
                    ) from None
                self.unreadable.append(prefix.rstrip("/"))
                continue
            ignores += _ignores_in(folder)
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_passed_over(entry.name) or _is_ignored(entry.path + "/" * is_folder, ignores):
                    continue
                if entry.is_symlink():
                    self.links.append(prefix + entry.name)
                elif entry.is_file():
                    found.append(prefix + entry.name)
                elif is_folder and not _is_corpus(Path(entry.path)):
                    waiting.append((Path(entry.path), f"{prefix}{entry.name}/", ignores))
        return found


def _is_corpus(folder: Path) -> bool:
    """The output may well lie within the folder, and has Markdown files too."""
    with suppress(OSError):
        return (folder / STATE_FILE).exists() or has_own_rows(folder)
    return False


def _ignores_in(folder: Path) -> Ignores:
    try:
        lines = read_text(folder / ".gitignore", "").splitlines()
    except UsageProblem:
        return ()
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError, re.error):  # git passes over a malformed line too
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((folder, GitIgnoreSpec(patterns)),)


def _ignores_above(root: Path) -> Ignores:
    """The repository's rules, unless they ignore the folder itself, as they do a built site."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    folders = (folder for folder in reversed(root.parents) if folder.is_relative_to(top))
    ignores = tuple(ignore for folder in folders for ignore in _ignores_in(folder))
    return () if _is_ignored(f"{root}/", ignores) else ignores


def _is_ignored(path: str, ignores: Ignores) -> bool:
    for folder, patterns in reversed(ignores):
        verdict = patterns.check_file(path.removeprefix(str(folder)).lstrip(os.sep)).include
        if verdict is not None:
            return verdict
    return False
