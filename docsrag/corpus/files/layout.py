"""What both the crawl and search need to know of a corpus's folder."""

import json
import os
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

CHUNKS_FILE = "chunks.jsonl"
INDEX_FILE = "index.sqlite"
REPORT_FILE = "report.html"
SCRATCH_FOLDER = ".fetching"  # a repository, while it is read
VECTORS_FOLDER = "vectors"
COLLECTION_PREFIX = "docsrag_vectors_"


def opening_of(path: Path) -> bytes:
    """A file's first bytes, by which docsrag knows its own. Nothing if there is no such file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4096)


def can_write(folder: Path) -> bool:
    return os.access(folder, os.W_OK)


def store_folder(url: str) -> Path | None:
    """The folder of a store that is no server."""
    kind, _, place = url.partition("://")
    return Path(place).expanduser().resolve() if kind in ("lancedb", "chroma", "qdrant") else None


def has_own_rows(folder: Path) -> bool:
    """Whether the folder's chunks.jsonl has rows, and docsrag wrote them."""
    opening = opening_of(folder / CHUNKS_FILE)
    return opening.startswith(b'{"sourceUrl":"') and b'"status":"SUCCESS","pageTitle":' in opening


def pages_in(chunks_file: Path) -> Iterator[tuple[str, list[str]]]:
    """Each page's URL, and its rows as JSON."""
    with chunks_file.open(encoding="utf-8", newline="\n") as file:
        lines = (line.rstrip("\n") for line in file)
        for url, rows in groupby(lines, lambda line: json.loads(line)["sourceUrl"]):
            yield url, list(rows)


def is_damage(error: BaseException) -> bool:
    """Whether SQLite says that a file is not a whole database."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extended part
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
