"""How a component finds its run, or opts out of a crawl that is not docsrag's."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeVar

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from docsrag.core.counts import RunCounts
from docsrag.feeds.limits import FeedLimits
from docsrag.run.options import RunOptions
from docsrag.run.order import PageOrder
from docsrag.run.stop import Stop

Extension = TypeVar("Extension")


@dataclass(frozen=True)
class RunContext:
    options: RunOptions
    counts: RunCounts = field(default_factory=RunCounts)
    stop: Stop = field(default_factory=Stop)
    order: PageOrder = field(default_factory=PageOrder)

    @cached_property
    def limits(self) -> FeedLimits:
        return FeedLimits(self.options.arguments, self.counts)


def context_of(crawler: Crawler) -> RunContext:
    context = getattr(crawler.spider, "context", None)
    if not isinstance(context, RunContext):
        raise NotConfigured
    return context


def extension_of(crawler: Crawler, kind: type[Extension]) -> Extension:
    extension = crawler.get_extension(kind)
    if extension is None:
        raise NotConfigured
    return extension


class Component:
    """A middleware, pipeline or extension, which takes what it needs as it is made."""

    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        pass

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, context_of(crawler))
