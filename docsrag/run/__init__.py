"""One run of a spider: all that its components share, from opening the corpus to closing it."""

import asyncio
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from docsrag.core.counts import RunCounts, counted
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.pages import StoredPage
from docsrag.corpus import recovery, upkeep
from docsrag.corpus.files import writing
from docsrag.corpus.files.findings import DroppedBlocks
from docsrag.corpus.files.layout import INDEX_FILE, VECTORS_FOLDER
from docsrag.corpus.judging.doubts import Doubts
from docsrag.corpus.judging.held import HeldPages
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from docsrag.corpus.state.history import History
from docsrag.corpus.writer import CorpusWriter
from docsrag.feeds.limits import FeedLimits
from docsrag.options.output_folder import keep_out_of_git
from docsrag.run.options import RunOptions
from docsrag.run.order import PageOrder
from docsrag.run.stop import Stop
from docsrag.run.summary import status_of, summarise
from docsrag.workers.pool import Workers

if TYPE_CHECKING:
    from docsrag.search.vectors.crawl_sync import CrawlSync


class Run:
    # `open` sets the next four, before any middleware or pipeline is made.
    corpus: Corpus
    writer: CorpusWriter
    held: HeldPages
    dropped: DroppedBlocks

    def __init__(self, crawler: Crawler, options: RunOptions) -> None:
        self.crawler, self.options = crawler, options
        self.arguments, self.config = options.arguments, options.config
        self.counts, self.stop, self.order = RunCounts(), Stop(), PageOrder()
        self.limits = FeedLimits(self.arguments, self.counts)
        self.workers = Workers(self.config.workers, self.config.convert_timeout, self.counts)
        self.store: CrawlSync | None = None
        self.in_use = asyncio.Lock()  # the corpus is not closed while someone holds this
        self.is_finished = False
        self.summary: dict[str, Any] = {}  # once the run is closed
        self._id, self._started = "", datetime.now(UTC)
        self._resources = ExitStack()
        self._vector_counts: dict[str, int] = {}

    @property
    def status(self) -> str:
        return status_of(self.counts, self.stop.problem, is_finished=self.is_finished)

    def open(self) -> None:
        arguments = self.arguments
        # A refresh may convert nothing, and a first crawl of a site will need every worker.
        if not self.options.earlier:
            self.workers.warm_up(1 if arguments.mode == "single" else self.config.workers)
        folder = self.config.output_dir / arguments.name
        if arguments.dry_run:
            self.corpus = self._resources.enter_context(Corpus.in_memory(folder))
        else:
            writing.check_folder(folder)
            keep_out_of_git(self.config.output_dir)
            self._begin()
        self.writer = CorpusWriter(
            self.corpus,
            self._id,
            self.counts,
            keeps_bodies=self.options.keeps_bodies,
            may_shrink=arguments.allow_shrink,
        )
        doubts = None
        if arguments.spider == "docs":  # what a file says is what its author wrote
            hours = self.config.hold_hours
            doubts = Doubts(self.corpus, self.counts, hours, takes_all=arguments.allow_shrink)
        self.held = HeldPages(self.corpus, self.writer.removals.by_key, doubts)
        self._resources.callback(self.held.close)
        self.dropped = DroppedBlocks(self.corpus)

    async def finish(self) -> list[StoredPage]:
        """After the last page: apply the removals, and write the files.

        Gives the pages that are in the corpus and not yet in the feeds.
        """
        async with self.in_use:
            if self.is_finished or self.stop.problem:
                return []
            late = self.writer.finish(capped=self.counts.pages_cut or self.counts.rows_cut)
            self.is_finished = True
            self._write_files()
            if self.store and not self.stop.problem:
                await self.store.finish()
            elif not self.arguments.dry_run and not self.stop.problem:
                await self._keep_indexes_current()
            return late

    def close(self) -> None:
        """Record how the run ended, and let go of the corpus."""
        with self._resources:
            if not self.is_finished:
                self._write_files()
            try:
                self.writer.save_confirmations()
                self.summary = self._summarise()
                if not self.arguments.dry_run:
                    with self.corpus.transaction():
                        History(self.corpus).put_left_out(self._id, self.counts.left_out.urls())
                    self.dropped.save()
                    upkeep.end_run(self.corpus, self._id, self.summary, self.config.keep_runs)
            except StorageProblem as problem:
                self.stop.fail(problem)
                self.summary = self._summarise()

    def _begin(self) -> None:
        options, config = self.options, self.config
        location = StateLocation(config.output_dir, config.state_url)
        opened = Corpus.open(location, self.arguments.name, create=True)
        self.corpus = corpus = self._resources.enter_context(opened)
        self._id = History(corpus).new_id()
        if corpus.has_lost_state(location):
            count = recovery.recover(corpus, self._id, dict(options.earlier))
            self.counts.warn(
                f"The state was missing or empty, so {counted(count, 'page')} came back from "
                "chunks.jsonl. Raw bodies and the history of runs are lost."
            )
        if config.store:
            from docsrag.search.vectors.crawl_sync import CrawlSync

            self.store = CrawlSync(corpus, config)
            self._resources.callback(self.store.close)
        definition = options.definition(page.key for page in corpus.page_columns("key"))
        # Stored now, this summary is what remains of a run that is killed.
        summary = self._summarise()
        upserts = upkeep.begin_run(corpus, self._id, summary, definition, options.keeps_bodies)
        self.counts.add_changes(upserts, 0)
        if self.store:
            self.store.adopt(self._id)

    def _write_files(self) -> None:
        try:
            if not self.arguments.dry_run:
                writing.write_corpus(self.corpus)
        except StorageProblem as problem:
            self.stop.fail(problem)

    async def _keep_indexes_current(self) -> None:
        folder = self.corpus.folder
        if not (folder / INDEX_FILE).exists() and not (folder / VECTORS_FOLDER).exists():
            return
        from docsrag.search.upkeep import keep_indexes_current

        try:
            removed = self.corpus.removed_urls()
            self._vector_counts = await asyncio.to_thread(keep_indexes_current, folder, removed)
        except (StorageProblem, UsageProblem) as problem:
            self.counts.warn(f"The indexes are behind until docsrag index runs: {problem}")

    def _summarise(self) -> dict[str, Any]:
        totals = self.store.sync.totals() if self.store else dict(self._vector_counts)
        stale = []
        if not self.arguments.dry_run and not self.stop.problem:
            stale = upkeep.unconfirmed(self.corpus, self.config.stale_days)
            totals |= upkeep.totals(self.corpus) | {"unconfirmed": len(stale)}
        return summarise(self, self._id, self._started, totals, stale)


def run_of(crawler: Crawler) -> Run:
    """Raises `NotConfigured` in a crawl that is not docsrag's, so that a component opts out."""
    run = getattr(crawler.spider, "run", None)
    if not isinstance(run, Run):
        raise NotConfigured
    return run


class Component:
    """A middleware, pipeline or extension that works only in docsrag's own crawls."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))
