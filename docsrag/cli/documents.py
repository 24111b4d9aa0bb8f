"""Commands for one local file."""

from pathlib import Path
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, emit
from docsrag.core.errors import Code, PageError, UsageProblem

_TYPES = {
    ".pdf": "application/pdf",
    ".md": "text/markdown",
    ".mdx": "text/markdown",
    ".markdown": "text/markdown",
    ".txt": "text/plain",
}


def convert(
    file: Annotated[Path, typer.Argument(help="An HTML, Markdown or PDF file.")],
    url: Annotated[str, typer.Option(help="The page's address, for its links and rows.")] = "",
    chunks: Annotated[bool, typer.Option("--chunks", help="Print rows as JSON lines.")] = False,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Print where the content is, and what each rule removed."),
    ] = False,
    max_tokens: int = 500,
    overlap_tokens: int = 50,
    platform: str = "",
    content_css: str = "",
    remove_css: str = "",
    links: str = "keep",
    redact: str = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Print one local file as Markdown, or as rows."""
    from docsrag import api
    from docsrag.core.urls import web_url
    from docsrag.corpus.rows import json_line
    from docsrag.options.arguments import start_url
    from docsrag.options.config import Config

    if file.parts[:1] in (("http:",), ("https:",)):
        raise UsageProblem("convert takes a local file; for a URL, use crawl with --mode single.")
    config, is_pdf = Config.for_converting(), file.suffix.lower() == ".pdf"
    limit = config.max_pdf_bytes if is_pdf else config.max_page_bytes
    try:
        with file.open("rb") as stream:
            content = stream.read(limit + 1)
        address = web_url(start_url(url)) if url else file.resolve().as_uri()
    except OSError as error:
        raise UsageProblem(f"Cannot read {str(file)!r}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageProblem(f"Bad option '--url': {error}.") from None
    if len(content) > limit:
        raise PageError(
            Code.PDF_TOO_LARGE if is_pdf else Code.PAGE_TOO_LARGE, f"over {limit} bytes"
        )
    options = {
        "content_type": _TYPES.get(file.suffix.lower(), "text/html"),
        "platform": platform,
        "content_css": content_css,
        "remove_css": remove_css,
        "links": links,
        "redact": redact,
    }
    if explain:
        emit(api.explain(content, address, **options))
        return
    document = api.convert(content, address, **options)
    if chunks or as_json:
        for row in api.chunk(document, max_tokens=max_tokens, overlap_tokens=overlap_tokens):
            emit(json_line(row).decode().rstrip("\n"))
    else:
        emit(document.markdown)
