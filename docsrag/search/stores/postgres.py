"""PostgreSQL with pgvector: `postgresql://USER:PASSWORD@HOST/DATABASE`."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from docsrag.core.extras import require
from docsrag.search.stores.base import APPROXIMATE_FROM, Record, RecordDigest, Store
from docsrag.search.vectors.embedders import Vector

_MOST_FROM_INDEX, _MOST_INDEXED_DIMENSIONS = 400, 2000


def connect(url: str) -> Store:
    plain = re.sub(r"^\w+\+\w+", "postgresql", url)
    return Postgres(plain)


class Postgres(Store):
    def __init__(self, url: str) -> None:
        self._url, self._sql = url, require("psycopg.sql", "postgres")
        self._psycopg = require("psycopg", "postgres")
        self._connection = self._connect()

    def _connect(self) -> Any:
        return self._psycopg.connect(self._url, autocommit=True, connect_timeout=15)

    def _live_connection(self) -> Any:
        """The server may have been restarted since the last call."""
        try:
            self._connection.execute("")
        except self._psycopg.OperationalError:
            self._connection.close()
            self._connection = self._connect()
        return self._connection

    def _on(self, table: str, statement: str) -> Any:
        return self._sql.SQL(statement).format(self._sql.Identifier(table))

    def collections(self) -> list[str]:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        return [name for (name,) in self._live_connection().execute(query)]

    def create(self, collection: str, dimensions: int) -> None:
        columns = (
            f"id text PRIMARY KEY, url text, digest text, row text, vector vector({dimensions:d})"
        )
        db = self._live_connection()
        with db.transaction():
            # Two nodes may both find the extension missing.
            db.execute("SELECT pg_advisory_xact_lock(hashtext('docsrag vector'))")
            db.execute("CREATE EXTENSION IF NOT EXISTS vector")
            db.execute(self._on(collection, f"CREATE TABLE IF NOT EXISTS {{}} ({columns})"))

    def drop(self, collection: str) -> None:
        self._live_connection().execute(self._on(collection, "DROP TABLE {}"))

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        return map(
            RecordDigest._make,
            self._live_connection().execute(self._on(collection, "SELECT id, url, digest FROM {}")),
        )

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        query = "SELECT id, url, digest, row, vector::real[] FROM {} WHERE id = ANY(%s)"
        return list(
            map(
                Record._make,
                self._live_connection().execute(self._on(collection, query), [list(ids)]),
            )
        )

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        statement = """INSERT INTO {} VALUES (%s, %s, %s, %s, %s::vector) ON CONFLICT (id) DO UPDATE
            SET url = excluded.url, digest = excluded.digest, row = excluded.row,
                vector = excluded.vector"""
        values = [(*record[:-1], json.dumps(record.vector)) for record in records]
        db = self._live_connection()
        with db.transaction(), db.cursor() as cursor:
            cursor.executemany(self._on(collection, statement), values)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._live_connection().execute(
            self._on(collection, "DELETE FROM {} WHERE id = ANY(%s)"), [list(ids)]
        )

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        # The approximate index would filter after it has chosen, and gives only so many.
        is_exact = urls or limit > _MOST_FROM_INDEX
        query = f"""SELECT id, 1 - (vector <=> %(vector)s::vector) FROM {{}}
            {"WHERE url = ANY(%(urls)s)" if urls else ""}
            ORDER BY (vector <=> %(vector)s::vector) {"+ 0" if is_exact else ""} LIMIT %(limit)s"""
        values = {"vector": json.dumps(vector), "urls": list(urls or ()), "limit": limit}
        db = self._live_connection()
        db.execute(f"SET hnsw.ef_search = {_MOST_FROM_INDEX}")
        return dict(db.execute(self._on(collection, query), values).fetchall())

    def tidy(self, collection: str) -> None:
        db = self._live_connection()
        query = "SELECT count(*), (SELECT vector_dims(vector) FROM {0} LIMIT 1) FROM {0}"
        count, dimensions = db.execute(self._on(collection, query)).fetchone()
        if count >= APPROXIMATE_FROM and dimensions <= _MOST_INDEXED_DIMENSIONS:
            statement = "CREATE INDEX IF NOT EXISTS {} ON {} USING hnsw (vector vector_cosine_ops)"
            names = map(self._sql.Identifier, (f"near_{collection[-12:]}", collection))
            db.execute(self._sql.SQL(statement).format(*names))
