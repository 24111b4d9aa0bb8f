"""Where state is kept: its database, its format version, and the lock on a corpus."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Connection,
    create_engine,
    delete,
    event,
    func,
    insert,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from docsrag.core.errors import DamagedFile, StorageProblem, UsageProblem, did_you_mean
from docsrag.core.extras import require
from docsrag.corpus.files.layout import CHUNKS_FILE, can_write, has_own_rows, is_damage
from docsrag.corpus.state import schema
from docsrag.corpus.state.migrations import migrate

STATE_FILE = "state.sqlite"


@contextmanager
def storing(what: object) -> Iterator[None]:
    """Tell any failure to read or write as one sentence."""
    try:
        yield
    except OSError as error:
        raise StorageProblem(f"Cannot write {what}: {error.strerror or error}.") from error
    except (SQLAlchemyError, sqlite3.Error) as error:
        raise _state_problem(what, getattr(error, "orig", None) or error) from error


def _state_problem(folder: object, error: BaseException) -> StorageProblem:
    cause = str(error).partition("\n")[0]
    if is_damage(error) or isinstance(error, ValueError):
        return _damaged(folder, cause)
    return StorageProblem(f"Cannot use the state of {folder}: {cause}.")


def _damaged(folder: object, cause: str) -> DamagedFile:
    return DamagedFile(
        f"The state of {folder} is damaged ({cause}). Restore {STATE_FILE} from a backup, or "
        f"delete it and refresh the corpus, which takes its pages back from {CHUNKS_FILE}."
    )


@dataclass(frozen=True)
class StateLocation:
    """The corpora's folders, and their shared database if each has not its own."""

    output_dir: Path
    state_url: str = field(
        default_factory=lambda: os.environ.get("DOCSRAG_STATE_URL", ""), repr=False
    )

    def names(self) -> list[str]:
        if not self.state_url:
            return sorted(
                folder.name
                for folder in self.output_dir.glob("*/")
                if (folder / STATE_FILE).exists() or has_own_rows(folder)
            )
        with self.connect("", write=False) as connection:
            return sorted(connection.scalars(select(schema.corpora.c.corpus)))

    def check(self, name: str) -> None:
        if name not in (names := self.names()):
            place = "the shared state" if self.state_url else self.output_dir
            advice = did_you_mean(name, names) if names else "."
            raise UsageProblem(f"There is no corpus {name!r} in {place}{advice}")

    @contextmanager
    def connect(self, name: str, *, write: bool) -> Iterator[Connection]:
        """To write is to hold the corpus's lock, which ends with its holder, however that ends."""
        folder = self.output_dir / name
        url = self._url(folder)
        embedded = url.get_backend_name() == "sqlite"
        with ExitStack() as stack:
            with storing(folder):
                if write:
                    folder.mkdir(parents=True, exist_ok=True)
                if write and embedded:
                    lock = f"{url.database}.{name}.lock" if self.state_url else folder / ".lock"
                    stack.callback(_lock_file(lock, name).release)
                engine = create_engine(
                    url, connect_args={"timeout" if embedded else "connect_timeout": 30}
                )
                stack.callback(engine.dispose)
                event.listen(
                    engine,
                    "handle_error",
                    lambda context: _state_problem(folder, context.original_exception),
                    retval=True,
                )
                connection = stack.enter_context(engine.connect())
                version = _format_of(connection, folder)
                if not version and not self.state_url:
                    _check_not_foreign(connection, folder)
                if embedded and write:
                    _check_whole(connection, folder)
                if embedded and (write or not version):
                    # So set, a commit for each page is cheap, and a crash still cuts no page.
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                elif write:
                    _lock_in_database(connection, name)
                if not version or (write and version < schema.FORMAT_VERSION):
                    _create_or_migrate(connection, embedded)
            yield connection

    def _url(self, folder: Path) -> URL:
        if not self.state_url:
            return _file_url(folder / STATE_FILE)
        try:
            url = make_url(self.state_url)
        except (ArgumentError, ValueError):
            url = URL.create("")
        if url.get_backend_name() in ("postgres", "postgresql"):
            require("psycopg", "postgres")
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite" or not url.database:
            raise UsageProblem(
                "DOCSRAG_STATE_URL should be like postgresql://user:password@host/database."
            )
        return url


def _file_url(path: Path) -> URL:
    if can_write(path.parent) or not path.exists():
        return URL.create("sqlite", database=str(path))
    # SQLite would make a log beside the file, even to read it. A writer's log is read.
    way = {"mode": "ro"} if path.with_name(f"{path.name}-wal").exists() else {"immutable": "1"}
    return URL.create("sqlite", database=path.absolute().as_uri(), query=way | {"uri": "true"})


def _in_use(name: str) -> StorageProblem:
    return StorageProblem(f"Another run is using the corpus {name}; wait for it to end.")


def _lock_file(path: str | Path, name: str) -> FileLock:
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise _in_use(name) from None
    return lock


def _lock_in_database(connection: Connection, name: str) -> None:
    # A machine that loses power closes no connection; this way the server notices in a minute.
    for setting, value in (("idle", 30), ("interval", 10), ("count", 3)):
        connection.exec_driver_sql(f"SET tcp_keepalives_{setting} = {value}")
    if not connection.scalar(select(func.pg_try_advisory_lock(_lock_number(f"corpus {name}")))):
        raise _in_use(name)
    connection.commit()


def _lock_number(what: str) -> int:
    return int.from_bytes(sha256(f"docsrag {what}".encode()).digest()[:8], signed=True)


def _format_of(connection: Connection, folder: Path) -> int:
    """The version is stamped last, so a state that has one is whole."""
    if not inspect(connection).has_table(schema.formats.name):
        return 0
    version = connection.scalar(select(schema.formats.c.version)) or 0
    if version > schema.FORMAT_VERSION:
        raise StorageProblem(
            f"The state of {folder} has format {version}, newer than this docsrag's "
            f"{schema.FORMAT_VERSION}; upgrade docsrag to open it."
        )
    return int(version)


def _check_not_foreign(connection: Connection, folder: Path) -> None:
    if set(inspect(connection).get_table_names()) - schema.metadata.tables.keys():
        raise UsageProblem(
            f"{folder} has a {STATE_FILE} that docsrag did not write; choose another name."
        )


def _check_whole(connection: Connection, folder: Path) -> None:
    """A part of a state must never be written out as if it were the corpus."""
    if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
        raise _damaged(folder, "SQLite's check failed")


def _create_or_migrate(connection: Connection, embedded: bool) -> None:
    """One process at a time."""
    if embedded:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_lock_number("tables"))))
    schema.metadata.create_all(connection)
    if version := connection.scalar(select(schema.formats.c.version)):
        migrate(connection, version)
    connection.execute(delete(schema.formats))
    connection.execute(insert(schema.formats), {"version": schema.FORMAT_VERSION})
    connection.commit()
