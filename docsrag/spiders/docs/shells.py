"""Content for a page that is empty until its scripts have run: its twin, or else a browser's."""

from contextlib import suppress

from scrapy import signals
from scrapy.crawler import Crawler

from docsrag.core.bodies import Body, kind_of
from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.outcomes import Failed
from docsrag.core.urls import route_of, twin_of_page
from docsrag.extensions.workers import workers_of
from docsrag.items import Page
from docsrag.run.context import RunContext
from docsrag.spiders.docs.listings import Listings
from docsrag.workers.reading import Reading, read_page


class ShellFiller:
    def __init__(self, crawler: Crawler, context: RunContext, listings: Listings) -> None:
        # Imported only now, so that the workers start before aiohttp's slow import.
        from docsrag.rendering.browser import Browser

        self._options, self._counts = context.options, context.counts
        self._workers, self._listings = workers_of(crawler), listings
        self._browser = Browser(crawler, context)
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def fill(self, page: Page) -> None:
        try:
            with suppress(Stopped):
                if page.needs_browser or not await self._add_twin(page):
                    await self._render(page)
        except PageError as error:
            page.outcome = Failed(error)

    async def _add_twin(self, page: Page) -> bool:
        if page.twin or self._options.arguments.source == "html":
            return False
        twin = await self._listings.probe(twin_of_page(page.url), "page")
        if twin and kind_of(twin) == "markdown" and (await self._read(page, twin)).document:
            page.twin = twin
        return page.twin is not None

    async def _render(self, page: Page) -> None:
        if self._options.arguments.render == "never":
            raise PageError(Code.NEEDS_JAVASCRIPT)

        async def has_content(body: Body) -> bool:
            error = (await self._read(page, body)).error
            return not (error and error.is_empty_shell)

        # The corpus keeps what was rendered, since an unchanged shell says nothing of its content.
        assert page.body
        url = page.body.url + route_of(page.url)
        page.body, page.twin = await self._browser.render(url, page.body, has_content), None
        self._counts.rendered += 1

    async def _read(self, page: Page, body: Body) -> Reading:
        options = self._options.convert_options
        return await self._workers.run(read_page, page.url, body, None, options, page.named)
