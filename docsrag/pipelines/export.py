"""The last pipeline of a page, which commits the page and gives it its rows for the feeds."""

from docsrag.core.errors import Stopped
from docsrag.core.outcomes import Changed
from docsrag.core.pages import LIVE
from docsrag.items import Page
from docsrag.pipelines import PagePipeline


class ExportPipeline(PagePipeline):
    needs_order = True

    async def process(self, page: Page) -> None:
        run = self._run
        if run.arguments.dry_run or run.stop.problem or run.counts.rows_cut:
            raise Stopped
        page.rows = run.limits.admit(run.writer.apply(page))
        if page.document and page.record:
            # A user's pipeline, which may take words out of the rows, has not seen this text.
            run.dropped.note(page.url, "" if run.options.pipelines else page.document.dropped)
        if run.counts.rows_cut:
            run.stop.set()
        changed = page.outcome.record if isinstance(page.outcome, Changed) else None
        if run.store and changed and changed.state == LIVE and not run.stop.is_set():
            await run.store.put(changed)
