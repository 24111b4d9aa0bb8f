"""Other languages and versions of the same docs, told by the site's own metadata."""

import re
from urllib.parse import urlsplit

from docsrag.core.outcomes import LANGUAGE, OTHER_VERSION
from docsrag.core.pages import Relations, languages_differ, primary_language
from docsrag.core.urls import origin, page_key
from docsrag.discovery.scope import VERSION, Scope


class Variants:
    """What differs from one start page."""

    def __init__(self, start: str, supplied: set[str]) -> None:
        """`supplied` will have the keys of the pages that llms-full.txt holds."""
        self._start, self._supplied = page_key(start), supplied
        self._language = self._version = ""
        self._outdated = False
        self._heeds_noindex = self._heeds_noindex_of_new_pages = False
        self._folders: dict[Scope, str] = {}  # why each is left out; empty for the start page's
        self._pages: set[str] = set()

    def learn_from_start(self, url: str, relations: Relations) -> None:
        self._start = page_key(url)
        self._language = _own_language(url, relations) or relations.language or self._language
        self._version, self._outdated = relations.version, relations.outdated
        self.learn(url, relations)

    def heed_noindex(self, start_says: str, start_said: str | None) -> None:
        """Unless the start page says it, as every page of a staging site would.

        `start_said` is from the stored start page, since a notice may stand in the page's place.
        """
        self._heeds_noindex = "noindex" not in start_says + (start_said or "")
        self._heeds_noindex_of_new_pages = start_said is not None and "noindex" not in start_said

    def is_unlisted(self, relations: Relations, *, is_new: bool) -> bool:
        heeds = self._heeds_noindex or (is_new and self._heeds_noindex_of_new_pages)
        return heeds and "noindex" in relations.robots

    def learn_from_listing(self, url: str, relations: Relations) -> None:
        """A sitemap's alternates name the start page's language, should the page not be fetched."""
        own = _own_language(url, relations)
        if page_key(url) == self._start:
            self._language = self._language or own
        if own and own.lower() == self._language.lower():
            self.learn(url, relations)

    def learn(self, url: str, relations: Relations) -> None:
        """From a page that is kept."""
        own = {page_key(url), self._start}
        for other, tag in relations.translations.items():
            is_another = page_key(other) not in own and tag.lower() != self._language.lower()
            if self._language and is_another:
                folder = _language_folder(other, tag)
                if folder and not any(map(folder.holds, own)):
                    self._folders[folder] = LANGUAGE
                elif languages_differ(tag, self._language):
                    self._pages.add(page_key(other))
        folders = [_folder(link, VERSION) for link in relations.versions]
        # From a page that belongs to no version, the selector's chosen or first one is ours.
        mine = [f for f in folders if f and (any(map(f.holds, own)) or self._folders.get(f) == "")]
        for folder in filter(None, folders):
            self._folders.setdefault(
                folder, "" if folder in (mine or folders[:1]) else OTHER_VERSION
            )

    def by_address(self, key: str) -> str:
        if key in self._pages:
            return LANGUAGE
        return next((why for folder, why in self._folders.items() if why and folder.holds(key)), "")

    def by_metadata(self, url: str, relations: Relations, earlier: Relations | None) -> str:
        """A page that was taken in stays when the start page changes, or changes before it does."""
        is_as_before = earlier and earlier.language == relations.language
        if self._is_other_language(url, relations) and not is_as_before:
            return LANGUAGE
        if not self._version or not relations.version:
            return OTHER_VERSION if relations.outdated and not self._outdated else ""
        if relations.version == self._version:
            return ""
        is_other_release = _release(relations.version) != _release(self._version)
        by_tag = relations.version_is_of_docs and is_other_release
        is_other = (by_tag and not earlier) or self._is_in_its_folder(url, relations.version)
        return OTHER_VERSION if is_other else ""

    def _is_other_language(self, url: str, relations: Relations) -> bool:
        if not relations.language:
            return False
        if self._language:
            return languages_differ(relations.language, self._language)
        folder = _language_folder(url, relations.language)
        is_covered = not folder or any(map(folder.holds, self._supplied))
        return self._start in self._supplied and not is_covered

    def _is_in_its_folder(self, url: str, version: str) -> bool:
        """Whether a folder of the page's, and of no start page's, is named after this version."""
        own = set(urlsplit(url).path.split("/")[:-1])
        folders = filter(VERSION.fullmatch, own - set(urlsplit(self._start).path.split("/")))
        return any(_names(name, version) and not _names(name, self._version) for name in folders)


def _own_language(url: str, relations: Relations) -> str:
    """That of the alternate which is the page itself."""
    alternates = relations.translations.items()
    return next((tag for other, tag in alternates if page_key(other) == page_key(url)), "")


def _release(version: str) -> list[str]:
    """A version's first two numbers, or else its name."""
    return re.findall(r"\d+", version)[:2] or [version.lower()]


def _names(folder: str, version: str) -> bool:
    """As `v1` and `1.4` name 1.4.2."""
    return _release(version)[: len(_release(folder))] == _release(folder)


def _language_folder(url: str, tag: str) -> Scope | None:
    return _folder(url, re.compile(rf"{re.escape(primary_language(tag))}([-_]\w+)?", re.I))


def _folder(url: str, name: re.Pattern[str]) -> Scope | None:
    """The URL's first folder with such a name."""
    parts = urlsplit(page_key(url)).path.split("/")
    depth = next((n for n, part in enumerate(parts, 1) if name.fullmatch(part)), 0)
    return Scope(origin(url), "/".join(parts[:depth])) if depth else None
