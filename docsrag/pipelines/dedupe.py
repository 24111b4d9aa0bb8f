"""Which pages belong in the corpus: not a second copy, another language or another version."""

from dataclasses import replace

from docsrag.core.pages import Page
from docsrag.core.urls import page_key
from docsrag.corpus.state import DUPLICATE, LIVE
from docsrag.pipelines.base import PagePipeline


class DedupePipeline(PagePipeline):
    async def process_page(self, page: Page) -> None:
        run = self.run
        await run.frontier.turn(page.target)
        if not page.left_out and not page.target.named and (page.record or page.bodies):
            page.left_out = run.rules.refusal_by_metadata(page.url, page.relations)
            page.error = None if page.left_out else page.error
        if not (record := page.record) or page.left_out:
            return
        hidden = run.arguments.dedupe != "off" and (
            run.ledger.rival(record) or self._may_yield(page)
        )
        page.record = replace(record, state=DUPLICATE if hidden else LIVE)

    def _may_yield(self, page: Page) -> bool:
        """A new page that names a coming one as canonical waits until the end to be published."""
        run, canonical = self.run, page.relations.canonical
        if not canonical or (page.known and page.known.state == LIVE) or run.arguments.max_items:
            return False
        key = page_key(canonical)
        coming = run.frontier.is_known(key) or not run.rules.refusal(canonical)
        return (
            key not in (page_key(page.url), page.target.key)
            and coming
            and not run.frontier.is_finished(key)
        )
