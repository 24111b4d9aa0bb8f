"""Qdrant: `qdrant://FOLDER`, or `qdrant+http://HOST:PORT` with QDRANT_API_KEY if it needs one."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from docsrag.core.extras import require
from docsrag.core.tls import tls_context
from docsrag.search.stores.base import Record, RecordDigest, Store
from docsrag.search.stores.folders import folder_store
from docsrag.search.vectors.embedders import Vector

_TIMEOUT = 120  # the client's own is 5 s, which a large write exceeds
_LONGEST_WAIT = 120  # for another process to let go of a folder


def connect(url: str) -> Store:
    client = require("qdrant_client", "qdrant").QdrantClient
    kind, _, place = url.partition("://")
    if "+" not in kind:
        return folder_store(place, _open_folder)
    key = os.environ.get("QDRANT_API_KEY")
    address = url.partition("+")[2]
    return Qdrant(client(url=address, api_key=key, timeout=_TIMEOUT, verify=tls_context()))


def _open_folder(folder: Path) -> Store:
    client = require("qdrant_client", "qdrant").QdrantClient
    deadline = time.monotonic() + _LONGEST_WAIT
    while True:
        try:
            return Qdrant(client(path=str(folder), force_disable_check_same_thread=True))
        except RuntimeError as error:
            if "already accessed" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.25)


def _points(ids: Sequence[str]) -> list[str]:
    """Qdrant's ids are UUIDs."""
    return [str(uuid5(NAMESPACE_OID, id)) for id in ids]


class Qdrant(Store):
    def __init__(self, client: Any) -> None:
        self._client, self._models = client, require("qdrant_client.models", "qdrant")

    def close(self) -> None:
        self._client.close()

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
