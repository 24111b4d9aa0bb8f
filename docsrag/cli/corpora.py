"""Commands that look after stored corpora."""

import json
import sys
from contextlib import suppress
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, as_table, emit
from docsrag.core.counts import counted
from docsrag.core.errors import DamagedFile, UsageProblem
from docsrag.corpus.files.layout import INDEX_FILE

Name = Annotated[str, typer.Argument(help="The corpus.")]


def list_corpora(output_dir: OutputDir = OUTPUT, as_json: AsJson = False) -> None:
    """List the corpora, with their sizes and last runs.

    \b
    Examples:
      docsrag list
      docsrag list --json
    """
    from docsrag import api

    found = api.corpora(output_dir=output_dir)
    if as_json:
        return emit(json.dumps(list(map(vars, found))))
    table = [("NAME", "PAGES", "CHUNKS", "LAST RUN", "STATUS", "FROM")]
    table += (
        (c.name, f"{c.pages:,}", f"{c.chunks:,}", c.last_run[:16], c.status, "".join(c.urls[:1]))
        for c in found
    )
    return emit(as_table(table) if found else f"There is no corpus in {output_dir}.")


def diff(
    name: Name,
    run: Annotated[str, typer.Option(help="A run's id, instead of the last.")] = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Show what the last run changed, by page and section.

    \b
    Example:
      docsrag diff scrapy
    """
    from docsrag import api
    from docsrag.api.history import problems_of
    from docsrag.corpus.diff import as_markdown

    run, pages = api.diff(name, run=run, output_dir=output_dir)
    problems = problems_of(name, run, output_dir=output_dir)
    if as_json:
        return emit(
            json.dumps({"name": name, "run": run, "problems": problems, "pages": list(pages)})
        )
    emit(f"# Changes in {name}, run {run}\n")
    if problems:
        emit(f"This run failed: {' '.join(problems)}\n")
    page = None
    for page in pages:
        emit(as_markdown(page))
    if not page:
        emit("The corpus is as it was before." if problems else "Nothing changed.")
    return None


def prune(
    name: Name,
    days: Annotated[
        float, typer.Option(envvar="DOCSRAG_STALE_DAYS", min=0, help="How long unconfirmed.")
    ] = 30,
    allow_shrink: Annotated[
        bool, typer.Option("--allow-shrink", help="Even if over half go.")
    ] = False,
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Remove the pages that have long gone unconfirmed.

    \b
    Example:
      docsrag prune scrapy --days 14
    """
    from docsrag.corpus import upkeep
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation

    with Corpus.open(StateLocation(output_dir), name, write=True) as corpus:
        summary = upkeep.prune(corpus, days, allow_shrink=allow_shrink)
    pages, chunks = summary["counts"]["removed"], summary["counts"]["deletes"]
    text = f"Removed {counted(pages, 'page')} and {counted(chunks, 'chunk')} from {name}."
    emit(json.dumps(summary) if as_json else text)


def export(name: Name, output_dir: OutputDir = OUTPUT, as_json: AsJson = False) -> None:
    """Write a corpus's folder, change logs included, from its state.

    \b
    Example:
      docsrag export scrapy
    """
    from docsrag.corpus import upkeep
    from docsrag.corpus.files.writing import check_folder
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation

    check_folder(output_dir / name)
    with Corpus.open(StateLocation(output_dir), name, write=True) as corpus:
        upkeep.export(corpus)
    emit(json.dumps({"folder": str(corpus.folder)}) if as_json else f"Wrote {corpus.folder}.")


def remove(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, at a terminal.")] = False,
    store: Annotated[str, typer.Option(help="Delete it from this vector store instead.")] = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Delete a corpus with its files and history.

    \b
    Examples:
      docsrag remove scrapy
      docsrag remove scrapy --store chroma+http://localhost:8000
    """
    from docsrag.corpus import upkeep
    from docsrag.corpus.state.database import StateLocation
    from docsrag.search.keywords.file import KeywordFile
    from docsrag.search.vectors.collection import Collection

    def confirm(what: str) -> None:
        if not yes and sys.stdin.isatty():
            typer.confirm(f"Delete {what}?", abort=True)

    if store:
        if not (collection := Collection(store, name)).manifest():
            raise UsageProblem(f"There is no corpus {name!r} in {collection}.")
        confirm(what := f"{name} from {collection}")
        collection.drop()
        return emit(json.dumps({"removed": name}) if as_json else f"Removed {what}.")
    location, folder, outside = StateLocation(output_dir), output_dir / name, ""
    location.check(name)
    confirm(f"{folder}, with its pages and history")
    with suppress(DamagedFile):
        outside = KeywordFile(folder / INDEX_FILE).facts().get("store", "")
    upkeep.erase(location, name)
    if outside:  # other machines may be searching it
        print(f"A store still has it: docsrag remove {name} --store {outside}", file=sys.stderr)
    return emit(json.dumps({"removed": name}) if as_json else f"Removed {folder}.")
