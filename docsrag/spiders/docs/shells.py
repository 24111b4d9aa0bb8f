"""Content for a page that is empty until its scripts have run: its twin, or else a browser's."""

from scrapy import signals

from docsrag.core.bodies import Body, kind_of
from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.urls import route_of, twin_of_page
from docsrag.items import Page
from docsrag.run import Run
from docsrag.spiders.docs.fetcher import Fetcher
from docsrag.workers.reading import Reading, read_page


class ShellFiller:
    def __init__(self, run: Run) -> None:
        # Imported only now, so that the workers start before aiohttp's slow import.
        from docsrag.rendering.browser import Browser

        self._options, self._counts, self._stop = run.options, run.counts, run.stop
        self._workers, self._fetcher = run.workers, Fetcher(run)
        self._browser = Browser(run)
        run.crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def fill(self, page: Page) -> None:
        if page.needs_browser or not await self._add_twin(page):
            await self._render(page)
        if self._stop.is_set():
            raise Stopped

    async def _add_twin(self, page: Page) -> bool:
        if page.companion or self._options.arguments.source == "html":
            return False
        twin = await self._fetcher.fetch(twin_of_page(page.url))
        if isinstance(twin, PageError) or kind_of(twin) != "markdown":
            return False
        if (await self._read(page, twin)).document:
            page.companion = twin
        return page.companion is not None

    async def _render(self, page: Page) -> None:
        if self._options.arguments.render == "never":
            raise PageError(Code.NEEDS_JAVASCRIPT)

        async def has_content(body: Body) -> bool:
            error = (await self._read(page, body)).error
            return not (error and error.is_empty_shell)

        # The corpus keeps what was rendered, since an unchanged shell says nothing of its content.
        assert page.body
        url = page.body.url + route_of(page.url)
        page.body, page.companion = await self._browser.render(url, page.body, has_content), None
        self._counts.rendered += 1

    async def _read(self, page: Page, body: Body) -> Reading:
        options = self._options.convert_options
        return await self._workers.run(
            read_page, page.url, body, None, options, page.is_taken_whole
        )
