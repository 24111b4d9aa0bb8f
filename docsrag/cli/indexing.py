"""The command that makes corpora searchable."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, StoreUrl, emit

if TYPE_CHECKING:
    from docsrag.search.indexing import Progress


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
    """Index corpora for search: keywords, then vectors. Only what changed is embedded."""
    from docsrag.corpus.database import StateLocation
    from docsrag.corpus.state import Corpus
    from docsrag.search.indexing import index_vectors, language_advice
    from docsrag.search.library import Library

    local = [indexed.name for indexed in Library(output_dir).choose(names or [], everything=True)]
    corpora = Library(output_dir, store).choose(local)
    updated = [indexed.catch_up() for indexed in corpora]
    for indexed, rows in zip(corpora, updated, strict=True):
        result: dict[str, Any] = {
            "name": indexed.name,
            "chunks": indexed.keywords.count(),
            "keywords": rows,
        }
        text = "{name}: {chunks:,} chunks, {keywords:,} updated in the keyword index"
        if not no_vectors:
            with (
                Corpus.open(StateLocation(output_dir), indexed.name, write=True) as corpus,
                _progress(indexed.name) as progress,
            ):
                indexed.catch_up()
                sync = index_vectors(indexed, corpus, embedder, progress, rebuild=rebuild)
            result |= {
                "embedded": sync.embedder.embedded,
                "written": sync.written,
                "deleted": sync.deleted,
            }
            result |= {"store": str(indexed.collection), "model": sync.embedder.name}
            text += (
                "\n  {embedded:,} passages embedded, {written:,} written and {deleted:,} deleted"
            )
            text += " in {store}"
            if advice := language_advice(indexed, sync.embedder.name):
                print(advice, file=sys.stderr)
        emit(json.dumps(result) if as_json else text.format_map(result))


@contextmanager
def _progress(name: str) -> Iterator["Progress"]:
    """By characters, which is what the time depends on."""
    from docsrag.terminal.bar import progress_bar

    bar = progress_bar(counts=False)

    def begin(total: int) -> Callable[[int], object]:
        task = bar.add_task(f"Embedding {name}", total=total, note="keyword search works already")

        def advance(done: int) -> None:
            tenths = bar.tasks[0].percentage // 10
            bar.advance(task, done)
            if bar.disable and total > 1_000_000 and bar.tasks[0].percentage // 10 > tenths:
                left = (bar.tasks[0].time_remaining or 0) / 60
                print(
                    f"Embedding {name}: {bar.tasks[0].percentage:.0f}%, {left:.0f} min left",
                    file=sys.stderr,
                )

        return advance

    with bar:
        yield begin
