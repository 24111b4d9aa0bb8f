"""The command that makes corpora searchable."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, StoreUrl, emit
from docsrag.core.counts import counted

if TYPE_CHECKING:
    from docsrag.search.indexing import Progress

_WORTH_TELLING = 50_000  # characters, a second or two of work


def index(
    names: Annotated[list[str] | None, typer.Argument(help="The corpora; by default all.")] = None,
    store: StoreUrl = "",
    embedder: Annotated[
        str, typer.Option(envvar="DOCSRAG_EMBEDDER", help="A local model's name, or openai:MODEL.")
    ] = "",
    no_vectors: Annotated[bool, typer.Option("--no-vectors", help="Keywords only.")] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Replace the vectors, for a new model.")
    ] = False,
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Index corpora for search: keywords, then vectors. Only what changed is embedded.

    \b
    Examples:
      docsrag index
      docsrag index scrapy --store postgresql://localhost/docsrag
    """
    from docsrag import api

    results = api.index(
        names,
        vectors=not no_vectors,
        embedder=embedder,
        rebuild=rebuild,
        store=store,
        output_dir=output_dir,
        show_progress=embedding_progress,
    )
    for result in results:
        fields = {name: value for name, value in vars(result).items() if value is not None}
        emit(json.dumps(fields) if as_json else _described(fields))


def _described(result: dict[str, Any]) -> str:
    text = f"{result['name']}: {counted(result['chunks'], 'chunk')}"
    text += f", {result['keywords']:,} updated in the keyword index"
    if result.get("store"):
        text += f"\n  {counted(result['embedded'], 'passage')} embedded, "
        text += "{written:,} written and {deleted:,} deleted in {store}".format_map(result)
    return text


@contextmanager
def embedding_progress(name: str) -> Iterator["Progress"]:
    """By characters, which is what the time depends on."""
    from docsrag.terminal.bar import progress_bar

    bar = progress_bar(counts=False)

    def begin(total: int) -> Callable[[int], object]:
        task = bar.add_task(f"Embedding {name}", total=total, note="keyword search works already")

        def advance(done: int) -> None:
            tenths = bar.tasks[0].percentage // 10
            bar.advance(task, done)
            if bar.disable and total > _WORTH_TELLING and bar.tasks[0].percentage // 10 > tenths:
                left = (bar.tasks[0].time_remaining or 0) / 60
                print(
                    f"Embedding {name}: {bar.tasks[0].percentage:.0f}%, {left:.1f} min left",
                    file=sys.stderr,
                )

        return advance

    with bar:
        yield begin
