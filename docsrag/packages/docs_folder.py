"""Which folder of a repository has a package's docs."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from docsrag.core.formats import MARKDOWN, RST, media_type_of
from docsrag.packages.installed import Installed, normalised
from docsrag.sources.files import Files, inside, joined
from docsrag.sources.site import NOT_THE_DOCS, sites_near

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py")
_FOR_DOCS = re.compile(r"(?i)docs?|documentation|website|site|www")
_DEEPEST = 3


def docs_folder(files: Files, package: Installed) -> str | None:
    """The package's own before the repository's, and a generator's before a plain folder."""
    folders = list(_folders(files))
    home = package.directory if files.find(package.directory, "folder") else ""
    home = home or _home_among(folders, files, package.name)
    built = [
        site.content for place in dict.fromkeys([home, ""]) for site in sites_near(files, place)
    ]
    plain = [folder for folder in folders if basename(folder).lower() in ("docs", "doc")]
    plain += [joined(home, name) for name in ("docs", "doc", "documentation")]
    plain = [_pages_in(files, folder) for folder in plain]
    candidates = [
        folder
        for folder in dict.fromkeys([*built, *plain])
        if folder and not _is_of_another_package(files, folder, home) and _has_pages(files, folder)
    ]

    def distance(folder: str) -> tuple[bool, bool, int, bool]:
        steps = folder.split("/")
        return inside(home, folder) is None, folder not in built, len(steps), "en" not in steps

    # A site at the very top is the last choice, as the whole repository is then its folder.
    return min(candidates, key=distance, default="" if "" in built and not home else None)


def _folders(files: Files) -> Iterator[str]:
    level = [""]
    for _ in range(_DEEPEST):
        paths = (joined(parent, name) for parent in level for name in files.names_in(parent))
        level = [path for path in paths if files.find(path, "folder") == path]
        yield from level


def _pages_in(files: Files, folder: str) -> str:
    """A site with an unknown generator has its own code beside its pages."""
    inner = (joined(folder, name) for name in ("content", "src/content", "pages", "docs"))
    is_site = _has_manifest(files, folder)
    return next((path for path in inner if is_site and _has_pages(files, path)), folder)


def _home_among(folders: list[str], files: Files, package: str) -> str:
    """In a monorepo, the folder that is named as the package is."""
    name = normalised(package.rpartition("/")[2])
    named = (folder for folder in folders if normalised(basename(folder)) == name)
    return next((folder for folder in named if _has_manifest(files, folder)), "")


def _is_of_another_package(files: Files, folder: str, home: str) -> bool:
    if NOT_THE_DOCS.search(inside(home, folder) or folder) or "/." in f"/{folder}":
        return True
    while folder and inside(folder, home) is None:
        if _has_manifest(files, folder) and not _FOR_DOCS.search(basename(folder)):
            return True
        folder = dirname(folder)
    return False


def _has_manifest(files: Files, folder: str) -> bool:
    return any(files.find(joined(folder, name)) for name in _MANIFESTS)


def _has_pages(files: Files, folder: str) -> bool:
    if files.find(folder, "folder") is None:
        return False
    paths = files.under(folder).files
    return "conf.py" in paths or any(media_type_of(path) in (MARKDOWN, RST) for path in paths)
