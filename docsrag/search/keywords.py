"""BM25 on SQLite's FTS5. The index also holds the rows, so that a search needs nothing else."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from docsrag.core.errors import DamagedFile, StorageProblem
from docsrag.corpus.layout import is_damage
from docsrag.search.text import RowFields, body_of, indexed, terms

FORMAT_VERSION = 1

_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS chunks (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, url TEXT NOT NULL,
        digest TEXT NOT NULL, row TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS chunks_by_url ON chunks (url);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
        heading, context, body, identifiers, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_WEIGHTS = "1.5, 1.5, 1, 1"
_MAX_TERMS = 64
_LAST = "\U0010ffff"  # sorts after any character
_STOP_WORDS = frozenset(
    """a an and are as at be by can do does for from get how i if in is it me my of on or should
    so that the there this to was what when where which who why will with you your""".split()  # noqa: SIM905
)


def row_digest(line: str) -> str:
    return sha256(line.encode()).hexdigest()[:32]


class KeywordIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._using():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=120, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise StorageProblem(
                    f"The index {path} has a newer format; upgrade docsrag to open it."
                )
            if not version:
                self._db.executescript(_SCHEMA)

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeError) as error:
            if is_damage(error) or isinstance(error, UnicodeError) or "no such table" in str(error):
                raise self._damaged() from error
            raise StorageProblem(f"Cannot use the index {self._path}: {error}.") from error

    def _damaged(self) -> DamagedFile:
        return DamagedFile(f"The index {self._path} is damaged; docsrag index makes it again.")

    def _select(self, query: str, values: Any = ()) -> list[Any]:
        with self._using():
            return self._db.execute(query, values).fetchall()

    def check(self) -> None:
        """Read all of the file, and raise `DamagedFile` if a part of it is."""
        if self._select("PRAGMA quick_check(1)") != [("ok",)]:
            raise self._damaged()
        self.count()

    def fact(self, name: str) -> str:
        found = self._select("SELECT value FROM facts WHERE name = ?", [name])
        return str(found[0][0]) if found else ""

    def put_fact(self, name: str, value: str) -> None:
        with self._using(), self._db:
            self._db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    def update(self, lines: Iterable[str], stamp: str) -> int:
        """Hold exactly these rows, in one transaction. Gives how many were written or removed."""
        with self._using(), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            stale = dict(db.execute("SELECT digest, number FROM chunks"))
            written = 0
            for line in lines:
                if stale.pop(row_digest(line), None) is None:
                    self._put(line)
                    written += 1
            for digest, number in stale.items():
                if db.execute(
                    "DELETE FROM chunks WHERE number = ? AND digest = ?", [number, digest]
                ).rowcount:
                    db.execute("DELETE FROM words WHERE rowid = ?", [number])
                    written += 1
            db.execute("INSERT OR REPLACE INTO facts VALUES ('stamp', ?)", [stamp])
        return written

    def _put(self, line: str) -> None:
        row = json.loads(line)
        (number,) = self._db.execute(
            """INSERT INTO chunks (id, url, digest, row) VALUES (?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET digest = excluded.digest, row = excluded.row
            RETURNING number""",
            [row["chunkId"], row["sourceUrl"], row_digest(line), line],
        ).fetchone()
        context, _, heading = row["sectionBreadcrumb"].rpartition(" > ")
        words, identifiers = zip(*map(indexed, (heading, context, body_of(row))), strict=True)
        self._db.execute(
            """REPLACE INTO words (rowid, heading, context, body, identifiers)
            VALUES (?, ?, ?, ?, ?)""",
            [number, *words, " ".join(identifiers)],
        )

    def search(self, query: str, limit: int, url_prefix: str = "") -> dict[str, float]:
        """The best chunks' ids, with their scores."""
        return self._match(_expression(query), limit, url_prefix)

    def sole_match(self, query: str, url_prefix: str = "") -> list[str]:
        """The id of the chunk that has all of the query's words, if there is just one."""
        parts = [part for parts in query_words(query) for part in parts][:_MAX_TERMS]
        found = self._match(" AND ".join(f'"{part}"' for part in parts), 2, url_prefix)
        return list(found) if len(found) == 1 else []

    def _match(self, expression: str, limit: int, url_prefix: str) -> dict[str, float]:
        within = "AND rowid + 0 IN (SELECT number FROM chunks WHERE url >= :low AND url < :high)"
        query = f"""SELECT id, score FROM (
                SELECT rowid, -bm25(words, {_WEIGHTS}) AS score FROM words
                WHERE words MATCH :words {within if url_prefix else ""}
                ORDER BY score DESC LIMIT :limit
            ) AS best JOIN chunks ON number = best.rowid ORDER BY score DESC, id"""
        values = {
            "words": expression,
            "limit": limit,
            "low": url_prefix,
            "high": url_prefix + _LAST,
        }
        return dict(self._select(query, values)) if expression else {}

    def rows(self, ids: Iterable[str], limit: int) -> dict[str, RowFields]:
        """The first of these that there are, in the same order."""
        query = "SELECT id, row FROM chunks WHERE id = ?"
        found = (row for id in ids for row in self._select(query, [id]))
        return {id: json.loads(row) for id, row in islice(found, limit)}

    def urls(self, prefix: str = "") -> list[str]:
        query = "SELECT DISTINCT url FROM chunks WHERE url >= ? AND url < ? ORDER BY url"
        return [url for (url,) in self._select(query, [prefix, prefix + _LAST])]

    def page(self, url: str) -> list[RowFields]:
        rows = (
            json.loads(row)
            for (row,) in self._select("SELECT row FROM chunks WHERE url = ?", [url])
        )
        return sorted(rows, key=lambda row: row["chunkIndex"])

    def count(self) -> int:
        return int(self._select("SELECT count(*) FROM chunks")[0][0])

    def close(self) -> None:
        self._db.close()


def query_words(query: str) -> list[list[str]]:
    words = [[part.lower() for part in parts] for parts in terms(query) if parts]
    return [parts for parts in words if parts[1:] or parts[0] not in _STOP_WORDS] or words


def _expression(query: str) -> str:
    """Any of the words; an identifier or a pair of words counts again where it stands whole.

    Only letters and digits are left by now, so no text can be read as FTS5's syntax.
    """
    words = query_words(query)[:_MAX_TERMS]
    phrases: list[str] = []
    for parts in words:
        if not parts[0].isascii() and re.match("[\u3040-\ud7af]", parts[0]):
            phrases += [f'"{pair}"' for pair in parts[:-1][:_MAX_TERMS]] or [f'"{parts[0]}"*']
        else:
            phrases += [f'"{part}"' for part in parts[:8]] + [f'"{"".join(parts)}"'] * (
                len(parts) > 1
            )
    spoken = [parts[-1].lower() if len(parts) == 1 else "" for parts in terms(query)][:_MAX_TERMS]
    pairs = ((a, b) for a, b in pairwise(spoken) if a and b and not {a, b} & _STOP_WORDS)
    return " OR ".join(dict.fromkeys([*phrases, *(f'"{a} {b}"' for a, b in pairs)]))
