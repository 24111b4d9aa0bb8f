"""The tables. Every key begins with the corpus, so that many corpora can share one database."""

import json
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from docsrag.core import compression
from docsrag.core.pages import Relations

FORMAT_VERSION = 3


class Packed(TypeDecorator[Any]):
    """Bytes, compressed."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes:
        return compression.compress(self.encode(value), 1)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        try:
            return None if value is None else self.decode(compression.decompress(value))
        except compression.ZstdError as error:
            raise ValueError("a value cannot be unpacked") from error

    def encode(self, value: Any) -> bytes:
        return bytes(value)

    def decode(self, data: bytes) -> Any:
        return data


class PackedText(Packed):
    cache_ok = True

    def encode(self, value: str) -> bytes:
        return value.encode()

    def decode(self, data: bytes) -> str:
        return data.decode()


class PackedJson(Packed):
    cache_ok = True

    def encode(self, value: Any) -> bytes:
        return json.dumps(value).encode()

    def decode(self, data: bytes) -> Any:
        return json.loads(data)


class PackedRelations(Packed):
    cache_ok = True

    def encode(self, value: Relations) -> bytes:
        return json.dumps(vars(value)).encode()

    def decode(self, data: bytes) -> Relations:
        return Relations(**json.loads(data))


metadata = MetaData()

formats = Table("docsrag_format", metadata, Column("version", Integer, nullable=False))

corpora = Table(
    "docsrag_corpora",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("definition", JSON, nullable=False),
)

# What crawls have learnt of a corpus's sites, each under a name.
facts = Table(
    "docsrag_facts",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", PackedJson, nullable=False),
)

pages = Table(
    "docsrag_pages",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    *(
        Column(name, Text, nullable=False)
        for name in (
            *("url", "state", "fingerprint", "content_hash", "title", "platform"),
            *("strategy", "lastmod", "confirmed_at", "body_url"),
        )
    ),
    # `key` is the name in the code, where a column keeps the name that released states have.
    Column("twin_url", Text, key="companion_url", nullable=False),
    Column("recipe", Text, key="settings_hash", nullable=False),
    Column("truncated", Boolean, nullable=False),
    Column("scores", JSON, nullable=False),
    Column("reasons", JSON, nullable=False),
    Column("sizes", JSON, nullable=False),
    Column("signals", PackedRelations, key="relations", nullable=False),
    Column("rows", Packed, nullable=False),
    Column("markdown", PackedText, nullable=False),
    Index("docsrag_pages_by_content", "corpus", "content_hash"),
)

# Where each page's anchors are, but for those that its rows name.
anchors = Table(
    "docsrag_anchors",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("places", PackedJson, nullable=False),
)

# Pages that were removed. A vector store deletes only these, never those that are merely absent.
removed = Table(
    "docsrag_removed",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("url", Text, primary_key=True),
)

bodies = Table(
    "docsrag_bodies",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("url", Text, primary_key=True),
    Column("content_type", Text, nullable=False),
    Column("etag", Text, nullable=False),
    Column("last_modified", Text, nullable=False),
    Column("data", Packed, nullable=False),  # empty where bodies are not kept
    Column("size", Integer, nullable=False),
)

runs = Table(
    "docsrag_runs",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("summary", JSON, nullable=False),
)

# For each run, the URLs that it left out, by reason.
left_out = Table(
    "docsrag_left_out",
    metadata,
    Column("corpus", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Column("urls", PackedJson, nullable=False),
)

outcomes = Table(
    "docsrag_outcomes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("corpus", Text, nullable=False),
    Column("run", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("line", JSON, nullable=False),
    Column("quarantined", PackedText, nullable=False),
    Index("docsrag_outcomes_by_run", "corpus", "run", "url"),
)

# One entry each time that a page's rows change: its lines of changes.jsonl, and the rows that
# they replace or delete.
changes = Table(
    "docsrag_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("corpus", Text, nullable=False),
    Column("run", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("lines", Packed, nullable=False),
    Column("before", Packed, nullable=False),
    Index("docsrag_changes_by_run", "corpus", "run"),
)
