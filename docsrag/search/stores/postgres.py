"""PostgreSQL with pgvector: `postgresql://USER:PASSWORD@HOST/DATABASE`."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from docsrag.core.extras import require
from docsrag.search.embedders import Vector
from docsrag.search.stores.base import Record, RecordDigest, Store


def connect(url: str) -> Store:
    plain = re.sub(r"^\w+\+\w+", "postgresql", url)
    return Postgres(
        require("psycopg", "postgres").connect(plain, autocommit=True, connect_timeout=15)
    )


class Postgres(Store):
    def __init__(self, connection: Any) -> None:
        self._db, self._sql = connection, require("psycopg.sql", "postgres")

    def _on(self, table: str, statement: str) -> Any:
        return self._sql.SQL(statement).format(self._sql.Identifier(table))

    def collections(self) -> list[str]:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        return [name for (name,) in self._db.execute(query)]

    def create(self, collection: str, dimensions: int) -> None:
        columns = (
            f"id text PRIMARY KEY, url text, digest text, row text, vector vector({dimensions:d})"
        )
        with self._db.transaction():
            # Two nodes may both find the extension missing.
            self._db.execute("SELECT pg_advisory_xact_lock(hashtext('docsrag vector'))")
            self._db.execute("CREATE EXTENSION IF NOT EXISTS vector")
            self._db.execute(self._on(collection, f"CREATE TABLE IF NOT EXISTS {{}} ({columns})"))

    def drop(self, collection: str) -> None:
        self._db.execute(self._on(collection, "DROP TABLE {}"))

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        return map(
            RecordDigest._make,
            self._db.execute(self._on(collection, "SELECT id, url, digest FROM {}")),
        )

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        query = "SELECT id, url, digest, row, vector::real[] FROM {} WHERE id = ANY(%s)"
        return list(map(Record._make, self._db.execute(self._on(collection, query), [list(ids)])))

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        statement = """INSERT INTO {} VALUES (%s, %s, %s, %s, %s::vector) ON CONFLICT (id) DO UPDATE
            SET url = excluded.url, digest = excluded.digest, row = excluded.row,
                vector = excluded.vector"""
        values = [(*record[:-1], json.dumps(record.vector)) for record in records]
        with self._db.transaction(), self._db.cursor() as cursor:
            cursor.executemany(self._on(collection, statement), values)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._db.execute(self._on(collection, "DELETE FROM {} WHERE id = ANY(%s)"), [list(ids)])

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        query = f"""SELECT id, 1 - (vector <=> %(vector)s::vector) FROM {{}}
            {"WHERE url = ANY(%(urls)s)" if urls else ""}
            ORDER BY vector <=> %(vector)s::vector LIMIT %(limit)s"""
        values = {"vector": json.dumps(vector), "urls": list(urls or ()), "limit": limit}
        return dict(self._db.execute(self._on(collection, query), values).fetchall())
