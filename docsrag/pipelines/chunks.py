"""From a Document to chunks, and from chunks to rows with their hashes."""

from scrapy.crawler import Crawler

from docsrag.chunking import chunk
from docsrag.core.outcomes import DROPPED, Changed, Skipped
from docsrag.extensions.workers import workers_of
from docsrag.items import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.pipelines.edits import follow_edits
from docsrag.pipelines.records import make_record
from docsrag.run.context import RunContext


class ChunkPipeline(PagePipeline):
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        arguments = context.source.arguments
        self._workers = workers_of(crawler)
        self._sizes = arguments.max_tokens, arguments.overlap_tokens

    async def process_item(self, page: Page) -> Page:
        if page.document and not page.outcome:
            page.chunks = await self._workers.run(chunk, page.document, *self._sizes)
            page.unedited = tuple(made.text for made in page.chunks)
        return page


class HashPipeline(PagePipeline):
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._source = context.source

    async def process_item(self, page: Page) -> Page:
        if page.outcome or not page.document:
            return page
        if page.unedited != tuple(chunk.text for chunk in page.chunks):
            max_tokens = self._source.arguments.max_tokens
            page.document, page.chunks = follow_edits(page.document, page.chunks, max_tokens)
        if page.chunks:
            record, page.rows = make_record(page, page.document, self._source.settings_hash)
            page.outcome = Changed(record)
        else:
            page.outcome = Skipped(DROPPED)
        return page
