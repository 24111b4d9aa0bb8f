"""The first pipeline: a page's bodies to its Document, unless nothing has changed."""

from scrapy.crawler import Crawler

from docsrag.core.bodies import Body, kind_of
from docsrag.core.errors import Code, PageError
from docsrag.core.pages import Page
from docsrag.core.urls import page_key, twin_of_page
from docsrag.corpus.state import LIVE
from docsrag.pipelines.base import PagePipeline
from docsrag.pipelines.records import fingerprint
from docsrag.rendering.browser import Browser
from docsrag.spiders.listings import Listings
from docsrag.workers.reading import Reading, read_page, read_relations


class ConvertPipeline(PagePipeline):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._browser, self._listings = Browser(crawler), Listings(crawler, self.run)

    async def close_spider(self) -> None:
        await self._browser.close()

    async def process_page(self, page: Page) -> None:
        run = self.run
        if not run.corpus:
            if page.body:
                page.relations = await run.workers.run(
                    read_relations, page.url, page.body, run.convert_options
                )
            return
        stayed = page_key(page.url) == page.target.key
        known = page.known = page.target.known if stayed else run.corpus.record(page_key(page.url))
        cut = next((body.cut for body in page.bodies if body.cut), None)
        if cut and known and known.state == LIVE and not known.truncated:
            page.body = page.twin = None
            raise cut
        reusable = known and (known.rows or not page.target.named) and not self._must_render(page)
        if (
            known
            and reusable
            and page.bodies
            and known.fingerprint == fingerprint(page, run.settings_hash)
        ):
            page.record = known
        if page.record:
            page.relations = page.record.relations
            page.left_out = "" if page.record.rows else page.record.reasons[0]
        elif page.bodies:
            reading = await self._read_or_render(page)
            page.relations, page.document = reading.relations, reading.document
            page.error, page.left_out = reading.error and (cut or reading.error), reading.left_out
            page.url = page.document.url if page.document else page.url
            run.tally.converted += not page.left_out
            run.tally.validated += bool(page.document and page.document.passed)

    def _must_render(self, page: Page) -> bool:
        wanted = self.run.arguments.render == "always" and not self.run.offline
        return wanted and page.body is not None and kind_of(page.body) == "html"

    async def _read_or_render(self, page: Page) -> Reading:
        """The static page first, then a twin, and only then a browser."""
        run = self.run
        if not self._must_render(page):
            reading = await self._read(page, page.body, page.twin)
            if not _is_shell(reading) or run.offline:
                return reading
            page.relations = reading.relations
            twin = (
                None
                if page.twin or run.arguments.source == "html"
                else await self._listings.probe(twin_of_page(page.url), "page")
            )
            if (
                twin
                and kind_of(twin) == "markdown"
                and (reading := await self._read(page, page.body, twin)).document
            ):
                page.twin = twin
                return reading
        if run.arguments.render == "never":
            raise PageError(Code.NEEDS_JAVASCRIPT)

        async def is_ready(body: Body) -> bool:
            nonlocal reading
            reading = await self._read(page, body, None)
            return not _is_shell(reading)

        # The corpus keeps what was rendered, so that an unchanged shell vouches for nothing.
        assert page.body
        page.body, page.twin = await self._browser.render(page.body, is_ready), None
        run.tally.rendered += 1
        if reading.document:
            reading.document.reasons.append("RENDERED")
        return reading

    async def _read(self, page: Page, body: Body | None, twin: Body | None) -> Reading:
        timeouts = 10 if body and kind_of(body) == "pdf" else 1
        arguments = page.url, body, twin, self.run.convert_options, page.target.named
        return await self.run.workers.run(read_page, *arguments, timeouts=timeouts)


def _is_shell(reading: Reading) -> bool:
    return reading.error is not None and reading.error.is_empty_shell
