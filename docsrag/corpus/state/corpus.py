"""One corpus in the state database."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

from sqlalchemy import (
    Connection,
    NullPool,
    Select,
    Table,
    bindparam,
    create_engine,
    delete,
    func,
    insert,
    select,
    update,
)

from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body
from docsrag.core.errors import DamagedFile
from docsrag.core.pages import LIVE, InnerAnchors, StoredPage, without_front_matter
from docsrag.core.versions import version_in_url
from docsrag.corpus.files.layout import CHUNKS_FILE, has_own_rows
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.database import StateLocation, storing
from docsrag.corpus.state.schema import (
    anchors,
    bodies,
    changes,
    corpora,
    facts,
    metadata,
    pages,
    removed,
)

_ADDRESSES = "addresses of its files"  # a fact


class Validators(NamedTuple):
    """By which a site tells whether a stored body is still current."""

    etag: str = ""
    last_modified: str = ""
    content_type: str = ""


# Statements that run for every page are built once.
_PAGE = (pages.c.corpus == bindparam("of"), pages.c.key == bindparam("page"))
_BODY = (bodies.c.corpus == bindparam("of"), bodies.c.url == bindparam("at"))
_READ_PAGE = select(*(pages.c[field.name] for field in fields(StoredPage))).where(*_PAGE)
_READ_CONTENT = select(pages.c.url, pages.c.rows, pages.c.markdown).where(*_PAGE)
_READ_TEXT = select(pages.c.markdown).where(*_PAGE)
_UPDATE_PAGE = update(pages).where(*_PAGE)
_DELETE_PAGE = delete(pages).where(*_PAGE)
_READ_BODY = select(*(c for c in bodies.c if c.name not in ("corpus", "size"))).where(*_BODY)
_READ_VALIDATORS = select(*(bodies.c[name] for name in (*Validators._fields, "size"))).where(*_BODY)
_DELETE_BODY = delete(bodies).where(*_BODY)
_DELETE_ANCHORS = delete(anchors).where(
    anchors.c.corpus == bindparam("of"), anchors.c.key == bindparam("page")
)
_INSERTS = {name: insert(table) for name, table in metadata.tables.items()}
_UNREMOVE = delete(removed).where(
    removed.c.corpus == bindparam("of"), removed.c.url == bindparam("at")
)
_EQUALS = select(pages.c.key, pages.c.url, pages.c.relations).where(
    pages.c.corpus == bindparam("of"),
    pages.c.content_hash == bindparam("hash"),
    pages.c.state == LIVE,
)


class Corpus:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self.connection, self.folder, self.name = connection, folder, folder.name

    @classmethod
    @contextmanager
    def open(
        cls, location: StateLocation, name: str, *, write: bool = False, create: bool = False
    ) -> Iterator[Self]:
        if not create:
            location.check(name)
        with location.connect(name, write=write or create) as connection:
            corpus = cls.at(connection, location, name)
            if not create and corpus.has_lost_state(location):
                raise DamagedFile(
                    f"The state of {corpus.folder} is missing or empty. To make it again from "
                    f"{CHUNKS_FILE}, refresh the corpus."
                )
            yield corpus

    @classmethod
    def at(cls, connection: Connection, location: StateLocation, name: str) -> Self:
        corpus = cls(connection, location.output_dir / name)
        if not location.state_url:
            # The file holds one corpus, under the name that its folder first had.
            corpus.name = connection.scalar(select(corpora.c.corpus)) or name
        return corpus

    @classmethod
    @contextmanager
    def in_memory(cls, folder: Path) -> Iterator[Self]:
        """An empty corpus that is thrown away, for a dry run."""
        with create_engine("sqlite://", poolclass=NullPool).connect() as connection:
            metadata.create_all(connection)
            yield cls(connection, folder)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with storing(self.folder):
            try:
                yield
                self.connection.commit()
            except BaseException:
                self.connection.rollback()
                raise

    def has_lost_state(self, location: StateLocation) -> bool:
        """The folder of a corpus in a shared state is only a copy, and may be out of date."""
        return not location.state_url and not self.definition() and has_own_rows(self.folder)

    def has_had_pages(self) -> bool:
        """If not, there is only the record of a first crawl that failed."""
        return any(
            self.connection.scalar(query.limit(1))
            for query in (
                self.select(pages, "url").where(pages.c.state == LIVE),
                self.select(removed, "url"),
            )
        )

    def erase_leftovers(self) -> None:
        """SQLite keeps deleted data in its file until it is told to rebuild it."""
        if self.connection.dialect.name == "sqlite":
            with storing(self.folder):
                self.connection.exec_driver_sql("VACUUM")
                self.connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def erase(self) -> None:
        with self.transaction():
            for table in metadata.tables.values():
                if "corpus" in table.c:
                    self.delete(table)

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

    def addresses(self) -> Addresses | None:
        """The addresses of the pages, if they are files."""
        fields = self.fact(_ADDRESSES)
        return Addresses(**fields | {"colliding": tuple(fields["colliding"])}) if fields else None

    def put_addresses(self, addresses: Addresses | None) -> None:
        if addresses != self.addresses():
            self.put_fact(_ADDRESSES, addresses and asdict(addresses))

    def listing(self, *columns: str, state: str = "") -> list[Any]:
        """Some columns of each page, by URL."""
        query = self.select(pages, "url", *columns)
        found = self.connection.execute(query.where(pages.c.state == state) if state else query)
        return sorted(found.all(), key=itemgetter(0))

    def count(self) -> int:
        live = self.select(pages, "key").where(pages.c.state == LIVE).subquery()
        return self.connection.scalar(select(func.count()).select_from(live)) or 0

    def record(self, key: str) -> StoredPage | None:
        found = self.connection.execute(_READ_PAGE, {"of": self.name, "page": key}).first()
        return StoredPage(*found) if found else None

    def text(self, key: str) -> str:
        """A page's Markdown, without the front matter."""
        return without_front_matter(
            self.connection.scalar(_READ_TEXT, {"of": self.name, "page": key}) or ""
        )

    def contents(self) -> Iterator[Any]:
        """The `url`, `rows` and `markdown` of each page, by URL, one in memory at a time."""
        for page in self.listing("key", state=LIVE):
            yield self.connection.execute(_READ_CONTENT, {"of": self.name, "page": page.key}).one()

    def live_equals(self, record: StoredPage) -> list[str]:
        """The keys of the other pages in the corpus that have this content, in its version."""
        same = self.connection.execute(_EQUALS, {"of": self.name, "hash": record.content_hash})
        return [
            other.key
            for other in same
            if other.key != record.key and not _differ_in_version(record, other)
        ]

    def save(self, run: str, record: StoredPage, old: StoredPage | None) -> tuple[int, int]:
        """Store a page with the changes that it makes; gives the count of upserts and deletes."""
        if old:
            values = {k: v for k, v in vars(record).items() if v != getattr(old, k)}
            if values:
                self.connection.execute(
                    _UPDATE_PAGE, {"of": self.name, "page": record.key, **values}
                )
            self.drop_bodies(
                {old.body_url, old.companion_url} - {record.body_url, record.companion_url}
            )
        else:
            self.insert(pages, **vars(record))
        self._note_removal(old, record)
        return self._log_changes(run, record.url, _published(old), _published(record))

    def remove(self, run: str, old: StoredPage) -> tuple[int, int]:
        self.connection.execute(_DELETE_PAGE, {"of": self.name, "page": old.key})
        self.drop_bodies({old.body_url, old.companion_url})
        self.put_anchors(old.key, {})
        self._note_removal(old, None)
        return self._log_changes(run, old.url, _published(old), b"")

    def put_anchors(self, key: str, places: InnerAnchors) -> None:
        self.connection.execute(_DELETE_ANCHORS, {"of": self.name, "page": key})
        if places:
            self.insert(anchors, key=key, places=places)

    def removed_urls(self) -> list[str]:
        return list(self.connection.scalars(self.select(removed, "url")))

    def _note_removal(self, old: StoredPage | None, new: StoredPage | None) -> None:
        before, after = (page.url if page and page.state == LIVE else "" for page in (old, new))
        if before != after:
            for url in filter(None, (before, after)):
                self.connection.execute(_UNREMOVE, {"of": self.name, "at": url})
            if before:
                self.insert(removed, url=before)

    def body(self, url: str) -> Body | None:
        found = self.connection.execute(_READ_BODY, {"of": self.name, "at": url}).first()
        return Body(**found._asdict(), stored=True) if found and found.data else None

    def validators(self, url: str, *, need_body: bool) -> Validators:
        found = self.connection.execute(_READ_VALIDATORS, {"of": self.name, "at": url}).first()
        return Validators(*found[:-1]) if found and (found.size or not need_body) else Validators()

    def all_validators(self) -> dict[str, Validators]:
        found = self.connection.execute(self.select(bodies, "url", *Validators._fields))
        return {body.url: Validators(*body[1:]) for body in found}

    def keep_body(self, body: Body, *, with_data: bool) -> None:
        if body.stored:
            return
        self.drop_bodies({body.url})
        if not body.cut:
            values = {
                column.name: getattr(body, column.name) for column in _READ_BODY.selected_columns
            }
            values["data"] = body.data if with_data else b""
            self.insert(bodies, **values, size=len(values["data"]))

    def drop_bodies(self, urls: set[str]) -> None:
        for url in filter(None, urls):
            self.connection.execute(_DELETE_BODY, {"of": self.name, "at": url})

    def _log_changes(self, run: str, url: str, before: bytes, after: bytes) -> tuple[int, int]:
        if before == after:
            return 0, 0
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
        same = set(old).intersection(new) if old else ()
        replaced = [line for line in old if line not in same]
        added = [line for line in new if line not in same]
        kept = {json.loads(line)["chunkId"] for line in added} if replaced else set()
        deletes = [
            json_line({"op": "delete", "chunkId": row["chunkId"], "sourceUrl": row["sourceUrl"]})
            for row in map(json.loads, replaced)
            if row["chunkId"] not in kept
        ]
        lines = b"".join([*(b'{"op":"upsert",' + line[1:] for line in added), *deletes])
        self.insert(changes, run=run, url=url, lines=lines, before=b"".join(replaced))
        return len(added), len(deletes)


def _differ_in_version(one: Any, other: Any) -> bool:
    """A page that names no version is a copy of one that does."""
    declared = [
        page.relations.version for page in (one, other) if page.relations.version_is_of_docs
    ]
    in_paths = [version for page in (one, other) if (version := version_in_url(page.url))]
    return len(set(declared)) > 1 or len(set(in_paths)) > 1


def _published(record: StoredPage | None) -> bytes:
    return record.rows if record and record.state == LIVE else b""
