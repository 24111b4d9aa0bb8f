"""Commands for one local file."""

from pathlib import Path
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, emit
from docsrag.core.errors import UsageProblem


def convert(
    file: Annotated[
        Path,
        typer.Argument(help="A file in any format that a crawl reads."),
    ],
    url: Annotated[str, typer.Option(help="The page's address, for its links and rows.")] = "",
    chunks: Annotated[bool, typer.Option("--chunks", help="Print rows as JSON lines.")] = False,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Print where the content is, and what each rule removed."),
    ] = False,
    max_tokens: Annotated[int, typer.Option(help="A chunk's largest size, in tokens.")] = 500,
    overlap_tokens: Annotated[int, typer.Option(help="Prose repeated between chunks.")] = 50,
    platform: Annotated[str, typer.Option(help="The platform, instead of detecting it.")] = "",
    content_css: Annotated[str, typer.Option(help="A CSS selector for the content.")] = "",
    remove_css: Annotated[str, typer.Option(help="A CSS selector for what to leave out.")] = "",
    links: Annotated[str, typer.Option(help="keep, or text to drop link targets.")] = "keep",
    redact: Annotated[str, typer.Option(help="email, phone, or both.")] = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Print one local file as Markdown, or as rows.

    \b
    Examples:
      docsrag convert page.html --url https://docs.example.org/page
      docsrag convert page.html --explain
      docsrag convert openapi.yaml --chunks
    """
    from docsrag import api
    from docsrag.api.local_files import read_file
    from docsrag.core.urls import web_url
    from docsrag.corpus.rows import json_line
    from docsrag.options.arguments import start_url

    if file.parts[:1] in (("http:",), ("https:",)):
        raise UsageProblem("convert takes a local file; for a URL, use crawl with --mode single.")
    try:
        address = web_url(start_url(url)) if url else file.resolve().as_uri()
    except ValueError as error:
        raise UsageProblem(f"Bad option '--url': {error}.") from None
    body = read_file(file, address)
    content = body.data
    options = {
        "content_type": body.content_type,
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
