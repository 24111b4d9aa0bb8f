"""Pinecone: `pinecone://INDEX_HOST` with PINECONE_API_KEY. A collection is a namespace."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from docsrag.core.errors import UsageProblem
from docsrag.core.extras import require
from docsrag.search.embedders import Vector
from docsrag.search.stores.base import Record, RecordDigest, Store, batched

# Pinecone takes 40 KB of metadata a record and 2 MB a request. JSON may spend six bytes on a
# character, so a longer row goes on in further records, which have no URL and match no query.
_PART_CHARACTERS = 6000
_REQUEST_BYTES = 1_800_000
_IDS_IN_A_URL = 100


def connect(url: str) -> Store:
    kind, _, host = url.partition("://")
    if not (key := os.environ.get("PINECONE_API_KEY")):
        raise UsageProblem("Set PINECONE_API_KEY to use a Pinecone store.")
    scheme = kind.partition("+")[2] or "https"
    return Pinecone(
        require("pinecone", "pinecone").Pinecone(api_key=key).Index(host=f"{scheme}://{host}")
    )


def _parts(id: str, count: int) -> list[str]:
    return [f"{id}~{number}" for number in range(1, count)]


class Pinecone(Store):
    def __init__(self, index: Any) -> None:
        self._index = index

    def collections(self) -> list[str]:
        return list(self._index.describe_index_stats().namespaces)

    def create(self, collection: str, dimensions: int) -> None:
        if (held := self._index.describe_index_stats().dimension) != dimensions:
            raise UsageProblem(
                f"The Pinecone index has {held} dimensions, and the model {dimensions}."
            )

    def drop(self, collection: str) -> None:
        self._index.delete(delete_all=True, namespace=collection)

    def _fetch(self, collection: str, ids: Sequence[str]) -> dict[str, Any]:
        replies = (
            self._index.fetch(ids=batch, namespace=collection)
            for batch in batched(ids, _IDS_IN_A_URL)
        )
        return {id: found for reply in replies for id, found in reply.vectors.items()}

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        for page in self._index.list(namespace=collection):
            ids = [listed.id for listed in page.vectors if "~" not in listed.id]
            for id, found in self._fetch(collection, ids).items():
                yield RecordDigest(id, found.metadata["url"], found.metadata["digest"])

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        records = []
        for id, found in self._fetch(collection, ids).items():
            fields = found.metadata
            rest = self._fetch(collection, names := _parts(id, int(fields["parts"])))
            row = fields["row"] + "".join(rest[name].metadata["row"] for name in names)
            records.append(Record(id, fields["url"], fields["digest"], row, list(found.values)))
        return records

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        before = self._fetch(collection, [record.id for record in records])
        batch: list[dict[str, Any]] = []
        size, surplus = 0, []
        for id, url, digest, row, vector in records:
            first, *rest = [
                row[at : at + _PART_CHARACTERS] for at in range(0, len(row) or 1, _PART_CHARACTERS)
            ]
            fields = {"url": url, "digest": digest, "row": first, "parts": 1 + len(rest)}
            # A row's first record is written last, so a row that can be found is whole.
            pieces = [
                *zip(_parts(id, 1 + len(rest)), ({"row": part} for part in rest), strict=True),
                (id, fields),
            ]
            for name, metadata in pieces:
                piece = {"id": name, "values": vector, "metadata": metadata}
                if (size := size + (length := len(json.dumps(piece)))) > _REQUEST_BYTES or len(
                    batch
                ) == 1000:
                    self._index.upsert(vectors=batch, namespace=collection)
                    batch, size = [], length
                batch.append(piece)
            surplus += (
                _parts(id, int(before[id].metadata["parts"]))[len(rest) :] if id in before else []
            )
        self._index.upsert(vectors=batch, namespace=collection)
        self._delete(collection, surplus)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        held = self._fetch(collection, ids).items()
        self._delete(
            collection,
            [*ids, *(p for id, found in held for p in _parts(id, int(found.metadata["parts"])))],
        )

    def _delete(self, collection: str, ids: list[str]) -> None:
        for batch in batched(ids, 1000):
            self._index.delete(ids=batch, namespace=collection)

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        within = {"url": {"$in": list(urls)} if urls else {"$exists": True}}
        found = self._index.query(
            top_k=min(limit, 10_000), vector=vector, namespace=collection, filter=within
        )
        return {match.id: match.score for match in found.matches}
