"""Convert and chunk one document, with no crawl."""

from typing import Any

from docsrag import chunking
from docsrag.config import Config
from docsrag.document import Document
from docsrag.errors import PageError, UsageProblem
from docsrag.items import Row
from docsrag.options import Arguments, validated
from docsrag.pages import Body
from docsrag.reading import read_page
from docsrag.rows import to_rows

__all__ = ["Document", "PageError", "Row", "UsageProblem", "chunk", "convert"]


def convert(
    content: str | bytes, url: str, *, content_type: str = "text/html", **options: Any
) -> Document:
    """The document at `url`, as sections of Markdown.

    `content_type` is `text/html`, `text/markdown` or `application/pdf`.
    The options are the spider's `platform`,
    `content_css`, `remove_css`, `links` and `redact`. Raises `PageError` where a crawl would give
    an ERROR row, and `UsageProblem` for a bad option.
    """
    if isinstance(content, str):
        content, content_type = content.encode(errors="replace"), f"{content_type}; charset=utf-8"
    settings = Config.read({}).convert_options(validated(Arguments, options, "option"))
    reading = read_page(url, Body(url, content_type, content), None, settings)
    if reading.error:
        raise reading.error
    assert reading.document
    return reading.document


def chunk(document: Document, *, max_tokens: int = 500, overlap_tokens: int = 50) -> list[Row]:
    """The rows that a crawl would give for the document."""
    validated(Arguments, {"max_tokens": max_tokens, "overlap_tokens": overlap_tokens}, "option")
    return to_rows(document, chunking.chunk(document, max_tokens, overlap_tokens))
