"""Making a corpus's pages again from its rows, where its state has been lost."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from docsrag.core.errors import StorageProblem
from docsrag.core.pages import LIVE, StoredPage
from docsrag.core.syntax import without_section_line
from docsrag.core.urls import page_key
from docsrag.corpus.files.layout import CHUNKS_FILE, has_own_rows, pages_in
from docsrag.corpus.files.writing import file_names
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.corpus import Corpus
from docsrag.items import Row


def record_from_rows(url: str, lines: list[str]) -> StoredPage:
    """With no hashes, so that the page is converted when it is next fetched."""
    lines.sort(key=lambda line: json.loads(line)["chunkIndex"])
    rows = [Row(**json.loads(line)) for line in lines]
    text = "\n\n".join(without_section_line(row.markdownChunk) for row in rows)
    return StoredPage(
        page_key(url),
        url,
        LIVE,
        fingerprint="",
        settings_hash="",
        content_hash=url,
        title=rows[0].pageTitle,
        strategy=rows[0].extractionStrategy,
        confirmed_at=max(row.scrapedAt for row in rows),
        sizes=[row.estimatedTokens for row in rows],
        rows="".join(f"{line}\n" for line in lines).encode(),
        markdown=f"---\nsource: {json.dumps(url)}\n---\n\n{text}\n",
    )


def last_options(folder: Path) -> dict[str, Any]:
    """The arguments of the last run that the folder has a record of."""
    summaries = folder.glob("runs/*/run.json") if has_own_rows(folder) else ()
    for path in sorted(summaries, reverse=True):
        with suppress(OSError, ValueError, KeyError):
            summary = json.loads(path.read_bytes())
            return {**summary["options"], "pipelines": summary.get("pipelines", [])}
    return {}


def recover(corpus: Corpus, run: str, definition: dict[str, Any]) -> int:
    """Take the pages in the folder into a state that is new. Gives their number."""
    with corpus.transaction():
        are_files = "urls" not in definition and bool(definition)
        for record in _records_in(corpus.folder):
            record.key = record.url if are_files else record.key
            if not corpus.record(record.key):
                corpus.save(run, record, None)
        corpus.define(definition)
    return corpus.live_count()


def _records_in(folder: Path) -> Iterator[StoredPage]:
    rows_file = folder / CHUNKS_FILE
    try:
        names = file_names(url for url, _ in pages_in(rows_file))
        for url, lines in pages_in(rows_file):
            record = record_from_rows(url, lines)
            with suppress(FileNotFoundError):
                text = (folder / "pages" / names[url]).read_bytes().decode()
                is_its_own = text.startswith(f"---\nsource: {json_line(url).decode()}")
                record.markdown = text if is_its_own else record.markdown
            yield record
    except (ValueError, KeyError, TypeError):
        raise StorageProblem(
            f"{folder} has lost its state, and its {CHUNKS_FILE} is damaged; remove the corpus, "
            "and crawl it again."
        ) from None
