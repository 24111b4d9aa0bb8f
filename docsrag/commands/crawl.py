"""`scrapy crawl`, with plain messages, a summary, and an exit status that tells the truth."""

import argparse
import gc
import json
import logging
import signal
import sys
from types import FrameType

from scrapy.commands import crawl

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.terminal import printable
from docsrag.terminal.logs import tidy_logging

logger = logging.getLogger(__name__)


class Command(crawl.Command):
    _signal: int = signal.SIGTERM

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        # Imports and rows make many objects and few cycles, so looking for cycles can wait.
        gc.set_threshold(50_000)
        super().process_options(args, opts)
        assert self.settings is not None
        # The process logs its versions as it is made, before `run` can quieten it.
        logging.getLogger("scrapy.utils.log").disabled = not self.settings["LOG_FILE"]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != ["docs"]:
            return super().run(args, opts)
        try:
            self._crawl(opts)
        except (UsageProblem, StorageProblem) as problem:
            print(printable(str(problem)), file=sys.stderr)
            if self.settings and self.settings["LOG_FILE"]:
                logger.error("%s", problem)
            self.exitcode = 2 if isinstance(problem, UsageProblem) else 1
        return None

    def _crawl(self, opts: argparse.Namespace) -> None:
        from docsrag.pipelines.feeds import check_feeds
        from docsrag.run import FAILED, INTERRUPTED, Run
        from docsrag.terminal.summary import describe

        process, settings = self.crawler_process, self.settings
        assert process and settings is not None
        crawler = self._create_crawler("docs")
        tidy_logging(settings)
        run = Run(opts.spargs, crawler.settings, before_storing=lambda: check_feeds(settings))
        if run.arguments.dry_run:
            settings.set("FEEDS", {}, "cmdline")
            crawler.settings["FEEDS"].clear()
        self._remember_signals()
        process.crawl(crawler, _run=run)
        process.start()
        if not run.summary:  # a second signal stops Scrapy without closing anything
            run.close()
        feeds_stdout = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        text = json.dumps(run.summary) if opts.json else describe(run)
        print(text, file=sys.stderr if feeds_stdout else sys.stdout)
        if settings["LOG_FILE"]:
            logger.info("%s", text)
        gc.freeze()  # spares the interpreter a last collection as it exits
        failed = process.bootstrap_failed or run.summary["status"] == FAILED
        self.exitcode = 1 if failed else 128 + self._signal if run.status == INTERRUPTED else 0

    def _remember_signals(self) -> None:
        assert self.crawler_process
        shut_down = self.crawler_process._signal_shutdown

        def remember(signum: int, _: FrameType | None) -> None:
            self._signal = signum
            shut_down(signum, _)

        self.crawler_process._signal_shutdown = remember  # type: ignore[method-assign]
