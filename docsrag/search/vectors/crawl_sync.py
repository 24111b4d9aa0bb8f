"""With DOCSRAG_STORE set, the crawl keeps that store in step, a page at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from docsrag.core.pages import StoredPage
from docsrag.core.urls import page_key
from docsrag.corpus.files.layout import CHUNKS_FILE, pages_in
from docsrag.corpus.recovery import record_from_rows
from docsrag.corpus.state.corpus import Corpus
from docsrag.options.config import Config
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.indexing import finish_sync
from docsrag.search.vectors.collection import Collection
from docsrag.search.vectors.sync import Sync


class CrawlSync:
    def __init__(self, corpus: Corpus, config: Config) -> None:
        self._corpus, self._config = corpus, config
        self._collection = Collection(config.store, corpus.folder.name)
        self.sync = Sync(self._collection, config.embedder, config.output_dir)
        self._thread = ThreadPoolExecutor(1)

    def adopt(self, run: str) -> None:
        """Take in the pages that only the store has, so that they are checked like any other.

        That is how a machine whose disk does not last can still refresh.
        """
        corpus = self._corpus
        known = {page.key for page in corpus.page_columns("key")} | set(
            map(page_key, corpus.removed_urls())
        )
        for url, records in self.sync.held.items():
            if page_key(url) not in known and (lines := list(self._collection.rows(records))):
                known.add(page_key(url))
                with corpus.transaction():
                    corpus.save(run, record_from_rows(url, lines), None)

    async def put(self, record: StoredPage) -> None:
        lines = record.rows.decode().split("\n")[:-1]
        await self._in_thread(lambda: self.sync.write(self.sync.stale(record.url, lines)))

    async def finish(self) -> None:
        """Once the corpus's files are written: whatever is left, removals, and keywords."""
        removed = self._corpus.removed_urls()
        await self._in_thread(lambda: self._finish(removed))

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _finish(self, removed: list[str]) -> None:
        sync, folder = self.sync, self._corpus.folder
        sync.write(
            passage for page in pages_in(folder / CHUNKS_FILE) for passage in sync.stale(*page)
        )
        indexed = IndexedCorpus(folder.parent, folder.name, self._config.store)
        indexed.mend_keywords()
        finish_sync(indexed, sync, removed)

    async def _in_thread(self, work: Callable[[], None]) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, work)
