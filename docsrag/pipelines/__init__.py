"""The item pipelines, by which a page becomes its rows."""

from typing import Protocol, cast

from docsrag.core.outcomes import Outcome
from docsrag.items import Page
from docsrag.run import Component


class PageSpider(Protocol):
    """What the pipelines ask of the spider that made a page. `CorpusSpider` explains both."""

    async def fill_shell(self, page: Page) -> bool: ...

    def begin_turn(self, page: Page) -> Outcome | None: ...


class PagePipeline(Component):
    """Gets every page, and no row."""

    # Whether the pipeline must get the pages one at a time, in the order found.
    needs_order = False

    @property
    def _spider(self) -> PageSpider:
        return cast("PageSpider", self._run.crawler.spider)

    async def process_item(self, page: Page) -> Page:
        page.outcome = await self.process(page) or page.outcome
        return page

    async def process(self, page: Page) -> Outcome | None:
        """Gives the page's new outcome, if there is one. Raising `PageError` fails the page."""
        raise NotImplementedError
