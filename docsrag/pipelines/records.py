"""A converted page as the record that the corpus keeps."""

from dataclasses import replace

from docsrag.core.document import Document
from docsrag.core.pages import LIVE, SKIPPED, StoredPage
from docsrag.corpus.files.writing import page_text
from docsrag.corpus.rows import from_json_lines, json_line, to_rows
from docsrag.items import Page, Row


def bare_record(page: Page, settings_hash: str) -> StoredPage:
    """Without rows, as of a page that is skipped."""
    return StoredPage(
        page.key,
        page.url,
        SKIPPED,
        page.fingerprint(settings_hash),
        settings_hash,
        body_url=page.body.url if page.body else "",
        companion_url=page.companion.url if page.companion else "",
        truncated=any(body.cut for body in page.bodies),
        relations=page.relations,
    )


def make_record(page: Page, document: Document, settings_hash: str) -> tuple[StoredPage, list[Row]]:
    record = bare_record(page, settings_hash)
    rows = to_rows(document, page.chunks, truncated=record.truncated)
    # A chunk that reads as before keeps its date, or every edit would change every row of its page.
    earlier = from_json_lines(page.stored.rows) if page.stored else []
    dates = {(row.chunkId, row.sha256Hash): row.scrapedAt for row in earlier}
    for row in rows:
        row.scrapedAt = dates.get((row.chunkId, row.sha256Hash), row.scrapedAt)
    return replace(
        record,
        state=LIVE,
        # Of the page as it was converted: no edit by a pipeline makes two pages duplicates.
        content_hash=(page.document or document).content_hash,
        title=document.about.title,
        platform=document.platform,
        strategy=document.strategy,
        scores=document.scores,
        reasons=document.reasons,
        sizes=[row.estimatedTokens for row in rows],
        rows=b"".join(map(json_line, rows)),
        markdown=page_text(document),
    ), rows
