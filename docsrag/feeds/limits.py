"""Which of the corpus's rows go to the feeds."""

import json
import os
from dataclasses import replace
from hashlib import sha256

from docsrag.chunking import estimate_tokens
from docsrag.core.counts import RunCounts
from docsrag.core.versions import version_in_url
from docsrag.corpus.rows import from_json_lines
from docsrag.items import Row, RowLines
from docsrag.options.arguments import Arguments

_ITEM_BYTES = 1_000_000
# The platform's JSON spends up to twelve bytes on a character.
_PART_CHARACTERS = 70_000
_TITLE_CHARACTERS = 2000


class FeedLimits:
    """Applies `max_items` and `dedupe=chunks`, and counts the rows."""

    def __init__(self, arguments: Arguments, counts: RunCounts) -> None:
        self._arguments, self._counts = arguments, counts
        self.needs_row_items = True
        self.rows_without_item = 0
        self._hashes: set[bytes] = set()

    def admit(self, lines: bytes) -> list[Row | RowLines]:
        """The items to make of a page's rows."""
        counts = self._counts
        are_limited = self._arguments.max_items or self._arguments.dedupe == "chunks"
        if lines and not self.needs_row_items and not are_limited:
            total = lines.count(b"\n")
            counts.rows += total
            counts.chunks += total - lines.count(b'","status":"ERROR",')
            self.rows_without_item += total - 1
            return [RowLines(lines)]
        rows = from_json_lines(lines)
        admitted = [row for row in _within_item_limit(rows) if not self._is_repeat(row)]
        if self._arguments.max_items and counts.rows + len(admitted) > self._arguments.max_items:
            counts.rows_cut = True
            admitted = admitted[: self._arguments.max_items - counts.rows]
        counts.rows += len(admitted)
        counts.chunks += sum(row.status == "SUCCESS" for row in admitted)
        return [*admitted]

    def _is_repeat(self, row: Row) -> bool:
        if self._arguments.dedupe != "chunks" or not row.sha256Hash:
            return False
        version = f"{row.docsVersion} {version_in_url(row.sourceUrl)}"
        digest = bytes.fromhex(row.sha256Hash) + version.encode()
        is_repeat = digest in self._hashes
        self._hashes.add(digest)
        return is_repeat


def _within_item_limit(rows: list[Row]) -> list[Row]:
    return [part for row in rows for part in _parts(row)] if "SHUB_JOBKEY" in os.environ else rows


def _parts(row: Row) -> list[Row]:
    """Scrapy Cloud drops an item of over 1 MiB, so such a row is sent in parts."""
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
