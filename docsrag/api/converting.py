"""Convert and chunk one document, with no crawl."""

from typing import TYPE_CHECKING, Any

from docsrag.core.bodies import Body
from docsrag.core.document import Document
from docsrag.items import Row

if TYPE_CHECKING:
    from docsrag.convert.options import ConvertOptions


def convert(
    content: str | bytes, url: str, *, content_type: str = "text/html", **options: Any
) -> Document:
    """The document at `url`, as sections of Markdown.

    `content_type` is `text/html`, `text/markdown`, `text/x-rst` or `application/pdf`; a notebook
    and an API description are known by their content. The options are the spider's `platform`,
    `content_css`, `remove_css`, `links` and `redact`. Raises `PageError` where a crawl would give
    an ERROR row, and `UsageProblem` for a bad option.
    """
    from docsrag.workers import reading

    page = reading.read_page(url, _body(content, url, content_type), None, _options(options))
    if page.error:
        raise page.error
    assert page.document
    return page.document


def explain(
    content: str | bytes, url: str, *, content_type: str = "text/html", **options: Any
) -> str:
    """Where `convert` finds the content and the title, and which rule removes which text."""
    from docsrag.convert.untrusted import redact
    from docsrag.workers import reading

    settings = _options(options)
    explanation = reading.explain(url, _body(content, url, content_type), settings)
    return redact(str(explanation), settings.redact)


def chunk(document: Document, *, max_tokens: int = 500, overlap_tokens: int = 50) -> list[Row]:
    """The rows that a crawl would give for the document."""
    from docsrag import chunking
    from docsrag.corpus.rows import to_rows
    from docsrag.options.arguments import Arguments
    from docsrag.options.validation import validated

    validated(Arguments, {"max_tokens": max_tokens, "overlap_tokens": overlap_tokens}, "option")
    return to_rows(document, chunking.chunk(document, max_tokens, overlap_tokens))


def _body(content: str | bytes, url: str, content_type: str) -> Body:
    if isinstance(content, str):
        return Body(url, f"{content_type}; charset=utf-8", content.encode(errors="replace"))
    return Body(url, content_type, content)


def _options(options: dict[str, Any]) -> "ConvertOptions":
    from docsrag.options.arguments import Arguments
    from docsrag.options.config import Config
    from docsrag.options.validation import validated

    return Config.for_converting().convert_options(validated(Arguments, options, "option"))
