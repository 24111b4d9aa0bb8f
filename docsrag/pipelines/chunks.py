"""From a Document to chunks, and from chunks to rows with their hashes."""

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from docsrag.chunking import chunk
from docsrag.core.document import Chunk
from docsrag.core.outcomes import DROPPED, Changed, Skipped
from docsrag.extensions.workers import workers_of
from docsrag.items import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.pipelines.edits import follow_edits
from docsrag.pipelines.records import make_record
from docsrag.run.context import RunContext


class ChunkPipeline(PagePipeline):
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        arguments = context.options.arguments
        self._workers = workers_of(crawler)
        self._sizes = arguments.max_tokens, arguments.overlap_tokens

    async def process_item(self, page: Page) -> Page:
        if page.document and not page.outcome:
            if not page.chunks:  # they may have come with the document
                page.chunks = await self._workers.run(chunk, page.document, *self._sizes)
            page.unedited = tuple(made.text for made in page.chunks)
        return page


class HashPipeline(PagePipeline):
    ends_edits = True

    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._options = context.options

    async def process_item(self, page: Page) -> Page:
        if page.outcome or not page.document:
            return page
        document, page.chunks = page.document, list(map(_as_chunk, page.chunks))
        if page.unedited != tuple(chunk.text for chunk in page.chunks):
            max_tokens = self._options.arguments.max_tokens
            document, page.chunks = follow_edits(document, page.chunks, max_tokens)
        if page.chunks:
            record, rows = make_record(page, document, self._options.settings_hash)
            page.outcome = Changed(record)
            page.inner_anchors = {
                name: (row.chunkId, depth)
                for made, row in zip(page.chunks, rows, strict=True)
                for name, depth in made.inner_anchors
            }
        else:
            page.outcome = Skipped(DROPPED)
        return page


def _as_chunk(added: object) -> Chunk:
    """A user's pipeline may add any item that has a `text`."""
    return added if isinstance(added, Chunk) else Chunk(ItemAdapter(added)["text"])
