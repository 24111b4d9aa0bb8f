"""Qdrant: `qdrant://FOLDER`, or `qdrant+http://HOST:PORT` with QDRANT_API_KEY if it needs one."""

import atexit
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from docsrag.core.extras import require
from docsrag.search.embedders import Vector
from docsrag.search.stores.base import Record, RecordDigest, Store


@cache  # a folder takes one client at a time
def connect(url: str) -> Store:
    client = require("qdrant_client", "qdrant").QdrantClient
    kind, _, place = url.partition("://")
    if "+" in kind:
        return Qdrant(client(url=url.partition("+")[2], api_key=os.environ.get("QDRANT_API_KEY")))
    return Qdrant(client(path=str(Path(place).expanduser()), force_disable_check_same_thread=True))


def _points(ids: Sequence[str]) -> list[str]:
    """Qdrant's ids are UUIDs."""
    return [str(uuid5(NAMESPACE_OID, id)) for id in ids]


class Qdrant(Store):
    def __init__(self, client: Any) -> None:
        self._client, self._models = client, require("qdrant_client.models", "qdrant")
        atexit.register(client.close)

    def collections(self) -> list[str]:
        return [collection.name for collection in self._client.get_collections().collections]

    def create(self, collection: str, dimensions: int) -> None:
        vectors = self._models.VectorParams(size=dimensions, distance="Cosine")
        self._client.create_collection(collection, vectors)
        if self._client.init_options.get("url"):  # a server may refuse to filter without it
            self._client.create_payload_index(collection, "url", "keyword")

    def drop(self, collection: str) -> None:
        self._client.delete_collection(collection)

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        offset, fields = None, list(RecordDigest._fields)
        while True:
            points, offset = self._client.scroll(
                collection, limit=2000, offset=offset, with_payload=fields
            )
            yield from (RecordDigest(**point.payload) for point in points)
            if offset is None:
                return

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        points = self._client.retrieve(collection, _points(ids), with_vectors=True)
        return [Record(**point.payload, vector=point.vector) for point in points]

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        payloads = [record._asdict() for record in records]
        vectors = [payload.pop("vector") for payload in payloads]
        ids = _points([record.id for record in records])
        self._client.upsert(
            collection, self._models.Batch(ids=ids, vectors=vectors, payloads=payloads)
        )

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._client.delete(collection, _points(ids))

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        within = (
            self._models.Filter(must=[{"key": "url", "match": {"any": list(urls)}}])
            if urls
            else None
        )
        found = self._client.query_points(
            collection, vector, query_filter=within, limit=limit, with_payload=["id"]
        )
        return {point.payload["id"]: point.score for point in found.points}
