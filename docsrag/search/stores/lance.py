"""LanceDB, embedded: `lancedb://FOLDER`."""

import time
import warnings
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from docsrag.core.extras import require
from docsrag.search.stores.base import APPROXIMATE_FROM, Record, RecordDigest, Store
from docsrag.search.stores.in_memory import VectorCopy
from docsrag.search.vectors.embedders import Vector

_MOST_TABLES = 1_000_000  # by default it would list only 100
_PARTITIONS_SEARCHED = 20
_SECONDS_FOR_READERS = 2
# Or each small change would have the whole table written again.
_COMPACTION = {"target_rows_per_fragment": 16_384}


def connect(url: str) -> Store:
    return Lance(Path(url.partition("://")[2]).expanduser())


def _among(column: str, values: Sequence[str]) -> str:
    quoted = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    return f"{column} IN ({quoted})"


def _schema(dimensions: int) -> Any:
    arrow = require("pyarrow", "vectors")
    columns = [(name, arrow.string()) for name in Record._fields[:-1]]
    return arrow.schema([*columns, ("vector", arrow.list_(arrow.float16(), dimensions))])


class Lance(Store):
    def __init__(self, folder: Path) -> None:
        self._db = require("lancedb", "vectors").connect(
            folder, read_consistency_interval=timedelta(0)
        )
        self._folder = folder
        self._tables: dict[str, Any] = {}
        self._copies: dict[str, VectorCopy] = {}
        self._untidy: set[str] = set()
        self._unread: set[str] = set()  # new tables, which no reader uses yet

    def _table(self, collection: str) -> Any:
        if collection not in self._tables:
            self._tables[collection] = self._db.open_table(collection)
        return self._tables[collection]

    def collections(self) -> list[str]:
        return list(self._db.list_tables(limit=_MOST_TABLES).tables)

    def create(self, collection: str, dimensions: int) -> None:
        self._db.create_table(collection, schema=_schema(dimensions), exist_ok=True)
        self._unread.add(collection)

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
        if not urls and (found := self._copy(collection).nearest(vector, limit)) is not None:
            return found
        query = self._table(collection).search(vector).distance_type("cosine").limit(limit)
        if urls:
            query = query.where(_among("url", urls), prefilter=True).bypass_vector_index()
        else:
            query = query.nprobes(_PARTITIONS_SEARCHED).refine_factor(2)
        return {
            hit["id"]: 1 - hit["_distance"] for hit in query.select(["id", "_distance"]).to_list()
        }

    def _copy(self, collection: str) -> VectorCopy:
        version, copy = self.version(collection), self._copies.get(collection)
        if not version or not copy or copy.version != version:
            table = self._table(collection)
            every_vector = table.search().select(["id", "vector"]).limit(None)
            copy = self._copies[collection] = VectorCopy(
                version, table.count_rows(), every_vector.to_arrow
            )
        return copy

    def version(self, collection: str) -> str:
        """Each write adds a file to this folder."""
        versions = self._folder / f"{collection}.lance" / "_versions"
        try:
            return f"{versions.stat().st_mtime_ns} {sum(1 for _ in versions.iterdir())}"
        except OSError:
            return ""

    def tidy(self, collection: str) -> None:
        table = self._table(collection)
        vectors = table.schema.field("vector").type
        if is_old := vectors.value_type.bit_width > 16:  # as 0.1.0 made it
            schema = _schema(vectors.list_size)
            batches = (batch.cast(schema) for batch in table.search().limit(None).to_batches())
            table = self._db.create_table(collection, batches, schema=schema, mode="overwrite")
            self._tables[collection] = table
            time.sleep(_SECONDS_FOR_READERS)
        elif collection not in self._untidy:
            return
        if table.count_rows() >= APPROXIMATE_FROM and not list(table.list_indices()):
            index = require("lancedb.index", "vectors").IvfSq(distance_type="cosine")
            table.create_index("vector", config=index)
        # Each write leaves a file and a version; readers may still be using the last few.
        grace = timedelta(minutes=0 if is_old or collection in self._unread else 10)
        with warnings.catch_warnings(action="ignore"):
            table.optimize(cleanup_older_than=grace, compaction_options=_COMPACTION)
        self._unread.discard(collection)
        self._untidy.discard(collection)
