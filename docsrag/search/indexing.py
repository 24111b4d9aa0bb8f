"""`docsrag index` for one corpus: keywords first, so that search works at once, then vectors."""

import json
from collections import Counter
from collections.abc import Callable, Iterator

from docsrag.corpus.files.layout import CHUNKS_FILE, pages_in, store_folder
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.stores import without_secrets
from docsrag.search.vectors.embedders import DEFAULT_MODEL, MULTILINGUAL_MODEL
from docsrag.search.vectors.sync import Passage, Sync

# Called with the total length of the text to embed. What it returns is called after each batch.
Progress = Callable[[int], Callable[[int], object]]


def index_vectors(
    indexed: IndexedCorpus, removed: list[str], model: str, progress: Progress, *, rebuild: bool
) -> Sync:
    """`removed` are the URLs of the pages that runs have removed."""
    lost_model = indexed.mend_vectors()
    sync = Sync(indexed.collection, model or lost_model, indexed.folder.parent, rebuild=rebuild)
    indexed.index_file.put_facts({"model": sync.embedder.name, "store": _remembered(indexed)})

    def stale() -> Iterator[Passage]:
        for url, lines in pages_in(indexed.folder / CHUNKS_FILE):
            yield from sync.stale(url, lines)

    total = sync.embedder.missing(passage.text for passage in stale())
    sync.write(stale(), progress(total))
    finish_sync(indexed, sync, removed)
    return sync


def finish_sync(indexed: IndexedCorpus, sync: Sync, removed: list[str]) -> None:
    sync.finish(removed)
    indexed.note_vectors(sync.manifest, _remembered(indexed))


def _remembered(indexed: IndexedCorpus) -> str:
    """So that a search needs no `--store`. The default is not written down: folders get moved."""
    url = indexed.store_url
    if folder := store_folder(url):
        url = f"{url.partition('://')[0]}://{folder}"
    return "" if url == indexed.default_store else without_secrets(url)


def language_advice(indexed: IndexedCorpus, model: str) -> str:
    """The default model knows English alone."""
    foreign: Counter[bool] = Counter()
    for _, lines in pages_in(indexed.folder / CHUNKS_FILE):
        row = json.loads(lines[0])
        letters = [char for char in row["markdownChunk"] if char.isalpha()]
        by_script = 5 * sum(not char.isascii() for char in letters) > len(letters)
        foreign[by_script or row["language"].lower()[:2] not in ("", "en")] += 1
    if model != DEFAULT_MODEL or foreign[True] <= foreign[False]:
        return ""
    return (
        f"{indexed.name} is mostly not in English, the only language of the default model. For a "
        f"multilingual one: docsrag index {indexed.name} --embedder {MULTILINGUAL_MODEL} --rebuild"
    )
