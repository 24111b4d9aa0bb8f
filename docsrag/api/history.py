"""The corpora that there are, and what their runs changed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from docsrag.api.places import Folder, folder_of
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.pages import LIVE
from docsrag.core.versions import in_order

if TYPE_CHECKING:
    from docsrag.corpus.diff import PageChange


@dataclass
class CorpusInfo:
    name: str
    pages: int = 0
    chunks: int = 0
    last_run: str = ""  # when it started
    urls: list[str] = field(default_factory=list)  # the start URLs, the folder or the repository
    status: str = ""  # of the last run, or why the corpus cannot be opened
    description: str = ""
    example_url: str = ""  # of its first page
    title: str = ""  # of that page, which often names the version
    updated: str = ""  # when the last run that did not fail or stop early started


def corpora(*, output_dir: Folder = None) -> list[CorpusInfo]:
    """Every corpus, with its size and its last run. A first crawl that failed makes none."""
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation
    from docsrag.corpus.state.history import History
    from docsrag.options.file_arguments import place_in

    location = StateLocation(folder_of(output_dir))
    found = []
    for info in map(CorpusInfo, in_order(location.names())):
        try:
            with Corpus.open(location, info.name) as corpus:
                if not corpus.has_had_pages():
                    continue
                history = History(corpus)
                last = history.last_summary()
                runs = map(history.summary, reversed(history.run_ids()))
                good = (run["started"] for run in runs if run["status"] in ("complete", "capped"))
                info.updated = next(good, "")
                live = corpus.page_columns("sizes", "title", state=LIVE)
                info.pages, info.chunks = len(live), sum(len(page.sizes) for page in live)
                definition = corpus.definition()
                info.urls = definition.get("urls", [place_in(definition)])
                starts = (page for page in live if page.url in info.urls)
                if first := next(starts, live[0] if live else None):
                    info.example_url, info.title = first.url, first.title
                info.description = definition.get("description", "")
                info.last_run, info.status = last.get("started", ""), last.get("status", "")
        except StorageProblem as problem:
            info.status = str(problem)
        found.append(info)
    return found


class Changes(list[dict[str, Any]]):
    """Lines of `changes.jsonl`. `run` is what to give as `since` the next time."""

    run = ""


def changes(name: str, *, since: str | None = None, output_dir: Folder = None) -> Changes:
    """The change feed of the last run, or of all the runs after the one whose id is `since`.

    With `since=""` it begins at the first run. Raises `UsageProblem` if a run that it would need
    has been thrown away.
    """
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation
    from docsrag.corpus.state.history import History

    with Corpus.open(StateLocation(folder_of(output_dir)), name) as corpus:
        history = History(corpus)
        runs = history.run_ids()
        wanted = runs[-1:] if since is None else [run for run in runs if run > since]
        entries = (entry for run in wanted for entry in history.changes(run))
        found = Changes(json.loads(line) for entry in entries for line in entry.lines.splitlines())
        if since == "":
            rows = sum(len(page.sizes) for page in corpus.page_columns("sizes", state=LIVE))
            last_ops = {change["chunkId"]: change["op"] for change in found}
            is_whole = list(last_ops.values()).count("upsert") >= rows
        else:
            is_whole = since in (None, *runs, history.last_forgotten())
        if not is_whole:
            raise UsageProblem(
                f"The corpus {name!r} does not have all the runs after {since!r}. Start again from "
                "its chunks.jsonl, and go on from the `run` of changes(name)."
            )
        # A run that has not ended may yet make more changes, so it is given again.
        is_under_way = history.last_summary().get("status") == "interrupted"
        found.run = ["", history.last_forgotten(), *runs][-2 if is_under_way and runs else -1]
        return found


def problems_of(name: str, run: str, *, output_dir: Folder = None) -> list[str]:
    """Why a run failed; nothing if it did not."""
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation
    from docsrag.corpus.state.history import History

    with Corpus.open(StateLocation(folder_of(output_dir)), name) as corpus:
        return list(History(corpus).summary(run).get("problems", ()))


def diff(
    name: str, *, run: str = "", output_dir: Folder = None
) -> tuple[str, Iterator["PageChange"]]:
    """The id of a run, by default the last, and what it changed, by page and section."""
    from docsrag.corpus.diff import page_changes
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.corpus.state.database import StateLocation
    from docsrag.corpus.state.history import History

    location = StateLocation(folder_of(output_dir))
    with Corpus.open(location, name) as corpus:
        runs = History(corpus).run_ids()
    if not runs or (run and run not in runs):
        raise UsageProblem(f"The corpus {name!r} has no such run; see its runs folder.")
    run = run or runs[-1]

    def pages() -> Iterator["PageChange"]:
        with Corpus.open(location, name) as corpus:
            yield from page_changes(corpus, run)

    return run, pages()
