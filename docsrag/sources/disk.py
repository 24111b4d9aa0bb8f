"""A folder on a disk as a tree, without what git ignores."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from docsrag.core.bodies import Body, text_of
from docsrag.sources.files import Entry, joined
from docsrag.sources.git import Git, GitError

_GIT_SECONDS = 120


@dataclass(frozen=True)
class _Ignores:
    """What git has answered for a repository or, where git cannot be asked, the patterns."""

    ignored: frozenset[str] = frozenset()
    committed: frozenset[str] | None = None  # files, and the folders above them
    # Each pattern with the folder of its file, and whether it ignores. The last that matches wins.
    patterns: tuple[tuple[str, re.Pattern[str], bool], ...] = ()

    def has(self, path: str, *, is_folder: bool) -> bool:
        for folder, pattern, ignores in reversed(self.patterns):
            name = path.removeprefix(folder).lstrip("/") + ("/" if is_folder else "")
            found = pattern.search(name)
            # A pattern also matches all that lies in a folder, which was judged on the way here.
            if found and (found.lastgroup is None or found.end(found.lastgroup) == len(name)):
                return ignores
        return path in self.ignored


class DiskTree:
    def __init__(
        self,
        top: Path,
        is_output: Callable[[Path], bool],
        named: str = "",
        *,
        uses_ignores: bool = True,
    ) -> None:
        """`named` is a file that the user asked for, and that no rule hides."""
        self._top, self._is_output, self._named = top, is_output, named
        self._uses_ignores = uses_ignores
        self._entries: dict[str, dict[str, Entry]] = {}
        self._ignores: dict[str, _Ignores] = {}

    def entries(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._entries:
            self._entries[folder] = dict(self._list(folder))
        return self._entries[folder]

    def link_target(self, path: str) -> str:
        link = self._top / path
        target = link.readlink()
        if target.is_absolute() and target.is_relative_to(self._top):
            target = Path(os.path.relpath(target, link.parent))
        return "/" if target.is_absolute() else target.as_posix()

    def read(self, path: str, most_bytes: int) -> bytes:
        with (self._top / path).open("rb") as file:
            return file.read(most_bytes)

    def prefetch(self, paths: Iterable[str]) -> None:
        pass

    def is_at_hand(self, path: str) -> bool:
        return True

    def _list(self, folder: str) -> Iterator[tuple[str, Entry]]:
        ignores = self._ignores_in(folder) if self._uses_ignores else _Ignores()
        for found in list(os.scandir(self._top / folder)):
            path, is_folder = joined(folder, found.name), found.is_dir(follow_symlinks=False)
            is_committed = path == self._named or path in (ignores.committed or ())
            if found.name == ".git" or (
                not is_committed and ignores.has(path, is_folder=is_folder)
            ):
                continue
            if found.is_symlink():
                yield found.name, Entry("link", is_committed)
            elif found.is_file():
                yield found.name, Entry("file", is_committed)
            elif is_folder and not self._is_output(Path(found.path)):
                yield found.name, Entry("folder", is_committed)

    def _ignores_in(self, folder: str) -> _Ignores:
        """Raises `OSError` if a `.gitignore` cannot be read, as any file there may be private."""
        if folder not in self._ignores:
            outer = self._ignores_in(folder.rpartition("/")[0]) if folder else _Ignores()
            own = _patterns(self._top / folder / ".gitignore", folder)
            if (self._top / folder / ".git").exists():
                excluded = _patterns(self._top / folder / ".git/info/exclude", folder)
                outer = self._ask_git(folder) or _Ignores(patterns=excluded)
            is_from_git = outer.committed is not None
            self._ignores[folder] = (
                outer if is_from_git else _Ignores(patterns=outer.patterns + own)
            )
        return self._ignores[folder]

    def _ask_git(self, folder: str) -> _Ignores | None:
        place = self._top / folder
        # With no transport, a partial clone cannot be made to fetch anything.
        git = Git(place / ".git", _GIT_SECONDS, transports="none")
        command = ("-C", str(place), f"--work-tree={place}", "ls-files", "-z")
        try:
            ignored = git.run(
                *command, "--others", "--ignored", "--exclude-standard", "--directory"
            )
            tracked = git.run(*command, "--cached")
        except GitError:
            return None
        files = {joined(folder, path) for path in tracked.split("\0") if path}
        folders = {str(above) for path in files for above in PurePosixPath(path).parents}
        paths = (joined(folder, path) for path in ignored.split("\0") if path)
        return _Ignores(frozenset(paths), frozenset(files | folders))


def _patterns(file: Path, folder: str) -> tuple[tuple[str, re.Pattern[str], bool], ...]:
    if not file.exists():
        return ()
    if not file.is_file():  # such as a pipe, which would never end
        raise OSError(errno.EINVAL, "it is no file", str(file))
    found = []
    for line in text_of(Body("", "text/plain; charset=utf-8", file.read_bytes())).splitlines():
        with suppress(ValueError, re.error):  # git passes over a malformed line too
            patterns = GitIgnoreSpec.from_lines([line]).patterns
            found += [(folder, p.regex, bool(p.include)) for p in patterns if p.regex]
    return tuple(found)
