"""Opens the corpus under its lock, finishes it, and records how the run ended."""

import asyncio
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from docsrag.core.counts import counted
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.pages import StoredPage
from docsrag.corpus import files, recovery, upkeep
from docsrag.corpus.database import StateLocation
from docsrag.corpus.findings import DroppedBlocks
from docsrag.corpus.held import HeldPages
from docsrag.corpus.history import History
from docsrag.corpus.layout import INDEX_FILE, VECTORS_FOLDER
from docsrag.corpus.state import Corpus
from docsrag.corpus.writer import CorpusWriter
from docsrag.extensions.feeds import FeedsExtension
from docsrag.run.context import Component, RunContext, extension_of
from docsrag.run.summary import COMPLETE, status_of, summarise

if TYPE_CHECKING:
    from docsrag.search.crawl_sync import CrawlSync


class CorpusExtension(Component):
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._crawler, self._context = crawler, context
        self._started, self._run_id = datetime.now(UTC), ""
        self._resources = ExitStack()
        self.in_use = asyncio.Lock()  # the corpus is not closed while someone holds this
        self._is_finished = False
        self.summary: dict[str, Any] = {}  # once the run is closed
        self.store: CrawlSync | None = None
        self._vector_counts: dict[str, int] = {}
        options = context.options
        self._is_dry = options.arguments.dry_run
        folder = options.config.output_dir / options.arguments.name
        if self._is_dry:
            self.corpus = self._resources.enter_context(Corpus.in_memory(folder))
        else:
            files.check_folder(folder)
            self._begin_run()
        self.writer = CorpusWriter(
            self.corpus,
            self._run_id,
            context.counts,
            keeps_bodies=options.keeps_bodies,
            may_shrink=options.arguments.allow_shrink,
        )
        # What a file says is what its author wrote, but a site may be showing a notice.
        doubts_notices = options.arguments.spider == "docs" and not options.arguments.allow_shrink
        self.held = HeldPages(self.corpus, doubts_notices=doubts_notices)
        self._resources.callback(self.held.close)
        self.dropped = DroppedBlocks(self.corpus)
        crawler.signals.connect(self._give_close_reason, signals.spider_idle)
        crawler.signals.connect(self._spider_closed, signals.spider_closed)

    async def finish(self) -> list[StoredPage]:
        """After the last page: apply the removals, and write the files.

        Gives the pages that are in the corpus and not yet in the feeds.
        """
        counts = self._context.counts
        async with self.in_use:
            if self._is_finished or self._context.stop.problem:
                return []
            late = self.writer.finish(capped=counts.pages_cut or counts.rows_cut)
            self._is_finished = True
            self._write_files()
            if self.store and not self._context.stop.problem:
                await self.store.finish()
            elif not self._is_dry and not self._context.stop.problem:
                await self._keep_indexes_current()
            return late

    async def _keep_indexes_current(self) -> None:
        folder = self.corpus.folder
        if not (folder / INDEX_FILE).exists() and not (folder / VECTORS_FOLDER).exists():
            return
        from docsrag.search.upkeep import keep_indexes_current

        try:
            removed = self.corpus.removed_urls()
            self._vector_counts = await asyncio.to_thread(keep_indexes_current, folder, removed)
        except (StorageProblem, UsageProblem) as problem:
            self._context.counts.warn(f"The indexes are behind until docsrag index runs: {problem}")

    def close(self, *, interrupted: bool = False) -> None:
        """Record how the run ended, and let go of the corpus."""
        self._is_finished &= not interrupted
        with self._resources:
            if not self._is_finished:
                self._write_files()
            try:
                self.writer.save_confirmations()
                self.summary = self._summarise()
                if not self._is_dry:
                    with self.corpus.transaction():
                        left_out = self._context.counts.left_out.urls()
                        History(self.corpus).put_left_out(self._run_id, left_out)
                    self.dropped.save()
                    keep_runs = self._context.options.config.keep_runs
                    upkeep.end_run(self.corpus, self._run_id, self.summary, keep_runs)
            except StorageProblem as problem:
                self._context.stop.fail(problem)
                self.summary = self._summarise()

    def _begin_run(self) -> None:
        options, config = self._context.options, self._context.options.config
        location = StateLocation(config.output_dir, config.state_url)
        opened = Corpus.open(location, options.arguments.name, create=True)
        self.corpus = corpus = self._resources.enter_context(opened)
        self._run_id = History(corpus).new_id()
        if corpus.has_lost_state(location):
            count = recovery.recover(corpus, self._run_id, dict(options.earlier))
            self._context.counts.warn(
                f"The state was missing or empty, so {counted(count, 'page')} came back from "
                "chunks.jsonl. Raw bodies and the history of runs are lost."
            )
        if config.store:
            from docsrag.search.crawl_sync import CrawlSync

            self.store = CrawlSync(corpus, config)
            self._resources.callback(self.store.close)
        definition = options.definition(page.key for page in corpus.listing("key"))
        # Stored now, this summary is what remains of a run that is killed.
        upkeep.begin_run(corpus, self._run_id, self._summarise(), definition, options.keeps_bodies)
        if self.store:
            self.store.adopt(self._run_id)

    def _write_files(self) -> None:
        try:
            if not self._is_dry:
                files.write_corpus(self.corpus)
        except StorageProblem as problem:
            self._context.stop.fail(problem)

    def _summarise(self) -> dict[str, Any]:
        stored: dict[str, int] = (
            self.store.sync.totals() if self.store else dict(self._vector_counts)
        )
        stale = []
        if not self._is_dry and not self._context.stop.problem:
            stale = upkeep.unconfirmed(self.corpus, self._context.options.config.stale_days)
            stored |= upkeep.totals(self.corpus) | {"unconfirmed": len(stale)}
        return summarise(
            self._context, self._run_id, self._started, stored, stale, is_finished=self._is_finished
        )

    def _give_close_reason(self) -> None:
        # Scrapyd and Scrapy Cloud show this reason, and no exit status.
        status = status_of(self._context, is_finished=self._is_finished)
        raise CloseSpider("finished" if status == COMPLETE else status)

    async def _spider_closed(self, reason: str) -> None:
        stop = self._context.stop
        stop.set()
        if reason.startswith("closespider_"):
            self._context.counts.pages_cut = True
            self._context.counts.warn(f"{reason.upper()} cut the run.")
            try:
                await self.finish()
            except (StorageProblem, UsageProblem) as problem:
                stop.fail(problem)
        elif reason != "shutdown" and not self._is_finished:
            stop.fail(StorageProblem(f"The run was closed before its end: {reason}."))
        # Storing the feeds is the last thing that can fail the run.
        if feeds := self._crawler.get_extension(FeedsExtension):
            await feeds.closed.wait()
        async with self.in_use:
            self.close()
        stats = self._crawler.stats
        if untaken := self._context.limits.rows_without_item:
            stats.inc_value("item_scraped_count", untaken)
        stats.set_value("docsrag/status", self.summary["status"])
        for name, value in (self.summary["counts"] | self.summary["rates"]).items():
            stats.set_value(f"docsrag/{name}", value)
        for error, count in self.summary["errors"].items():
            stats.inc_value(f"docsrag/errors/{error.partition(' ')[0]}", count)


def corpus_of(crawler: Crawler) -> Corpus:
    return extension_of(crawler, CorpusExtension).corpus


def writer_of(crawler: Crawler) -> CorpusWriter:
    return extension_of(crawler, CorpusExtension).writer
