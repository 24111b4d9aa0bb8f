"""Commands that read an indexed corpus."""

import json
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, StoreUrl, emit
from docsrag.terminal import printable

if TYPE_CHECKING:
    from docsrag.search.ranking import Searcher
    from docsrag.search.text import RowFields


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    DENSE = "dense"


Names = Annotated[list[str] | None, typer.Option("--name", help="The corpus; may be repeated.")]
Everything = Annotated[bool, typer.Option("--all", help="Every corpus.")]
UrlPrefix = Annotated[str, typer.Option(help="Only pages whose URL, or path, begins so.")]
TopK = Annotated[int, typer.Option("--top-k", "-k", min=1, max=1000, help="How many chunks.")]
Rerank = Annotated[
    bool, typer.Option("--rerank", help="Also ask DOCSRAG_RERANKER, a cross-encoder.")
]
ChatModel = Annotated[str, typer.Option(envvar="DOCSRAG_CHAT_MODEL", help="The chat model.")]


def search(
    query: Annotated[list[str], typer.Argument(help="The query, or - to read one a line.")],
    name: Names = None,
    everything: Everything = False,
    url_prefix: UrlPrefix = "",
    top_k: TopK = 5,
    mode: Mode = Mode.HYBRID,
    rerank: Rerank = False,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Find the chunks that best match a query."""
    from docsrag.search.library import Library
    from docsrag.search.ranking import Searcher

    corpora = Library(output_dir, store).choose(name or [], everything=everything)
    searcher = Searcher(corpora, mode, url_prefix, rerank=rerank)
    lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
    for text in map(str.strip, lines if query == ["-"] else [" ".join(query)]):
        hits = searcher.search(text, top_k)
        emit(json.dumps({"query": text, "hits": hits})) if as_json else _show(text, hits)
    note_missing_vectors(searcher)


def ask(
    question: Annotated[list[str], typer.Argument(help="The question.")],
    model: ChatModel = "",
    name: Names = None,
    everything: Everything = False,
    url_prefix: UrlPrefix = "",
    top_k: TopK = 8,
    mode: Mode = Mode.HYBRID,
    rerank: Rerank = False,
    store: StoreUrl = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Answer a question through a chat endpoint, with citations."""
    from docsrag.search.answers import Answer, Chat
    from docsrag.search.library import Library
    from docsrag.search.ranking import Searcher

    chat, text = Chat(model), " ".join(question)
    corpora = Library(output_dir, store).choose(name or [], everything=everything)
    answer = Answer(
        chat, text, Searcher(corpora, mode, url_prefix, rerank=rerank).search(text, top_k)
    )
    for piece in answer:
        if not as_json:
            emit(printable(piece), end="")
    cited = answer.sources.items()
    if as_json:
        citations = [{"number": number} | hit for number, hit in cited]
        emit(json.dumps({"question": text, "answer": answer.text, "citations": citations}))
    else:
        emit(
            "\n"
            + "".join(
                f"\n[{n}] {hit['sectionBreadcrumb']}\n    {hit['anchorUrl']}" for n, hit in cited
            )
        )


def mcp(name: Names = None, store: StoreUrl = "", output_dir: OutputDir = OUTPUT) -> None:
    """Serve the corpora, read-only, to an MCP client on standard input and output."""
    from docsrag.search.library import Library
    from docsrag.search.mcp import serve

    serve(Library(output_dir, store), name or [])


def note_missing_vectors(searcher: "Searcher") -> None:
    if names := ", ".join(sorted(searcher.without_vectors)):
        print(f"{names}: keywords only, until docsrag index has made the vectors.", file=sys.stderr)


def _show(query: str, hits: list["RowFields"]) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.syntax import Syntax
    from rich.text import Text

    from docsrag.search.keywords import query_words

    console = Console(highlight=False)
    words = [part for parts in query_words(query) for part in parts if len(part) > 1]
    for number, hit in enumerate(hits, 1):
        title = f"{number}. {printable(hit['sectionBreadcrumb'])}"
        console.print(Text.assemble((title, "bold"), (f"  {hit['corpus']}", "dim")), soft_wrap=True)
        console.print(Text(f"   {printable(hit['anchorUrl'])}", "blue"), soft_wrap=True)
        markdown = printable(hit["markdownChunk"].partition("\n\n")[2])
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
