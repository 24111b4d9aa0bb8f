"""What belongs to a start URL."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Self
from urllib.parse import urlsplit

from docsrag.core.urls import origin, page_key

VERSION = re.compile(
    r"(v|version[-_]?)?\d+([._-](\d+|x))*([.-]?(alpha|beta|rc|dev|a|b)[.\d]*)?"
    r"|latest|stable|current|next|dev|devel|develop|main|master|nightly|canary|unstable",
    re.I,
)
_LANGUAGE = re.compile(
    r"(ar|bg|bn|ca|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|ko|lt|lv|nb|nl|no|pl|pt|ro"
    r"|ru|sk|sl|sr|sv|th|tr|uk|vi|zh)([-_][a-z]{2,4})?",
    re.I,
)
_PAGE_FILE = re.compile(r"\.([sx]?html?|php|aspx?|jsp|md)$", re.I)


@dataclass(frozen=True)
class Scope:
    origin: str
    path: str  # with no slash at its end

    @classmethod
    def of(cls, url: str) -> Self:
        return cls(origin(url), urlsplit(page_key(url)).path)

    @classmethod
    def of_folder(cls, url: str) -> Self:
        return cls.of(origin(url) + urlsplit(url).path.rpartition("/")[0])

    @classmethod
    def of_start(cls, url: str) -> Self:
        """A page that is a file has nothing below it, so it stands for its folder."""
        return cls.of_folder(url) if _PAGE_FILE.search(urlsplit(url).path) else cls.of(url)

    def __str__(self) -> str:
        return f"{self.origin}{self.path}/"

    def holds(self, key: str) -> bool:
        prefix = self.origin + self.path
        return key.startswith(prefix) and key[len(prefix) : len(prefix) + 1] in ("", "/", "?")

    def covers(self, other: "Scope") -> bool:
        return self.holds(other.origin + other.path)

    def folders(self) -> list[str]:
        """Where a site's files may be, nearest first: the prefix, its parents and the root."""
        parts = self.path.split("/")
        parts = parts[:-1] if _PAGE_FILE.search(parts[-1]) else parts
        return [self.origin + "/".join(parts[:n]) + "/" for n in range(len(parts), 0, -1)]

    def after_redirect(self, url: str) -> list["Scope"]:
        """The scopes of a start URL that led to this address."""
        target = Scope.of(url)
        own = Scope(target.origin, self.path) if same_site(self.origin, url) else self
        if own.holds(page_key(url)):
            folder = own.path
            for part in target.path[len(own.path) :].split("/")[1:]:
                if not VERSION.fullmatch(part) and not _LANGUAGE.fullmatch(part):
                    break
                folder += "/" + part
            return [Scope(own.origin, folder)]
        narrower = (scope for scope in (Scope.of_start(url), target) if not scope.covers(own))
        return [own, *islice(narrower, 1)]


def site_of(url: str) -> str:
    return origin(url).partition("://")[2].removeprefix("www.")


def same_site(one: str, other: str) -> bool:
    """Whether only `www` or the scheme differs."""
    return site_of(one) == site_of(other)


def moved_to(home: str, url: str) -> str:
    parts = urlsplit(url)
    return home + parts.path + ("?" + parts.query if parts.query else "")


def at_home(home: str, urls: Iterable[str]) -> list[str]:
    """The URLs of a site's own listing, on its origin if the listing calls it by another name."""
    urls = list(urls)
    sites = Counter(map(site_of, urls))
    name = site_of(home) if site_of(home) in sites or not urls else sites.most_common(1)[0][0]
    return [moved_to(home, url) if site_of(url) == name else url for url in urls]
