"""A tree of files as a corpus: which of them are pages, and which have gone."""

import asyncio
from collections import deque
from dataclasses import dataclass, replace
from posixpath import basename, relpath

from scrapy import Request

from docsrag.convert.openapi.bundle import Bundle, refers_to_files
from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError, StorageProblem
from docsrag.core.formats import (
    MARKDOWN,
    OFFICE,
    RST,
    content_type_of,
    extension_of,
    media_type_of,
    name_of_type,
)
from docsrag.core.outcomes import EMPTY_FILE, EXCLUDED, Failed, Outcome, Skipped, Unchanged
from docsrag.core.pages import LARGE_SHEET
from docsrag.discovery import generated, llms
from docsrag.discovery.rules import NOT_INCLUDED, OVER_CAP
from docsrag.items import Page
from docsrag.options.file_arguments import FileArguments
from docsrag.sources import selection
from docsrag.sources.files import Files, Listing, joined
from docsrag.sources.project import Choices, Project
from docsrag.spiders.base import CorpusSpider
from docsrag.spiders.open_pages import local_request

_GONE, _IN_LFS = "its file is gone", "file in Git LFS"
_BROKEN_LINK = "symbolic link that leads out of reach"
_NAMED = "files that were named"  # a fact of the corpus: their paths
_LONGEST_BLANK_FILE = 1000


@dataclass(frozen=True)
class Opened:
    """The files to read."""

    files: Files
    folder: str  # the crawled one, within the tree
    listing: Listing
    addresses: Addresses  # before any generator's are known


class TreeSpider(CorpusSpider):
    """A subclass gives the files, in `open_tree`. A page's key is its address."""

    args: FileArguments

    def open_tree(self) -> Opened:
        """Called in a thread. Raises `StorageProblem` if the files cannot be had."""
        raise NotImplementedError

    async def discover(self) -> None:
        corpus, counts = self.run.corpus, self.run.counts
        self._stored = {page.key: page for page in corpus.listing("key", "body_url")}
        self._entries: dict[str, Body] = {}  # the pages in a saved llms-full.txt, by address
        try:
            self._paths = await asyncio.to_thread(self._find_pages)
        except StorageProblem:
            self.keep_earlier_definition()
            raise
        corpus.put_addresses(self._project.addresses)
        named = {path for path in self._paths.values() if self._is_named_by_include(path)}
        self._named = named.union(corpus.fact(_NAMED) or ())
        corpus.put_fact(_NAMED, sorted(self._named))
        self._remove_the_others()
        urls, most = [*self._paths, *self._entries], self.args.max_pages
        self._queue, self._beyond = deque(urls[:most]), urls[most:]
        counts.pages_found = counts.sources["files"] = len(self._queue)

    def keep_earlier_definition(self) -> None:
        """Or a mistyped path would be what the next refresh reads."""
        if earlier := self.run.options.earlier:
            with self.run.corpus.transaction():
                self.run.corpus.define(dict(earlier))

    def _find_pages(self) -> dict[str, str]:
        """The path of each page, by its address."""
        self._opened = opened = self.open_tree()
        self.rules.addresses, args = opened.addresses, self.args
        opened.files.is_excluded = self._is_excluded
        all_variants, most_bytes = args.variants == "all", self.run.config.max_data_bytes
        choices = Choices(args.drafts, all_variants, bool(args.base_url), most_bytes)
        self._project = project = Project(opened.files, opened.folder, opened.addresses, choices)
        self._reasons = reasons = dict.fromkeys(opened.listing.broken_links, _BROKEN_LINK)
        reasons |= {path: self._why_no_document(path) for path in opened.listing.files}
        if all(reasons.values()):
            found = ", ".join(sorted(set(reasons.values()))[:5])
            raise StorageProblem(
                f"{args.place} has no file that docsrag reads{found and f' (only: {found})'}, "
                "so nothing was changed."
            )
        documents = sorted(path for path, reason in reasons.items() if not reason)
        reasons |= {path: EXCLUDED for path in documents if self._by_globs(path) == EXCLUDED}
        reasons |= project.choose([path for path in documents if not reasons[path]])
        self.rules.addresses = project.addresses
        reasons |= {path: self._by_globs(path) for path in documents if not reasons[path]}
        wanted = [path for path in documents if not reasons[path]]
        opened.files.tree.prefetch(opened.listing.files[path] for path in wanted)
        reasons |= {path: name_of_type(path) for path in wanted if self._is_other_data(path)}
        for path in filter(reasons.get, reasons):
            self.rules.leave_out(project.addresses.of_file(path), reasons[path])
        pages = [path for path in wanted if not reasons[path] and not self._take_entries(path)]
        return {project.addresses.of_page(path): path for path in pages}

    def _by_globs(self, path: str) -> str:
        assert self.rules.addresses
        return self.rules.by_globs(self.rules.addresses.of_file(path))

    def _is_excluded(self, whole_path: str) -> bool:
        """By the path from the crawled folder or, for a file outside, also from the top."""
        path = relpath(whole_path, self._opened.folder or ".")
        spellings = [path, whole_path] if path.startswith("../") else [path]
        return bool(self.args.exclude) and EXCLUDED in map(self._by_globs, spellings)

    def _is_named_by_include(self, path: str) -> bool:
        names = (glob.removeprefix(".").strip("/") for glob in self.args.include)
        return media_type_of(path) == OFFICE and not {path, f"*/{basename(path)}"}.isdisjoint(names)

    def _why_no_document(self, path: str) -> str:
        if not media_type_of(path):
            return name_of_type(path)
        others = self._opened.listing.files
        if llms.is_full_file(f"/{path}") and not any(other.endswith(".html") for other in others):
            return ""
        # A built site has indexes and copies of its sources, which no author wrote.
        is_judged = extension_of(path) in (".html", ".txt", ".pdf") or media_type_of(path) == OFFICE
        return generated.by_url(Addresses("file:///").of_file(path)) if is_judged else ""

    def _is_other_data(self, path: str) -> bool:
        """JSON or YAML that is no API description, and never was one."""
        if media_type_of(path) not in ("application/json", "application/yaml"):
            return False
        try:
            is_stored = self._project.addresses.of_page(path) in self._stored
            return not is_stored and kind_of(self._read(path)) != "openapi"
        except PageError:
            return True

    def _take_entries(self, path: str) -> bool:
        """Whether the file is an llms-full.txt that names its pages."""
        if not llms.is_full_file(f"/{path}"):
            return False
        try:
            body = self._read(path)
        except PageError:
            return False
        found = [] if body.cut else llms.split_pages(text_of(body), body.url)
        for entry in (entry for entry in found if self.rules.by_globs(entry.url) != EXCLUDED):
            page = self._entries.setdefault(
                entry.url, Body(entry.url + llms.ENTRY, llms.ENTRY_TYPE, b"")
            )
            page.data += (b"\n" if page.data else b"") + entry.markdown.encode()
        return bool(found)

    def _remove_the_others(self) -> None:
        addresses, unreadable = self._project.addresses, self._opened.listing.unreadable
        earlier = {url: path for path in self._reasons for url in self._urls_of(path)}
        for folder in unreadable:
            self.run.counts.warn(f"The folder {folder} cannot be read; its pages are kept.")
        unseen = tuple(addresses.of_file(f"{folder}/") for folder in unreadable)
        for key, page in self._stored.items():
            if key in self._paths or key in self._entries or page.body_url.startswith(unseen):
                continue
            path = earlier.get(page.body_url)
            reason = self.rules.by_globs(page.url) if path is None else self._reasons[path]
            if reason == NOT_INCLUDED and not self.args.redefine:
                continue
            # The file is still there, so its page's removal is no sign of a broken source.
            is_expected = path is not None and reason in ("", *selection.REASONS)
            reason = reason or (_GONE if path is None else "it has a new address")
            self.run.writer.removals.add(key, reason, is_expected=is_expected)

    def _urls_of(self, path: str) -> set[str]:
        return {where.of_file(path) for where in (self._opened.addresses, self._project.addresses)}

    def next_request(self) -> Request | None:
        if not self._queue:
            return None
        url = self._queue.popleft()
        page = self.open_pages.add(Page(key=url, url=url, named=True))
        page.stored = self.run.corpus.record(url) if url in self._stored else None
        if self.args.dry_run:
            self.run.counts.planned.append((url, "files"))
            return local_request(page)
        if url not in self._paths:
            page.body = self._entries.pop(url)
            return local_request(page)
        try:
            return local_request(page, self._load(page, self._paths[url]))
        except PageError as error:
            return local_request(page, Failed(error))

    def _load(self, page: Page, path: str) -> Outcome | None:
        """Gives the page its bodies, or else gives the reason why it needs none."""
        media, body = media_type_of(path), self._read(path)
        page.addresses = self._project.addresses
        page.named = media not in ("text/html", OFFICE) or path in self._named
        if body.cut:
            is_data = extension_of(path) == ".csv" and not page.named
            return Skipped(LARGE_SHEET) if is_data else Failed(body.cut)
        if len(body.data) < _LONGEST_BLANK_FILE and not text_of(body).strip():
            return Skipped(EMPTY_FILE)
        if body.data.startswith(b"version https://git-lfs."):
            return Skipped(_IN_LFS)
        page.body = body
        if kind_of(body) not in ("pdf", "office") and not body.is_decodable:
            return Failed(PageError(Code.NOT_UTF8))
        if media in (MARKDOWN, RST):
            source = text_of(body).replace("\r\n", "\n")
            text, facts = self._project.whole(path, source)
            page.body = body if text == source else replace(body, data=text.encode())
            page.companion = facts.as_body(body.url)
        elif kind_of(body) == "openapi" and refers_to_files(body):
            page.body = self._with_its_parts(body, path)
        stored, fingerprint = page.stored, page.fingerprint(self.run.options.settings_hash)
        if stored and stored.fingerprint == fingerprint and (stored.is_whole or not page.named):
            page.body = page.companion = None  # or they would be stored again
            return Unchanged(stored)
        return None

    def _read(self, path: str) -> Body:
        limit, too_large = self.run.config.size_limit(path)
        if llms.is_full_file(f"/{path}"):
            limit, too_large = self.run.config.max_llms_bytes, Code.LLMS_TOO_LARGE
        try:
            data = self._opened.files.tree.read(self._opened.listing.files[path], limit + 1)
        except OSError as error:
            raise PageError(Code.FILE_UNREADABLE, error.strerror or "") from None
        cut = PageError(too_large, f"over {limit} bytes") if len(data) > limit else None
        return Body(self._project.addresses.of_file(path), content_type_of(path), data, cut=cut)

    def _with_its_parts(self, description: Body, path: str) -> Body:
        """Only files in the tree are read, and nothing is fetched."""
        bundle = Bundle.of(description)
        folder = joined(self._opened.folder, path).rpartition("/")[0]
        while url := bundle.next_missing(self.run.config.max_data_bytes):
            way = bundle.ways.get(url, "")
            text = self._opened.files.text(joined(folder, way)) if way else None
            bundle.texts[url] = text or ""
            if text is None:
                self.run.counts.warn(
                    f"{description.url} lacks what is in {url}, which is missing, left out "
                    "or out of reach."
                )
        return bundle.as_body(description.url)

    def pages_ended(self) -> None:
        if self._beyond and not self.run.counts.rows_cut:
            for url in self._beyond:
                self.rules.leave_out(url, OVER_CAP)
            self.run.counts.pages_cut = True
            self.run.counts.warn(
                f"max_pages={self.args.max_pages} cut the run, with {len(self._beyond)} more found."
            )
