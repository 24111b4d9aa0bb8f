"""The addresses of the files in a folder, and of the links between them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Self
from urllib.parse import quote, unquote, urljoin

# Site generators make pages of these files, and copy any other as it is.
PAGE_ENDING = r"\.(?i:mdx?|markdown|x?html?|rst|ipynb)$"
_CLEAN = ((rf"((?<![^/])_?index)?{PAGE_ENDING}", ""),)


@dataclass(frozen=True)
class Addresses:
    root: str  # the folder's address, with a slash at its end
    is_clean: bool = False
    colliding: tuple[str, ...] = ()  # the paths that stay as they are, as they would share a route
    top: str = ""  # where a link that begins with a slash starts from, if not from the host
    is_on_git_host: bool = False  # GitHub or GitLab shows the files, with anchors of its own
    # Regular expressions and their replacements, which turn a path into a route under the root.
    rewrites: tuple[tuple[str, str], ...] = ()
    own: Mapping[str, str] = field(default_factory=dict)  # the routes that no rule gives, by path

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        read = cls(**fields)
        rewrites = tuple((pattern, replacement) for pattern, replacement in read.rewrites)
        return replace(read, colliding=tuple(read.colliding), rewrites=rewrites)

    @cached_property
    def digest(self) -> str:
        """The digest changes when a link may lead elsewhere."""
        return sha256(repr(self).encode()).hexdigest()

    def for_paths(self, paths: Iterable[str]) -> Self:
        by_route = defaultdict(list)
        for path in paths:
            by_route[self.route_of(path).rstrip("/")].append(path)
        colliding = (path for same in by_route.values() if len(same) > 1 for path in same)
        return replace(self, colliding=tuple(sorted(colliding)))

    def route_of(self, path: str) -> str:
        if path in self.own:
            return self.own[path]
        for pattern, replacement in self.rewrites or (_CLEAN if self.is_clean else ()):
            path = re.sub(pattern, replacement, path)
        return path

    def of_file(self, path: str) -> str:
        """The file's extension stays, so relative links start from this address."""
        return self.root + quote(path, safe="/@+,=~", errors="surrogateescape")

    def of_page(self, path: str) -> str:
        route = path if path in self.colliding else self.route_of(path)
        return urljoin(self.root, quote(route)) if route.startswith("../") else self.of_file(route)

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
