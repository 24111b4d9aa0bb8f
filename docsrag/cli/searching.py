"""Commands that read an indexed corpus."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, StoreUrl, WhereOption, emit
from docsrag.core.syntax import without_section_line
from docsrag.search.query import ANSWER_BUDGET, Hit
from docsrag.terminal import printable


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    DENSE = "dense"


ModeOption = Annotated[Mode, typer.Option(help="By keywords and meaning, or by one of them.")]
Names = Annotated[list[str] | None, typer.Option("--name", help="The corpus; may be repeated.")]
Everything = Annotated[bool, typer.Option("--all", help="Every corpus.")]
UrlPrefix = Annotated[str, typer.Option(help="Only pages whose URL, or path, begins so.")]
TopK = Annotated[int, typer.Option("--top-k", "-k", min=1, max=1000, help="How many chunks.")]
Rerank = Annotated[
    bool, typer.Option("--rerank", help="Also ask DOCSRAG_RERANKER, a cross-encoder.")
]
_BUDGET = typer.Option(min=1, help="Fit the text of all the hits into so many tokens.")
ChatModel = Annotated[str, typer.Option(envvar="DOCSRAG_CHAT_MODEL", help="The chat model.")]


def search(
    query: Annotated[list[str], typer.Argument(help="The query, or - for each line of stdin.")],
    name: Names = None,
    everything: Everything = False,
    url_prefix: UrlPrefix = "",
    where: WhereOption = None,
    top_k: TopK = 5,
    mode: ModeOption = Mode.HYBRID,
    rerank: Rerank = False,
    budget: Annotated[int | None, _BUDGET] = None,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Find the chunks that best match a query.

    \b
    Examples:
      docsrag search "retry a failed request"
      docsrag search Request.meta --name scrapy --top-k 3
      docsrag search "deploy" --all --budget 1500 --json
    """
    from docsrag import api

    names = _chosen(name, everything, store, output_dir)
    told: set[str] = set()
    lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
    for text in map(str.strip, lines if query == ["-"] else [" ".join(query)]):
        hits = api.search(
            text,
            names,
            top_k=top_k,
            mode=mode,
            url_prefix=url_prefix,
            where=where or (),
            rerank=rerank,
            budget=budget,
            store=store,
            output_dir=output_dir,
        )
        for notice in hits.notices:
            if notice not in told or not as_json:
                print(printable(notice), file=sys.stderr)
        told.update(hits.notices)
        if as_json:
            emit(
                json.dumps({"query": text, "hits": list(map(vars, hits)), "notices": hits.notices})
            )
        else:
            _show(text, hits, is_fitted=bool(budget))


def ask(
    question: Annotated[list[str], typer.Argument(help="The question.")],
    model: ChatModel = "",
    name: Names = None,
    everything: Everything = False,
    url_prefix: UrlPrefix = "",
    where: WhereOption = None,
    top_k: TopK = 8,
    mode: ModeOption = Mode.HYBRID,
    rerank: Rerank = False,
    budget: Annotated[int, _BUDGET] = ANSWER_BUDGET,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Answer a question through a chat endpoint, with citations.

    \b
    Example:
      docsrag ask "How do I retry a request?" --model llama3.2
    """
    from docsrag import api

    text = " ".join(question)
    answer = api.ask(
        text,
        _chosen(name, everything, store, output_dir),
        model=model,
        on_text=None if as_json else lambda piece: emit(printable(piece), end=""),
        top_k=top_k,
        mode=mode,
        url_prefix=url_prefix,
        where=where or (),
        rerank=rerank,
        budget=budget,
        store=store,
        output_dir=output_dir,
    )
    cited = answer.sources.items()
    if as_json:
        citations = [{"number": number} | vars(hit) for number, hit in cited]
        emit(json.dumps({"question": text, "answer": answer.text, "citations": citations}))
    else:
        emit(
            "\n"
            + "".join(f"\n[{n}] {hit.sectionBreadcrumb}\n    {hit.anchorUrl}" for n, hit in cited)
        )


def _chosen(names: list[str] | None, everything: bool, store: str, output_dir: Path) -> list[str]:
    """A command never mixes several corpora unasked."""
    from docsrag.api.places import as_list, open_library

    library = open_library(output_dir, store)
    library.choose(as_list(names), everything=everything or bool(names))
    return as_list(names)


def _show(query: str, hits: list[Hit], *, is_fitted: bool) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.syntax import Syntax
    from rich.text import Text

    from docsrag.search.keywords.phrases import Phrases

    console = Console(highlight=False)
    words = [part for word in Phrases(query).words for part in word.parts if len(part) > 1]
    for number, hit in enumerate(hits, 1):
        title = f"{number}. {printable(hit.sectionBreadcrumb)}"
        console.print(Text.assemble((title, "bold"), (f"  {hit.corpus}", "dim")), soft_wrap=True)
        console.print(Text(f"   {printable(hit.anchorUrl)}", "blue"), soft_wrap=True)
        markdown = printable(
            hit.text.partition("\n\n")[2] if is_fitted else without_section_line(hit.markdownChunk)
        )
        body = Syntax("", "markdown", theme="ansi_dark").highlight(markdown)
        body.highlight_words(words, "bold yellow", case_sensitive=False)
        console.print(
            Padding(body, (1, 0, 0, 3), expand=False) if console.is_terminal else f"\n{markdown}\n",
            markup=False,
            emoji=False,
            soft_wrap=not console.is_terminal,
        )
    if not hits:
        console.print("Nothing matches.")
