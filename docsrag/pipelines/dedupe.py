"""Of two pages with equal content, one is in the corpus and the other is kept aside."""

from dataclasses import replace

from scrapy.crawler import Crawler

from docsrag.core.outcomes import Changed, Unchanged
from docsrag.core.pages import DUPLICATE, LIVE
from docsrag.extensions.corpus import writer_of
from docsrag.items import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.run.context import RunContext


class DedupePipeline(PagePipeline):
    needs_order = True

    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._writer, self._arguments = writer_of(crawler), context.options.arguments
        self._passed: set[str] = set()  # the keys of the earlier pages

    async def process_item(self, page: Page) -> Page:
        self._passed.add(page.key)
        if isinstance(page.outcome, Changed | Unchanged):
            record = page.outcome.record
            is_hidden = self._arguments.dedupe != "off" and (
                self._writer.has_winning_equal(record, page.stored)
                or self._waits_for_canonical(page)
            )
            state = DUPLICATE if is_hidden else LIVE
            if state != record.state:
                page.outcome = type(page.outcome)(replace(record, state=state))
        return page

    def _waits_for_canonical(self, page: Page) -> bool:
        """A new page that names a later one as its original is published at the end, if at all."""
        is_new = not (page.stored and page.stored.state == LIVE)
        is_to_come = bool(page.canonical_key) and page.canonical_key not in self._passed
        return is_new and is_to_come and not self._arguments.max_items
