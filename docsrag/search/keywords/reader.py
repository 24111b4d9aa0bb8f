"""Reading a keyword index. It also holds the rows, so that a search needs nothing else."""

import json
import math
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import partial
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from docsrag.core.compression import ZstdError, decompress
from docsrag.core.errors import DamagedFile, StorageProblem
from docsrag.core.metadata import MetadataFields
from docsrag.corpus.files.layout import is_damage
from docsrag.search.keywords.writer import FORMAT_VERSION
from docsrag.search.text import RowFields
from docsrag.search.where import Where

_BM25 = "bm25(words, 1.5, 1.5, 1)"  # the weights of the heading, those above it, and the text
_MOST_FOR_A_TERM = 2.2  # what BM25 gives a term, however often a chunk has it
_LAST = "\U0010ffff"  # sorts after any character
_WITHIN = "WHERE rowid + 0 IN (SELECT number FROM range, chunks WHERE url >= low AND url < high)"
_NEGATIONS = ("un", "de", "in", "a")  # "uninstall" is no typo for "install"
_AMONG = "(SELECT value FROM json_each(?))"
# A temporary view goes before the table of the same name.
_UNRESTRICT = (
    "PRAGMA temp_store = MEMORY; DROP VIEW IF EXISTS temp.chunks; DROP TABLE IF EXISTS temp.shown"
)
_SHOWN = f"CREATE TEMP TABLE shown AS SELECT DISTINCT url FROM main.chunks WHERE url IN {_AMONG}"
_RESTRICT = """CREATE INDEX temp.shown_by_url ON shown (url);
    CREATE TEMP VIEW chunks AS SELECT * FROM main.chunks WHERE +url IN shown"""
# Scoring is slow. Once the rarer phrases have found so many chunks, the others only add to those.
_ENOUGH_FOUND = 1000


class Entry(NamedTuple):
    id: str
    url: str
    is_news: bool
    size: int  # of the chunk, in bytes


@contextmanager
def using(path: Path) -> Iterator[None]:
    """Tell any failure to read or write an index as one sentence."""
    try:
        yield
    except (OSError, sqlite3.Error, UnicodeError, ZstdError) as error:
        is_garbled = isinstance(error, UnicodeError | ZstdError) or "no such table" in str(error)
        if is_garbled or is_damage(error):
            raise _damaged(path) from error
        raise StorageProblem(f"Cannot use the index {path}: {error}.") from error


def _damaged(path: Path) -> DamagedFile:
    return DamagedFile(f"The index {path} is damaged; docsrag index makes it again.")


class KeywordIndex:
    """The file as it was when this was opened, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A file is never changed in place, but for one of format 1, which may have a log.
        mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
        with using(path):
            self._db = sqlite3.connect(
                f"{path.absolute().as_uri()}?{mode}", uri=True, check_same_thread=False
            )
        self._select("PRAGMA mmap_size = 2000000000")
        self._counts: dict[str, int] = {}
        self._where = Where()
        self._keys: set[str] | None = None
        ((self.format,),) = self._select("PRAGMA user_version")
        if self.format > FORMAT_VERSION:
            raise StorageProblem(
                f"The index {path} has a newer format; upgrade docsrag to open it."
            )

    def close(self) -> None:
        self._db.close()

    def forget_counts(self) -> None:
        self._counts.clear()

    def restrict(self, where: Where) -> None:
        """Hide the pages that do not pass from every query that reads `chunks`."""
        if where == self._where:
            return
        passing = [url for url, fields in self._metadata() if where.passes(fields)] if where else []
        with using(self._path):
            self._db.executescript(_UNRESTRICT)
            if where:
                self._db.execute(_SHOWN, [json.dumps(passing)])
                self._db.executescript(_RESTRICT)
        self._where, self._keys = where, None

    def has_metadata(self) -> bool:
        """Not if all of its rows are from before there was any."""
        return self._select("SELECT count(fields) OR NOT count(*) FROM metadata") == [(1,)]

    def metadata_keys(self) -> set[str]:
        if self._keys is None:
            query = (
                "SELECT DISTINCT key FROM metadata JOIN chunks USING (number), json_each(fields)"
            )
            self._keys = {key for (key,) in self._select(query)}
        return self._keys

    def _metadata(self) -> Iterator[tuple[str, MetadataFields | None]]:
        for url, fields, is_whole in self._select("SELECT url, fields, is_whole FROM metadata"):
            yield url, json.loads(fields) if fields and is_whole else None

    def __del__(self) -> None:
        with suppress(AttributeError):  # the file could not be opened
            self.close()

    def _select(self, query: str, *values: Any) -> list[Any]:
        with using(self._path):
            return self._db.execute(query, values).fetchall()

    def _select_many(self, query: str, *values: Any) -> list[Any]:
        """As one JSON array, since a thread would wait for the interpreter again for each row."""
        return list(json.loads(self._select(query, *values)[0][0]))

    def check(self) -> None:
        """Read all of the file, and raise `DamagedFile` if a part of it is."""
        if self._select("PRAGMA quick_check(1)") != [("ok",)]:
            raise _damaged(self._path)
        self.facts()

    def facts(self) -> dict[str, str]:
        return dict(self._select("SELECT name, value FROM facts")) if self.format else {}

    def count(self) -> int:
        return int(self._select("SELECT count(*) FROM chunks")[0][0])

    def count_of(self, phrase: str) -> int:
        """How many chunks match a phrase, which is in FTS5's syntax."""
        if phrase not in self._counts:
            shown = "SELECT count(*) FROM words(?) CROSS JOIN chunks ON number = words.rowid"
            self._counts[phrase] = (
                self._select(shown, phrase)[0][0] if self._where else self._count_in_file(phrase)
            )
        return self._counts[phrase]

    def _count_in_file(self, phrase: str) -> int:
        return int(self._select("SELECT count(*) FROM words(?)", phrase)[0][0])

    def having_all(self, phrases: list[str], url_prefix: str, limit: int) -> list[str]:
        """The ids of the chunks that have every one of the phrases."""
        if not phrases or not all(map(self.count_of, phrases)):
            return []
        query = """SELECT id FROM words(?) CROSS JOIN chunks ON number = words.rowid
            WHERE url >= ? AND url < ? LIMIT ?"""
        return [
            id
            for (id,) in self._select(query, " AND ".join(phrases), *_range_of(url_prefix), limit)
        ]

    def search(self, phrases: dict[str, float], limit: int, url_prefix: str) -> dict[str, float]:
        """The best chunks' ids, each with its share of the most that BM25 could give the query.

        A phrase that the corpus lacks counts against all its chunks, so corpora can be compared.
        """
        factors = self._factors(phrases)
        rarest = sorted(factors, key=self.count_of)
        found = list(accumulate(map(self.count_of, rarest), initial=0))
        is_narrowed = url_prefix or self._where
        finding = len(rarest) if is_narrowed else bisect_left(found, max(_ENOUGH_FOUND, limit))

        def scored(some: list[str], among: str) -> list[str]:
            return [f"SELECT rowid, -? * {_BM25} FROM words(?) {among}"] * len(some)

        first = scored(rarest[:finding], _WITHIN if is_narrowed else "")
        then = scored(rarest[finding:], "WHERE rowid + 0 IN numbers")
        query = f"""WITH range (low, high) AS (VALUES (?, ?)),
            first (number, score) AS MATERIALIZED ({" UNION ALL ".join(first)}),
            numbers AS MATERIALIZED (SELECT number FROM first),
            found AS MATERIALIZED ({" UNION ALL ".join(["SELECT * FROM first", *then])})
            SELECT json_group_array(json_array(id, score)) FROM (
                SELECT number, sum(score) AS score FROM found
                GROUP BY number ORDER BY score DESC LIMIT ?
            ) JOIN chunks USING (number)"""
        values = [value for phrase in rarest for value in (factors[phrase], phrase)]
        best = self._select_many(query, *_range_of(url_prefix), *values, limit) if rarest else []
        return dict(sorted(best, key=lambda pair: (-pair[1], pair[0])))

    def _factors(self, phrases: dict[str, float]) -> dict[str, float]:
        """For each phrase that the corpus has, what to multiply FTS5's score for it by."""
        total, most, factors = self.count(), 0.0, {}
        in_file = self._select("SELECT count(*) FROM main.chunks")[0][0] if self._where else total
        for phrase, weight in phrases.items():
            count = self.count_of(phrase)
            odds = (total - count + 0.5) / (count + 0.5)
            rarity = weight * math.log(1 + odds)
            most += rarity * _MOST_FOR_A_TERM
            if count:
                count = self._count_in_file(phrase) if self._where else count
                odds = (in_file - count + 0.5) / (count + 0.5)
                # FTS5's own measure is next to nothing for what half of a small corpus has.
                factors[phrase] = rarity / (math.log(odds) if odds > 1 else 1e-6)
        return {phrase: factor / most for phrase, factor in factors.items()}

    def definitions(self, name: str, url_prefix: str) -> list[tuple[str, str, float]]:
        """The chunks that define a name: each one's id, how it writes the name, and how sure."""
        query = """SELECT id, written, weight FROM names CROSS JOIN chunks USING (number)
            WHERE name = ? AND url >= ? AND url < ? ORDER BY weight DESC LIMIT 200"""
        return self._select(query, name, *_range_of(url_prefix))

    def spellings_like(self, word: str) -> list[str]:
        """The corpus's words that this one may be a typo for, the likeliest first."""
        query = """SELECT word FROM spellings WHERE abs(length(word) - ?) <= 2
            AND (substr(word, 1, 2) = ? OR substr(word, -3) = ?)"""
        near = (found for (found,) in self._select(query, len(word), word[:2], word[-3:]))
        others = {prefix + word for prefix in _NEGATIONS} | set(map(word.removeprefix, _NEGATIONS))
        likeliest = get_close_matches(word, set(near) - others, cutoff=0.8)
        return [found for found in likeliest if self.count_of(f'"{found}"')]

    def entries(self, ids: Iterable[str]) -> list[Entry]:
        columns = "json_group_array(json_array(id, url, is_news, size))"
        query = f"SELECT {columns} FROM chunks WHERE id IN {_AMONG}"
        return sorted(map(Entry._make, self._select_many(query, json.dumps(list(ids)))))

    def some_ids(self, count: int) -> list[str]:
        """The same each time, and from all over the corpus, as ids are hashes."""
        query = "SELECT id FROM main.chunks ORDER BY id LIMIT ?"
        return [id for (id,) in self._select(query, count)]

    def digests(self) -> dict[str, str]:
        return dict(self._select("SELECT id, digest FROM main.chunks"))

    def row(self, id: str) -> RowFields:
        return self._rows("id = ?", id)[0]

    def page(self, url: str) -> list[RowFields]:
        return sorted(self._rows("url = ?", url), key=lambda row: row["chunkIndex"])

    def row_at(self, url: str, chunk_index: int) -> RowFields:
        """A page's rows are in their order, unless one was rewritten alone."""
        nth = f"number = (SELECT number FROM chunks WHERE url = ? LIMIT 1 OFFSET {chunk_index})"
        for rows in (partial(self._rows, nth), self.page):
            if found := [row for row in rows(url) if row["chunkIndex"] == chunk_index]:
                return found[0]
        return {}

    def _rows(self, condition: str, value: str) -> list[RowFields]:
        query = f"SELECT compressed FROM chunks JOIN rows USING (number) WHERE {condition}"
        with using(self._path):
            return [json.loads(decompress(row)) for (row,) in self._select(query, value)]

    def urls(self, prefix: str = "") -> list[str]:
        query = "SELECT DISTINCT url FROM chunks WHERE url >= ? AND url < ? ORDER BY url"
        return [url for (url,) in self._select(query, *_range_of(prefix))]

    def full_prefix(self, prefix: str) -> str:
        """A prefix that is only a path is on the corpus's first origin, or else in its folder."""
        if not prefix or "://" in prefix:
            return prefix
        ends = self._select("SELECT (SELECT min(url) FROM chunks), (SELECT max(url) FROM chunks)")
        first, last = (url or "" for url in ends[0])
        home = "/".join(first.split("/")[:3])
        path = prefix.removeprefix(home.partition("://")[2]).lstrip("/")
        pairs = zip(first.split("/")[:-1], last.split("/"), strict=False)
        folders = [name for name, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        inside = (f"{'/'.join(folders[:n])}/{path}" for n in range(len(folders), 3, -1))
        query = "SELECT 1 FROM chunks WHERE url >= ? AND url < ? LIMIT 1"
        found = (url for url in (f"{home}/{path}", *inside) if self._select(query, *_range_of(url)))
        return next(found, f"{home}/{path}")


def _range_of(prefix: str) -> tuple[str, str]:
    return prefix, prefix + _LAST
