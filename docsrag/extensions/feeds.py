"""Scrapy logs a feed that cannot be written and goes on; here that fails the run."""

import asyncio
import os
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
from docsrag.corpus.files.layout import CHUNKS_FILE
from docsrag.corpus.state.database import storing
from docsrag.items import RowLines
from docsrag.run import run_of

_OF_LINES = ("jl", "jsonl", "jsonlines", "csv")


def _prepare_files(settings: BaseSettings) -> None:
    """Before any request, for the feeds that are plain files."""
    for uri, options in settings.getdict("FEEDS").items():
        uri = str(uri)
        is_remote = len(urlsplit(uri).scheme) > 1 and not uri.startswith("file:")
        if "%" not in uri and not is_remote:
            _prepare(Path(file_uri_to_path(uri) if uri.startswith("file:") else uri), options)


def _prepare(path: Path, options: dict[str, Any]) -> None:
    if path.name == CHUNKS_FILE and path.with_name("runs").is_dir():
        raise UsageProblem(f"{path} is a corpus's own file; give the feed another name.")
    existed = path.exists()
    appends = not options.get("overwrite") and path.is_file() and path.stat().st_size
    if appends and options.get("format") in ("json", "xlsx"):
        raise UsageProblem(f"Cannot append to {path}; replace it with -O, or use a .jsonl feed.")
    with storing(f"the feed {path}"):
        if not existed or path.is_file() or path.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("ab").close()
        if not existed:
            path.unlink()
        if appends and options.get("format") in _OF_LINES and not options.get("postprocessing"):
            _end_last_line(path)


def _end_last_line(path: Path) -> None:
    """An editor may have saved the file without its last line break."""
    with path.open("rb+") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() not in (b"\n", b"\0"):  # UTF-16 ends a line with a zero
            file.write(b"\n")


class FeedsExtension(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        run = run_of(crawler)
        if run.arguments.dry_run or not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        _prepare_files(crawler.settings)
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
