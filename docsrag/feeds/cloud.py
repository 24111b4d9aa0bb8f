"""Scrapy Cloud drops an item of over 1 MiB, so such a row is sent in parts."""

import json
import os
from dataclasses import replace
from hashlib import sha256

from docsrag.chunking import estimate_tokens
from docsrag.items import Row

_ITEM_BYTES = 1_000_000
# The platform's JSON spends up to twelve bytes on a character.
_PART_CHARACTERS = 70_000
_TITLE_CHARACTERS = 2000


def within_item_limit(rows: list[Row]) -> list[Row]:
    return [part for row in rows for part in _parts(row)] if "SHUB_JOBKEY" in os.environ else rows


def _parts(row: Row) -> list[Row]:
    if len(json.dumps(vars(row))) <= _ITEM_BYTES:
        return [row]
    text = row.markdownChunk
    pieces = (text[at : at + _PART_CHARACTERS] for at in range(0, len(text), _PART_CHARACTERS))
    return [
        replace(
            row,
            pageTitle=row.pageTitle[:_TITLE_CHARACTERS],
            sectionBreadcrumb=row.sectionBreadcrumb[:_TITLE_CHARACTERS],
            sectionPath=row.sectionPath[:_TITLE_CHARACTERS],
            markdownChunk=piece,
            estimatedTokens=estimate_tokens(piece),
            sha256Hash=sha256(piece.encode()).hexdigest(),
            chunkId=f"{row.chunkId}-{number}" if number > 1 else row.chunkId,
            flags=[*row.flags, "part"],
        )
        for number, piece in enumerate(pieces, 1)
    ]
