"""What docsrag is compared with: strip the tags, and cut the text into windows."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from docsrag.chunking import BYTES_PER_TOKEN
from docsrag.convert.html.parsing import parse
from docsrag.convert.options import ConvertOptions
from docsrag.core.bodies import kind_of, text_of
from docsrag.core.errors import UsageProblem
from docsrag.core.pages import LIVE
from docsrag.corpus.files.layout import CHUNKS_FILE, pages_in
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.corpus import Corpus
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.writer import row_digest
from docsrag.search.vectors.sync import Sync


def baseline_corpus(corpus: Corpus, scratch: Path, model: str) -> IndexedCorpus:
    """The stored bodies as a corpus of windows, with vectors if a model is named."""
    (folder := scratch / corpus.name).mkdir()
    with (folder / CHUNKS_FILE).open("wb") as file:
        file.writelines(map(json_line, _windows(corpus)))
    indexed = IndexedCorpus(scratch, folder.name, "")
    if model:
        sync = Sync(indexed.collection, model, corpus.folder.parent)
        sync.write(
            passage for page in pages_in(folder / CHUNKS_FILE) for passage in sync.stale(*page)
        )
        sync.finish([])
    return indexed


def _windows(corpus: Corpus) -> Iterator[dict[str, object]]:
    definition = corpus.definition()
    size, overlap = (
        definition[name] * BYTES_PER_TOKEN for name in ("max_tokens", "overlap_tokens")
    )
    for page in corpus.page_columns("body_url", "companion_url", "truncated", state=LIVE):
        body = corpus.bodies.get(page.body_url or page.companion_url)
        if page.truncated or (body and kind_of(body) not in ("html", "markdown")):
            continue
        if not body:
            raise UsageProblem(
                f"--baseline needs raw bodies, and {corpus.name} has none of {page.url}"
            )
        text = text_of(body)
        if kind_of(body) == "html":
            tree = parse(text, ConvertOptions(max_html_depth=2000, max_html_elements=10**7))
            etree.strip_elements(tree, "script", "style", with_tail=False)
            text = "".join(tree.itertext())
        text = " ".join(text.split())
        for start in range(0, len(text), size - overlap):
            yield {
                "chunkId": row_digest(f"{page.url} {start}"),
                "sourceUrl": page.url,
                "status": "SUCCESS",
                "scrapedAt": "",
                "anchorUrl": page.url,
                "sectionBreadcrumb": "",
                "markdownChunk": text[start : start + size],
            }
