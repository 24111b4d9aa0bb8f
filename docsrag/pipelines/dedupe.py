"""Of two pages with equal content, one is in the corpus and the other is kept aside."""

from dataclasses import replace

from docsrag.core.outcomes import Changed, Unchanged
from docsrag.core.pages import DUPLICATE, LIVE
from docsrag.items import Page
from docsrag.pipelines import PagePipeline
from docsrag.run import Run


class DedupePipeline(PagePipeline):
    needs_order = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._earlier_keys: set[str] = set()

    async def process(self, page: Page) -> Changed | Unchanged | None:
        self._earlier_keys.add(page.key)
        if not isinstance(page.outcome, Changed | Unchanged):
            return None
        record = page.outcome.record
        is_duplicate = self._run.arguments.dedupe != "off" and (
            self._run.writer.has_winning_equal(record, page.stored)
            or self._waits_for_canonical(page)
        )
        state = DUPLICATE if is_duplicate else LIVE
        return None if state == record.state else type(page.outcome)(replace(record, state=state))

    def _waits_for_canonical(self, page: Page) -> bool:
        """A new page that names a later one as its original is published at the end, if at all."""
        is_new = not (page.stored and page.stored.state == LIVE)
        is_to_come = bool(page.canonical_key) and page.canonical_key not in self._earlier_keys
        return is_new and is_to_come and not self._run.arguments.max_items
