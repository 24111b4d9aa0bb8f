"""Opens the run as the crawl starts, and closes it when the feeds are stored."""

from scrapy import signals
from scrapy.exceptions import CloseSpider

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.extensions.feeds import FeedsExtension
from docsrag.run import Component, Run
from docsrag.run.summary import COMPLETE


class RunExtension(Component):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        run.open()
        run.crawler.signals.connect(self._give_close_reason, signals.spider_idle)
        run.crawler.signals.connect(run.workers.close, signals.spider_closed)
        run.crawler.signals.connect(self._close, signals.spider_closed)

    def _give_close_reason(self) -> None:
        # Scrapyd and Scrapy Cloud show this reason, and no exit status.
        raise CloseSpider("finished" if self._run.status == COMPLETE else self._run.status)

    async def _close(self, reason: str) -> None:
        run = self._run
        run.stop.set()
        if reason.startswith("closespider_"):
            run.counts.pages_cut = True
            run.counts.warn(f"{reason.upper()} cut the run.")
            try:
                await run.finish()
            except (StorageProblem, UsageProblem) as problem:
                run.stop.fail(problem)
        elif reason != "shutdown" and not run.is_finished:
            run.stop.fail(StorageProblem(f"The run was closed before its end: {reason}."))
        # Storing the feeds is the last thing that can fail the run.
        if feeds := run.crawler.get_extension(FeedsExtension):
            await feeds.closed.wait()
        async with run.in_use:
            run.close()
        self._set_stats()

    def _set_stats(self) -> None:
        stats, summary = self._run.crawler.stats, self._run.summary
        if untaken := self._run.limits.rows_without_item:
            stats.inc_value("item_scraped_count", untaken)
        stats.set_value("docsrag/status", summary["status"])
        for name, value in (summary["counts"] | summary["rates"]).items():
            stats.set_value(f"docsrag/{name}", value)
        for error, count in summary["errors"].items():
            stats.inc_value(f"docsrag/errors/{error.partition(' ')[0]}", count)
