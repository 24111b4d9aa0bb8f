"""`scrapy crawl`, with plain messages, a summary, and an exit status that tells the truth."""

import argparse
import asyncio
import gc
import json
import logging
import signal
import sys
from types import FrameType

from scrapy import signals
from scrapy.commands import crawl
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import deferred_to_future
from twisted.internet.defer import Deferred

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.terminal import make_output_safe, printable, show
from docsrag.terminal.logs import tidy_logging

logger = logging.getLogger(__name__)


class Command(crawl.Command):
    _signal = 0

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        # Imports and rows make many objects and few cycles, so looking for cycles can wait.
        gc.set_threshold(200_000)
        make_output_safe()
        super().process_options(args, opts)
        assert self.settings is not None
        # The process logs its versions as it is made, before `run` can quieten it.
        logging.getLogger("scrapy.utils.log").disabled = not self.settings["LOG_FILE"]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from docsrag.spiders.base import CorpusSpider

        assert self.crawler_process
        loader = self.crawler_process.spider_loader
        is_known = len(args) == 1 and args[0] in loader.list()
        if not is_known or not issubclass(loader.load(args[0]), CorpusSpider):
            return super().run(args, opts)
        try:
            self._crawl(args[0], opts)
        except (UsageProblem, StorageProblem) as problem:
            text = problem.for_commands if isinstance(problem, UsageProblem) else str(problem)
            show(printable(text), sys.stderr)
            if self.settings and self.settings["LOG_FILE"]:
                logger.error("%s", problem)
            self.exitcode = 2 if isinstance(problem, UsageProblem) else 1
        return None

    def _crawl(self, spider: str, opts: argparse.Namespace) -> None:
        from docsrag.feeds.consumers import needs_row_items
        from docsrag.run import run_of
        from docsrag.run.summary import FAILED, INTERRUPTED
        from docsrag.terminal.summary import describe

        process, settings = self.crawler_process, self.settings
        assert process and settings is not None
        crawler = process.create_crawler(spider)
        tidy_logging(settings)

        # Only this command knows that no script has connected to the crawler's signals.
        def choose_items() -> None:
            run_of(crawler).limits.needs_row_items = needs_row_items(crawler)

        crawler.signals.connect(choose_items, signals.spider_opened)
        started = process.crawl(crawler, **opts.spargs)
        crawling = asyncio.ensure_future(
            deferred_to_future(started) if isinstance(started, Deferred) else started
        )
        call_later(0, self._take_signals, crawler)  # once Scrapy has installed its handlers
        process.start()
        if crawling.done() and not crawling.cancelled():
            _raise_what_kept_it_from_starting(crawling)
        run = run_of(crawler)
        if not run.summary:  # a second signal stops Scrapy without closing anything
            run.is_finished = False
            run.close()
        summary, folder = run.summary, None if run.stop.problem else run.corpus.folder
        text = json.dumps(summary) if opts.json else describe(summary, run.counts, folder)
        feeds_stdout = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        show(text, sys.stderr if feeds_stdout else sys.stdout)
        if settings["LOG_FILE"]:
            logger.info("%s", text)
        gc.freeze()  # spares the interpreter a last collection as it exits
        self.exitcode = {FAILED: 1, INTERRUPTED: 128 + (self._signal or signal.SIGTERM)}.get(
            summary["status"], 0
        )

    def _take_signals(self, crawler: Crawler) -> None:
        """Note which signal came, for the exit status, and then let Scrapy's handler have it."""
        from docsrag.run.engine import is_closing

        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

        def take(number: int, frame: FrameType | None) -> None:
            is_first, self._signal = not self._signal, number
            # If it is closing already, Scrapy would quit at once and leave the feeds unfinished.
            if is_first and crawler.crawling and crawler.engine.running and is_closing(crawler):
                return
            if callable(handler := handlers[signal.Signals(number)]):
                handler(number, frame)

        for number in handlers:
            signal.signal(number, take)


def _raise_what_kept_it_from_starting(crawling: asyncio.Future[None]) -> None:
    try:
        crawling.result()
    except ModuleNotFoundError as error:
        raise UsageProblem(f"A component in the settings cannot be loaded: {error}.") from None
