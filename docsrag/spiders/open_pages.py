"""The pages that a spider has begun, until each one's turn. None may go missing on its way.

Scrapy sends no signal when it begins to close, or when a user's component filters a request. So the
engine has to be watched for both.
"""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from scrapy import Request, signals
from scrapy.http import Response

from docsrag.core.errors import Code, PageError
from docsrag.core.outcomes import FILTERED, Failed, Outcome, Skipped
from docsrag.items import Page
from docsrag.run import Run, engine

_POLL_SECONDS = 0.05
# A response takes a few turns of the event loop to get from the downloader to its callback.
_IDLE_POLLS_BEFORE_LOST = 5

logger = logging.getLogger(__name__)


def local_request(page: Page, outcome: Outcome | None = None) -> Request:
    """A request that downloads nothing, and whose callback returns the page."""
    page.outcome = outcome or page.outcome
    meta = {engine.LOCAL: True, engine.PAGE_NUMBER: page.number}
    return Request(
        page.url, _return_page, meta=meta, cb_kwargs={"page": page}, dont_filter=True, priority=2
    )


def _return_page(response: Response, page: Page) -> Page:
    return page


class OpenPages:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._by_number: dict[int, Page] = {}
        self._lost: set[int] = set()  # the pages that a middleware filtered, or failed on
        self.is_yielding = False  # `start` is waiting for the spider middlewares to take a request
        run.crawler.signals.connect(self._on_spider_error, signals.spider_error)

    def add(self, page: Page) -> Page:
        """Gives the page its number, after all the others."""
        page.number = self._run.order.open()
        self._by_number[page.number] = page
        return page

    def remove(self, page: Page) -> None:
        self._by_number.pop(page.number, None)
        self._lost.discard(page.number)

    def page_of(self, request: Request | None) -> Page | None:
        """The page that a request is for; None if that has been given up as lost."""
        number = request.meta.get(engine.PAGE_NUMBER) if request else None
        if number is None:
            logger.warning("%s is ignored, as a middleware made it anew", request)
            return None
        return None if number in self._lost else self._by_number.get(number)

    async def watch(self) -> None:
        """Until the run stops."""
        crawler, order, stop = self._run.crawler, self._run.order, self._run.stop
        idle_polls, missing = 0, set[int]()
        while not stop.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _POLL_SECONDS)
            if not stop.is_set() and engine.is_closing(crawler):
                logger.info("Stopping. The same command goes on from here.")
                stop.set()
            is_busy = self.is_yielding or engine.has_requests(crawler)
            idle_polls = 0 if is_busy else idle_polls + 1
            if idle_polls == 1:
                missing = set(order.not_in_pipelines())
            elif idle_polls >= _IDLE_POLLS_BEFORE_LOST:
                idle_polls = 0
                for number in sorted(missing.intersection(order.not_in_pipelines())):
                    self._give_up(number, Skipped(FILTERED))
        # Abandon the pages that are still requests, so that the pages behind them are committed.
        for number in order.not_in_pipelines(or_in_callback=True):
            order.close(number)

    def _on_spider_error(self, response: Any) -> None:
        """After an exception in a callback or in a spider middleware."""
        request = getattr(response, "request", None)
        number = request.meta.get(engine.PAGE_NUMBER) if request else None
        if number in self._run.order.not_in_pipelines(or_in_callback=True):
            self._give_up(number, Failed(PageError(Code.INTERNAL_ERROR)))

    def _give_up(self, number: int, outcome: Outcome) -> None:
        """Send a lost page on with this outcome. A page that is lost again is only closed."""
        if number in self._lost:
            self._run.order.close(number)
            return
        self._lost.add(number)
        page = self._by_number[number]
        page.body = page.companion = None
        request = local_request(page, outcome)
        request.meta[engine.LOST_PAGE] = page
        self._run.crawler.engine.crawl(request)
