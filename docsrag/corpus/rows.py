"""Chunks to rows, with their hashes and ids."""

from datetime import UTC, datetime
from hashlib import sha256

from pydantic_core import from_json, to_json

from docsrag.chunking import estimate_tokens
from docsrag.convert import CONVERSION_VERSION
from docsrag.convert.untrusted import MARKS, addresses_a_model
from docsrag.core.document import Chunk, Document
from docsrag.core.errors import PageError
from docsrag.core.metadata import INCOMPLETE_FLAG
from docsrag.core.urls import at_anchor, host_of
from docsrag.items import Row

_LINE_BREAKS = {char.encode(): b"\\u%04x" % ord(char) for char in "\x85\u2028\u2029"}
_NO_LABEL = ("", "text", "none", "default")


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_rows(document: Document, chunks: list[Chunk], *, truncated: bool = False) -> list[Row]:
    now = timestamp()
    rows = []
    for index, chunk in enumerate(chunks):
        path = " > ".join([f"H{heading.level}: {heading.text}" for heading in chunk.path])
        place = "\n".join(map(str, (document.url, path, *chunk.position, CONVERSION_VERSION)))
        flags = {
            "truncated": truncated,
            "oversize": chunk.oversize,
            "redacted": MARKS["email"] in chunk.text or MARKS["phone"] in chunk.text,
            "possible_injection": addresses_a_model(chunk.text),
            INCOMPLETE_FLAG: not document.about.metadata.is_whole,
        }
        row = Row(
            sourceUrl=document.url,
            status="SUCCESS",
            pageTitle=document.about.title,
            sectionBreadcrumb=chunk.breadcrumb,
            chunkIndex=index,
            totalChunksInPage=len(chunks),
            estimatedTokens=estimate_tokens(chunk.text),
            programmingLanguages=[
                label for label in dict.fromkeys(chunk.fence_labels) if label not in _NO_LABEL
            ],
            hasCodeBlock=bool(chunk.fence_labels),
            sha256Hash=sha256(chunk.text.encode()).hexdigest(),
            markdownChunk=chunk.text,
            scrapedAt=now,
            chunkId=sha256(place.encode()).hexdigest()[:32],
            anchorUrl=at_anchor(document.url, chunk.anchor),
            sectionPath=path,
            language=document.about.language,
            docsVersion=document.about.version,
            conversionVersion=CONVERSION_VERSION,
            extractionStrategy=document.strategy,
            validationPassed=document.passed,
            flags=[flag for flag, applies in flags.items() if applies],
            metadata=document.about.metadata.fields,
        )
        rows.append(row)
    return rows


def error_row(url: str, error: PageError) -> Row:
    return Row(
        sourceUrl=url,
        status="ERROR",
        scrapedAt=timestamp(),
        errorMessage=f"[{host_of(url)}] {error}",
        conversionVersion=CONVERSION_VERSION,
    )


def json_line(value: object) -> bytes:
    line = to_json(vars(value) if isinstance(value, Row) else value)
    # Readers that split on every Unicode line break would cut a row at these.
    for char, escaped in _LINE_BREAKS.items() if not line.isascii() else ():
        if char[-1] in line:  # one byte is found far more quickly
            line = line.replace(char, escaped)
    return line + b"\n"


def success_mark(url: str) -> bytes:
    """How each of a page's rows begins, as a line of JSON, unless it is an error's."""
    return json_line({"sourceUrl": url, "status": "SUCCESS"})[:-2]


def from_json_lines(lines: bytes) -> list[Row]:
    return [Row(**from_json(line)) for line in lines.splitlines()]
