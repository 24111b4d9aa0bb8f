"""Making corpora searchable."""

import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from docsrag.api.places import Folder, Names, as_list, folder_of, open_library
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.library import Library

if TYPE_CHECKING:
    from docsrag.search.indexing import Progress

logger = logging.getLogger(__name__)

# Given a corpus's name, it gives what to tell of the progress of its embedding.
ShowProgress = Callable[[str], AbstractContextManager["Progress"]]


@dataclass
class IndexResult:
    name: str
    chunks: int
    keywords: int  # rows that were updated in the keyword index
    # The rest are None where no vectors were made.
    embedded: int | None = None
    written: int | None = None
    deleted: int | None = None
    store: str | None = None
    model: str | None = None


def index(
    corpora: Names = None,
    *,
    vectors: bool = True,
    embedder: str | None = None,
    rebuild: bool = False,
    store: str | None = None,
    output_dir: Folder = None,
    show_progress: ShowProgress | None = None,
) -> list[IndexResult]:
    """Index corpora, by default all: keywords, and then vectors. Only what changed is embedded.

    `embedder` and `store` default to `DOCSRAG_EMBEDDER` and `DOCSRAG_STORE`. `rebuild` replaces
    the vectors, as a new embedder needs.
    """
    here = Library(folder_of(output_dir))
    local = here.choose(as_list(corpora)) if corpora else here.every_version()
    embedder = os.environ.get("DOCSRAG_EMBEDDER", "") if embedder is None else embedder
    library = open_library(output_dir, store)
    chosen = library.choose([corpus.name for corpus in local])
    for corpus in chosen:
        corpus.mend_keywords()
    # Keyword search works for them all while the first is being embedded.
    results = list(map(_index_keywords, chosen))
    for corpus, result in zip(chosen, results, strict=True) if vectors else ():
        quiet = nullcontext(lambda total: lambda done: None)
        with show_progress(corpus.name) if show_progress else quiet as progress:
            _embed(corpus, result, embedder, progress, rebuild=rebuild)
    return results


def _index_keywords(corpus: IndexedCorpus) -> IndexResult:
    updated = corpus.catch_up()
    with corpus.keywords() as keywords:
        return IndexResult(corpus.name, keywords.count(), updated)


def _embed(
    indexed: IndexedCorpus, result: IndexResult, model: str, progress: "Progress", *, rebuild: bool
) -> None:
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation
    from docsrag.search.indexing import index_vectors, language_advice

    with Corpus.open(StateLocation(indexed.folder.parent), indexed.name, write=True) as corpus:
        indexed.catch_up()  # a crawl may have ended since
        sync = index_vectors(indexed, corpus.removed_urls(), model, progress, rebuild=rebuild)
    result.embedded, result.written, result.deleted = (
        sync.embedder.embedded,
        sync.written,
        sync.deleted,
    )
    result.store, result.model = str(indexed.collection), sync.embedder.name
    if advice := language_advice(indexed, sync.embedder.name):
        logger.warning("%s", advice)
