"""A progress bar on a terminal, and a log line now and then elsewhere."""

import logging
import os
import sys

from scrapy import signals
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.log import get_scrapy_root_handler

from docsrag.core.counts import counted
from docsrag.run import Component, Run

logger = logging.getLogger(__name__)


class ProgressExtension(Component):
    def __init__(self, run: Run) -> None:
        self._counts = run.counts
        self._urls = run.arguments.urls or [run.arguments.place]
        self._bar = None
        if os.isatty(2):  # Scrapy Cloud replaces sys.stderr with a logger
            from docsrag.terminal.bar import progress_bar

            self._bar = progress_bar()
        self._timer = create_looping_call(self._show)
        run.crawler.signals.connect(self._start, signals.spider_opened)
        run.crawler.signals.connect(self._stop, signals.spider_closed)

    def _start(self) -> None:
        if self._bar:
            self._bar.add_task("Finding pages", total=None, note="")
            self._bar.start()
            self._follow_stderr()
        else:
            urls = self._urls
            logger.info("Crawling %s%s", urls[0], f" and {len(urls) - 1} more" if urls[1:] else "")
        self._timer.start(0.2 if self._bar else 10, now=False)

    def _show(self) -> None:
        counts = self._counts
        done, total = counts.pages_done, counts.pages_found
        note = f"{counted(counts.chunks, 'chunk')}, {counts.errors.total()} failed"
        if not self._bar:
            logger.info("%d of %s, %s", done, counted(total, "page"), note)
        elif total:
            task = self._bar.task_ids[0]
            self._bar.update(task, description="Pages", completed=done, total=total, note=note)

    def _stop(self) -> None:
        if self._timer.running:
            self._timer.stop()
        if self._bar:
            self._bar.stop()
            self._follow_stderr()

    def _follow_stderr(self) -> None:
        """While the bar shows, Rich stands in for stderr and prints log lines above it."""
        handler = get_scrapy_root_handler()
        if type(handler) is logging.StreamHandler:
            handler.setStream(sys.stderr)
