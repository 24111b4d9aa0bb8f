"""Writing a keyword index. It is changed in a copy, which then takes the file's place.

So a reader needs no write access and no lock, and never sees half of a change.
"""

import json
import re
import shutil
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from docsrag.core.compression import compress, decompress
from docsrag.core.metadata import INCOMPLETE_FLAG, as_texts
from docsrag.core.syntax import without_section_line
from docsrag.core.text import without_targets, words_in
from docsrag.search.keywords.definitions import definitions_in
from docsrag.search.keywords.terms import indexed_text
from docsrag.search.text import RowFields

FORMAT_VERSION = 3
# Terms are deleted by making them again, which gives the same only with the same Unicode tables.
TERMS_FACT, TERMS_VERSION = "unicode", unicodedata.unidata_version

_SCHEMA = f"""
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE chunks (number INTEGER PRIMARY KEY, id, url, digest, is_news, size);
    CREATE INDEX chunks_by_url ON chunks (url);
    CREATE INDEX chunks_by_id ON chunks (id);
    -- By each page's first chunk. `fields` are NULL for a row from before there was metadata.
    CREATE TABLE metadata (number INTEGER PRIMARY KEY, url, fields, is_whole);
    CREATE TABLE rows (number INTEGER PRIMARY KEY, compressed);
    CREATE TABLE names (name, number, written, weight, PRIMARY KEY (name, number)) WITHOUT ROWID;
    CREATE TABLE spellings (word PRIMARY KEY) WITHOUT ROWID;
    CREATE VIRTUAL TABLE words USING fts5 (
        heading, context, body, content = '', tokenize = 'porter ascii'
    );
    PRAGMA user_version = {FORMAT_VERSION};
"""
_TERM_COLUMNS = "rowid, heading, context, body"
_SEARCHED = ("description", "keywords", "tags")  # of the metadata
_ROWS_AT_ONCE = 400
_VALUES_AT_ONCE = 30_000  # SQLite takes 32,766
_SHORTEST_SPELLING, _LONGEST_SPELLING = 4, 40
_NEWS = re.compile(
    r"change-?_?logs?|release[-_ ]?(notes|\d)|\breleases\b|what.?s[-_ ]?new|\b(news|blog)\b"
    r"|(doc|document|version|revision|release)[-_ ]history|/(changes|history)(\.\w+|/)?$",
    re.I,
)


def row_digest(line: str) -> str:
    return sha256(line.encode()).hexdigest()[:32]


def short_digest(line: str) -> str:
    """What both the index and a store of vectors know a row's version by."""
    return row_digest(line)[:16]


@contextmanager
def changing(path: Path, start: Path | None) -> Iterator[sqlite3.Connection]:
    """A copy of `start`, or a new index, that replaces `path`. The caller holds the lock."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.unlink(missing_ok=True)
        if start:
            shutil.copyfile(start, draft)
        with closing(sqlite3.connect(draft, check_same_thread=False)) as db:
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON;")
            db.executescript("" if start else _SCHEMA)
            yield db
            db.commit()
        for ending in ("-wal", "-shm"):  # of format 1
            path.with_name(path.name + ending).unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def put_facts(db: sqlite3.Connection, facts: dict[str, str]) -> None:
    db.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())


def hold_exactly(db: sqlite3.Connection, lines: Iterable[str]) -> int:
    """Make these the index's rows. Gives how many chunks were written or removed."""
    held = db.execute("SELECT digest, number, id FROM chunks").fetchall()
    stale = {digest: (number, id) for digest, number, id in held}
    number = max((number for _, number, _ in held), default=0)
    written: set[str] = set()
    spellings: set[str] = set()
    # SQLite takes in one batch while the next is made ready.
    with ThreadPoolExecutor(1) as thread:
        batch, writing = _Batch(), thread.submit(int)
        for line in lines:
            if stale.pop(digest := short_digest(line), None) is None:
                number += 1
                written.add(batch.add(number, digest, line, spellings))
            if len(batch.chunks) == _ROWS_AT_ONCE:
                batch, writing = _Batch(), _after(writing, thread, batch, db)
        _after(writing, thread, batch, db).result()
    _insert(db, "spellings", [(word,) for word in sorted(filter(_is_spelling, spellings))])
    _delete(db, [number for number, _ in stale.values()])
    if 4 * len(stale) > len(held):
        db.executescript("INSERT INTO words (words) VALUES ('optimize'); VACUUM;")
    return len(written.union(id for _, id in stale.values()))


@dataclass
class _Batch:
    chunks: list[tuple[Any, ...]] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    names: list[tuple[Any, ...]] = field(default_factory=list)
    metadata: list[tuple[Any, ...]] = field(default_factory=list)
    words: list[tuple[Any, ...]] = field(default_factory=list)

    def add(self, number: int, digest: str, line: str, spellings: set[str]) -> str:
        """Gives the chunk's id."""
        row = json.loads(line)
        url, markdown = row["sourceUrl"], without_section_line(row["markdownChunk"])
        is_news = _is_news(url, row.get("pageTitle", ""))
        size = len(without_targets(markdown).encode())
        self.chunks.append((number, row["chunkId"], url, digest, is_news, size))
        self.rows.append((number, compress(line.encode(), level=1)))
        if not row.get("chunkIndex"):
            fields = json.dumps(row["metadata"]) if "metadata" in row else None
            self.metadata.append((number, url, fields, INCOMPLETE_FLAG not in row.get("flags", ())))
        self.names += ((name, number, *of) for name, of in definitions_in(row, markdown).items())
        self.words.append((number, *(terms := _terms_of(row))))
        spellings.update(*map(str.split, terms))
        return str(row["chunkId"])

    def write(self, db: sqlite3.Connection) -> int:
        _insert(db, "chunks", self.chunks)
        _insert(db, "rows", self.rows)
        _insert(db, "metadata", self.metadata)
        _insert(db, "names", self.names)
        _insert(db, f"words ({_TERM_COLUMNS})", self.words)
        return len(self.rows)


def _after(
    earlier: Future[int], thread: ThreadPoolExecutor, batch: _Batch, db: sqlite3.Connection
) -> Future[int]:
    earlier.result()
    return thread.submit(batch.write, db)


@lru_cache(maxsize=1)
def _is_news(url: str, title: str) -> bool:
    """Whether it is a page of release notes, a changelog or a blog."""
    return bool(_NEWS.search("/" + url.split("/", 3)[-1]) or _NEWS.search(title))


def _terms_of(row: RowFields) -> tuple[str, ...]:
    context, _, heading = row["sectionBreadcrumb"].rpartition(" > ")
    if not row.get("chunkIndex"):
        context += f" {_about_page(row)}"
    return tuple(map(indexed_text, (heading, context, without_section_line(row["markdownChunk"]))))


def _about_page(row: RowFields) -> str:
    """The file's name, and the page's description and keywords."""
    path = unquote(urlsplit(row["sourceUrl"]).path)
    name = re.sub(r"/(index|README)?(\.\w+)?$|\.\w+$", "", path).rpartition("/")[2]
    # A name that the title repeats would count twice.
    is_new = not set(words_in(name)) <= set(words_in(row["sectionBreadcrumb"]))
    fields = row.get("metadata", {})
    texts = (text for key in _SEARCHED for text in as_texts(fields.get(key, [])))
    return " ".join([name if is_new else "", *texts])


def _is_spelling(term: str) -> bool:
    return _SHORTEST_SPELLING <= len(term) <= _LONGEST_SPELLING and term.isalpha()


def _insert(db: sqlite3.Connection, table: str, rows: list[tuple[Any, ...]]) -> None:
    """In few statements, since each must wait its turn for the interpreter."""
    at_once = _VALUES_AT_ONCE // len(rows[0]) if rows else 1
    for start in range(0, len(rows), at_once):
        some = rows[start : start + at_once]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        db.execute(f"INSERT OR IGNORE INTO {table} VALUES {marks}", list(chain(*some)))


def _delete(db: sqlite3.Connection, numbers: list[int]) -> None:
    spellings: set[str] = set()
    for number in numbers:
        (row,) = db.execute("SELECT compressed FROM rows WHERE number = ?", [number]).fetchone()
        terms = _terms_of(json.loads(decompress(row)))
        spellings.update(" ".join(terms).split())
        statement = f"INSERT INTO words (words, {_TERM_COLUMNS}) VALUES ('delete', ?, ?, ?, ?)"
        db.execute(statement, [number, *terms])
    for table in ("chunks", "rows", "metadata", "names") if numbers else ():
        statement = f"DELETE FROM {table} WHERE number IN (SELECT value FROM json_each(?))"
        db.execute(statement, [json.dumps(numbers)])
    db.executemany(
        "DELETE FROM spellings WHERE word = ? AND NOT EXISTS (SELECT 1 FROM words(?))",
        [(word, f'"{word}"') for word in spellings if _is_spelling(word)],
    )
