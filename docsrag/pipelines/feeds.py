"""Scrapy logs a feed that cannot be written and goes on; here that fails the run."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.corpus.database import storing
from docsrag.spiders.component import Component


def check_feeds(settings: BaseSettings) -> None:
    """Before any request, for the feeds that are plain files."""
    for uri, options in settings.getdict("FEEDS").items():
        uri = str(uri)
        if "%" in uri or (len(urlsplit(uri).scheme) > 1 and not uri.startswith("file:")):
            continue
        path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri)
        existed = path.exists()
        whole = options.get("format") in ("json", "xlsx") and not options.get("overwrite")
        if whole and path.is_file() and path.stat().st_size:
            raise UsageProblem(
                f"Cannot append to {path}; replace it with -O, or use a .jsonl feed."
            )
        if not existed or path.is_file() or path.is_dir():
            with storing(f"the feed {path}"):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.open("ab").close()
        if not existed:
            path.unlink()


class Feeds(FeedExporter):
    """It also closes the run, since storing the feeds is the last thing that can fail."""

    def __init__(self, crawler: Crawler) -> None:
        self._run = Component(crawler).run
        try:
            super().__init__(crawler)
        except NotConfigured:
            if self.feeds:
                self._run.fail(StorageProblem("Cannot write the feed; the log says why."))
            self.feeds = {}

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            super().item_scraped(item, spider)
        except Exception as error:
            self._fail(error)

    async def close_spider(self, spider: Spider) -> None:
        await super().close_spider(spider)
        stats = self.crawler.stats
        if any(key.startswith("feedexport/failed_count") for key in stats.get_stats()):
            self._fail(None)
        self._run.close()
        summary = self._run.summary
        stats.set_value("docsrag/status", summary["status"])
        for name, value in (summary["counts"] | summary["rates"]).items():
            stats.set_value(f"docsrag/{name}", value)
        for error, count in summary["errors"].items():
            stats.inc_value(f"docsrag/errors/{error.partition(' ')[0]}", count)

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        try:
            await super()._close_slot(slot, spider)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception | None) -> None:
        names = " or ".join(urlsplit(uri).path or uri for uri in self.feeds)
        cause = getattr(error, "strerror", None) or error or "it could not be stored"
        self._run.fail(StorageProblem(f"Cannot write the feed {names}: {cause}."))
