"""The item pipelines. A page passes them all; its rows then pass them too, on the way to feeds."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.signals import item_scraped

from docsrag.chunking import chunk
from docsrag.corpus.state import DUPLICATE, LIVE
from docsrag.discovery.rules import REMOVING
from docsrag.errors import Code, PageError, StorageProblem
from docsrag.items import Row
from docsrag.pages import Page
from docsrag.pipelines.records import fingerprint, make_record
from docsrag.reading import read_page, read_signals
from docsrag.spiders.component import Component
from docsrag.urls import page_key

logger = logging.getLogger(__name__)

Item = Page | Row


class PagePipeline(Component):
    """Whatever goes wrong, a page must reach the last pipeline: the crawl waits for it there."""

    async def process_item(self, item: Item) -> Item:
        if isinstance(item, Page):
            try:
                await self.process_page(item)
            except PageError as error:
                item.error = error
            except Exception:
                logger.exception("%s failed on %s", type(self).__name__, item.url)
                item.error = PageError(Code.INTERNAL_ERROR)
        return item

    async def process_page(self, page: Page) -> None:
        raise NotImplementedError


class ConvertPipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        run = self.run
        if not run.corpus:
            if page.body:
                page.signals = await run.workers.run(
                    read_signals, page.url, page.body, run.convert_options
                )
            return
        stayed = page_key(page.url) == page.target.key
        known = page.known = page.target.known if stayed else run.corpus.record(page_key(page.url))
        cut = next((body.cut for body in page.bodies if body.cut), None)
        if cut and known and known.state == LIVE and not known.truncated:
            page.body = page.twin = None
            raise cut
        reusable = known and (known.rows or not page.target.named)
        if (
            known
            and reusable
            and page.bodies
            and known.fingerprint == fingerprint(page, run.recipe)
        ):
            page.record = known
        if page.record:
            page.signals = page.record.signals
            page.left_out = "" if page.record.rows else page.record.reasons[0]
        elif page.bodies:
            reading = await run.workers.run(
                read_page, page.url, page.body, page.twin, run.convert_options, page.target.named
            )
            page.signals, page.document = reading.signals, reading.document
            page.error, page.left_out = reading.error and (cut or reading.error), reading.left_out
            page.url = page.document.url if page.document else page.url
            run.tally.converted += not page.left_out
            run.tally.validated += bool(page.document and page.document.passed)


class ChunkPipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        if page.document:
            sizes = self.run.arguments.max_tokens, self.run.arguments.overlap_tokens
            page.chunks = await self.run.workers.run(chunk, page.document, *sizes)


class HashPipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        if self.run.corpus and page.bodies and not page.record and not page.error:
            page.record, page.rows = make_record(page, self.run.recipe)


class DedupePipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        run = self.run
        await run.frontier.turn(page.target)
        if not page.left_out and not page.target.named and (page.record or page.bodies):
            page.left_out = run.rules.refusal_by_metadata(page.url, page.signals)
            page.error = None if page.left_out else page.error
        if not (record := page.record) or page.left_out:
            return
        hidden = run.arguments.dedupe != "off" and (
            run.ledger.rival(record) or self._may_yield(page)
        )
        page.record = replace(record, state=DUPLICATE if hidden else LIVE)

    def _may_yield(self, page: Page) -> bool:
        """A new page that names a coming one as canonical waits until the end to be published."""
        run, canonical = self.run, page.signals.canonical
        if not canonical or (page.known and page.known.state == LIVE) or run.arguments.max_items:
            return False
        key = page_key(canonical)
        coming = run.frontier.is_known(key) or not run.rules.refusal(canonical)
        return (
            key not in (page_key(page.url), page.target.key)
            and coming
            and not run.frontier.is_finished(key)
        )


class ExportPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._hashes: set[bytes] = set()

    async def process_item(self, item: Item) -> Item:
        if isinstance(item, Row):
            return self._admit(item)
        try:
            if not self.run.tally.problems and not self.run.tally.rows_cut:
                self._follow_links(item)
                await self._emit(self._enter(item))
        except StorageProblem as problem:
            self.run.fail(problem)
        finally:
            self.run.frontier.finish(item.target, counts=not item.left_out)
        raise DropItem("It lives on in its rows", log_level="DEBUG")

    def _enter(self, page: Page) -> list[Row]:
        if page.left_out:
            self.run.rules.leave_out(page.url, page.left_out)
        if self.run.corpus:
            return self.run.ledger.enter(page)
        if page.error:
            self.run.tally.errors[str(page.error)] += 1
        elif not page.left_out and (page.body or page_key(page.url) == page.target.key):
            self.run.tally.planned.append((page.url, page.target.source))
        return []

    def _follow_links(self, page: Page) -> None:
        run = self.run
        if (
            run.arguments.mode in ("auto", "links")
            and not run.offline
            and page.left_out not in REMOVING
        ):
            run.frontier.add_links(page.signals.links, page.target, page.url)

    async def _emit(self, rows: list[Row]) -> None:
        crawler = self.crawler
        for row in rows:
            if self._has_company:
                await crawler.engine.scraper.start_itemproc_async(row, response=None)
                continue
            # With only our own components, the engine's way would take most of a refresh's time.
            with suppress(DropItem):
                item = self._admit(row)
                crawler.signals.send_catch_log(
                    item_scraped, item=item, response=None, spider=crawler.spider
                )

    @cached_property
    def _has_company(self) -> bool:
        """Whether a user or a platform has added a pipeline or an extension."""
        added = (self.crawler.engine.scraper.itemproc, self.crawler.extensions)
        modules = {type(part).__module__ for manager in added for part in manager.middlewares}
        return any(not module.startswith(("docsrag.", "scrapy.")) for module in modules)

    def _admit(self, row: Row) -> Row:
        tally, arguments = self.run.tally, self.run.arguments
        if arguments.dedupe == "chunks" and row.sha256Hash:
            if (digest := bytes.fromhex(row.sha256Hash)) in self._hashes:
                raise DropItem("A repeated chunk", log_level="DEBUG")
            self._hashes.add(digest)
        if tally.rows == arguments.max_items:
            tally.rows_cut = True
            self.run.stop()
            raise DropItem("Over max_items", log_level="DEBUG")
        tally.rows += 1
        tally.chunks += row.status == "SUCCESS"
        return row
