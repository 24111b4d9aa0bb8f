"""One corpus's share of the tables, with its definition and its facts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Connection,
    Select,
    Table,
    delete,
    insert,
    select,
)

from docsrag.corpus.state.database import storing
from docsrag.corpus.state.schema import (
    corpora,
    facts,
    metadata,
)

_INSERTS = {name: insert(table) for name, table in metadata.tables.items()}


class Tables:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self.connection, self.folder, self.name = connection, folder, folder.name

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with storing(self.folder):
            try:
                yield
                self.connection.commit()
            except BaseException:
                self.connection.rollback()
                raise

    def select(self, table: Table, *columns: str) -> Select[Any]:
        return select(*(table.c[name] for name in columns)).where(table.c.corpus == self.name)

    def insert(self, table: Table, **values: Any) -> None:
        self.connection.execute(_INSERTS[table.name], {"corpus": self.name, **values})

    def delete(self, table: Table, *conditions: Any) -> None:
        self.connection.execute(delete(table).where(table.c.corpus == self.name, *conditions))

    def definition(self) -> dict[str, Any]:
        """The arguments that make this corpus what it is."""
        return self.connection.scalar(self.select(corpora, "definition")) or {}

    def define(self, definition: dict[str, Any]) -> None:
        self.delete(corpora)
        self.insert(corpora, definition=definition)

    def fact(self, name: str) -> Any:
        """What an earlier run has learnt and stored under this name, or None."""
        return self.connection.scalar(self.select(facts, "value").where(facts.c.name == name))

    def put_fact(self, name: str, value: Any) -> None:
        """In a transaction of its own."""
        if (value or None) != self.fact(name):
            with self.transaction():
                self.delete(facts, facts.c.name == name)
                if value:
                    self.insert(facts, name=name, value=value)

    def erase(self) -> None:
        with self.transaction():
            for table in metadata.tables.values():
                if "corpus" in table.c:
                    self.delete(table)

    def erase_leftovers(self) -> None:
        """SQLite keeps deleted data in its file until it is told to rebuild it."""
        if self.connection.dialect.name == "sqlite":
            with storing(self.folder):
                self.connection.exec_driver_sql("VACUUM")
                self.connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
