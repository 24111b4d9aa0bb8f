"""The last pipeline: a page is committed, and its rows go on to the feeds."""

from contextlib import suppress
from functools import cached_property

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.signals import item_scraped

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.pages import Page
from docsrag.core.urls import page_key
from docsrag.corpus.state import LIVE
from docsrag.discovery.rules import REMOVING
from docsrag.feeds.cloud import within_item_limit
from docsrag.items import Row
from docsrag.pipelines.base import Item
from docsrag.spiders.component import Component


class ExportPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._hashes: set[bytes] = set()

    async def process_item(self, item: Item) -> Item:
        if isinstance(item, Row):
            return self._admit(item)
        try:
            if not (self.run.tally.problems or self.run.tally.rows_cut or item.abandoned):
                self._follow_links(item)
                await self._emit(self._enter(item))
        except StorageProblem as problem:
            self.run.fail(problem)
        finally:
            self.run.frontier.finish(item.target, counts=not item.left_out)
        await self._store(item)
        raise DropItem("It lives on in its rows", log_level="DEBUG")

    async def _store(self, page: Page) -> None:
        run = self.run
        if run.store and page.rows and page.record and not run.stopping.is_set():
            try:
                if page.record.state == LIVE and not page.left_out:
                    await run.store.put(page.record)
            except (StorageProblem, UsageProblem) as problem:
                run.fail(problem)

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
            # Docsify's links are routes, which its own reader has followed.
            links = [] if page.target.source == "docsify" else page.relations.links
            run.frontier.add_links(links, page.target, page.url)

    async def _emit(self, rows: list[Row]) -> None:
        crawler = self.crawler
        for row in within_item_limit(rows):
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
