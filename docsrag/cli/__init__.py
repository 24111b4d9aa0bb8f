"""The `docsrag` command. Each command imports what it needs, so that `--help` is quick."""

from typing import Annotated

import typer

from docsrag import __version__
from docsrag.cli import (
    adding,
    corpora,
    crawling,
    documents,
    evaluating,
    health,
    indexing,
    reading,
    searching,
    serving,
    syncing,
)
from docsrag.cli.common import PlainErrors

app = typer.Typer(
    cls=PlainErrors,
    help="Turn documentation into Markdown chunks for retrieval, and search them.",
    epilog="Begin with: docsrag crawl https://docs.example.org/ or, in a project, docsrag add",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"docsrag {__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Typer takes the options that come before a command from this function."""


_spider_options = {"ignore_unknown_options": True}
for _command in (crawling.crawl, crawling.refresh, crawling.reprocess):
    app.command(context_settings=_spider_options, cls=crawling.SpiderCommand)(_command)
app.command()(adding.add)
app.command()(syncing.sync)
app.command()(documents.convert)
app.command("list")(corpora.list_corpora)
app.command()(health.status)
app.command()(corpora.diff)
app.command()(corpora.prune)
app.command()(corpora.export)
app.command()(corpora.remove)
app.command()(indexing.index)
# A query may well be an option's name.
app.command(context_settings={"ignore_unknown_options": True})(searching.search)
app.command()(reading.read)
app.command()(reading.outline)
app.command()(searching.ask)
app.command("eval")(evaluating.evaluate)
app.command()(serving.mcp)
app.command()(serving.serve)
