"""What the commands share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from docsrag.core.errors import NO_CORPUS, PageError, StorageProblem, UsageProblem
from docsrag.options.output_folder import default_output
from docsrag.terminal import make_output_safe, printable

OUTPUT = Path("output")
_OUTPUT_HELP = "The folder that holds the corpora. By default that of docsrag.toml, or else output."


def _unless_the_project_names_one(ctx: typer.Context, folder: Path) -> Path:
    source = ctx.get_parameter_source("output_dir")
    return default_output() if source and source.name == "DEFAULT" else folder


_OUTPUT_OPTION: dict[str, Any] = {
    "envvar": "DOCSRAG_OUTPUT_DIR",
    "help": _OUTPUT_HELP,
    "show_default": False,
}
OutputDir = Annotated[
    Path, typer.Option("--output-dir", callback=_unless_the_project_names_one, **_OUTPUT_OPTION)
]
# For a command that may be given another project file.
GivenOutputDir = Annotated[Path | None, typer.Option("--output-dir", **_OUTPUT_OPTION)]
StoreUrl = Annotated[
    str, typer.Option("--store", envvar="DOCSRAG_STORE", help="A vector store's URL.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        "--where", help="Only pages whose metadata fits KEY=VALUE or KEY!=VALUE; may be repeated."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class PlainErrors(TyperGroup):
    def main(self, *arguments: Any, **options: Any) -> Any:
        make_output_safe()
        return super().main(*arguments, **options)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (UsageProblem, StorageProblem, PageError) as problem:
            advice = f": {problem.code.value}." if isinstance(problem, PageError) else ""
            text = problem.for_commands if isinstance(problem, UsageProblem) else problem
            print(printable(f"{text}{advice}"), file=sys.stderr)
            raise typer.Exit(2 if isinstance(problem, UsageProblem) else 1) from None


def emit(text: str, end: str = "\n") -> None:
    """Print a site's text, in UTF-8 whatever the locale."""
    shown = printable(text) if sys.stdout.isatty() else text
    sys.stdout.buffer.write((shown + end).encode(errors="replace"))
    sys.stdout.buffer.flush()


def as_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def chosen(output_dir: Path, names: list[str], everything: bool) -> list[str]:
    """The corpora that a command is to work on."""
    from docsrag import api
    from docsrag.corpus.state.database import StateLocation

    if not names and not everything:
        raise UsageProblem("Name a corpus, or give --all.")
    for name in names:
        StateLocation(output_dir).check(name)
    if not (names := names or [corpus.name for corpus in api.corpora(output_dir=output_dir)]):
        raise UsageProblem(NO_CORPUS.format(output_dir))
    return names
