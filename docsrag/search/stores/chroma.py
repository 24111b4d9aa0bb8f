"""Chroma: `chroma://FOLDER`, or `chroma+http://HOST:PORT` with CHROMA_API_KEY if it needs one."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from docsrag.core.extras import require
from docsrag.search.embedders import Vector
from docsrag.search.stores.base import Record, RecordDigest, Store

_PAGE = 1000


def connect(url: str) -> Store:
    chromadb = require("chromadb", "chroma")
    settings = chromadb.Settings(anonymized_telemetry=False)
    kind, _, place = url.partition("://")
    if "+" not in kind:
        return Chroma(chromadb.PersistentClient(str(Path(place).expanduser()), settings))
    parts, secure = urlsplit(url), kind.endswith("https")
    headers = {"x-chroma-token": key} if (key := os.environ.get("CHROMA_API_KEY")) else None
    port = parts.port or (443 if secure else 8000)
    return Chroma(chromadb.HttpClient(parts.hostname, port, secure, headers, settings))


class Chroma(Store):
    def __init__(self, client: Any) -> None:
        self._client = client

    def _get(self, collection: str) -> Any:
        return self._client.get_collection(collection, embedding_function=None)

    def collections(self) -> list[str]:
        return [collection.name for collection in self._client.list_collections()]

    def create(self, collection: str, dimensions: int) -> None:
        index = {"hnsw": {"space": "cosine", "ef_search": 400}}
        self._client.get_or_create_collection(
            collection, configuration=index, embedding_function=None
        )

    def drop(self, collection: str) -> None:
        self._client.delete_collection(collection)

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        for offset in count(0, _PAGE):
            page = self._get(collection).get(include=["metadatas"], limit=_PAGE, offset=offset)
            if not page["ids"]:
                return
            yield from (
                RecordDigest(id, **fields)
                for id, fields in zip(page["ids"], page["metadatas"], strict=True)
            )

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        parts = ["metadatas", "documents", "embeddings"]
        found = self._get(collection).get(list(ids), include=parts)
        columns = zip(found["ids"], *(found[part] for part in parts), strict=True)
        return [
            Record(id, **fields, row=row, vector=vector.tolist())
            for id, fields, row, vector in columns
        ]

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        self._get(collection).upsert(
            [record.id for record in records],
            [record.vector for record in records],
            [{"url": record.url, "digest": record.digest} for record in records],
            [record.row for record in records],
        )

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._get(collection).delete(list(ids))

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        where = {"url": {"$in": list(urls)}} if urls else None
        found = self._get(collection).query(
            [vector], n_results=limit, where=where, include=["distances"]
        )
        return {
            id: 1 - distance
            for id, distance in zip(found["ids"][0], found["distances"][0], strict=True)
        }
