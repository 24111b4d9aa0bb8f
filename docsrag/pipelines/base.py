"""What docsrag's pipelines have in common."""

from docsrag.items import Page
from docsrag.run.context import Component


class PagePipeline(Component):
    """It gets every page and no row. Raising `PageError` fails the page."""

    # Whether it must get the pages one at a time, in the order found.
    needs_order = False
    # Whether an edit of the chunks after it would be lost.
    ends_edits = False

    async def process_item(self, page: Page) -> Page:
        raise NotImplementedError
