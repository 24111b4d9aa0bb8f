"""Opening a corpus's state: its database, its format version and its lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, insert, inspect, select
from sqlalchemy.exc import SQLAlchemyError

from docsrag.corpus import schema
from docsrag.errors import StorageProblem

STATE_FILE = "state.sqlite"


@contextmanager
def storing(what: object) -> Iterator[None]:
    """Tell any failure to read or write as one sentence."""
    try:
        yield
    except OSError as error:
        raise StorageProblem(f"Cannot write {what}: {error.strerror or error}.") from error
    except (SQLAlchemyError, sqlite3.Error) as error:
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        raise StorageProblem(f"Cannot use the state of {what}: {cause}.") from error


@contextmanager
def connect(folder: Path, *, write: bool) -> Iterator[Connection]:
    with ExitStack() as stack:
        with storing(folder):
            if write:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(_locked(folder))
            engine = create_engine(URL.create("sqlite", database=str(folder / STATE_FILE)))
            stack.callback(engine.dispose)
            connection = stack.enter_context(engine.connect())
            if not _has_tables(connection, folder) or write:
                # A commit a page is cheap this way, and a crash still leaves whole pages only.
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                _create(connection)
        yield connection


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system releases this lock when its holder ends, however it ends."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise StorageProblem(
            f"Another run is using the corpus {folder}; wait for it to end."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _has_tables(connection: Connection, folder: Path) -> bool:
    """The version is stamped last, so a state that has one is whole."""
    if not inspect(connection).has_table(schema.formats.name):
        return False
    version = connection.scalar(select(schema.formats.c.version)) or 0
    if version > schema.FORMAT_VERSION:
        raise StorageProblem(
            f"The corpus {folder} has format {version}, newer than this docsrag's "
            f"{schema.FORMAT_VERSION}; upgrade docsrag to open it."
        )
    return bool(version)


def _create(connection: Connection) -> None:
    schema.metadata.create_all(connection)
    if connection.scalar(select(schema.formats.c.version)) is None:
        connection.execute(insert(schema.formats), {"version": schema.FORMAT_VERSION})
    connection.commit()
