"""The base of our middlewares, pipelines and extensions."""

from typing import Self, cast

from scrapy.crawler import Crawler

from docsrag.spiders.docs import DocsSpider


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.run = cast("DocsSpider", crawler.spider).run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
