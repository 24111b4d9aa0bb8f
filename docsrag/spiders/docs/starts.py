"""Where each start URL leads, what it is, and which scopes that gives."""

import asyncio
import re
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.pages import LIVE, Relations
from docsrag.core.urls import page_key, web_url
from docsrag.discovery import links, llms, sitemaps
from docsrag.discovery.docsify import Docsify
from docsrag.discovery.scope import VERSION, Scope
from docsrag.middlewares.fetching import FOLLOWS, KIND, body_of, error_of, has_temporary_redirect
from docsrag.run import Run
from docsrag.run.engine import download
from docsrag.run.options import START_REDIRECTS
from docsrag.spiders.docs.fetcher import Fetcher
from docsrag.workers.reading import read_relations

_AT_ONCE = 10
# Start pages are kept for their turn, up to this many bytes; the others are fetched again.
_KEPT_BYTES = 24_000_000
_WITNESSES = 3
_FORMER_SCOPES = "former scopes"  # a fact of the corpus
_UNREACHABLE = (
    Code.DNS_ERROR, Code.CONNECTION_ERROR, Code.TLS_ERROR, Code.TIMEOUT, Code.BLOCKED,
    Code.ADDRESS_REFUSED, Code.HOST_DENIED, Code.PROXY_ERROR, Code.PROXY_NEEDS_NAME,
    Code.ROBOTS_UNREACHABLE,
)  # fmt: skip


@dataclass
class Start:
    url: str
    scopes: list[Scope] = field(default_factory=list)
    relations: Relations | None = None  # of its page, now or when that last answered
    listing: Body | None = None  # the start URL is a sitemap or an llms file
    docsify: Docsify | None = None
    menu_scripts: list[str] = field(default_factory=list)
    last_redirect: str = ""  # where it led when it last answered
    is_page: bool = True  # if not, it is crawled only when nothing else is found
    needs_listings: bool = True  # whether to look for llms files and sitemaps near it


class StartVisitor:
    def __init__(self, run: Run) -> None:
        self._crawler, self._counts, self._options = run.crawler, run.counts, run.options
        self._corpus, self._workers, self._fetcher = run.corpus, run.workers, Fetcher(run)
        # Where each start URL redirected to when it last answered.
        self._redirects: dict[str, str] = dict(self._options.earlier.get(START_REDIRECTS, {}))
        # Where start URLs once led, and no longer do.
        self.former_scopes = [Scope.of(url) for url in self._corpus.fact(_FORMER_SCOPES) or ()]
        self.fetched: dict[str, Body | PageError] = {}  # start pages, by key

    async def visit_all(self, urls: list[str]) -> list[Start]:
        starts = list(map(Start, urls))
        for at in range(0, len(starts), _AT_ONCE):
            await asyncio.gather(*map(self._visit, starts[at : at + _AT_ONCE]))
        current = [scope for start in starts for scope in start.scopes]
        self.former_scopes = [s for s in self.former_scopes if not any(map(s.covers, current))]
        self._corpus.put_fact(_FORMER_SCOPES, sorted(set(map(str, self.former_scopes))))
        with self._corpus.transaction():
            self._corpus.define(self._corpus.definition() | {START_REDIRECTS: self._redirects})
        return starts

    async def _visit(self, start: Start) -> None:
        typed = start.url
        is_llms = llms.is_llms_file(typed)
        kind = "llms" if is_llms else "whole" if sitemaps.is_named_like_one(typed) else "page"
        start.scopes = [Scope.of_start(typed) if kind == "page" else Scope.of_folder(typed)]
        start.is_page = self._options.arguments.mode in ("auto", "links")
        try:
            response = await self._download(typed, kind)
            body = body_of(response)
            limit = self._options.config.max_xml_bytes
            if kind_of(body) not in ("pdf", "office") and (
                is_llms or sitemaps.read_sitemap(body.data, body.url, limit)
            ):
                start.listing, start.scopes = body, [Scope.of_folder(body.url)]
                start.is_page = start.needs_listings = False
            else:
                await self._follow_redirect(start, body.url, response)
        except Stopped:
            return
        except Exception as exception:
            error = self.fetched[page_key(typed)] = error_of(exception)
            start.is_page &= not error.is_gone
            start.needs_listings = kind == "page" and error.code not in _UNREACHABLE
            if kind == "page" and not error.is_gone:
                self._recall(start)
            return
        start.url = body.url
        if start.url != typed or typed in self._redirects:
            self._redirects[typed] = start.url
        if not start.listing:
            await self._read(start, body)

    async def _download(self, url: str, kind: str = "page") -> Response:
        request = Request(url, NO_CALLBACK, meta={KIND: kind, FOLLOWS: "anywhere"})
        return await download(self._crawler, request)

    async def _follow_redirect(self, start: Start, url: str, response: Response) -> None:
        """Set the scopes. Raises `PageError` if the start URL alone has gone somewhere new."""
        typed, (own,) = start.url, start.scopes
        last = self._redirects.get(typed, typed)
        before, scopes = own.after_redirect(last), own.after_redirect(url)
        familiar = before + self.former_scopes
        new = [scope for scope in scopes if not any(old.covers(scope) for old in familiar)]
        is_other_version = len(before) == len(new) == 1 and _differ_in_version(before[0], new[0])
        if new and not is_other_version and not await self._has_moved(before, last, response):
            self._counts.warn(
                f"{typed} now leads to {url}, but the corpus's other pages have not moved there, "
                "so the scope stays as it was. To follow it, run again with allow_shrink=true."
            )
            raise PageError(Code.REDIRECT_OUT_OF_SCOPE)
        if not is_other_version or self._options.arguments.variants == "start":
            self.former_scopes += (scope for scope in before if scope not in scopes)
        start.scopes = scopes
        start.is_page &= any(scope.holds(page_key(url)) for scope in scopes)
        if scopes != [own]:
            self._counts.warn(
                f"{typed} redirects, so the scope is {' and '.join(map(str, scopes))}"
            )

    async def _has_moved(self, scopes: list[Scope], last: str, response: Response) -> bool:
        """Whether the stored pages have left their addresses too, each for one of its own."""
        live = self._corpus.page_columns("key", state=LIVE)
        stored = [page.url for page in live if any(scope.holds(page.key) for scope in scopes)]
        if not stored or self._options.arguments.allow_shrink:
            return True
        others = [url for url in stored if page_key(url) != page_key(last) and "#" not in url]
        witnesses = others[:: len(others) // _WITNESSES + 1]
        landing = page_key(web_url(response.url))
        gone = 0
        for url in witnesses:
            try:
                if page_key(body_of(await self._download(url)).url) not in (page_key(url), landing):
                    return True
            except PageError as error:
                gone += error.is_gone
        assert response.request
        return gone == len(witnesses) and (gone > 0 or not has_temporary_redirect(response.request))

    def _recall(self, start: Start) -> None:
        """A start page that fails still has the scope, language and version that it last had."""
        start.last_redirect = self._redirects.get(start.url, start.url)
        start.scopes = start.scopes[0].after_redirect(start.last_redirect)
        if known := self._corpus.record(page_key(start.last_redirect)):
            start.relations = known.relations

    async def _read(self, start: Start, body: Body) -> None:
        if b"docsify" in body.data and (site := await self._docsify(body)):
            start.docsify, start.scopes = site, [Scope.of_folder(body.url)]
            start.is_page = start.needs_listings = False
            self._fetcher.keep(body)
            return
        start.relations = await self._relations(body)
        if kind_of(body) == "html":
            start.menu_scripts = links.menu_scripts(text_of(body), body.url)
        kept = sum(len(other.data) for other in self.fetched.values() if isinstance(other, Body))
        if kept < _KEPT_BYTES:
            self.fetched[page_key(start.url)] = body

    async def _docsify(self, body: Body) -> Docsify | None:
        configuration = ""
        for url in Docsify.configuration_files(text_of(body), body.url):
            script = await self._fetcher.fetch(url)
            if isinstance(script, Body) and re.search(rb"\$docsify\s*+=", script.data):
                self._fetcher.keep(script)
                configuration += text_of(script) + "\n"
        return Docsify.detect(text_of(body), body.url, configuration)

    async def _relations(self, body: Body) -> Relations | None:
        known = self._corpus.record(page_key(body.url))
        is_current = known and known.settings_hash == self._options.settings_hash
        if known and is_current and body.stored and known.body_url == body.url:
            return known.relations
        try:
            return await self._workers.run(
                read_relations, body.url, body, self._options.convert_options
            )
        except PageError:
            return None


def _differ_in_version(one: Scope, other: Scope) -> bool:
    """As `/en/1.0` and `/en/2.0` do."""
    parts, others = one.path.split("/"), other.path.split("/")
    differing = set(parts) ^ set(others)
    is_alike = one.origin == other.origin and len(parts) == len(others)
    return is_alike and all(map(VERSION.fullmatch, differing))
