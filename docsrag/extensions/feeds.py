"""Scrapy logs a feed that cannot be written and goes on; here that fails the run."""

import asyncio
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.corpus.state.database import storing
from docsrag.items import RowLines
from docsrag.run import run_of


def _check_files(settings: BaseSettings) -> None:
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


class FeedsExtension(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        run = run_of(crawler)
        if run.arguments.dry_run or not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        _check_files(crawler.settings)
        try:
            super().__init__(crawler)
        except NotConfigured:
            raise StorageProblem("Cannot write the feed; the log says why.") from None
        self.closed = asyncio.Event()
        self._stop = run.stop
        self._stored: list[FeedSlot] = []
        crawler.signals.connect(self._note_stored, signals.feed_slot_closed)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            super().item_scraped(item, spider)
        except Exception as error:
            self._fail(error)
        if isinstance(item, RowLines):
            for slot in self.slots:  # Scrapy has counted one item, and logs the feed's total
                slot.itemcount += item.lines.count(b"\n") - 1

    async def close_spider(self, spider: Spider) -> None:
        try:
            due = [s for s in self.slots if s.itemcount or (s.store_empty and s.batch_id == 1)]
            await super().close_spider(spider)
            stats = self.crawler.stats.get_stats()
            refused = any(key.startswith("feedexport/failed_count") for key in stats)
            if refused or any(slot not in self._stored for slot in due):
                self._fail(None)
        finally:
            self.closed.set()

    def _note_stored(self, slot: FeedSlot) -> None:
        self._stored.append(slot)

    def _fail(self, error: Exception | None) -> None:
        names = " or ".join(urlsplit(uri).path or uri for uri in self.feeds)
        cause = getattr(error, "strerror", None) or error or "it could not be stored"
        self._stop.fail(StorageProblem(f"Cannot write the feed {names}: {cause}."))
