"""Starts the worker processes, and ends them."""

from scrapy import signals
from scrapy.crawler import Crawler

from docsrag.run.context import Component, RunContext, extension_of
from docsrag.workers.pool import Workers


class WorkersExtension(Component):
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        config = context.options.config
        self.workers = Workers(config.workers, config.convert_timeout, context.counts)
        # A refresh may convert nothing, and a first crawl of a site will need them all.
        options = context.options
        if not options.earlier:
            self.workers.warm_up(1 if options.arguments.mode == "single" else config.workers)
        crawler.signals.connect(self.workers.close, signals.spider_closed)


def workers_of(crawler: Crawler) -> Workers:
    return extension_of(crawler, WorkersExtension).workers
