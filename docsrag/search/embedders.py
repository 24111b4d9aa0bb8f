"""Text to vectors, locally or through an OpenAI-compatible endpoint, and never twice."""

import os
import sqlite3
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

from docsrag.core.errors import ServiceProblem, StorageProblem
from docsrag.core.extras import require
from docsrag.search.services import Service, TooLarge

Vector = list[float]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CACHE_FILE = "embeddings.sqlite"

_BATCH_TEXTS = 64
_BATCH_CHARACTERS = 24_000


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> list[Vector]: ...

    def embed_query(self, query: str) -> Vector: ...


def model_name(typed: str) -> str:
    return (
        DEFAULT_MODEL
        if typed.lower().rpartition("/")[2] in ("", "all-minilm-l6-v2") and ":" not in typed
        else typed
    )


def make_embedder(name: str) -> Embedder:
    return RemoteEmbedder(name) if name.startswith("openai:") else LocalEmbedder(name)


class LocalEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        # A quantised model scales by its whole batch: one at a time, a text has one vector.
        return [vector.tolist() for vector in self._model.passage_embed(texts, batch_size=1)]

    def embed_query(self, query: str) -> Vector:
        return list(next(iter(self._model.query_embed(query))).tolist())

    @cached_property
    def _model(self) -> Any:
        models = require("fastembed", "vectors").TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        if self.name.lower() not in (
            known["model"].lower() for known in models.list_supported_models()
        ):
            file = "onnx/model_quantized.onnx" if self.name == DEFAULT_MODEL else "onnx/model.onnx"
            models.add_custom_model(
                self.name, PoolingType.MEAN, True, ModelSource(hf=self.name), 0, file
            )
        # fastembed's own default is a folder that the system empties.
        folder = os.environ.get("FASTEMBED_CACHE_PATH") or Path.home() / ".cache/docsrag/models"
        try:
            return models(self.name, cache_dir=str(folder))
        except Exception as error:
            raise ServiceProblem(f"Cannot load the model {self.name}: {error}") from error


class RemoteEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._service = Service.openai("EMBED")
        self._most = _BATCH_TEXTS

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        vectors: list[Vector] = []
        while len(vectors) < len(texts):
            batch = texts[len(vectors) : len(vectors) + self._most]
            try:
                vectors += self._ask(batch)
            except TooLarge:
                if len(batch) == 1:
                    raise
                self._most = len(batch) // 2
        return vectors

    def embed_query(self, query: str) -> Vector:
        return self._ask([query])[0]

    def _ask(self, texts: Sequence[str]) -> list[Vector]:
        reply = self._service.call(
            "/embeddings", {"model": self.name.partition(":")[2], "input": list(texts)}
        )
        try:
            by_index = {
                item["index"]: list(map(float, item["embedding"])) for item in reply["data"]
            }
            return [by_index[index] for index in range(len(texts))]
        except (KeyError, TypeError, ValueError):
            raise self._service.problem("did not answer with a vector for each text") from None


class CachedEmbedder:
    """Every vector made is committed at once, which is also how an interrupted run resumes."""

    def __init__(self, embedder: Embedder, output_dir: Path) -> None:
        self.name, self.embedded = embedder.name, 0
        self._embedder, self._path = embedder, output_dir / CACHE_FILE

    def embed(self, texts: Sequence[str], progress: Callable[[int], object] = int) -> list[Vector]:
        """`progress` is told the length of each batch that had to be embedded."""
        try:
            with closing(self._open()) as cache:
                known = {text: self._lookup(cache, text) for text in dict.fromkeys(texts)}
                for batch in _batches([text for text, vector in known.items() if not vector]):
                    vectors = [array("f", vector) for vector in self._embedder.embed(batch)]
                    with cache:
                        pairs = zip(map(self._key, batch), map(bytes, vectors), strict=True)
                        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
                    known.update(zip(batch, map(list, vectors), strict=True))
                    self.embedded += len(batch)
                    progress(sum(map(len, batch)))
        except sqlite3.Error as error:
            raise StorageProblem(f"Cannot use {self._path}: {error}.") from error
        return [known[text] for text in texts]

    def missing(self, texts: Iterator[str]) -> int:
        """The length of all that would have to be embedded."""
        with closing(self._open()) as cache:
            return sum({self._key(t): len(t) for t in texts if not self._lookup(cache, t)}.values())

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(self._path, timeout=120)
        cache.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
        )
        return cache

    def _key(self, text: str) -> bytes:
        return sha256(f"{self.name}\n{text}".encode()).digest()

    def _lookup(self, cache: sqlite3.Connection, text: str) -> Vector:
        found = cache.execute(
            "SELECT vector FROM vectors WHERE key = ?", [self._key(text)]
        ).fetchone()
        return list(array("f", found[0])) if found else []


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
