"""Every vector that was made, so that no text is embedded twice."""

import logging
import sqlite3
import struct
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from docsrag.core.errors import StorageProblem
from docsrag.corpus.files.layout import is_damage
from docsrag.search.vectors.embedders import BATCH_TEXTS, Embedder, Vector

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

CACHE_FILE = "embeddings.sqlite"
# Format 1, which has no number, has a table `vectors` with 32 bits for each number; 2 has 16.
FORMAT_VERSION = 2

_BATCH_CHARACTERS = 24_000


class CachedEmbedder:
    """Every vector made is committed at once, which is also how an interrupted run resumes."""

    def __init__(self, embedder: Embedder, output_dir: Path, *, is_optional: bool = False) -> None:
        """An optional cache is not waited for, and is done without if it cannot be used."""
        self.name, self.usage, self.embedded = embedder.name, embedder.usage, 0
        self._embedder, self._path = embedder, output_dir / CACHE_FILE
        self._is_optional = is_optional

    def embed(self, texts: Sequence[str], progress: Callable[[int], object] = int) -> list[Vector]:
        """`progress` is told the length of each batch that had to be embedded."""
        keys = {text: self._key(text) for text in texts}
        known = self._using(lambda cache: _stored(cache, keys.values())) or {}
        for batch in _batches([text for text, key in keys.items() if key not in known]):
            vectors = map(_packed, self._embedder.embed(batch))
            made = {keys[text]: vector for text, vector in zip(batch, vectors, strict=True)}
            self._using(partial(_store, vectors=made.items()))
            known |= made
            self.embedded += len(batch)
            progress(sum(map(len, batch)))
        return [_unpacked(known[keys[text]]) for text in texts]

    def missing(self, texts: Iterator[str]) -> int:
        """The length of all that would have to be embedded."""
        lengths = {self._key(text): len(text) for text in texts}
        total = self._using(
            lambda cache: sum(n for key, n in lengths.items() if not _stored(cache, [key]))
        )
        return total or 0

    def _key(self, text: str) -> bytes:
        usage = self.usage
        model = self.name if usage.pooling == "MEAN" else f"{self.name} {usage.pooling}"
        return sha256(f"{model}\n{usage.passage_prefix}{text}".encode()).digest()

    def _using(
        self, work: Callable[[sqlite3.Connection], Result], *, mend: bool = True
    ) -> Result | None:
        try:
            with closing(self._open()) as cache, cache:
                return work(cache)
        except (sqlite3.Error, OSError) as error:
            if self._is_optional:
                return None
            if not (mend and is_damage(error)):
                raise StorageProblem(f"Cannot use {self._path}: {error}.") from error
        logger.warning("%s is damaged, and is begun again.", self._path)
        self._path.unlink()
        return self._using(work, mend=False)

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(self._path, timeout=0.1 if self._is_optional else 120)
        (version,) = cache.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise sqlite3.NotSupportedError("it has a newer format; upgrade docsrag to open it")
        if version < FORMAT_VERSION:
            _create_or_migrate(cache)
        return cache


def _create_or_migrate(cache: sqlite3.Connection) -> None:
    cache.create_function("halved", 1, lambda vector: _packed(array("f", vector)))
    cache.executescript(f"""
        BEGIN IMMEDIATE;
        CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
        CREATE TABLE IF NOT EXISTS half_vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
        INSERT OR IGNORE INTO half_vectors SELECT key, halved(vector) FROM vectors;
        DROP TABLE vectors;
        PRAGMA user_version = {FORMAT_VERSION};
        COMMIT;
        PRAGMA page_size = 16384;
        VACUUM;
    """)


def _stored(cache: sqlite3.Connection, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    query = "SELECT key, vector FROM half_vectors WHERE key = ?"
    return dict(found for key in keys for found in cache.execute(query, [key]))


def _store(cache: sqlite3.Connection, vectors: Iterable[tuple[bytes, bytes]]) -> None:
    cache.executemany("INSERT OR IGNORE INTO half_vectors VALUES (?, ?)", vectors)


def _packed(vector: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(vector)}e", *vector)


def _unpacked(packed: bytes) -> Vector:
    return list(struct.unpack(f"<{len(packed) // 2}e", packed))


def _batches(texts: list[str]) -> Iterator[list[str]]:
    """Texts of like length go together, as a server pads each to the longest."""
    batch: list[str] = []
    for text in sorted(texts, key=len):
        if len(batch) == BATCH_TEXTS or (
            batch and (len(batch) + 1) * len(text) > _BATCH_CHARACTERS
        ):
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch
