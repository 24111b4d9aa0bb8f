"""From a Document to chunks, and from chunks to rows with their hashes."""

from dataclasses import replace

from itemadapter import ItemAdapter

from docsrag.chunking import chunk
from docsrag.core.document import Chunk
from docsrag.core.metadata import Metadata
from docsrag.core.outcomes import DROPPED, Changed, Skipped
from docsrag.items import Page
from docsrag.pipelines import PagePipeline
from docsrag.pipelines.edits import follow_edits
from docsrag.pipelines.records import make_record


class ChunkPipeline(PagePipeline):
    async def process(self, page: Page) -> None:
        if page.outcome or not page.document:
            return
        if not page.chunks:  # the chunks may have come with the document
            sizes = self._run.arguments.max_tokens, self._run.arguments.overlap_tokens
            page.chunks = await self._run.workers.run(chunk, page.document, *sizes)
        page.unedited = tuple(made.text for made in page.chunks)
        page.metadata = dict(page.document.about.metadata.fields)


class HashPipeline(PagePipeline):
    async def process(self, page: Page) -> Changed | Skipped | None:
        if page.outcome or not page.document:
            return None
        document, page.chunks = page.document, list(map(_as_chunk, page.chunks))
        if page.unedited != tuple(chunk.text for chunk in page.chunks):
            max_tokens = self._run.arguments.max_tokens
            document, page.chunks = follow_edits(document, page.chunks, max_tokens)
        if self._run.options.pipelines:
            about = replace(document.about, metadata=_vetted(page, document.about.metadata))
            document = replace(document, about=about)
        if not page.chunks:
            return Skipped(DROPPED)
        record, rows = make_record(page, document, self._run.options.settings_hash)
        page.inner_anchors = {
            name: (row.chunkId, depth)
            for made, row in zip(page.chunks, rows, strict=True)
            for name, depth in made.inner_anchors
        }
        return Changed(record)


def _vetted(page: Page, read: Metadata) -> Metadata:
    """What a pipeline takes out of the chunks must not stay in the metadata unseen."""
    if page.keeps_metadata:
        return Metadata.of(page.metadata.items(), is_whole=read.is_whole)
    return Metadata(is_whole=read == Metadata())


def _as_chunk(added: object) -> Chunk:
    """A user's pipeline may add any item that has a `text`."""
    return added if isinstance(added, Chunk) else Chunk(ItemAdapter(added)["text"])
