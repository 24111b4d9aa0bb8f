"""The command that measures retrieval."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, StoreUrl, emit
from docsrag.cli.searching import ChatModel, Everything, Mode, ModeOption, Names, Rerank, TopK
from docsrag.core.counts import counted
from docsrag.core.errors import UsageProblem
from docsrag.terminal import printable

if TYPE_CHECKING:
    from docsrag.search.indexed import IndexedCorpus


def evaluate(
    questions: Annotated[str, typer.Argument(help="JSON lines: question, url, section, answer.")],
    name: Names = None,
    everything: Everything = False,
    top_k: TopK = 5,
    mode: ModeOption = Mode.HYBRID,
    rerank: Rerank = False,
    baseline: Annotated[
        bool, typer.Option("--baseline", help="Compare with plain windows.")
    ] = False,
    grade: Annotated[
        bool, typer.Option("--grade", help="Have a chat model answer and grade.")
    ] = False,
    model: ChatModel = "",
    fail_under: Annotated[
        float, typer.Option(min=0, max=1, help="The least recall that passes.")
    ] = 0,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Measure search on questions whose answers you know.

    With --json, it prints a line for each question, and then the totals.

    \b
    Example:
      docsrag eval golden.jsonl --baseline --fail-under 0.8
    """
    from docsrag.api.places import as_list
    from docsrag.search.baseline import baseline_corpus
    from docsrag.search.chat import Chat
    from docsrag.search.evaluation import Evaluation, read_questions, totals
    from docsrag.search.library import Library
    from docsrag.search.query import Query

    golden, chat = read_questions(questions), Chat(model) if grade else None
    corpora = Library(output_dir, store).choose(as_list(name), everything=everything or bool(name))
    if baseline and not all(corpus.is_local for corpus in corpora):
        raise UsageProblem("--baseline needs the corpus's folder, for its raw bodies.")
    query = Query("", top_k, mode, rerank=rerank)
    results = Evaluation(corpora, query, chat).run(golden)
    figures = {"docsrag": totals(results)}
    with TemporaryDirectory() as scratch:
        windows = []
        for indexed in corpora if baseline else ():
            manifest = None if mode is Mode.KEYWORD else indexed.manifest()
            with indexed.state() as corpus:
                windows.append(
                    baseline_corpus(corpus, Path(scratch), manifest.model if manifest else "")
                )
        if windows:
            figures["baseline"] = totals(Evaluation(windows, query, chat).run(golden))
    scores = {url: found for corpus in corpora for url, found in _gate_scores(corpus).items()}
    absent = []
    for question, result in zip(golden, results, strict=True):
        result["gate_scores"] = next(
            (scores[url] for url in filter(question.is_answered_at, scores)), None
        )
        if question.urls and result["gate_scores"] is None:
            absent.append(f"  {question.question} ({', '.join(question.urls)})")
    if as_json:
        emit("\n".join(map(json.dumps, [*results, {"top_k": top_k} | figures])))
    else:
        emit(_table(figures, top_k))
    if absent:
        lack = f"The corpus lacks the page of {len(absent)} of {counted(len(results), 'question')}:"
        print(printable("\n".join([lack, *absent])), file=sys.stderr)
    if figures["docsrag"].get("recall", 0) < fail_under:
        print(f"Recall is under {fail_under}.", file=sys.stderr)
        raise typer.Exit(1)


def _gate_scores(indexed: "IndexedCorpus") -> dict[str, Any]:
    from docsrag.core.pages import LIVE

    if not indexed.is_local:
        with indexed.keywords() as index:
            return {url: {} for url in index.urls()}
    with indexed.state() as corpus:
        return {page.url: page.scores for page in corpus.page_columns("scores", state=LIVE)}


def _table(figures: dict[str, dict[str, float]], top_k: int) -> str:
    labels = {
        "recall": f"recall@{top_k}",
        "mrr": "MRR",
        "provenance": "top-3 provenance",
        "tokens": "tokens a query",
    }
    lines = [" " * 18 + "".join(f"{system:>10}" for system in figures)]
    for name in figures["docsrag"]:
        digits = 0 if name in ("tokens", "latency_ms") else 3
        cells = "".join(f"{system[name]:10.{digits}f}" for system in figures.values())
        lines.append(f"{labels.get(name, name.replace('_', ' ')):18}{cells}")
    return "\n".join(lines)
