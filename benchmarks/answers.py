"""From a URL to answers: how long it takes, how good they are, and the disk that it uses."""

import json
import re
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.judge import letters, page_key
from benchmarks.measuring import BIN, CACHE, PEERS, Chunks, crawl, measure, megabytes_in, table
from benchmarks.peers_search import UsualSearch
from benchmarks.serving import Pages, serving
from docsrag import api
from docsrag.search.vectors.embedders import DEFAULT_MODEL, LocalEmbedder
from docsrag.search.vectors.usage import Usage

Questions = list[dict[str, str]]
Search = Callable[[str, int], Chunks]
# A way to search, the seconds from the URL to its first answer, and its folder as it is then.
Stage = tuple[str, Search, float, Path]

_CONTEXT_BYTES = 4 * 1500
_HITS = 30


def answers(pages: Pages, files: list[Path], scratch: Path) -> None:
    sets = {file.stem: list(map(json.loads, file.read_bytes().splitlines())) for file in files}
    first = next(iter(sets.values()))[0]["question"]
    LocalEmbedder(DEFAULT_MODEL, Usage()).embed_query(first)  # its download is not timed
    with serving(pages) as origin:
        stages = [_docsrag_stages(origin, first, scratch)]
        stages += (_peer_stages(peer, origin, first, scratch / peer) for peer in PEERS)
        table(
            ["System", "Seconds to the first answer", "Disk MB"]
            + [f"{name}: {what}" for name in sets for what in ("answer", "page", "ms a query")],
            (
                [name, seconds, round(megabytes_in(folder))]
                + [figure for questions in sets.values() for figure in _score(search, questions)]
                for system in stages
                for name, search, seconds, folder in system
            ),
        )
    ours = scratch / "index"
    parts = [*ours.glob("*.sqlite"), *(ours / "site").iterdir()]
    sizes = ([part.name, megabytes_in(part)] for part in sorted(parts))
    table(["docsrag's files", "MB"], (size for size in sizes if size[1] > 0.1))


def _docsrag_stages(origin: str, question: str, scratch: Path) -> Iterator[Stage]:
    """Each begins with a copy of the crawl, so that none gains by another's work."""
    crawling = crawl("docsrag", origin, scratch / "crawl").seconds
    for name, folder, mode in (
        ("docsrag, keywords", scratch / "keywords", "keyword"),
        ("docsrag, hybrid with no index", scratch / "no index", "hybrid"),
        ("docsrag, hybrid after `index`", scratch / "index", "hybrid"),
    ):
        shutil.copytree(scratch / "crawl", folder)
        seconds, where = crawling, f"--output-dir={folder}"
        if folder.name == "index":
            seconds += measure([BIN / "docsrag", "index", where]).seconds
            CACHE.mkdir(exist_ok=True)
            shutil.copy(folder / "embeddings.sqlite", CACHE)  # for the benchmark of a team
        seconds += measure([BIN / "docsrag", "search", question, f"--mode={mode}", where]).seconds
        yield name, partial(_docsrag_search, folder, mode), seconds, folder


def _docsrag_search(folder: Path, mode: str, query: str, count: int) -> Chunks:
    hits = api.search(query, top_k=count, mode=mode, output_dir=folder)
    return [{"sourceUrl": hit.sourceUrl, "markdownChunk": hit.text} for hit in hits]


def _peer_stages(peer: str, origin: str, question: str, folder: Path) -> Iterator[Stage]:
    seconds, usual = crawl(peer, origin, folder).seconds, UsualSearch(folder)
    for name, prepare, search in (
        ("keywords", usual.index_words, usual.by_keywords),
        ("hybrid", usual.index_vectors, usual.hybrid),
    ):
        started = time.perf_counter()
        prepare()
        search(question, _HITS)
        seconds += time.perf_counter() - started
        yield f"{peer}, {name}", search, seconds, folder


def _score(search: Search, questions: Questions) -> tuple[int, int, int]:
    """In percent, the answers in the first 1,500 tokens and the right pages in the top three."""
    answered = pages = 0
    times = []
    for question in questions:
        started = time.perf_counter()
        hits = search(question["question"], _HITS)
        times.append(1000 * (time.perf_counter() - started))
        context = "\n\n".join(hit["markdownChunk"] for hit in hits).encode()[:_CONTEXT_BYTES]
        text = re.sub(r"\]\([^)\n]*\)", "]", context.decode(errors="ignore"))  # no link targets
        answered += letters(question["answer"]) in letters(text)
        pages += page_key(question["url"]) in {page_key(hit["sourceUrl"]) for hit in hits[:3]}
    total = len(questions)
    return round(100 * answered / total), round(100 * pages / total), round(median(times))
