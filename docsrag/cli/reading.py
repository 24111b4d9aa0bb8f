"""The commands with which an agent that has a shell reads what a search has found."""

import json
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, StoreUrl, emit

Name = Annotated[str, typer.Option("--name", help="The corpus, if several have the page.")]
Budget = Annotated[int, typer.Option(min=100, help="The most tokens to print.")]
_START = typer.Option(min=0, help="Where to go on from, as the last part said.")


def read(
    url: Annotated[str, typer.Argument(help="A hit's address, or any link into a corpus.")],
    name: Name = "",
    start: Annotated[int | None, _START] = None,
    budget: Budget = 4000,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Print a page as Markdown or, with an #anchor, one section.

    \b
    Example:
      docsrag read "https://docs.example.org/install/#windows"
    """
    from docsrag import api

    passage = api.passage(url, name, start=start, budget=budget, store=store, output_dir=output_dir)
    emit(json.dumps(vars(passage)) if as_json else passage.as_text("--start "))


def outline(
    place: Annotated[
        str, typer.Argument(help="A corpus, or a page's address.", metavar="[CORPUS|URL]")
    ] = "",
    name: Name = "",
    url_prefix: Annotated[str, typer.Option(help="Only pages whose URL, or path, begins so.")] = "",
    depth: Annotated[int, typer.Option(min=0, help="Levels of sections; 0 for all.")] = 0,
    start: Annotated[int, _START] = 0,
    budget: Budget = 4000,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """List a corpus's pages, or a page's sections, with their sizes.

    \b
    Examples:
      docsrag outline fastapi
      docsrag outline https://docs.example.org/install/ --depth 1
    """
    from docsrag.search.library import Visibility
    from docsrag.server import replies
    from docsrag.server.tools import Tools

    url, corpus = (place, name) if "/" in place else ("", place or name)
    shown, next_start = replies.outline_within(
        Tools(Visibility(), store, output_dir),
        corpus,
        "",
        url,
        start,
        budget,
        replies.tokens_of_line,
        url_prefix=url_prefix,
        depth=depth,
    )
    text = replies.outline_text(shown, f"give --start {next_start}" if next_start else "")
    as_data = {"entries": list(map(vars, shown)), "next_start": next_start}
    emit(json.dumps(as_data) if as_json else text)
