"""Commands that serve corpora to others."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docsrag.cli.common import OUTPUT, OutputDir, StoreUrl, WhereOption
from docsrag.core.extras import require

if TYPE_CHECKING:
    from docsrag.server.tools import Tools

Only = Annotated[
    list[str] | None, typer.Option("--name", help="Serve only this corpus; may be repeated.")
]


def mcp(
    name: Only = None,
    where: WhereOption = None,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
) -> None:
    """Serve the corpora to your editor, over MCP.

    The editor starts this command, and talks to it on standard input and output.

    \b
    Example:
      docsrag mcp --output-dir /srv/docsrag/output
    """
    require("mcp", "mcp")
    from docsrag.server.mcp import make_server

    make_server(_tools(name, where, store, output_dir, read_only=False)).run("stdio")


def serve(
    host: Annotated[
        str, typer.Option(help="Any but a loopback address needs DOCSRAG_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8390,
    public_name: Annotated[
        list[str] | None,
        typer.Option(help="A host name that a proxy in front passes on; may be repeated."),
    ] = None,
    name: Only = None,
    where: WhereOption = None,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
) -> None:
    """Serve a team with a search page, MCP over HTTP, and JSON.

    \b
    Examples:
      docsrag serve
      docsrag serve --host 0.0.0.0 --public-name docs.team.example
    """
    require("mcp", "serve")
    from docsrag.server import http

    tools = _tools(name, where, store, output_dir, read_only=True)
    http.serve(tools, host, port, os.environ.get("DOCSRAG_TOKEN", "").strip(), public_name or [])


def _tools(
    names: list[str] | None,
    where: list[str] | None,
    store: str,
    output_dir: Path,
    *,
    read_only: bool,
) -> "Tools":
    from docsrag.search.library import Visibility
    from docsrag.search.where import Where
    from docsrag.server.tools import Tools

    tools = Tools(Visibility(names or (), Where.of(where or ())), store, output_dir, read_only)
    tools.check()
    return tools
