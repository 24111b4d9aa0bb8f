"""Whether an address is part of this crawl, and a count of those that are not."""

import re
from fnmatch import fnmatchcase

from docsrag.core.addresses import Addresses
from docsrag.core.counts import LeftOut
from docsrag.core.outcomes import EXCLUDED, NOINDEX
from docsrag.core.pages import Relations
from docsrag.core.urls import origin, page_key, path_of
from docsrag.discovery import generated
from docsrag.discovery.scope import Scope, moved_to, site_of
from docsrag.discovery.variants import Variants
from docsrag.options.arguments import Arguments

ELSEWHERE = "another site"
OUT_OF_SCOPE = "out of scope"
NOT_INCLUDED = "not included"
ENDLESS = "endless URL variants"
TOO_DEEP = "beyond DEPTH_LIMIT"
OVER_CAP = "beyond max_pages"
ROBOTS = "forbidden by robots.txt"

_MAX_URL = 2083


class Rules:
    def __init__(self, arguments: Arguments, left_out: LeftOut) -> None:
        self._arguments, self.left_out = arguments, left_out
        self.scopes: dict[Scope, Variants] = {}
        self.strays: set[str] = set()  # the keys of stored pages that are in no scope
        self.addresses: Addresses | None = None  # if the pages are files
        self._origins: dict[str, str] = {}

    def add_scope(self, scope: Scope, variants: Variants) -> None:
        self.scopes.setdefault(scope, variants)
        self._origins.setdefault(site_of(scope.origin), scope.origin)

    def at_home(self, url: str) -> str:
        """A link that names a start URL's site with or without `www` or TLS stays on its origin."""
        home = self._origins.get(site_of(url))
        return (
            moved_to(home, url)
            if home and home != origin(url) and not self.scope_of(page_key(url))
            else url
        )

    def is_on_site(self, url: str) -> bool:
        return site_of(url) in self._origins

    def scope_of(self, key: str) -> Scope | None:
        """The narrowest scope that holds a key."""
        home = origin(key)
        path = key[len(home) :].partition("?")[0]
        while (scope := Scope(home, path)) not in self.scopes:
            if not path:
                return None
            path = path.rpartition("/")[0]
        return scope

    def refusal(self, url: str, *, named: bool = False) -> str:
        """Why the URL is left out, or nothing."""
        key = page_key(url)
        scope = self.scope_of(key)
        if not scope and not named and key not in self.strays:
            return OUT_OF_SCOPE if self.is_on_site(url) else ELSEWHERE
        if reason := self.by_globs(url):
            return reason
        if named or not scope:
            return ""
        if len(url) > _MAX_URL:
            return ENDLESS
        if self._arguments.variants == "start" and (reason := self.scopes[scope].by_address(key)):
            return reason
        return generated.by_url(url)

    def by_globs(self, url: str) -> str:
        """For a file they match its path in the folder, and any address that the user gave it."""
        spellings = [url]
        if self.addresses and url.startswith(self.addresses.root):
            is_published = bool(getattr(self._arguments, "base_url", ""))
            spellings = [
                "file:///" + url.removeprefix(self.addresses.root),
                *([url] if is_published else []),
            ]
        include, exclude = self._arguments.include, self._arguments.exclude
        if any(_matches(spelling, exclude) for spelling in spellings):
            return EXCLUDED
        is_included = not include or any(_matches(spelling, include) for spelling in spellings)
        return "" if is_included else NOT_INCLUDED

    def refusal_by_metadata(self, url: str, relations: Relations, earlier: Relations | None) -> str:
        """Why a fetched page is left out; one that is kept may tell of more variants.

        `earlier` is what the page said when these rules last took it in.
        """
        if not (scope := self.scope_of(page_key(url))):
            return ""
        variants = self.scopes[scope]
        if variants.is_unlisted(relations, is_new=not earlier):
            return NOINDEX
        if self._arguments.variants == "all":
            return ""
        reason = variants.by_metadata(url, relations, earlier)
        if not reason:
            variants.learn(url, relations)
        return reason

    def learn_from_listing(self, url: str, relations: Relations) -> None:
        if scope := self.scope_of(page_key(url)):
            self.scopes[scope].learn_from_listing(url, relations)

    def leave_out(self, url: str, reason: str) -> None:
        if reason != ELSEWHERE:
            self.left_out.add(url, reason)


def _matches(url: str, globs: list[str]) -> bool:
    """A glob may name any spelling of the path, or a folder above it."""
    if not globs:
        return False
    bare = path_of(page_key(url)).rstrip("/")
    paths = {path_of(url), bare, bare + "/"}
    patterns = [
        glob if glob.startswith(("/", "*")) else "/" + glob for glob in map(_path_part, globs)
    ]
    patterns += [pattern.rstrip("/") + "/*" for pattern in patterns if "*" not in pattern]
    patterns += [pattern.replace("/**/", "/") for pattern in patterns if "/**/" in pattern]
    return any(fnmatchcase(path, pattern) for path in paths for pattern in patterns)


def _path_part(glob: str) -> str:
    return re.sub(r"^https?://[^/]*|^\.(?=/)", "", glob)
