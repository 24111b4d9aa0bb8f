"""What every spider of a corpus does: pace its pages, see each to an end, and finish the run."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_spider_metadata import Args  # type: ignore[attr-defined]

from docsrag.core.errors import Stopped, StorageProblem, UsageProblem
from docsrag.core.outcomes import EXCLUDED, Outcome, Skipped
from docsrag.core.pages import COMPILATION, StoredPage
from docsrag.discovery.rules import Rules
from docsrag.items import Page, Row, RowLines
from docsrag.options.arguments import Arguments
from docsrag.run import Run, engine
from docsrag.run.options import read_options
from docsrag.spiders.open_pages import OpenPages, local_request


class CorpusSpider(Args[Arguments], Spider):
    """A subclass finds its pages in `discover`, and gives each one's request in `next_request`."""

    # The model of the spider's arguments. None takes that of the spider which made the corpus.
    model: ClassVar[type[Arguments] | None] = Arguments
    run: Run
    rules: Rules
    open_pages: OpenPages

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        # A subclass may have start URLs, and arguments of its own.
        ours = (cls.model or Arguments).model_fields
        own_names = inspect.signature(cls.__init__).parameters.keys() - set(ours)
        own = {name: arguments.pop(name) for name in own_names & arguments.keys()}
        if start_urls := getattr(cls, "start_urls", None):
            arguments.setdefault("urls", start_urls)
        options = read_options(arguments, crawler.settings, cls.model)
        spider = super().from_crawler(crawler, *args, **own)
        spider.args, spider.run = options.arguments, Run(crawler, options)
        spider.rules = Rules(options.arguments, spider.run.counts.left_out)
        spider.open_pages = OpenPages(spider.run)
        # Without its add-on the spider would fetch with no address guard.
        addons = crawler.settings.getdict("ADDONS")
        addons = {key: at for key, at in addons.items() if not _is_our_addon(key)}
        priority = crawler.settings.getpriority("ADDONS") or 0
        crawler.settings.set("ADDONS", addons | {"docsrag.addon.Addon": 0}, priority)
        return spider

    async def discover(self) -> None:
        """Find the first pages."""

    def next_request(self) -> Request | None:
        """The request for a page that it adds to `open_pages`; nothing if there is none for now."""
        raise NotImplementedError

    async def fill_shell(self, page: Page) -> bool:
        """Give other bodies to a page that has no text until its scripts have run.

        Tells whether it has them now, and raises `PageError` if the attempt failed.
        """
        return False

    def follow(self, page: Page) -> Outcome | None:
        """Called once for each page, in order, before it is committed. Gives any new outcome."""
        return None

    def pages_ended(self) -> None:
        """Called after the last page, unless the run was interrupted."""

    def begin_turn(self, page: Page) -> Outcome | None:
        """The page is converted, and every earlier page is committed."""
        self.open_pages.remove(page)
        self.run.counts.pages_done += not page.was_held
        outcome = (None if page.was_held else self.follow(page)) or page.outcome
        if isinstance(outcome, Skipped):
            self.rules.leave_out(page.url, outcome.reason)
        return outcome

    async def start(self) -> AsyncIterator[Request]:
        stop = self.run.stop
        self._watch = asyncio.ensure_future(self.open_pages.watch())
        try:
            self._remove_excluded()
            async with self.run.in_use:
                await stop.unless_set(self.discover())
            async for request in self._paced(self.next_request):
                yield request
            released = self.run.held.released()
            async for request in self._paced(lambda: self._request_again(next(released, None))):
                yield request
            if not engine.is_closing(self.crawler):
                await self._finish()
        except Stopped:
            pass
        except (StorageProblem, UsageProblem) as problem:
            stop.fail(problem)
        finally:
            stop.set()

    async def _paced(self, next_request: Callable[[], Request | None]) -> AsyncIterator[Request]:
        """Each request once there is room for it. Ends when all their pages are committed."""
        order, stop = self.run.order, self.run.stop
        # Pages being fetched or converted: beyond this many, the site waits for the workers.
        most = self.settings.getint("CONCURRENT_REQUESTS") + 2 * self.run.config.workers
        while True:
            order.changed.clear()
            may_begin = not stop.is_set() and not engine.is_closing(self.crawler)
            if may_begin and order.has_room(most) and (request := next_request()):
                self.open_pages.is_yielding = True
                yield request
                self.open_pages.is_yielding = False
            elif order.is_empty:
                return
            else:
                await order.changed.wait()

    def _request_again(self, page: Page | None) -> Request | None:
        """For a page that was held, and now has its outcome."""
        if not page:
            return None
        page.was_held = True
        return local_request(self.open_pages.add(page))

    def _remove_excluded(self) -> None:
        corpus = self.run.corpus
        self.rules.addresses = corpus.addresses()
        for page in corpus.page_columns("key") if self.args.exclude or self.args.redefine else ():
            reason = self.rules.by_globs(page.url)
            if reason == EXCLUDED or (reason and self.args.redefine):
                self.run.writer.removals.add(page.key, EXCLUDED)

    async def _finish(self) -> None:
        for own_part in self.run.held.compilations.own_parts_of_committed():
            self.run.writer.removals.put_in_place(own_part)
            if own_part.rows:
                self.run.counts.partly_kept.append(own_part.url)
            else:
                self.rules.leave_out(own_part.url, COMPILATION)
        self.pages_ended()
        if self.run.counts.upserts or self.run.writer.removals.by_key:
            self.run.held.compilations.reconsider()
        if late := await self.run.finish():
            options = {"meta": {engine.LOCAL: True}, "cb_kwargs": {"late": late}}
            request = Request(late[0].url, self._yield_late_rows, dont_filter=True, **options)  # type: ignore[arg-type]
            self.crawler.engine.crawl(request)

    def _yield_late_rows(
        self, response: Response, late: list[StoredPage]
    ) -> Iterator[Row | RowLines]:
        for record in late:
            yield from self.run.limits.admit(record.rows)


def _is_our_addon(key: Any) -> bool:
    return key == "docsrag.addon.Addon" or getattr(key, "__module__", "") == "docsrag.addon"
