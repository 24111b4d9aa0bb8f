"""LanceDB, embedded: `lancedb://FOLDER`."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from docsrag.core.extras import require
from docsrag.search.embedders import Vector
from docsrag.search.stores.base import Record, RecordDigest, Store


def connect(url: str) -> Store:
    return Lance(Path(url.partition("://")[2]).expanduser())


def _among(column: str, values: Sequence[str]) -> str:
    quoted = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    return f"{column} IN ({quoted})"


class Lance(Store):
    def __init__(self, folder: Path) -> None:
        self._db = require("lancedb", "vectors").connect(
            folder, read_consistency_interval=timedelta(0)
        )
        self._tables: dict[str, Any] = {}
        self._untidy: set[str] = set()

    def _table(self, collection: str) -> Any:
        if collection not in self._tables:
            self._tables[collection] = self._db.open_table(collection)
        return self._tables[collection]

    def collections(self) -> list[str]:
        return list(self._db.list_tables().tables)

    def create(self, collection: str, dimensions: int) -> None:
        arrow = require("pyarrow", "vectors")
        columns = [(name, arrow.string()) for name in Record._fields[:-1]]
        schema = arrow.schema([*columns, ("vector", arrow.list_(arrow.float32(), dimensions))])
        self._db.create_table(collection, schema=schema, exist_ok=True)

    def drop(self, collection: str) -> None:
        self._tables.pop(collection, None)
        self._db.drop_table(collection)

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        for batch in (
            self._table(collection)
            .search()
            .select(list(RecordDigest._fields))
            .limit(None)
            .to_batches()
        ):
            yield from (RecordDigest(**found) for found in batch.to_pylist())

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        query = self._table(collection).search().where(_among("id", ids)).limit(None)
        return [Record(**found) for found in query.to_list()]

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        self._untidy.add(collection)
        merge = self._table(collection).merge_insert("id")
        merge.when_matched_update_all().when_not_matched_insert_all().execute(
            [record._asdict() for record in records]
        )

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._untidy.add(collection)
        self._table(collection).delete(_among("id", ids))

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        query = self._table(collection).search(vector).distance_type("cosine").limit(limit)
        query = query.where(_among("url", urls), prefilter=True) if urls else query
        return {
            hit["id"]: 1 - hit["_distance"] for hit in query.select(["id", "_distance"]).to_list()
        }

    def tidy(self, collection: str) -> None:
        # Each write leaves a file and a version; readers may still be using the last few.
        if collection in self._untidy:
            self._table(collection).optimize(cleanup_older_than=timedelta(minutes=10))
            self._untidy.remove(collection)
