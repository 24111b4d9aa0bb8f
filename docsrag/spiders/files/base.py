"""A tree of files as a corpus: which of them are pages, their addresses, and which have gone."""

import asyncio
from collections import deque
from typing import Protocol

from scrapy import Request

from docsrag.convert.openapi.bundle import Bundle, refers_to_files
from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError, StorageProblem
from docsrag.core.formats import content_type_of, extension_of, is_data, media_type_of, name_of_type
from docsrag.core.outcomes import EMPTY_FILE, EXCLUDED, Failed, Skipped, Unchanged
from docsrag.discovery import generated
from docsrag.discovery.rules import NOT_INCLUDED, OVER_CAP
from docsrag.items import Page
from docsrag.spiders.base import CorpusSpider
from docsrag.spiders.open_pages import local_request

_GONE, _IN_LFS = "its file is gone", "file in Git LFS"
_LONGEST_BLANK_FILE = 1000


class Tree(Protocol):
    """The paths are relative, and have slashes."""

    addresses: Addresses
    paths: list[str]  # of the files that may be pages
    links: list[str]  # of the symbolic links, which are never followed
    unreadable: list[str]  # of the folders that could not be listed

    def has(self, path: str) -> bool:
        """Whether a description may refer to this file."""

    def read(self, path: str, most_bytes: int) -> bytes:
        """Raises `OSError`."""


def is_passed_over(name: str) -> bool:
    """Hidden files and folders, and other people's packages."""
    return name.startswith(".") or name == "node_modules"


def _is_utf8(body: Body) -> bool:
    """Or says what else it is in."""
    if "charset" not in body.content_type or "pdf" in body.content_type or body.data.isascii():
        return True
    return "\ufffd".encode() in body.data or "\ufffd" not in text_of(body)


class TreeSpider(CorpusSpider):
    """A subclass gives the files, in `open_tree`. A page's key is its address."""

    async def open_tree(self) -> Tree:
        """Raises `StorageProblem` if the files cannot be had."""
        raise NotImplementedError

    async def discover(self) -> None:
        corpus, counts = self.run.corpus, self.run.counts
        self._stored = {page.key: page.url for page in corpus.listing("key")}
        try:
            self._tree = await self.open_tree()
            paths = await asyncio.to_thread(self._find_pages)
        except StorageProblem:
            # Or a mistyped path would be what the next refresh reads.
            if earlier := self.run.options.earlier:
                with corpus.transaction():
                    corpus.define(dict(earlier))
            raise
        corpus.put_addresses(self._addresses)
        self._remove_all_but(paths)
        self._queue, self._beyond = (
            deque(paths[: self.args.max_pages]),
            paths[self.args.max_pages :],
        )
        counts.pages_found = counts.sources["files"] = len(self._queue)

    def _find_pages(self) -> list[str]:
        tree, rules = self._tree, self.rules
        self._addresses = rules.addresses = tree.addresses
        reasons = {path: self._why_no_page(path) for path in sorted(tree.paths)}
        for path, reason in (reasons | dict.fromkeys(tree.links, "symbolic link")).items():
            if reason:
                rules.leave_out(tree.addresses.of_file(path), reason)
        if all(reasons.values()):
            found = ", ".join(sorted(set(reasons.values()))[:5])
            raise StorageProblem(
                f"{self.args.place} has no file that docsrag reads{found and f' (only: {found})'}, "
                "so nothing was changed."
            )
        paths = [path for path, reason in reasons.items() if not reason]
        self._addresses = rules.addresses = tree.addresses.for_paths(paths)
        wanted = []
        for path in paths:
            if reason := rules.by_globs(url := self._addresses.of_file(path)):
                rules.leave_out(url, reason)
                if reason == NOT_INCLUDED and not self.args.redefine:
                    self._stored.pop(self._addresses.of_page(path), None)
            else:
                wanted.append(path)
        return wanted

    def _why_no_page(self, path: str) -> str:
        media, url = media_type_of(path), self._addresses.of_file(path)
        if not media:
            return name_of_type(path)
        if media in ("application/json", "application/yaml") and url not in self._stored:
            try:
                return "" if kind_of(self._read(path)) == "openapi" else name_of_type(path)
            except PageError:
                return name_of_type(path)
        # A built site has indexes and copies of its sources, which no author wrote.
        is_built = extension_of(path) in (".html", ".txt", ".pdf")
        return generated.by_url(f"file:///{url.removeprefix(self._addresses.root)}") * is_built

    def _remove_all_but(self, paths: list[str]) -> None:
        kept = set(map(self._addresses.of_page, paths))
        unseen = tuple(self._addresses.of_file(folder) + "/" for folder in self._tree.unreadable)
        for folder in self._tree.unreadable:
            self.run.counts.warn(f"The folder {folder} cannot be read; its pages are kept.")
        for key, url in self._stored.items():
            is_narrowed = self.rules.by_globs(url) == NOT_INCLUDED and not self.args.redefine
            if key not in kept and not key.startswith(unseen) and not is_narrowed:
                self.run.writer.removals.add(key, self.rules.by_globs(url) or _GONE)

    def next_request(self) -> Request | None:
        if not self._queue:
            return None
        path = self._queue.popleft()
        url = self._addresses.of_page(path)
        named = media_type_of(path) != "text/html"
        page = self.open_pages.add(Page(key=url, url=url, named=named, addresses=self._addresses))
        page.stored = self.run.corpus.record(url) if url in self._stored else None
        if self.args.dry_run:
            self.run.counts.planned.append((url, "files"))
            return local_request(page)
        try:
            return local_request(page, self._load(page, path))
        except PageError as error:
            return local_request(page, Failed(error))

    def _load(self, page: Page, path: str) -> Skipped | Unchanged | None:
        """Gives the page its body, or else gives the reason why it needs none."""
        body = self._read(path)
        if body.cut:
            raise body.cut
        if len(body.data) < _LONGEST_BLANK_FILE and not text_of(body).strip():
            return Skipped(EMPTY_FILE)
        if body.data.startswith(b"version https://git-lfs."):
            return Skipped(_IN_LFS)
        is_split = kind_of(body) == "openapi" and refers_to_files(body)
        page.body = self._with_its_parts(body) if is_split else body
        if not _is_utf8(body):
            self.run.counts.warn(f"{path} is not in UTF-8, so some of its letters are lost.")
        same = page.fingerprint(self.run.options.settings_hash)
        if not page.stored or page.stored.fingerprint != same:
            return None
        page.body = None
        return Unchanged(page.stored)

    def _read(self, path: str) -> Body:
        limit, too_large = self.run.config.size_limit(path)
        try:
            data = self._tree.read(path, limit + 1)
        except OSError as error:
            raise PageError(Code.FILE_UNREADABLE, error.strerror or "") from None
        cut = PageError(too_large, f"over {limit} bytes") if len(data) > limit else None
        return Body(self._addresses.of_file(path), content_type_of(path), data, cut=cut)

    def _with_its_parts(self, description: Body) -> Body:
        """Only files in the tree are read, and nothing is fetched."""
        bundle = Bundle.of(description)
        while url := bundle.next_missing(self.run.config.max_data_bytes):
            path = self._addresses.path_at(url) or ""
            is_there = is_data(path) and self._tree.has(path)
            is_there = is_there and self.rules.by_globs(url) != EXCLUDED
            bundle.texts[url] = text_of(self._read(path)) if is_there else ""
            if not is_there:
                self.run.counts.warn(
                    f"{description.url} lacks what is in {url}, which is missing, left out "
                    "or outside of the folder."
                )
        return bundle.as_body(description.url)

    def pages_ended(self) -> None:
        if self._beyond and not self.run.counts.rows_cut:
            for path in self._beyond:
                self.rules.leave_out(self._addresses.of_page(path), OVER_CAP)
            self.run.counts.pages_cut = True
            self.run.counts.warn(
                f"max_pages={self.args.max_pages} cut the run, with {len(self._beyond)} more found."
            )
