"""Every vector that was made, so that no text is embedded twice."""

import logging
import sqlite3
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from hashlib import sha256
from operator import methodcaller
from pathlib import Path
from typing import TypeVar

from docsrag.core.errors import StorageProblem
from docsrag.corpus.layout import is_damage
from docsrag.search.embedders import Embedder, Vector

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

CACHE_FILE = "embeddings.sqlite"

_INSERT = "INSERT OR IGNORE INTO vectors VALUES (?, ?)"
_BATCH_TEXTS = 64
_BATCH_CHARACTERS = 24_000


class CachedEmbedder:
    """Every vector made is committed at once, which is also how an interrupted run resumes."""

    def __init__(self, embedder: Embedder, output_dir: Path) -> None:
        self.name, self.usage, self.embedded = embedder.name, embedder.usage, 0
        self._embedder, self._path = embedder, output_dir / CACHE_FILE

    def embed(self, texts: Sequence[str], progress: Callable[[int], object] = int) -> list[Vector]:
        """`progress` is told the length of each batch that had to be embedded."""
        known = self._using(lambda cache: {text: self._lookup(cache, text) for text in texts})
        for batch in _batches([text for text, vector in known.items() if not vector]):
            vectors = [array("f", vector) for vector in self._embedder.embed(batch)]
            pairs = list(zip(map(self._key, batch), map(bytes, vectors), strict=True))
            self._using(methodcaller("executemany", _INSERT, pairs))
            known.update(zip(batch, map(list, vectors), strict=True))
            self.embedded += len(batch)
            progress(sum(map(len, batch)))
        return [known[text] for text in texts]

    def missing(self, texts: Iterator[str]) -> int:
        """The length of all that would have to be embedded."""
        lengths = {self._key(text): len(text) for text in texts}
        return self._using(
            lambda cache: sum(n for key, n in lengths.items() if not _stored(cache, key))
        )

    def _using(self, work: Callable[[sqlite3.Connection], Result], *, mend: bool = True) -> Result:
        try:
            with closing(self._open()) as cache, cache:
                return work(cache)
        except sqlite3.Error as error:
            if not (mend and is_damage(error)):
                raise StorageProblem(f"Cannot use {self._path}: {error}.") from error
        logger.warning("%s is damaged, and is begun again.", self._path)
        self._path.unlink()
        return self._using(work, mend=False)

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(self._path, timeout=120)
        cache.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
        )
        return cache

    def _key(self, text: str) -> bytes:
        usage = self.usage
        model = self.name if usage.pooling == "MEAN" else f"{self.name} {usage.pooling}"
        return sha256(f"{model}\n{usage.passage_prefix}{text}".encode()).digest()

    def _lookup(self, cache: sqlite3.Connection, text: str) -> Vector:
        return list(array("f", _stored(cache, self._key(text))))


def _stored(cache: sqlite3.Connection, key: bytes) -> bytes:
    found = cache.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
    return found[0] if found else b""


def _batches(texts: list[str]) -> Iterator[list[str]]:
    """Texts of like length go together, as a server pads each to the longest."""
    batch: list[str] = []
    for text in sorted(texts, key=len):
        if len(batch) == _BATCH_TEXTS or (
            batch and (len(batch) + 1) * len(text) > _BATCH_CHARACTERS
        ):
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch
