"""docsrag from Python: crawl, index, search and convert.

Each function blocks until it is done, and may be called any number of times, also from within a
running event loop. `output_dir` is the folder that holds the corpora: by default
`DOCSRAG_OUTPUT_DIR`, the one that `docsrag.toml` names, or else `output`. A bad argument raises
`UsageProblem`, and a corpus, store or service that cannot be used raises `StorageProblem`.

The modules here import what is heavy only when it is needed, so that a search starts quickly.
"""

from docsrag.api.adding import Added, add
from docsrag.api.converting import chunk, convert, explain
from docsrag.api.crawling import Summary, crawl, reprocess
from docsrag.api.health import CorpusStatus, status
from docsrag.api.history import Changes, CorpusInfo, changes, corpora, diff
from docsrag.api.indexing import IndexResult, index
from docsrag.api.reading import OutlineEntry, Passage, outline, passage, read
from docsrag.api.searching import ask, search
from docsrag.api.syncing import SyncResult, sync
from docsrag.core.document import Chunk, Document
from docsrag.core.errors import PageError, StorageProblem, UsageProblem
from docsrag.items import Row
from docsrag.search.query import Hit

__all__ = [
    "Added",
    "Changes",
    "Chunk",
    "CorpusInfo",
    "CorpusStatus",
    "Document",
    "Hit",
    "IndexResult",
    "OutlineEntry",
    "PageError",
    "Passage",
    "Row",
    "StorageProblem",
    "Summary",
    "SyncResult",
    "UsageProblem",
    "add",
    "ask",
    "changes",
    "chunk",
    "convert",
    "corpora",
    "crawl",
    "diff",
    "explain",
    "index",
    "outline",
    "passage",
    "read",
    "reprocess",
    "search",
    "status",
    "sync",
]
