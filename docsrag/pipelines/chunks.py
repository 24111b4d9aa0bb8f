"""From a Document to chunks, and from chunks to rows with their hashes."""

from docsrag.chunking import chunk
from docsrag.core.pages import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.pipelines.records import make_record


class ChunkPipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        if page.document:
            sizes = self.run.arguments.max_tokens, self.run.arguments.overlap_tokens
            page.chunks = await self.run.workers.run(chunk, page.document, *sizes)


class HashPipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        if (
            self.run.corpus
            and page.bodies
            and not page.record
            and not page.error
            and not page.abandoned
        ):
            page.record, page.rows = make_record(page, self.run.settings_hash)
