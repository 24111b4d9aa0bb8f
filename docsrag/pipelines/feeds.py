"""Scrapy logs a feed that cannot be written and goes on; here that fails the run."""

from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from docsrag.corpus.database import storing
from docsrag.errors import StorageProblem, UsageProblem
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


class FeedWatch(Component):
    """It closes the run once the feeds are stored, which is the last thing that can fail."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._stored: Counter[str] = Counter()
        crawler.signals.connect(self._slot_closed, signals.feed_slot_closed)
        crawler.signals.connect(self._close, signals.feed_exporter_closed)
        crawler.signals.connect(self._spider_closed, signals.spider_closed)

    def _slot_closed(self, slot: FeedSlot) -> None:
        self._stored[slot.uri_template] += slot.itemcount

    def _spider_closed(self) -> None:
        if not self.crawler.get_extension(FeedExporter):
            self._close()

    def _close(self) -> None:
        stats = self.crawler.stats
        rows = stats.get_value("item_scraped_count", 0)
        refused = any(key.startswith("feedexport/failed_count") for key in stats.get_stats())
        for uri, options in self.crawler.settings.getdict("FEEDS").items():
            filtered = options.get("item_classes") or options.get("item_filter")
            if refused or (self._stored[str(uri)] < rows and not filtered):
                shown = urlsplit(str(uri)).path or "to standard output"
                self.run.fail(StorageProblem(f"Cannot write the feed {shown}."))
        self.run.close()
        summary = self.run.summary
        stats.set_value("docsrag/status", summary["status"])
        for name, value in (summary["counts"] | summary["rates"]).items():
            stats.set_value(f"docsrag/{name}", value)
        for error, count in summary["errors"].items():
            stats.inc_value(f"docsrag/errors/{error.partition(' ')[0]}", count)
