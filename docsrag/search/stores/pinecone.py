"""Pinecone: `pinecone://INDEX_HOST` with PINECONE_API_KEY. A collection is a namespace.

Pinecone gives a record's metadata only with its vector, and charges for what it sends. So the
digests are kept once more, packed into a few records: the ledger. A write deletes the ledger
first, and the end of a sync writes it again, so a ledger that is there is right.
"""

import json
import os
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from docsrag.core.errors import UsageProblem
from docsrag.core.extras import require
from docsrag.search.stores.base import Record, RecordDigest, Store, batched, in_parts, part_ids
from docsrag.search.vectors.embedders import Vector

# Pinecone takes 40 KB of metadata a record and 2 MB a request. JSON may spend six bytes on a
# character, so a longer row goes on in further records, which have no URL and match no query.
_PART_CHARACTERS = 6000
_REQUEST_BYTES, _REQUEST_RECORDS = 1_800_000, 1000
_IDS_IN_A_URL = 100
_LEDGER = "~ledger1."  # 1 is its format
_LEDGER_CHARACTERS = 39_000


def connect(url: str) -> Store:
    kind, _, host = url.partition("://")
    if not (key := os.environ.get("PINECONE_API_KEY")):
        raise UsageProblem("Set PINECONE_API_KEY to use a Pinecone store.")
    scheme = kind.partition("+")[2] or "https"
    return Pinecone(
        require("pinecone", "pinecone").Pinecone(api_key=key).Index(host=f"{scheme}://{host}")
    )


class Pinecone(Store):
    def __init__(self, index: Any) -> None:
        self._index = index
        self._digests: dict[str, dict[str, RecordDigest]] = {}  # of the collections scanned
        self._unledgered: set[str] = set()  # the collections that need a new ledger
        self._cleared: set[str] = set()  # the collections whose old ledger has been deleted

    def collections(self) -> list[str]:
        return list(self._index.describe_index_stats().namespaces)

    def create(self, collection: str, dimensions: int) -> None:
        held = self._index.describe_index_stats()
        if held.dimension != dimensions or held.metric not in (None, "cosine"):
            raise UsageProblem(
                f"The model needs a Pinecone index of dense vectors, with {dimensions} dimensions "
                f"and the cosine metric. This one has {held.dimension or 'no'} dimensions, and the "
                f"metric {held.metric}."
            )
        self._digests[collection] = {}

    def drop(self, collection: str) -> None:
        self._index.delete(delete_all=True, namespace=collection)
        self._digests.pop(collection, None)

    def _fetch(self, collection: str, ids: Iterable[str]) -> dict[str, Any]:
        replies = (
            self._index.fetch(ids=batch, namespace=collection)
            for batch in batched(ids, _IDS_IN_A_URL)
        )
        return {id: found for reply in replies for id, found in reply.vectors.items()}

    def _ids(self, collection: str, prefix: str | None = None) -> list[str]:
        pages = self._index.list(namespace=collection, prefix=prefix)
        return [listed.id for page in pages for listed in page.vectors]

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        ids = self._ids(collection)
        known = self._read_ledger(collection, [id for id in ids if id.startswith(_LEDGER)])
        ids = [id for id in ids if "~" not in id]
        for batch in batched((id for id in ids if id not in known), _IDS_IN_A_URL):
            for id, found in self._fetch(collection, batch).items():
                known[id] = RecordDigest(id, found.metadata["url"], found.metadata["digest"])
        self._digests[collection] = {id: known[id] for id in ids if id in known}
        return iter(list(self._digests[collection].values()))

    def _read_ledger(self, collection: str, ids: list[str]) -> dict[str, RecordDigest]:
        parts = self._fetch(collection, ids)
        try:
            packed = b64decode("".join(parts[id].metadata["row"] for id in sorted(parts)))
            return {row[0]: RecordDigest(*row) for row in json.loads(zlib.decompress(packed))}
        except (ValueError, zlib.error):  # there is none, or only a part of one
            self._unledgered.add(collection)
            return {}

    def _delete_ledger(self, collection: str) -> None:
        if collection not in self._cleared:
            self._delete(collection, self._ids(collection, _LEDGER))
            self._cleared.add(collection)
        self._unledgered.add(collection)

    def tidy(self, collection: str) -> None:
        if collection not in self._unledgered or collection not in self._digests:
            return
        self._delete_ledger(collection)
        rows = sorted(self._digests[collection].values(), key=lambda row: row.url)
        packed = b64encode(zlib.compress(json.dumps(rows).encode())).decode()
        anywhere = [1.0] * self._index.describe_index_stats().dimension
        parts = enumerate(in_parts(packed, _LEDGER_CHARACTERS))
        self._write(collection, ((f"{_LEDGER}{n:06}", anywhere, {"row": p}) for n, p in parts))
        self._unledgered.remove(collection)
        self._cleared.remove(collection)

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        records = []
        for id, found in self._fetch(collection, ids).items():
            fields = found.metadata
            rest = self._fetch(collection, names := part_ids(id, int(fields["parts"])))
            row = fields["row"] + "".join(rest[name].metadata["row"] for name in names)
            records.append(Record(id, fields["url"], fields["digest"], row, list(found.values)))
        return records

    def _further_ids(self, collection: str, ids: Iterable[str]) -> list[str]:
        held = self._fetch(collection, ids).items()
        return [part for id, found in held for part in part_ids(id, int(found.metadata["parts"]))]

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        self._delete_ledger(collection)
        before = self._further_ids(collection, (record.id for record in records))
        pieces: list[tuple[str, Vector, dict[str, Any]]] = []
        for id, url, digest, row, vector in records:
            first, *rest = in_parts(row, _PART_CHARACTERS)
            further = zip(part_ids(id, 1 + len(rest)), rest, strict=True)
            # A row's first record is written last, so a row that can be found is whole.
            pieces += ((name, vector, {"row": part}) for name, part in further)
            fields = {"url": url, "digest": digest, "row": first, "parts": 1 + len(rest)}
            pieces.append((id, vector, fields))
        self._write(collection, pieces)
        self._delete(collection, sorted(set(before).difference(id for id, *_ in pieces)))
        self._digests.get(collection, {}).update((r.id, RecordDigest(*r[:3])) for r in records)

    def _write(self, collection: str, pieces: Iterable[tuple[str, Vector, dict[str, Any]]]) -> None:
        batch: list[dict[str, Any]] = []
        size = 0
        for id, vector, metadata in pieces:
            piece = {"id": id, "values": vector, "metadata": metadata}
            length = len(json.dumps(piece))
            if size + length > _REQUEST_BYTES or len(batch) == _REQUEST_RECORDS:
                self._index.upsert(vectors=batch, namespace=collection)
                batch, size = [], 0
            batch.append(piece)
            size += length
        self._index.upsert(vectors=batch, namespace=collection)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._delete_ledger(collection)
        self._delete(collection, [*ids, *self._further_ids(collection, ids)])
        for id in ids:
            self._digests.get(collection, {}).pop(id, None)

    def _delete(self, collection: str, ids: list[str]) -> None:
        for batch in batched(ids, _REQUEST_RECORDS):
            self._index.delete(ids=batch, namespace=collection)

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        within = {"url": {"$in": list(urls)} if urls else {"$exists": True}}
        found = self._index.query(
            top_k=min(limit, 10_000), vector=vector, namespace=collection, filter=within
        )
        return {match.id: match.score for match in found.matches}
