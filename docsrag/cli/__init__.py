"""The `docsrag` command. Each command imports what it needs, so that `--help` is quick."""

import typer

from docsrag.cli import crawling, documents
from docsrag.cli.common import PlainErrors

app = typer.Typer(
    cls=PlainErrors,
    help="Documentation sites to Markdown chunks for retrieval.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command(context_settings={"ignore_unknown_options": True}, epilog=crawling.OPTIONS)(
    crawling.crawl
)
app.command()(documents.convert)
