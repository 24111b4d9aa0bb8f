"""A folder of a project: which of its files are pages, their addresses, and their whole texts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from posixpath import basename, dirname, splitext

from docsrag.convert.markdown.front_matter import FRONT_MATTER, split_front_matter
from docsrag.core.addresses import Addresses
from docsrag.core.errors import PageError
from docsrag.core.formats import MARKDOWN, RST, media_type_of
from docsrag.core.project import ProjectFacts
from docsrag.core.syntax import OPENING_FIELDS
from docsrag.sources import markdown, routes, rst, selection
from docsrag.sources.expansion import Expansion
from docsrag.sources.files import Files, joined
from docsrag.sources.python_api import PythonApi
from docsrag.sources.references import References, Targets
from docsrag.sources.site import find_site

_PACKAGE_FOLDERS = ("", "src", "lib", "python")
_KEPT_FIELDS = {*routes.FIELDS, "draft", "published"}


@dataclass(frozen=True)
class Choices:
    """What the user has asked for."""

    drafts: bool
    all_variants: bool
    is_published: bool  # the addresses are those of a site, by `base_url`
    most_bytes: int  # that a page may take in


class Project:
    """Paths in its methods are relative to the crawled folder."""

    def __init__(self, files: Files, folder: str, addresses: Addresses, choices: Choices) -> None:
        self._files, self._folder, self._choices = files, folder, choices
        self._site = site = find_site(files, folder)
        self._python = PythonApi(files, list(self._package_folders()))
        self._references = References(site.content if site else folder)
        self.addresses = addresses
        self.described: set[str] = set()  # the names of the objects that its pages document

    def media_type_of(self, path: str) -> str:
        is_rst = path.endswith(".txt") and self._site and self._site.has_rst_in_txt
        return RST if is_rst else media_type_of(path)

    def choose(self, paths: list[str]) -> dict[str, str]:
        """Gives the files that are no pages, each with the reason, and settles the addresses."""
        site, choices = self._site, self._choices
        left_out = (
            {} if choices.all_variants else selection.other_variants(paths, self._folder, site)
        )
        wanted = [path for path in paths if path not in left_out]
        front_matter, targets, included = self._survey(wanted)
        for path in wanted:
            whole, fields = joined(self._folder, path), front_matter.get(path, {})
            if selection.is_draft(fields, whole, site) and not choices.drafts:
                left_out[path] = selection.DRAFT
            elif reason := selection.why_not_built(whole, site, included):
                left_out[path] = reason
            elif path in targets:
                self._references.add(whole, targets[path])
                self.described.update(targets[path].objects, targets[path].names_in_headings)
        pages = [path for path in paths if path not in left_out]
        if site and choices.is_published:
            fields_of_pages = {path: front_matter.get(path, {}) for path in pages}
            self.addresses = routes.addresses_of(
                site, self.addresses, self._folder, fields_of_pages
            )
        self.addresses = self.addresses.for_paths(pages)
        return left_out

    def expanded(self, path: str, text: str) -> tuple[str, ProjectFacts]:
        """A page's text with all that it includes, and what its conversion needs to know."""
        text, page = self._expand(path, text)
        facts = ProjectFacts(unread=page.unread, constants=page.constants)
        if self._has_references(path):
            facts.links = self._references.used_by(page.path, text, self._address_of)
        if not (site := self._site):
            return text, facts
        title = site.titles.get(page.path, "")
        if not title and site.generator.name == "mkdocs":
            title = _title_from_name(path)
        has_unicode_anchors = site.settings.get("markdown_extensions.toc.slugify") is not None
        return text, replace(
            facts,
            generator=site.generator.name,
            title=re.sub(r"[`*]", "", title),
            default_role=site.settings.text("default_role"),
            has_unicode_anchors=has_unicode_anchors,
        )

    def _survey(
        self, paths: list[str]
    ) -> tuple[dict[str, dict[str, str]], dict[str, Targets], set[str]]:
        """Each page's front matter and targets, and the files that any page includes."""
        front_matter, targets, included = {}, {}, set[str]()
        pending = [path for path in paths if self.media_type_of(path) in (MARKDOWN, RST)]
        # A repository fetches files in batches, so a page whose includes have not arrived is
        # expanded again in the next round.
        while pending:
            waiting, wanted = [], set[str]()
            for path in pending:
                self._files.wanted = missing = set[str]()
                source = self._files.text(joined(self._folder, path)) or ""
                try:
                    text, page = self._expand(path, source)
                except PageError:
                    continue  # the page fails in its turn
                fields = split_front_matter(source)[0]
                front_matter[path] = {name: fields[name] for name in _KEPT_FIELDS & fields.keys()}
                targets[path] = Targets(text, page.objects)
                included |= page.included - {page.path}
                if missing:
                    waiting.append(path)
                wanted |= missing
            self._files.wanted = None
            self._files.tree.prefetch(wanted)
            pending = waiting
        return front_matter, targets, included

    def _has_references(self, path: str) -> bool:
        generator = self._site.generator.name if self._site else ""
        return generator in ("sphinx", "mkdocs") or self.media_type_of(path) == RST

    def _expand(self, path: str, text: str) -> tuple[str, Expansion]:
        whole, room = joined(self._folder, path), self._choices.most_bytes
        page = Expansion(self._files, self._site, self._python, self._folder, whole, room)
        with page.within(whole, text.removesuffix("\n")):
            if self.media_type_of(path) == MARKDOWN:
                return markdown.expand(page, text), page
            return rst.expand(page, _with_shared_text(page, text)), page

    def _address_of(self, whole_path: str) -> str:
        return self.addresses.of_page(whole_path.removeprefix(self._folder).lstrip("/"))

    def _package_folders(self) -> Iterator[str]:
        site, folder = self._site, self._folder
        if site:
            named = site.settings.texts("plugins.mkdocstrings.handlers.python.paths")
            yield from (joined(site.folder, path) for path in named)
        parts = (site.content if site else folder).split("/")
        for depth in range(len(parts) + 1):
            yield from (joined("/".join(parts[:depth]), name) for name in _PACKAGE_FOLDERS)
        for parent in ("", "packages"):  # the other projects of a monorepo
            for other in (joined(parent, name) for name in self._files.names_in(parent)):
                if self._files.find(joined(other, "pyproject.toml")):
                    yield from (joined(other, name) for name in _PACKAGE_FOLDERS)


def _with_shared_text(page: Expansion, text: str) -> str:
    """What `conf.py` puts before and after every page, and Sphinx's own substitutions."""
    settings = page.settings
    values = {name: settings.text(name) for name in ("version", "release") if f"|{name}|" in text}
    defined = (f".. |{name}| replace:: {value}" for name, value in values.items() if value)
    prolog = settings.text("rst_prolog")
    fields = OPENING_FIELDS.match(text) or FRONT_MATTER.match(text)
    start = fields.end() if fields and prolog else 0  # the page's fields must stay first
    parts = (text[:start], prolog, text[start:], settings.text("rst_epilog"), *defined)
    return "\n\n".join(filter(None, parts))


def _title_from_name(path: str) -> str:
    """As MkDocs titles a page that has no heading and no place in the navigation."""
    name = splitext(basename(path))[0]
    if name.lower() in ("index", "readme"):
        name = basename(dirname(path)) or "Home"
    words = re.sub("[-_]", " ", name)
    return words.capitalize() if words.islower() else words
