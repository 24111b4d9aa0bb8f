"""The spider middleware that follows each page with the rest of its rows."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from docsrag.items import Page
from docsrag.run import Component
from docsrag.run.engine import LOST_PAGE, PAGE_NUMBER


class RowsMiddleware(Component):
    """An item pipeline gives one item for one, so a page leaves the pipelines as its first row."""

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        order = self._run.order
        with order.in_callback(response.meta.get(PAGE_NUMBER, 0)):
            if lost := response.meta.get(LOST_PAGE):
                result = _only(lost)
            async for output in result:
                if not isinstance(output, Page):
                    yield output
                elif (other_rows := order.enter_pipelines(output)) is not None:
                    yield output
                    for row in await other_rows:
                        yield row


async def _only(page: Page) -> AsyncIterator[Page]:
    yield page
