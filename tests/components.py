"""Scrapy components such as a user might write. The crawler's process imports them."""

import asyncio
import os
import signal
from dataclasses import replace
from pathlib import Path

from itemadapter import ItemAdapter
from scrapy import Request, Spider, signals
from scrapy.exceptions import DropItem, IgnoreRequest, StopDownload
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from docsrag.spiders.docs import DocsSpider


class Scrub:
    def process_item(self, item):
        for chunk in ItemAdapter(item)["chunks"]:
            ItemAdapter(chunk)["text"] = chunk.text.replace("hunter2", "[secret]")
        return item


class OneLine:
    def process_item(self, item):
        for chunk in item.chunks:
            chunk.text = " ".join(chunk.text.split())
        return item


class SignalWhileClosing:
    async def close_spider(self):
        os.kill(os.getpid(), signal.SIGTERM)
        await asyncio.sleep(0.3)


class AddToken:
    def process_request(self, request):
        return None if "?" in request.url else request.replace(url=request.url + "?token=hunter2")


class Repeat:
    def process_item(self, item):
        return replace(
            item, chunks=[item.chunks[0], replace(item.chunks[0], text="More."), {"text": "Last."}]
        )


class DropB:
    def process_item(self, item, spider=None):
        if ItemAdapter(item).asdict()["url"].endswith("/b"):
            raise DropItem("Not wanted")
        return item


class DropEmpty:
    def process_item(self, item):
        if not item.chunks:
            raise DropItem("Empty")
        return item


class RaiseOnB:
    def process_item(self, item):
        if item.url.endswith("/b"):
            raise ValueError("Broken")
        return item


class ForgetB:
    def process_item(self, item):
        return None if item.url.endswith("/b") else item


class DropFirstRows:
    def process_item(self, item):
        if item.chunkIndex == 0:
            raise DropItem("First")
        return item


class FilterRequest(BaseSpiderMiddleware):
    def get_processed_request(self, request, response):
        return None if request.url.endswith(("/b", "/b.md")) else request


class FilterItem(BaseSpiderMiddleware):
    def get_processed_item(self, item, response):
        return None if item.url.endswith("/b") else item


class RaiseOnOutput(BaseSpiderMiddleware):
    def get_processed_item(self, item, response):
        return 1 / 0 if item.url.endswith("/b") else item


class Delay:
    async def process_start(self, start):
        async for request in start:
            await asyncio.sleep(0.4)
            yield request


class IgnoreB:
    def process_request(self, request):
        if request.url.endswith("/b"):
            raise IgnoreRequest


class UseProxy:
    def process_request(self, request):
        request.meta["proxy"] = os.environ["MY_PROXY"]


class Listener:
    """It stops the download of /b when its headers come, and of /c at its first bytes."""

    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        crawler.signals.connect(listener.headers_received, signals.headers_received)
        crawler.signals.connect(listener.bytes_received, signals.bytes_received)
        return listener

    def headers_received(self, headers, body_length, request, spider):
        if request.url.endswith("/b") and body_length and headers["Content-Type"]:
            raise StopDownload

    def bytes_received(self, data, request, spider):
        if request.url.endswith("/c") and data:
            raise StopDownload(fail=False)


class WriteStats:
    def __init__(self, crawler):
        self.stats = crawler.stats
        crawler.signals.connect(self.write, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def write(self):
        counts = {k: v for k, v in self.stats.get_stats().items() if k.startswith("item_")}
        Path(os.environ["STATS_FILE"]).write_text(repr(counts))


class Titles(Spider):
    name = "titles"

    async def start(self):
        yield Request(self.url)

    def parse(self, response):
        yield {"title": response.css("h1::text").get()}


class TeamDocs(DocsSpider):
    name = "team"
    start_urls = (os.environ.get("TEAM_URL", ""),)

    def __init__(self, team, **rest):
        super().__init__(**rest)
        print(f"For {team}")


class Untouched:
    def process_item(self, item):
        return item


class Vetting:
    def process_item(self, item):
        del item.metadata["key"]
        item.keeps_metadata = True
        return item
