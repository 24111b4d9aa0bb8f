"""A page that may be a notice, or a compilation of other pages, waits for the end of the run."""

from scrapy.crawler import Crawler

from docsrag.core.outcomes import Held
from docsrag.extensions.corpus import CorpusExtension
from docsrag.items import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.run.context import RunContext, extension_of


class HoldPipeline(PagePipeline):
    needs_order = True

    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._held = extension_of(crawler, CorpusExtension).held

    async def process_item(self, page: Page) -> Page:
        if not page.was_held and self._held.hold_if_doubtful(page):
            page.outcome, page.moved = Held(), None
        return page
