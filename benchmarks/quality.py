"""Fidelity to a site's sources, and whether search finds answers, beside the peers."""

import json
import re
import sqlite3
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.judge import KINDS, judge, letters, page_key, shares
from benchmarks.measuring import BIN, PEERS, SYSTEMS, chunks_in, crawl, measure, table
from benchmarks.serving import Pages, serving
from docsrag import api
from docsrag.search.embedders import DEFAULT_MODEL, LocalEmbedder
from docsrag.search.embedding_cache import CachedEmbedder
from docsrag.search.usage import Usage

Hits = list[dict[str, Any]]

_CONTEXT_BYTES = 4 * 1500
_HITS = 30
_EVERY_PAGE = (
    "--mode=sitemap",
    "--source=html",
    "--variants=all",
    "--dedupe=off",
    "--overlap-tokens=0",
)


def fidelity(sites: list[Path], scratch: Path) -> None:
    totals = {system: Counter[str]() for system in SYSTEMS}
    for site in sites:
        listed = json.loads((site / "pages.json").read_bytes())
        pages = {page["url"]: (site / "site" / page["html"]).read_bytes() for page in listed}
        with serving(pages) as origin:
            for system in SYSTEMS:
                crawl(system, origin, folder := scratch / site.name / system, *_EVERY_PAGE)
                texts = defaultdict(list)
                for chunk in chunks_in(folder):
                    text = re.sub(r"\ASection: .*\n\n", "", chunk["markdownChunk"])
                    texts[page_key(chunk["sourceUrl"])].append(text)
                for page in listed:
                    source = (site / "source" / page["source"]).read_text("utf-8")
                    output = "\n\n".join(texts[page_key(page["url"])])
                    totals[system].update(judge(source, pages[page["url"]].decode(), output)[0])
    columns = [*KINDS, "noise"]
    table(["System", *columns], ([s, *map(shares(t).get, columns)] for s, t in totals.items()))


def retrieval(pages: Pages, golden: Path, scratch: Path, cache: Path) -> None:
    """`cache` keeps the embeddings, which take minutes to make."""
    questions = list(map(json.loads, golden.read_bytes().splitlines()))
    queries = [question["question"] for question in questions]
    with serving(pages) as origin:
        for system in SYSTEMS:
            crawl(system, origin, scratch / system)
    ours, embedder = (
        scratch / "docsrag",
        CachedEmbedder(LocalEmbedder(DEFAULT_MODEL, Usage()), cache),
    )
    embedder.embed(queries)
    (ours / "embeddings.sqlite").symlink_to(cache / "embeddings.sqlite")
    subprocess.run([BIN / "docsrag", "index", f"--output-dir={ours}"], check=True)
    rows = []
    for mode in ("hybrid", "keyword"):
        hits, times = [], []
        for query in queries:
            started = time.perf_counter()
            found = api.search(query, top_k=_HITS, mode=mode, output_dir=ours)
            hits.append(list(map(vars, found)))
            times.append(1000 * (time.perf_counter() - started))
        search = [BIN / "docsrag", "search", queries[0], f"--mode={mode}", f"--output-dir={ours}"]
        rows.append(
            [f"docsrag, {mode}", *_score(questions, hits), median(times), measure(search).seconds]
        )
    for system in PEERS:
        for mode, hits in _usual_search(chunks_in(scratch / system), queries, embedder).items():
            rows.append([f"{system}, {mode}", *_score(questions, hits), "", ""])
    table(["System", "Answer in 1,500 tokens", "Page in top 3", "Warm ms", "Cold s"], rows)


def _usual_search(
    chunks: Hits, queries: list[str], embedder: CachedEmbedder
) -> dict[str, list[Hits]]:
    """A vector for each chunk, alone and fused by rank with BM25."""
    import numpy

    texts = [chunk["markdownChunk"] for chunk in chunks]
    vectors = numpy.array(embedder.embed([text[:4000] for text in texts]))
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize=porter)")
    index.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(texts))
    results: dict[str, list[Hits]] = {"dense": [], "hybrid": []}
    for query, vector in zip(queries, embedder.embed(queries), strict=True):
        dense = numpy.argsort(-vectors @ vector)[:_HITS].tolist()
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        found = index.execute("SELECT rowid FROM words(?) ORDER BY rank LIMIT ?", [terms, _HITS])
        fused: dict[int, float] = defaultdict(float)
        for rank, n in [*enumerate(dense), *enumerate(n for (n,) in found)]:
            fused[n] -= 1 / (60 + rank)
        results["dense"].append([chunks[n] for n in dense])
        results["hybrid"].append([chunks[n] for n in sorted(fused, key=fused.__getitem__)])
    return results


def _score(questions: Hits, results: list[Hits]) -> tuple[int, int]:
    answers = pages = 0
    for question, hits in zip(questions, results, strict=True):
        context = "\n\n".join(hit["markdownChunk"] for hit in hits).encode()[:_CONTEXT_BYTES]
        text = re.sub(r"\]\([^)\n]*\)", "]", context.decode(errors="ignore"))  # no link targets
        answers += letters(question["answer"]) in letters(text)
        pages += page_key(question["url"]) in {page_key(hit["sourceUrl"]) for hit in hits[:3]}
    return round(100 * answers / len(questions)), round(100 * pages / len(questions))
