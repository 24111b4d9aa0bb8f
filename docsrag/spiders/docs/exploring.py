"""From start URLs to a full frontier: scopes first, then each source of pages, best first."""

import asyncio
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from docsrag.convert.markdown.completeness import is_stub
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.outcomes import OTHER_VERSION, REMOVING
from docsrag.core.pages import Relations
from docsrag.core.urls import is_markdown_url, origin, page_key, web_url
from docsrag.discovery import generated, llms, sitemaps
from docsrag.discovery.docsify import Docsify
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.rules import ELSEWHERE, OUT_OF_SCOPE
from docsrag.discovery.scope import VERSION, Scope, at_home
from docsrag.discovery.variants import Variants
from docsrag.extensions.corpus import corpus_of, writer_of
from docsrag.extensions.workers import workers_of
from docsrag.middlewares.fetching import FOLLOWS, KIND, Diverted, body_of, error_of
from docsrag.run.context import RunContext
from docsrag.run.engine import download
from docsrag.run.source import START_REDIRECTS
from docsrag.spiders.docs.docsify import DocsifyReader
from docsrag.spiders.docs.listings import Listings, LlmsFile
from docsrag.workers.reading import read_relations

_AT_ONCE = 10
# Start pages are kept for their turn, up to this many bytes; the others are fetched again.
_KEPT_BYTES = 24_000_000
_UNREACHABLE = (
    Code.DNS_ERROR, Code.CONNECTION_ERROR, Code.TLS_ERROR, Code.TIMEOUT, Code.BLOCKED,
    Code.ADDRESS_REFUSED, Code.HOST_DENIED, Code.PROXY_ERROR,
)  # fmt: skip


@dataclass
class Start:
    url: str
    scopes: list[Scope] = field(default_factory=list)
    relations: Relations = field(default_factory=Relations)
    listing: Body | None = None  # the start URL is a sitemap or an llms file
    docsify: Docsify | None = None
    last_redirect: str = ""  # where it led when it last answered
    is_page: bool = True  # if not, it is crawled only when nothing else is found
    searched: bool = True  # whether to look for llms files and sitemaps near it


class Explorer:
    def __init__(
        self, crawler: Crawler, context: RunContext, frontier: Frontier, listings: Listings
    ) -> None:
        self._crawler, self._context, self._source = crawler, context, context.source
        self._frontier, self._rules, self._listings = frontier, frontier.rules, listings
        self._corpus = corpus_of(crawler)
        # Where each start URL redirected to when it last answered.
        self._redirects: dict[str, str] = dict(self._source.earlier.get(START_REDIRECTS, {}))
        mode = self._source.arguments.mode
        self._reads_llms, self._reads_sitemaps = (
            mode in ("auto", "llms"),
            mode in ("auto", "sitemap"),
        )
        self._full_files: list[LlmsFile] = []
        self.fetched: dict[str, Body | PageError] = {}  # start pages, by key

    async def explore(self) -> None:
        arguments = self._source.arguments
        starts = [Start(url) for url in arguments.urls]
        if arguments.mode == "single":
            for start in starts:
                self._frontier.add(start.url, "start")
            return
        cut, starts = len(starts) > arguments.max_pages, starts[: arguments.max_pages]
        await self._read_full_files([Scope.of(s.url) for s in starts if not _is_listing(s.url)])
        for at in range(0, len(starts), _AT_ONCE):
            await asyncio.gather(*map(self._visit, starts[at : at + _AT_ONCE]))
        for start in starts:
            self._adopt(start)
        with self._corpus.transaction():
            self._corpus.define(self._corpus.definition() | {START_REDIRECTS: self._redirects})
        for start in starts:
            await self._read_listing(start)
        await self._search([start for start in starts if start.searched])
        self._add_known()
        for start in starts:
            for link in start.relations.links if arguments.mode in ("auto", "links") else ():
                self._frontier.add(link, "links", depth=1)
        for start in starts:
            if not start.is_page and not self._frontier.has_any(start.scopes):
                self._frontier.add(start.url, "start")
        self._frontier.overflowed |= cut

    async def _read_full_files(self, scopes: list[Scope]) -> None:
        if self._reads_llms and self._source.arguments.source == "auto":
            async for file in self._listings.llms_files(_files(scopes, "llms-full.txt")):
                self._full_files.append(file)
                whole = (key for key, entry in file.entries.items() if not is_stub(text_of(entry)))
                self._frontier.supplied.update(whole)

    async def _visit(self, start: Start) -> None:
        """Find out where a start URL leads, and what it is."""
        typed = start.url
        start.scopes = [Scope.of_folder(typed) if _is_listing(typed) else Scope.of(typed)]
        start.is_page = self._source.arguments.mode in ("auto", "links")
        if self._frontier.is_supplied(typed):
            return
        kind = "llms" if llms.is_llms_file(typed) else "xml" if _is_listing(typed) else "page"
        request = Request(typed, NO_CALLBACK, meta={KIND: kind, FOLLOWS: "anywhere"})
        body = None
        try:
            body = body_of(await download(self._crawler, request))
            start.url = body.url
            if kind_of(body) != "pdf" and (
                llms.is_llms_file(typed)
                or sitemaps.read_sitemap(body.data, body.url, self._source.config.max_xml_bytes)
            ):
                start.listing, start.scopes = body, [Scope.of_folder(body.url)]
        except Stopped:
            return
        except Diverted as redirect:
            start.url = redirect.url
        except Exception as exception:
            start.url = typed
            error = self.fetched[page_key(typed)] = error_of(exception)
            start.is_page &= not error.is_gone
            start.searched = kind == "page" and error.code not in _UNREACHABLE
            if kind == "page" and not error.is_gone:
                self._recall(start)
            return
        if start.url != typed or typed in self._redirects:
            self._redirects[typed] = start.url
        if start.listing:
            start.is_page = start.searched = False
            return
        start.scopes = start.scopes[0].after_redirect(start.url)
        start.is_page &= any(scope.holds(page_key(start.url)) for scope in start.scopes)
        if start.scopes != [Scope.of(typed)]:
            self._context.counts.warn(
                f"{typed} redirects, so the scope is {' and '.join(map(str, start.scopes))}"
            )
        if body and b"docsify" in body.data and (site := Docsify.detect(text_of(body), body.url)):
            start.docsify, start.scopes = site, [Scope.of_folder(body.url)]
            start.is_page = start.searched = False
            self._listings.keep(body)
        elif body:
            start.relations = await self._relations(body)
            kept = sum(
                len(other.data) for other in self.fetched.values() if isinstance(other, Body)
            )
            if kept < _KEPT_BYTES:
                self.fetched[page_key(start.url)] = body

    def _recall(self, start: Start) -> None:
        """A start page that fails still has the scope, language and version that it last had."""
        start.last_redirect = self._redirects.get(start.url, start.url)
        start.scopes = start.scopes[0].after_redirect(start.last_redirect)
        if known := self._corpus.record(page_key(start.last_redirect)):
            start.relations = known.relations

    async def _relations(self, body: Body) -> Relations:
        known = self._corpus.record(page_key(body.url))
        if known and body.stored:
            return known.relations
        try:
            return await workers_of(self._crawler).run(
                read_relations, body.url, body, self._source.convert_options
            )
        except PageError:
            return Relations()

    def _adopt(self, start: Start) -> None:
        supplied = self._frontier.supplied if self._frontier.is_supplied(start.url) else set()
        variants = Variants(start.url, supplied)
        variants.learn_from_start(start.last_redirect or start.url, start.relations)
        for scope in start.scopes:
            self._rules.add_scope(scope, variants)
        if start.is_page:
            self._frontier.add(start.url, "start")

    async def _read_listing(self, start: Start) -> None:
        if start.docsify:
            reader = DocsifyReader(start.docsify, self._context, self._frontier, self._listings)
            await reader.read()
            self.fetched |= reader.failures
        if not (body := start.listing):
            return
        if not llms.is_llms_file(body.url):
            await self._listings.read_sitemaps([], body)
            self.fetched[page_key(body.url)] = PageError(
                Code.NO_CONTENT, "it lists no page in its folder"
            )
            return
        self.fetched[page_key(body.url)] = body
        file = self._listings.read_llms(body) or LlmsFile()
        if llms.is_full_file(body.url) and not file.entries:
            # One document, whose links are not for following.
            self._rules.scopes.pop(start.scopes[0], None)
            self._frontier.add(body.url, "start")
            return
        self._add_llms(file)
        async for nested in self._listings.llms_files(self._listings.nested(body.url, file)):
            self._add_llms(nested)

    async def _search(self, starts: list[Start]) -> None:
        scopes = [scope for start in starts for scope in start.scopes]
        await self._read_full_files(scopes)  # again, for the scopes that redirects gave
        for file in self._full_files:
            self._add_entries(file)
        if self._reads_llms:
            async for file in self._listings.llms_files(_files(scopes, "llms.txt")):
                self._add_llms(file)
        if self._reads_sitemaps:
            named = [url for s in starts for url in at_home(origin(s.url), s.relations.sitemaps)]
            for home in dict.fromkeys(scope.origin for scope in scopes):
                named += at_home(home, await self._listings.named_in_robots(home))
            own = [url for url in named if any(origin(url) == scope.origin for scope in scopes)]
            if not await self._listings.read_sitemaps([*_files(scopes, *sitemaps.NAMES[:2]), *own]):
                await self._listings.read_sitemaps(_files(scopes, *sitemaps.NAMES[2:]))
        # Last, as least likely to be pages: the links in an llms-full.txt that names no page.
        while self._full_files:
            for link in self._full_files.pop(0).links:
                self._frontier.add(link, "links")

    def _add_llms(self, file: LlmsFile) -> None:
        self._add_entries(file)
        for link in file.links:
            self._frontier.add(link, "links" if generated.is_file(link) else "llms")

    def _add_entries(self, file: LlmsFile) -> None:
        for key, entry in file.entries.items():
            url = web_url(entry.url)
            if self._source.arguments.source == "html":
                self._frontier.add(url, "llms")
                continue
            target = self._frontier.add(url, "llms-full", entry=entry)
            if target and target.needs_fetch and not is_stub(text_of(entry)):
                target.entry, target.needs_fetch = entry, False
                self._frontier.supplied.add(key)
                if target.named and not is_markdown_url(url):
                    target.url = url

    def _add_known(self) -> None:
        """Every stored page in the scope is checked, listed or not."""
        # Only a run from all of the corpus's start URLs knows which pages are in no scope.
        is_whole = (
            set(self._corpus.definition()["urls"]) <= set(self._source.arguments.urls)
            if self._frontier.stored_urls
            else False
        )
        for key, url in self._frontier.stored_urls.items():
            reason = self._rules.refusal(url)
            if is_whole and reason in (OUT_OF_SCOPE, ELSEWHERE):
                # It came in by a redirect and is in no scope, so it is checked here or never.
                self._rules.strays.add(key)
                reason = OTHER_VERSION if self._is_superseded(url) else self._rules.refusal(url)
            if reason in REMOVING and not self._frontier.is_known(key):
                writer_of(self._crawler).remove_later(key, reason)
            elif not reason and "#" not in url:
                self._frontier.add(url, "known")

    def _is_superseded(self, url: str) -> bool:
        """Whether a start URL now leads to another version's folder than this page's."""
        if self._source.arguments.variants != "start":
            return False
        for start, redirect in self._redirects.items():
            typed = Scope.of(start)
            if typed.holds(page_key(url)) and typed.holds(page_key(redirect)):
                (folder,) = typed.after_redirect(url)
                if folder != typed and VERSION.fullmatch(folder.path.rpartition("/")[2]):
                    return True
        return False


def _is_listing(url: str) -> bool:
    return llms.is_llms_file(url) or sitemaps.is_named_like_one(url)


def _files(scopes: list[Scope], *names: str) -> list[str]:
    return [folder + name for scope in scopes for folder in scope.folders() for name in names]
