"""The site that a project's generator would build: its folder and its titles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docsrag.convert.data import as_fields, as_list, as_text
from docsrag.sources.configuration import Settings, read_settings
from docsrag.sources.files import Files, inside, joined
from docsrag.sources.generators import GENERATORS, Generator

_LEVELS_BELOW = 2  # how far under the crawled folder a configuration is looked for
_MOST_FOLDERS = 2000
NOT_THE_DOCS = re.compile(r"(^|/)(tests?|examples?|templates?|fixtures|vendor|node_modules)(/|$)")


@dataclass(frozen=True)
class Site:
    generator: Generator
    settings: Settings
    folder: str  # the project's, which has the configuration
    content: str  # the folder of the pages
    files: Files

    @cached_property
    def titles(self) -> dict[str, str]:
        """Those of the navigation, by each page's path in the tree."""
        if self.generator.name == "mdbook":
            summary = self.files.text(joined(self.content, "SUMMARY.md")) or ""
            pairs = list(_chapters_in(summary))
        else:
            pairs = list(_in_navigation(self.settings.get("nav"), ""))
        return {joined(self.content, path): title for path, title in reversed(pairs)}

    @cached_property
    def has_rst_in_txt(self) -> bool:
        return self.generator.name == "sphinx" and ".txt" in str(self.settings.get("source_suffix"))

    @property
    def language(self) -> str:
        return self.settings.text(self.generator.language_setting)


def sites_near(files: Files, folder: str) -> list[Site]:
    places = list(_places(files, folder))[:_MOST_FOLDERS]
    found = [
        (generator, place, path)
        for place in places
        for generator in GENERATORS
        for name in generator.files
        if files.find(path := joined(place, name), may_be_hidden=True)
    ]
    files.tree.prefetch(files.find(path, may_be_hidden=True) or "" for *_, path in found)
    return [site for arguments in found if (site := _read_site(files, *arguments))]


def find_site(files: Files, folder: str) -> Site | None:
    """The site whose pages hold the crawled folder, or else the nearest that the folder holds."""
    sites = sites_near(files, folder)
    around = [site for site in sites if inside(site.content, folder) is not None]
    within = [
        site
        for site in sites
        if (way := inside(folder, site.content)) and not NOT_THE_DOCS.search(way)
    ]
    if around:
        return max(around, key=lambda site: len(site.content))
    return min(within, key=_distance, default=None)


def has_configuration(folder: Path) -> bool:
    return any((folder / name).exists() for generator in GENERATORS for name in generator.files)


def _distance(site: Site) -> tuple[int, bool]:
    parts = site.content.split("/")
    return len(parts), "en" not in parts


def _places(files: Files, folder: str) -> Iterator[str]:
    """The folder, those above it and beside them, and those just below it."""

    def below(place: str) -> list[str]:
        paths = (joined(place, name) for name in files.names_in(place) if name != "node_modules")
        return [path for path in paths if files.find(path, "folder") is not None]

    parts = folder.split("/") if folder else []
    above = ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
    places, level = [*above, *(place for parent in above[1:3] for place in below(parent))], [folder]
    for _ in range(_LEVELS_BELOW):
        level = [place for parent in level for place in below(parent)]
        places += level
    return iter(dict.fromkeys(places))


def _read_site(files: Files, generator: Generator, folder: str, path: str) -> Site | None:
    text = files.text(path, is_configuration=True)
    if text is None or not re.search(generator.mark, text):
        return None
    settings = read_settings(files, path, text)
    content = joined(folder, settings.text(generator.content_setting) or generator.content)
    if files.find(content, "folder") is None:
        content = folder
    site = Site(generator, settings, folder, content, files)
    # Hugo keeps each language in a folder, and the default one has no part in the address.
    in_language = joined(content, site.language or "en")
    if generator.name == "hugo" and files.find(in_language, "folder"):
        return replace(site, content=in_language)
    return site


def _chapters_in(summary: str) -> Iterator[tuple[str, str]]:
    """The path and the title of each page in mdBook's SUMMARY.md."""
    from markdown_it import MarkdownIt  # Scrapy imports every spider, and so this file, at start

    path = title = ""
    for token in (part for block in MarkdownIt().parse(summary) for part in block.children or ()):
        if token.type == "link_open":
            path, title = unquote(str(token.attrs["href"]).partition("#")[0]), ""
        elif token.type == "link_close" and path:
            yield path, title
        title += token.content


def _in_navigation(entry: Any, title: str) -> Iterator[tuple[str, str]]:
    """Each page with its title. A section's first page, if it has none, takes the section's."""
    if isinstance(entry, str) and title:
        yield entry, title
    for number, item in enumerate(as_list(entry)):
        is_index = not number and re.search(r"(index|README)\.md$", as_text(item))
        yield from _in_navigation(item, title if is_index else "")
    for name, value in as_fields(entry).items():
        yield from _in_navigation(value, name)
