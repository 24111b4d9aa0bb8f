"""What the pipelines that work on a page have in common."""

import logging

from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.pages import Page
from docsrag.items import Row
from docsrag.spiders.component import Component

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
            except Stopped:
                item.abandoned = True
            except Exception:
                logger.exception("%s failed on %s", type(self).__name__, item.url)
                item.error = PageError(Code.INTERNAL_ERROR)
        return item

    async def process_page(self, page: Page) -> None:
        raise NotImplementedError
