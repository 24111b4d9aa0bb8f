"""A corpus's pages in the state database, and the changes that storing them makes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

from sqlalchemy import (
    Connection,
    NullPool,
    bindparam,
    create_engine,
    delete,
    func,
    select,
    update,
)

from docsrag.core.addresses import Addresses
from docsrag.core.errors import DamagedFile
from docsrag.core.pages import LIVE, InnerAnchors, StoredPage, without_front_matter
from docsrag.core.versions import version_in_url
from docsrag.corpus.files.layout import CHUNKS_FILE, has_own_rows
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.bodies import StoredBodies
from docsrag.corpus.state.database import StateLocation
from docsrag.corpus.state.schema import (
    anchors,
    changes,
    corpora,
    metadata,
    pages,
    removed,
)
from docsrag.corpus.state.tables import Tables

_ADDRESSES = "addresses of its files"  # a fact


# Statements that run for every page are built once.
_PAGE = (pages.c.corpus == bindparam("of"), pages.c.key == bindparam("page"))
_READ_PAGE = select(*(pages.c[field.name] for field in fields(StoredPage))).where(*_PAGE)
_READ_CONTENT = select(pages.c.url, pages.c.rows, pages.c.markdown).where(*_PAGE)
_READ_TEXT = select(pages.c.markdown).where(*_PAGE)
_UPDATE_PAGE = update(pages).where(*_PAGE)
_DELETE_PAGE = delete(pages).where(*_PAGE)
_DELETE_ANCHORS = delete(anchors).where(
    anchors.c.corpus == bindparam("of"), anchors.c.key == bindparam("page")
)
_UNREMOVE = delete(removed).where(
    removed.c.corpus == bindparam("of"), removed.c.url == bindparam("at")
)
_EQUALS = select(pages.c.key, pages.c.url, pages.c.relations).where(
    pages.c.corpus == bindparam("of"),
    pages.c.content_hash == bindparam("hash"),
    pages.c.state == LIVE,
)


class Corpus(Tables):
    def __init__(self, connection: Connection, folder: Path) -> None:
        super().__init__(connection, folder)
        self.bodies = StoredBodies(self)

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

    def addresses(self) -> Addresses | None:
        """The addresses of the pages, if they are files."""
        fields = self.fact(_ADDRESSES)
        return Addresses.from_json(fields) if fields else None

    def put_addresses(self, addresses: Addresses | None) -> None:
        if addresses != self.addresses():
            self.put_fact(_ADDRESSES, addresses and asdict(addresses))

    def page_columns(self, *columns: str, state: str = "") -> list[Any]:
        """Some columns of each page, by URL."""
        query = self.select(pages, "url", *columns)
        found = self.connection.execute(query.where(pages.c.state == state) if state else query)
        return sorted(found.all(), key=itemgetter(0))

    def live_count(self) -> int:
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

    def live_contents(self) -> Iterator[Any]:
        """The `url`, `rows` and `markdown` of each page, by URL, one in memory at a time."""
        for page in self.page_columns("key", state=LIVE):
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
            self.bodies.drop(
                {old.body_url, old.companion_url} - {record.body_url, record.companion_url}
            )
        else:
            self.insert(pages, **vars(record))
        self._note_removal(old, record)
        return self._log_changes(run, record.url, _published(old), _published(record))

    def remove(self, run: str, old: StoredPage) -> tuple[int, int]:
        self.connection.execute(_DELETE_PAGE, {"of": self.name, "page": old.key})
        self.bodies.drop({old.body_url, old.companion_url})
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
