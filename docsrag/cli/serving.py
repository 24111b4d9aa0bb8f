"""Commands that serve corpora to others."""

import os
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, OutputDir, StoreUrl
from docsrag.core.extras import require

Only = Annotated[
    list[str] | None, typer.Option("--name", help="Serve only this corpus; may be repeated.")
]


def mcp(name: Only = None, store: StoreUrl = "", output_dir: OutputDir = OUTPUT) -> None:
    """Serve the corpora to your editor, over MCP.

    The editor starts this command, and talks to it on standard input and output.

    \b
    Example:
      docsrag mcp --output-dir /srv/docsrag/output
    """
    require("mcp", "mcp")
    from docsrag.server.mcp import make_server
    from docsrag.server.tools import Tools

    make_server(Tools(name or [], store, output_dir)).run("stdio")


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
    from docsrag.server.tools import Tools

    tools = Tools(name or [], store, output_dir, read_only=True)
    http.serve(tools, host, port, os.environ.get("DOCSRAG_TOKEN", "").strip(), public_name or [])
