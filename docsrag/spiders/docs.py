"""The spider: the frontier's targets become requests, and responses become pages."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self

from parsel import Selector
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy_spider_metadata import Args  # type: ignore[attr-defined]
from twisted.python.failure import Failure

from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError, Stopped, StorageProblem, UsageProblem
from docsrag.core.pages import Page, StoredPage, Target
from docsrag.core.urls import origin, page_key, resolve, web_url
from docsrag.corpus.rows import from_json_lines
from docsrag.corpus.state import DUPLICATE, LIVE
from docsrag.discovery import generated, llms
from docsrag.discovery.rules import ROBOTS
from docsrag.discovery.scope import at_home
from docsrag.discovery.sitemaps import is_newer
from docsrag.feeds.cloud import within_item_limit
from docsrag.items import Row
from docsrag.options.arguments import Arguments
from docsrag.run import COMPLETE, Run
from docsrag.spiders.exploring import Explorer
from docsrag.spiders.fetching import (
    FOLLOWS,
    REUSABLE,
    Diverted,
    body_of,
    error_of,
    is_detoured,
    is_robots,
)

Result = Request | Page | None


class DocsSpider(Args[Arguments], Spider):
    name = "docs"
    metadata: ClassVar = {
        "title": "docsrag",
        "description": "Documentation sites to Markdown chunks.",
    }
    run: Run
    _explorer: Explorer

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        # The crawl command makes the run itself, so that it can tell a bad argument plainly.
        run = arguments.pop("_run", None) or Run(arguments, crawler.settings)
        spider = super().from_crawler(crawler, *args)
        spider.args = run.arguments
        spider.run, spider._explorer = run, Explorer(crawler, run)
        crawler.signals.connect(spider._close, signals.spider_idle)
        crawler.signals.connect(spider._note_robots, signals.response_received)
        return spider

    async def start(self) -> AsyncIterator[Request | Page | Row]:
        run, frontier = self.run, self.run.frontier
        # Pages being fetched or converted: beyond this many, the site waits for the workers.
        window = self.settings.getint("CONCURRENT_REQUESTS") + 2 * run.config.workers
        watch = asyncio.ensure_future(self._stop_with_engine())
        try:
            await (self._add_stored() if run.offline else self._explorer.explore())
            while not run.stopping.is_set():
                frontier.changed.clear()
                if frontier.active < window and (target := frontier.take()):
                    yield self._begin(target)
                elif frontier.active:
                    await frontier.changed.wait()
                else:
                    break
            for row in self._finish():
                yield row
            if run.store and not run.tally.problems:
                await run.store.finish()
            await self._drain()
        except (StorageProblem, UsageProblem) as problem:
            run.fail(problem)
        finally:
            run.stop()
            watch.cancel()

    async def _stop_with_engine(self) -> None:
        """After a signal Scrapy waits for every request under way, and sends no word of it."""
        while self.crawler.engine.running:
            await asyncio.sleep(0.1)
        self.logger.info("Stopping. The same command goes on from here.")
        self.run.stop()

    async def _drain(self) -> None:
        """An item from `start` wakes no one as it ends, so Scrapy would close five seconds late."""
        while (slot := self.crawler.engine.scraper.slot) and not slot.is_idle():
            await asyncio.sleep(0.005)

    def _finish(self) -> Iterator[Row]:
        run = self.run
        if run.tally.problems:
            return
        records = run.ledger.close(capped=run.is_capped) if run.corpus else []
        run.reached_end = True
        run.write_files()
        for record in records:
            yield from within_item_limit(from_json_lines(record.rows))

    def _close(self) -> None:
        # Scrapyd and Scrapy Cloud show this reason, and no exit status.
        raise CloseSpider("finished" if self.run.status == COMPLETE else self.run.status)

    def _note_robots(self, response: Response, request: Request) -> None:
        first = request.meta.get("redirect_urls", [request.url])[0]
        if is_robots(first):
            self._explorer.robots[origin(first)] = response
            with suppress(PageError):
                self.run.keep(body_of(response))

    async def _add_stored(self) -> None:
        assert self.run.corpus
        for state in (LIVE, DUPLICATE):
            for page in self.run.corpus.listing(state=state):
                self.run.frontier.add(page.url, "start")

    def _known(self, key: str) -> StoredPage | None:
        stored = self.run.corpus and key in self.run.frontier.stored_urls
        return self.run.corpus.record(key) if self.run.corpus and stored else None

    def _begin(self, target: Target) -> Request | Page:
        run, page = self.run, Page(target, target.url)
        known = target.known = self._known(target.key)
        # What the pages before it have told of other languages and versions counts too.
        page.left_out = run.rules.refusal(target.url, named=target.named)
        if page.left_out or (run.arguments.dry_run and target.source not in ("start", "links")):
            return page
        if run.offline and known:
            return self._from_storage(page, known)
        if target.entry and not target.needs_fetch:
            page.twin = target.entry
            return page
        if fetched := self._explorer.fetched.pop(target.key, None):
            return self._fetched(target, fetched, detoured=False)
        if (
            not known
            or known.settings_hash != run.settings_hash
            or (target.named and not known.rows)
        ):
            return self._request(target, target.url)
        trusts_dates = run.arguments.refresh == "lastmod" and not known.truncated
        if trusts_dates and not is_newer(target.lastmod, known.lastmod):
            page.record = known
            return page
        alone = not (known.twin_url or target.twin or target.entry)
        alone = alone and run.arguments.render != "always"
        return self._request(target, target.url, reusable=alone and known.body_url == target.url)

    def _waits_for_full_file(self, target: Target, known: StoredPage) -> bool:
        """The page's HTML would change all of its rows for a night."""
        missed = self._explorer.missed_full_file and not target.entry
        return (
            missed
            and known.twin_url.endswith(llms.ENTRY)
            and known.settings_hash == self.run.settings_hash
        )

    def _from_storage(self, page: Page, known: StoredPage) -> Page:
        corpus = self.run.corpus
        assert corpus
        page.confirmed = False
        body, twin = corpus.body(known.body_url), corpus.body(known.twin_url)
        if known.settings_hash == self.run.settings_hash:
            page.record = known
        elif bool(body) == bool(known.body_url) and bool(twin) == bool(known.twin_url):
            page.body, page.twin = body, twin
        else:
            page.error = PageError(Code.NO_STORED_BODY)
        return page

    def _request(self, target: Target, url: str, *, reusable: bool = False) -> Request:
        meta = {FOLLOWS: "anywhere" if target.named else "scope", REUSABLE: reusable}
        return Request(
            url,
            self.parse,
            errback=self.failed,
            meta=meta,
            cb_kwargs={"target": target},
            dont_filter=True,
        )

    def parse(self, response: Response, target: Target) -> Result:
        assert response.request
        if response.status == 304 and response.meta[REUSABLE] and (known := target.known):
            return Page(target, known.url, record=known)
        try:
            result: Body | PageError = body_of(response)
        except PageError as error:
            result = error
        return self._fetched(target, result, detoured=is_detoured(response.request))

    def failed(self, failure: Failure) -> Result:
        request: Request = failure.request  # type: ignore[attr-defined]
        target, cause = request.cb_kwargs["target"], failure.value
        assert cause
        if isinstance(cause, Stopped):
            return None
        if isinstance(cause, Diverted):
            return Page(target, cause.url, left_out=cause.left_out, detoured=is_detoured(request))
        return self._fetched(target, error_of(cause), detoured=is_detoured(request))

    def _fetched(
        self, target: Target, result: Body | PageError, *, detoured: bool
    ) -> Request | Page:
        page = Page(target, target.url, detoured=detoured)
        known = target.known
        if isinstance(result, PageError):
            if result.is_gone and target.spellings:
                return self._request(target, target.spellings.pop(0))
            if result.code is Code.ROBOTS_DISALLOWED:
                page.error, page.left_out = (
                    (result, "") if target.named or known else (None, ROBOTS)
                )
                return page
            page.error = result
            if known and not result.is_gone and known.body_url:
                return page  # its twin alone would change its rows for a night
        else:
            page.url = result.url
            if not self.run.frontier.claim(target, page.url):
                return page
            if not kind_of(result) and not target.named:
                page.left_out = generated.NOT_A_DOCUMENT
                return page
            if known and known.url == page.url and self._waits_for_full_file(target, known):
                self.run.warn("llms-full.txt failed, so its pages were kept as they were.")
                page.record, page.confirmed = known, False
                return page
            page.body = result
            target.twin = target.twin or self._declared_twin(result)
        if target.entry:
            return self._with_twin(page, target.entry)
        if not target.twin or target.twin == page.url or self.run.arguments.dry_run:
            return page
        return Request(
            target.twin,
            self.parse_twin,
            errback=self.twin_failed,
            meta={FOLLOWS: "site"},
            cb_kwargs={"page": page},
            dont_filter=True,
            priority=1,
        )

    def _declared_twin(self, body: Body) -> str:
        if self.run.arguments.source == "html" or not re.search(rb"text/(x-)?markdown", body.data):
            return ""
        link = "//link[contains(@rel, 'alternate') and contains(@type, 'markdown')]/@href"
        href = Selector(text_of(body), type="html").xpath(link).get("")
        url = href and web_url(resolve(body.url, href))
        return at_home(origin(body.url), [url])[0] if url and not llms.is_llms_file(url) else ""

    def parse_twin(self, response: Response, page: Page) -> Result:
        try:
            return self._with_twin(page, body_of(response))
        except PageError as error:
            return self._without_twin(page, error)

    def twin_failed(self, failure: Failure) -> Result:
        assert failure.value
        page = failure.request.cb_kwargs["page"]  # type: ignore[attr-defined]
        return (
            None
            if isinstance(failure.value, Stopped)
            else self._without_twin(page, error_of(failure.value))
        )

    def _with_twin(self, page: Page, twin: Body) -> Page:
        if kind_of(twin) == "markdown" and not twin.cut:
            if page.error and page.error.is_gone:
                if twin is page.target.entry:
                    return page
                page.url = twin.url  # the only address that opens
            page.twin, page.error = twin, None
        return page

    def _without_twin(self, page: Page, error: PageError) -> Page:
        known = self._known(page_key(page.url))
        if (
            known
            and known.strategy == "markdown"
            and not error.is_gone
            and error.code is not Code.ROBOTS_DISALLOWED
        ):
            return Page(page.target, page.url, error=error, detoured=page.detoured)
        return page
