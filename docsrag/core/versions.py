"""Versions of documentation: in a corpus's name, `library@version`, and in an address."""

import re
from collections.abc import Iterable

from docsrag.core.errors import NotFound, did_you_mean
from docsrag.core.urls import path_of

_NUMBERED = re.compile(r"v?(\d+(?:\.\d+)*)(.*)", re.I)
_NEWEST = ("latest", "stable", "current")
_FOLDER = re.compile(
    r"/((?:v|version[-_]?)\d[\w.-]*|\d+\.[\dx][\w.-]*|\d{1,2}|latest|stable|current|next|dev)(?=/)"
)


def library_of(name: str) -> str:
    return name.partition("@")[0]


def version_of(name: str) -> str:
    return name.partition("@")[2]


def version_in_url(url: str) -> str:
    return "/".join(_FOLDER.findall(path_of(url).lower()))


def in_order(names: Iterable[str]) -> list[str]:
    """By library, and its lowest version first."""
    return sorted(names, key=lambda name: (library_of(name), _rank(version_of(name)), name))


def highest_match(asked: str, names: Iterable[str]) -> str:
    """The corpus of that very name, or else its highest version. `a@2` matches `a@2.1`."""
    if asked in (names := list(names)):
        return asked
    wanted = _parts(version_of(asked))
    matches = (
        name
        for name in _by_preference(names)
        if library_of(name) == library_of(asked)
        and _parts(version_of(name))[: len(wanted)] == wanted
    )
    return ["", *matches][-1]


def corpus_meant(asked: str, names: list[str]) -> str:
    """The highest match; raises `NotFound` if there is none."""
    if found := highest_match(asked, names):
        return found
    if versions := [name for name in names if library_of(name) == library_of(asked)]:
        raise NotFound(f"There is no corpus {asked!r}; choose from {', '.join(versions)}.")
    raise NotFound(f"There is no corpus {asked!r}{did_you_mean(asked, names)}")


def highest_of_each(names: Iterable[str]) -> list[str]:
    """A corpus with no version is always among them."""
    return list({(library_of(name), "@" in name): name for name in _by_preference(names)}.values())


def _by_preference(names: Iterable[str]) -> list[str]:
    """By library, and its best version last. Any release is better than a pre-release."""

    def preference(name: str) -> tuple[str, int, bool]:
        kind, _, is_release, _ = _rank(version_of(name))
        return library_of(name), kind, is_release

    return sorted(in_order(names), key=preference)


def _parts(version: str) -> list[str]:
    bare = re.sub(r"^v(?=\d)|\.x$", "", version.lower())
    return re.findall(r"\d+|[^\W\d]+", bare)


def _rank(version: str) -> tuple[int, list[int], bool, list[str]]:
    """A branch's name is below any number, and a pre-release below its release."""
    if not (found := _NUMBERED.fullmatch(version)):
        return 2 if version.lower() in _NEWEST else 0, [], False, []
    numbers = [int(number) for number in found[1].split(".")]
    while numbers[1:] and not numbers[-1]:
        numbers.pop()
    is_early = re.match(r"[.-]?(a|b|c|rc|dev|pre|next|canary|nightly|snapshot|m\d)", found[2], re.I)
    return 1, numbers, not is_early, [part.zfill(9) for part in _parts(found[2])]
