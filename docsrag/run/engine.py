"""All that docsrag needs of Scrapy's engine beyond its documented hooks."""

from typing import Any

from scrapy import Request
from scrapy.core.downloader import Downloader
from scrapy.core.scheduler import Scheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.http import Response
from twisted.internet.defer import Deferred, succeed

from docsrag.core.errors import Stopped

# Keys of `Request.meta`: the number of the page that it is for, and that it needs no download.
PAGE_NUMBER, LOCAL = "docsrag_page", "docsrag_local"
# On a local request: a page that a spider middleware lost, and that is to pass none again.
LOST_PAGE = "docsrag_lost_page"


class LocalFirstDownloader(Downloader):
    """Answers a local request at once, with an empty response and no middleware.

    Such a request only gives an item a callback to come from. Scrapy does not wait for the items
    of `start()`: one that is still in a pipeline as the spider closes hangs the crawl.
    """

    def fetch(self, request: Request, spider: Any = None) -> Deferred[Response | Request]:
        if request.meta.get(LOCAL):
            return succeed(Response(request.url, request=request, flags=["local"]))
        return super().fetch(request)


class MemoryScheduler(Scheduler):
    """Keeps no request in `JOBDIR`. A run resumes from its corpus, which also survives a kill."""

    def __init__(self, dupefilter: BaseDupeFilter, jobdir: str | None = None, **rest: Any) -> None:
        super().__init__(dupefilter, None, **rest)


def is_closing(crawler: Crawler) -> bool:
    """Scrapy sends no signal as it begins to close; it only stops sending requests."""
    engine, downloader = crawler.engine, crawler.engine.downloader
    # A full downloader is its only other reason to stop, so ask as if that had no limit.
    limit, downloader.total_concurrency = downloader.total_concurrency, 0
    try:
        return engine.needs_backout()
    finally:
        downloader.total_concurrency = limit


async def download(crawler: Crawler, request: Request) -> Response:
    """Raises `Stopped` once the spider is closing, when Scrapy's own method fails in odd ways."""
    if is_closing(crawler):
        raise Stopped
    try:
        return await crawler.engine.download_async(request)
    except Exception:
        if is_closing(crawler):
            raise Stopped from None
        raise


def has_requests(crawler: Crawler) -> bool:
    """Whether any is queued or being downloaded. `spider_idle` never comes while `start()` runs."""
    engine = crawler.engine
    return bool(
        engine.downloader.active
        or (engine.scheduler is not None and engine.scheduler.has_pending_requests())
    )
