"""The one way to a project's files, on a disk or in a repository. No path or link leads out."""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from docsrag.core.bodies import Body, text_of
from docsrag.core.errors import StorageProblem

_MOST_LINKS = 20  # on the way to one file


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    is_committed: bool


class Tree(Protocol):
    """The paths are relative to the tree's top, and have slashes."""

    def entries(self, folder: str) -> Mapping[str, Entry]:
        """By name, without what is ignored. Raises `OSError`."""

    def link_target(self, path: str) -> str:
        """Relative to the link's folder, if the target is in the tree."""

    def read(self, path: str, most_bytes: int) -> bytes:
        """Raises `OSError`."""

    def prefetch(self, paths: Iterable[str]) -> None:
        """Get these files at once, where getting each would take a request."""

    def is_at_hand(self, path: str) -> bool:
        """Whether reading the file needs no request."""


@dataclass
class Listing:
    """What lies under a folder, by paths that are relative to that folder."""

    files: dict[str, str] = field(default_factory=dict)  # for each, its real path in the tree
    broken_links: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # folders


def joined(folder: str, path: str) -> str:
    """A path that leads out of the tree begins with `..`, which no tree has."""
    whole = posixpath.normpath(posixpath.join(folder, path.lstrip("/")))
    return "" if whole == "." else whole


def inside(folder: str, path: str) -> str | None:
    """The path relative to the folder, or None if the folder does not hold it."""
    if not folder or path == folder or path.startswith(f"{folder}/"):
        return path.removeprefix(folder).lstrip("/")
    return None


class Files:
    def __init__(self, tree: Tree, most_bytes: int) -> None:
        self.tree, self._most_bytes = tree, most_bytes
        self.is_excluded: Callable[[str], bool] = lambda path: False
        # While this is a set, `text` only notes the files that would each take a request.
        self.wanted: set[str] | None = None

    def find(self, path: str, kind: str = "file", *, may_be_hidden: bool = False) -> str | None:
        """The real path of a file or a folder that may be read, after any symbolic links."""
        real, found, links = "", "folder", 0
        steps = list(filter(None, reversed(path.split("/"))))
        while steps:
            name = steps.pop()
            entry = self._entries(real).get(name) if found == "folder" else None
            if not entry or (name.startswith(".") and not (entry.is_committed or may_be_hidden)):
                return None
            if entry.kind != "link":
                real, found = joined(real, name), entry.kind
                continue
            target = self.tree.link_target(joined(real, name))
            if (links := links + 1) > _MOST_LINKS or target.startswith("/"):
                return None
            real, steps = "", steps + list(filter(None, reversed(joined(real, target).split("/"))))
        return real if found == kind else None

    def text(self, path: str, *, is_configuration: bool = False) -> str | None:
        """None if the file is out of reach, too large, or no text in UTF-8."""
        real = self.find(path, may_be_hidden=is_configuration)
        if real is None or (not is_configuration and any(map(self.is_excluded, {path, real}))):
            return None
        if self.wanted is not None and not self.tree.is_at_hand(real):
            self.wanted.add(real)
            return ""
        try:
            data = self.tree.read(real, self._most_bytes + 1)
        except OSError:
            return None
        body = Body("", "text/plain; charset=utf-8", data)
        if len(data) > self._most_bytes or not body.is_decodable or "\0" in (text := text_of(body)):
            return None
        return text.replace("\r\n", "\n")

    def names_in(self, folder: str) -> list[str]:
        real = self.find(folder, "folder")
        return [] if real is None else sorted(self._entries(real))

    def under(self, folder: str) -> Listing:
        """Without hidden files and other people's packages."""
        listing, followed = Listing(), set[str]()
        waiting = [("", self.find(folder, "folder") or folder)]
        while waiting:
            prefix, real = waiting.pop()
            try:
                entries = self.tree.entries(real)
            except OSError as error:
                if not prefix:
                    raise StorageProblem(
                        f"Cannot read {error.filename} ({error.strerror}), so nothing was changed."
                    ) from None
                listing.unreadable.append(prefix.rstrip("/"))
                continue
            for name, entry in sorted(entries.items()):
                path = joined(real, name)
                if name.startswith(".") or name == "node_modules":
                    continue
                if entry.kind == "folder":
                    waiting.append((f"{prefix}{name}/", path))
                elif entry.kind == "file":
                    listing.files[prefix + name] = path
                elif (target := self.find(path)) and not self.is_excluded(target):
                    listing.files[prefix + name] = target
                elif (target := self.find(path, "folder")) and self._is_new(target, real, followed):
                    followed.add(target)
                    waiting.append((f"{prefix}{name}/", target))
                else:
                    listing.broken_links.append(prefix + name)
        return listing

    def _is_new(self, target: str, folder: str, followed: set[str]) -> bool:
        """Links to a folder are followed once, and never to a folder above, so that a walk ends."""
        is_above = inside(target, folder) is not None
        return not (is_above or target in followed or self.is_excluded(target))

    def _entries(self, folder: str) -> Mapping[str, Entry]:
        try:
            return self.tree.entries(folder)
        except OSError:
            return {}
