"""Redacting what a corpus already holds, once `redact` has been switched on."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any

from sqlalchemy import update

from docsrag.chunking import estimate_tokens
from docsrag.convert.untrusted import redact
from docsrag.core.metadata import Metadata
from docsrag.corpus.files.findings import DROPPED_BLOCKS
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.history import History
from docsrag.corpus.state.schema import anchors, changes, facts, outcomes


def scrub(corpus: Corpus, run: str, earlier: list[str], kinds: tuple[str, ...]) -> int:
    """Redact what earlier runs stored, since this run may not reach every page.

    Gives the number of rows that this has changed.
    """
    upserts = 0

    def clean(lines: bytes) -> bytes:
        return b"".join(
            json_line(_redacted_row(json.loads(line), kinds)) for line in lines.splitlines()
        )

    for page in corpus.page_columns("key"):
        old = corpus.record(page.key)
        assert old
        title, markdown = redact(old.title, kinds), redact(old.markdown, kinds)
        new = replace(old, title=title, markdown=markdown, rows=clean(old.rows))
        upserts += corpus.save(run, new, old)[0]
    for other in [*earlier, run]:
        for entry in History(corpus).changes(other):
            cleaned = {"lines": clean(entry.lines), "before": clean(entry.before)}
            corpus.connection.execute(
                update(changes).where(changes.c.id == entry.id).values(cleaned)
            )
    corpus.delete(anchors)
    corpus.delete(facts, facts.c.name == DROPPED_BLOCKS)  # the fact quotes the pages
    corpus.connection.execute(
        update(outcomes).where(outcomes.c.corpus == corpus.name).values(quarantined="")
    )
    return upserts


def _redacted_row(row: dict[str, Any], kinds: tuple[str, ...]) -> dict[str, Any]:
    texts = ("pageTitle", "sectionBreadcrumb", "sectionPath", "markdownChunk")
    cleaned = row | {name: redact(row[name], kinds) for name in texts if name in row}
    if "metadata" in row:
        metadata = Metadata(row["metadata"]).with_texts(lambda text: redact(text, kinds))
        cleaned["metadata"] = metadata.fields
    if "anchorUrl" in row:
        anchor = row["anchorUrl"].partition("#")[2]
        same = redact(anchor, kinds) == anchor and cleaned["sectionPath"] == row["sectionPath"]
        cleaned["anchorUrl"] = row["anchorUrl"] if same else row["sourceUrl"]
    return row if cleaned == row else cleaned | _rehashed(cleaned["markdownChunk"], row["flags"])


def _rehashed(text: str, flags: list[str]) -> dict[str, object]:
    """The fields that follow from a chunk's text, after it was redacted in place."""
    return {
        "estimatedTokens": estimate_tokens(text),
        "sha256Hash": sha256(text.encode()).hexdigest(),
        "flags": list(dict.fromkeys([*flags, "redacted"])),
    }
