"""The last pipeline of a page: it is committed, and gets its rows for the feeds."""

from scrapy.crawler import Crawler

from docsrag.core.errors import Stopped
from docsrag.core.outcomes import Changed
from docsrag.core.pages import LIVE
from docsrag.extensions.corpus import CorpusExtension
from docsrag.items import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.run.context import RunContext, extension_of


class ExportPipeline(PagePipeline):
    needs_order = True

    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        extension = extension_of(crawler, CorpusExtension)
        self._writer, self._store, self._limits = extension.writer, extension.store, context.limits
        self._counts, self._stop = context.counts, context.stop
        self._dropped, self._has_own_pipelines = extension.dropped, bool(context.options.pipelines)
        self._is_dry = context.options.arguments.dry_run

    async def process_item(self, page: Page) -> Page:
        if self._is_dry or self._stop.problem or self._counts.rows_cut:
            raise Stopped
        page.rows = self._limits.admit(self._writer.apply(page))
        if page.document and page.record:
            # A user's pipeline, which may take words out of the rows, has not seen this text.
            self._dropped.note(page.url, "" if self._has_own_pipelines else page.document.dropped)
        if self._counts.rows_cut:
            self._stop.set()
        changed = page.outcome.record if isinstance(page.outcome, Changed) else None
        if self._store and changed and changed.state == LIVE and not self._stop.is_set():
            await self._store.put(changed)
        return page
