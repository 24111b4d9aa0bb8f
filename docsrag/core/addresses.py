"""The addresses of the files in a folder, and of the links between them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Self
from urllib.parse import quote, unquote

# Site generators make pages of these, and copy any other file as it is.
_MAKES_A_PAGE = re.compile(r"((?<![^/])_?index)?\.(?i:mdx?|markdown|x?html?|rst|ipynb)$")


@dataclass(frozen=True)
class Addresses:
    root: str  # the folder's address, with a slash at its end
    is_clean: bool = False
    colliding: tuple[str, ...] = ()  # the paths that keep their extension even so
    top: str = ""  # where a link that begins with a slash starts from, if not from the host
    is_on_git_host: bool = False  # GitHub or GitLab shows the files, with anchors of its own

    @cached_property
    def digest(self) -> str:
        """The digest changes when a link may lead elsewhere."""
        return sha256(repr(self).encode()).hexdigest()

    def for_paths(self, paths: Iterable[str]) -> Self:
        by_address = defaultdict(list)
        for path in paths if self.is_clean else ():
            by_address[_MAKES_A_PAGE.sub("", path).rstrip("/")].append(path)
        colliding = (path for same in by_address.values() if len(same) > 1 for path in same)
        return replace(self, colliding=tuple(sorted(colliding)))

    def of_file(self, path: str) -> str:
        """The file's extension stays, so relative links start from this address."""
        return self.root + quote(path, safe="/@+,=~", errors="surrogateescape")

    def of_page(self, path: str) -> str:
        is_kept = not self.is_clean or path in self.colliding
        return self.of_file(path if is_kept else _MAKES_A_PAGE.sub("", path))

    def path_at(self, url: str) -> str | None:
        """None if the address is outside of the folder."""
        if not url.startswith(self.root):
            return None
        return unquote(url.removeprefix(self.root), errors="surrogateescape")

    def of_link(self, url: str) -> str:
        """Where a link to a file leads, once that file is a page."""
        target, rest = re.split(r"(?=[?#])|$", url, maxsplit=1)
        path = self.path_at(target)
        return url if path is None else self.of_page(path) + rest
