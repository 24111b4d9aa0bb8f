"""The usual search over a peer's chunks: BM25, a vector a chunk, and both fused by rank."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy

from benchmarks.measuring import Chunks, chunks_in
from docsrag.search.vectors.embedders import DEFAULT_MODEL, LocalEmbedder
from docsrag.search.vectors.usage import Usage

_BATCH = 16


class UsualSearch:
    def __init__(self, folder: Path) -> None:
        self._chunks = chunks_in(folder)
        self._texts = [chunk["markdownChunk"] for chunk in self._chunks]
        self._words, self._vectors = folder / "words.sqlite", folder / "vectors.npy"
        self._embedder = LocalEmbedder(DEFAULT_MODEL, Usage())

    def index_words(self) -> None:
        with closing(sqlite3.connect(self._words)) as index, index:
            index.execute("CREATE VIRTUAL TABLE words USING fts5(t, tokenize=porter, content='')")
            index.executemany("INSERT INTO words (rowid, t) VALUES (?, ?)", enumerate(self._texts))

    def index_vectors(self) -> None:
        """Texts of one length go together, so that the model pads little."""
        order = sorted(range(len(self._texts)), key=lambda n: len(self._texts[n]))
        vectors = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            made = self._embedder.embed([self._texts[n][:4000] for n in batch])
            vectors.update(zip(batch, made, strict=True))
        numpy.save(self._vectors, numpy.array([vectors[n] for n in sorted(vectors)], "float32"))

    def by_keywords(self, query: str, count: int) -> Chunks:
        return [self._chunks[n] for n in self._best_by_words(query, count)]

    def hybrid(self, query: str, count: int) -> Chunks:
        similarity = numpy.load(self._vectors) @ self._embedder.embed_query(query)
        nearest = numpy.argsort(-similarity)[:count].tolist()
        fused: dict[int, float] = defaultdict(float)
        for rank, n in [*enumerate(nearest), *enumerate(self._best_by_words(query, count))]:
            fused[n] += 1 / (60 + rank)
        return [self._chunks[n] for n in sorted(fused, key=lambda n: -fused[n])]

    def _best_by_words(self, query: str, count: int) -> list[int]:
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        with closing(sqlite3.connect(self._words)) as index:
            found = index.execute(
                "SELECT rowid FROM words(?) ORDER BY rank LIMIT ?", [terms, count]
            )
            return [n for (n,) in found]
