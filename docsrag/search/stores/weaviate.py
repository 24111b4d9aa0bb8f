"""Weaviate, through its REST API: `weaviate+http://HOST:PORT`, with WEAVIATE_API_KEY if needed."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from docsrag.core.counts import counted
from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.core.services import service_client
from docsrag.search.stores.base import Record, RecordDigest, Store
from docsrag.search.vectors.embedders import Vector

_PAGE = 500
_MOST_RESULTS = 10_000
# `id` is Weaviate's own name, and must be a UUID.
_PROPERTIES = ("recordId", "url", "digest", "row")


def connect(url: str) -> Store:
    kind, _, place = url.partition("://")
    if "+" not in kind:
        raise UsageProblem("A Weaviate store's URL is like weaviate+http://localhost:8080.")
    key = os.environ.get("WEAVIATE_API_KEY", "").strip()
    return Weaviate(f"{kind.partition('+')[2]}://{place.rstrip('/')}/v1", key)


def _class(collection: str) -> str:
    return collection[0].upper() + collection[1:]


def _uuid(id: str) -> str:
    return str(uuid5(NAMESPACE_OID, id))


def _among(name: str, values: Sequence[str]) -> dict[str, Any]:
    return {"path": [name], "operator": "ContainsAny", "valueTextArray": list(values)}


class Weaviate(Store):
    def __init__(self, url: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = service_client(timeout=120, base_url=url, headers=headers)

    def _call(self, method: str, path: str, *, optional: bool = False, **options: Any) -> Any:
        """Nothing, if what is optional is not there."""
        reply = self._client.request(method, path, **options)
        if optional and reply.status_code == 404:
            return None
        if not reply.is_success:
            raise ServiceProblem(f"HTTP {reply.status_code}: {reply.text}")
        return reply.json() if reply.content else None

    def collections(self) -> list[str]:
        names = (held["class"] for held in self._call("GET", "/schema").get("classes") or ())
        return [name[0].lower() + name[1:] for name in names]

    def create(self, collection: str, dimensions: int) -> None:
        properties = [
            {
                "name": name,
                "dataType": ["text"],
                "tokenization": "field",  # a filter compares the whole value
                "indexFilterable": name in ("recordId", "url"),
                "indexSearchable": False,
            }
            for name in _PROPERTIES
        ]
        index = {"vectorizer": "none", "vectorIndexConfig": {"distance": "cosine"}}
        definition = {"class": _class(collection), "properties": properties}
        self._call("POST", "/schema", json=definition | index)

    def drop(self, collection: str) -> None:
        self._call("DELETE", f"/schema/{_class(collection)}")

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        asked = {"class": _class(collection), "limit": _PAGE, "after": ""}
        while page := self._call("GET", "/objects", params=asked).get("objects"):
            for found in page:
                yield RecordDigest(*(found["properties"].get(name, "") for name in _PROPERTIES[:3]))
            asked["after"] = page[-1]["id"]

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        records = []
        for id in ids:
            path = f"/objects/{_class(collection)}/{_uuid(id)}"
            if found := self._call("GET", path, optional=True, params={"include": "vector"}):
                values = (found["properties"].get(name, "") for name in _PROPERTIES)
                records.append(Record._make([*values, found["vector"]]))
        return records

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        objects = [
            {
                "class": _class(collection),
                "id": _uuid(record.id),
                "properties": dict(zip(_PROPERTIES, record[:-1], strict=True)),
                "vector": record.vector,
            }
            for record in records
        ]
        # A batch answers 200 also where its objects failed.
        for written in self._call("POST", "/batch/objects", json={"objects": objects}):
            if errors := written["result"].get("errors"):
                raise ServiceProblem(json.dumps(errors))

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        match = {"class": _class(collection), "where": _among("recordId", ids)}
        results = self._call("DELETE", "/batch/objects", json={"match": match})["results"]
        if results.get("failed"):
            raise ServiceProblem(f"{counted(results['failed'], 'record')} could not be deleted")

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        limit = min(limit, _MOST_RESULTS)
        asked = {
            "vector": vector,
            "limit": limit,
            "returnProperties": ["recordId"],
            "returnMetadata": ["distance"],
        } | ({"where": _among("url", urls)} if urls else {})
        path = f"/search/{_class(collection)}/near-vector"
        if (found := self._call("POST", path, optional=True, json=asked)) is None:
            return self._nearest_by_graphql(_class(collection), vector, limit, urls)
        return {
            hit["properties"]["recordId"]: 1 - hit["metadata"]["distance"]
            for hit in found["results"] or ()
        }

    def _nearest_by_graphql(
        self, name: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        """A server before 1.40 may have no other way to search. Later ones are giving it up."""
        arguments = f"nearVector: {{vector: {json.dumps(vector)}}}, limit: {limit}"
        if urls:
            values = json.dumps(list(urls), ensure_ascii=False)
            arguments += f', where: {{path: ["url"], operator: ContainsAny, valueText: {values}}}'
        query = f"{{Get {{{name}({arguments}) {{recordId _additional {{distance}}}}}}}}"
        reply = self._call("POST", "/graphql", json={"query": query})
        if reply.get("errors"):
            raise ServiceProblem(json.dumps(reply["errors"]))
        hits = reply["data"]["Get"][name]
        return {hit["recordId"]: 1 - hit["_additional"]["distance"] for hit in hits}
