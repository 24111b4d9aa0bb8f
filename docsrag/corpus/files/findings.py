"""What in a corpus hints at a fault of conversion, for its report."""

import heapq
import json
from collections import Counter, defaultdict
from functools import lru_cache
from random import Random
from typing import Any

from docsrag.convert.dom import Element
from docsrag.core.pages import LIVE
from docsrag.core.syntax import prose_lines, without_section_line
from docsrag.core.text import masked_words, without_targets
from docsrag.corpus.files.selectors import parsed, selector_for
from docsrag.corpus.state.corpus import Corpus

DROPPED_BLOCKS = "largest dropped blocks"  # a fact: each one's URL, length and opening
_SHOWN, _RANDOM_CHUNKS = 10, 5
_QUOTED, _QUOTED_OF_A_CHUNK = 300, 2500  # in characters
_SHORTEST_DROPPED = 40
_PAGES_SEARCHED = 100  # for repeated text, spread evenly
_LINES_AT_EACH_END = 40
_EXAMPLES = 2  # pages on which a selector is tried


class DroppedBlocks:
    """The longest texts that conversion took for furniture, of all the pages in the corpus."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._by_url = {entry["url"]: entry for entry in corpus.fact(DROPPED_BLOCKS) or ()}

    def note(self, url: str, text: str) -> None:
        """Of a page that has been converted again."""
        self._by_url.pop(url, None)
        if len(text) >= _SHORTEST_DROPPED:
            quoted = " ".join(text[: 2 * _QUOTED].split())[:_QUOTED]
            self._by_url[url] = {"url": url, "length": len(text), "text": quoted}
        if len(self._by_url) > 20 * _SHOWN:
            self._by_url = {entry["url"]: entry for entry in self._largest()}

    def save(self) -> None:
        self._corpus.put_fact(DROPPED_BLOCKS, self._largest())

    def _largest(self) -> list[dict[str, Any]]:
        distinct = {entry["text"]: entry for entry in self._by_url.values()}.values()
        return heapq.nlargest(
            3 * _SHOWN, distinct, key=lambda entry: (entry["length"], entry["url"])
        )


def findings(corpus: Corpus, run: str) -> dict[str, Any]:
    live = corpus.page_columns("key", "title", "sizes", state=LIVE)
    urls = {page.url for page in live}
    chunks = [(size, page.key, n) for page in live for n, size in enumerate(page.sizes)]
    drawn = Random(run).sample(chunks, min(len(chunks), _RANDOM_CHUNKS))
    searched = live[:: len(live) // _PAGES_SEARCHED + 1]
    dropped = [entry for entry in corpus.fact(DROPPED_BLOCKS) or () if entry["url"] in urls]
    return {
        "searched": len(searched),
        "repeated": _repeated_lines(corpus, searched),
        "dropped": dropped[:_SHOWN],
        "largest": _rows(corpus, heapq.nlargest(_SHOWN, chunks), _QUOTED),
        "random": _rows(corpus, drawn, _QUOTED_OF_A_CHUNK),
        "titles": _shared_titles(live),
    }


def _repeated_lines(corpus: Corpus, pages: list[Any]) -> list[dict[str, Any]]:
    """Furniture that was left in shows as lines that many pages have near their ends."""
    counts: Counter[str] = Counter()
    examples: dict[str, list[tuple[str, Any]]] = defaultdict(list)  # each line, and its page
    # The smallest pages come first and become the examples, as they are the quickest to parse.
    for page in sorted(pages, key=lambda page: sum(page.sizes)):
        lines = [line for line in prose_lines(corpus.text(page.key)) if line and line[0] != "#"]
        ends = [*lines[:_LINES_AT_EACH_END], *lines[-_LINES_AT_EACH_END:]]
        texts = (without_targets(line)[:_QUOTED] for line in ends)
        found = {" ".join(masked_words(text)): text for text in texts}
        counts.update(found.keys())
        for words, text in found.items():
            if len(examples[words]) < _EXAMPLES:
                examples[words].append((text, page))

    @lru_cache(_EXAMPLES)
    def tree_of(key: str) -> Element | None:
        record = corpus.record(key)
        return parsed(corpus.bodies.get(record.body_url) if record else None)

    common = [item for item in counts.most_common() if item[0].strip("# ") and item[1] > 2]
    repeated = []
    for words, count in common[:_SHOWN]:
        trees = ((text, tree_of(page.key)) for text, page in examples[words])
        css = selector_for([(text, tree) for text, tree in trees if tree is not None])
        text, page = examples[words][0]
        repeated.append({"text": text, "url": page.url, "pages": count, "css": css})
    return repeated


def _rows(corpus: Corpus, chunks: list[tuple[int, str, int]], length: int) -> list[dict[str, Any]]:
    found = []
    for size, key, index in chunks:
        if record := corpus.record(key):
            row = json.loads(record.rows.splitlines()[index])
            text = without_section_line(row["markdownChunk"])[:length]
            place = row["sectionBreadcrumb"][:_QUOTED]
            found.append({"url": row["anchorUrl"], "place": place, "tokens": size, "text": text})
    return found


def _shared_titles(pages: list[Any]) -> list[dict[str, Any]]:
    urls: dict[str, list[str]] = defaultdict(list)
    for page in pages:
        urls[page.title[:_QUOTED]].append(page.url)
    shared = heapq.nlargest(_SHOWN, urls, key=lambda title: len(urls[title]))
    return [{"title": t, "pages": len(urls[t]), "urls": urls[t][:3]} for t in shared if urls[t][1:]]
