"""Chroma: `chroma://FOLDER`, or `chroma+http://HOST:PORT` with CHROMA_API_KEY if it needs one."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from docsrag.core.extras import require
from docsrag.search.stores.base import Record, RecordDigest, Store, batched, in_parts, part_ids
from docsrag.search.stores.folders import folder_store
from docsrag.search.vectors.embedders import Vector, cosine

# Chroma Cloud's limits, which every Chroma is kept to: 300 records to a request, and 16,384 bytes
# to a document. A longer row goes on in further records.
_AT_ONCE = 300
_DOCUMENT_BYTES = 16_384


def connect(url: str) -> Store:
    chromadb = require("chromadb", "chroma")
    settings = chromadb.Settings(anonymized_telemetry=False)
    kind, _, place = url.partition("://")
    if "+" not in kind:
        return folder_store(place, lambda path: Chroma(chromadb.PersistentClient(path, settings)))
    parts, secure = urlsplit(url), kind.endswith("https")
    host, port = parts.hostname, parts.port or (443 if secure else 8000)
    names = {name: os.environ.get(f"CHROMA_{name.upper()}") for name in ("tenant", "database")}
    given = {name: value for name, value in names.items() if value}
    if key := os.environ.get("CHROMA_API_KEY"):
        # This client asks the server for the key's own tenant and database.
        address = {"cloud_host": host, "cloud_port": port, "enable_ssl": secure}
        return Chroma(chromadb.CloudClient(**given, api_key=key, settings=settings, **address))
    return Chroma(chromadb.HttpClient(host, port, secure, settings=settings, **given))


class Chroma(Store):
    def __init__(self, client: Any) -> None:
        self._client = client

    def close(self) -> None:
        self._client.close()

    def _get(self, collection: str) -> Any:
        return self._client.get_collection(collection, embedding_function=None)

    def collections(self) -> list[str]:
        names: list[str] = []
        while page := self._client.list_collections(limit=100, offset=len(names)):
            names += (collection.name for collection in page)
        return names

    def create(self, collection: str, dimensions: int) -> None:
        index = {"hnsw": {"space": "cosine", "ef_search": 400}}
        self._client.get_or_create_collection(
            collection, configuration=index, embedding_function=None
        )

    def drop(self, collection: str) -> None:
        self._client.delete_collection(collection)

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        held = self._get(collection)
        for offset in count(0, _AT_ONCE):
            page = held.get(include=["metadatas"], limit=_AT_ONCE, offset=offset)
            if not page["ids"]:
                return
            for id, fields in zip(page["ids"], page["metadatas"], strict=True):
                if "~" not in id:
                    yield RecordDigest(id, fields["url"], fields["digest"])

    def _read(self, collection: str, ids: Iterable[str], *columns: str) -> Iterator[Any]:
        """Each record's id, and then its columns."""
        for batch in batched(ids, _AT_ONCE):
            found = self._get(collection).get(batch, include=list(columns))
            yield from zip(found["ids"], *(found[column] for column in columns), strict=True)

    def _further_ids(self, collection: str, ids: Sequence[str]) -> list[str]:
        held = self._read(collection, ids, "metadatas")
        return [part for id, fields in held for part in part_ids(id, fields.get("parts", 1))]

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        records = []
        found = self._read(collection, ids, "metadatas", "documents", "embeddings")
        for id, fields, first, vector in found:
            further = part_ids(id, fields.get("parts", 1))
            rest = dict(self._read(collection, further, "documents"))
            row = first + "".join(rest[part] for part in further)
            records.append(Record(id, fields["url"], fields["digest"], row, vector.tolist()))
        return records

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        before = self._further_ids(collection, [record.id for record in records])
        pieces: dict[str, tuple[Vector, dict[str, Any], str]] = {}
        for id, url, digest, row, vector in records:
            fits = len(row.encode()) <= _DOCUMENT_BYTES
            first, *rest = [row] if fits else in_parts(row, _DOCUMENT_BYTES // 4)
            fields = {"url": url, "digest": digest, "parts": 1 + len(rest)}
            # A row's first record is written last, so a row that can be found is whole.
            for part, text in zip(part_ids(id, 1 + len(rest)), rest, strict=True):
                pieces[part] = vector, {"url": ""}, text
            pieces[id] = vector, fields, first
        for batch in batched(pieces, _AT_ONCE):
            columns = zip(*(pieces[id] for id in batch), strict=True)
            self._get(collection).upsert(batch, *map(list, columns))
        self._delete(collection, [id for id in before if id not in pieces])

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._delete(collection, [*ids, *self._further_ids(collection, ids)])

    def _delete(self, collection: str, ids: list[str]) -> None:
        for batch in batched(ids, _AT_ONCE):
            self._get(collection).delete(batch)

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        held, most = self._get(collection), min(limit, _AT_ONCE)
        within = {"url": {"$in": list(urls)} if urls else {"$ne": ""}}
        found = held.query([vector], n_results=most, where=within, include=["distances"])
        if len(found["ids"][0]) == most:
            pairs = zip(found["ids"][0], found["distances"][0], strict=True)
            return {id: 1 - distance for id, distance in pairs}
        # Chroma's graph can leave a record out of reach, and so few are quickly compared here.
        few = held.get(where=within, limit=_AT_ONCE, include=["embeddings"])
        cosines = {
            id: cosine(vector, other.tolist())
            for id, other in zip(few["ids"], few["embeddings"], strict=True)
        }
        return dict(sorted(cosines.items(), key=lambda pair: -pair[1])[:most])
