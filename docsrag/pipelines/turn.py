"""A page's turn: its spider learns from it, and it may have to wait for the end of the run."""

from docsrag.core.outcomes import Held, Outcome
from docsrag.items import Page
from docsrag.pipelines import PagePipeline


class FollowPipeline(PagePipeline):
    needs_order = True

    async def process(self, page: Page) -> Outcome | None:
        return self._spider.begin_turn(page)


class HoldPipeline(PagePipeline):
    needs_order = True

    async def process(self, page: Page) -> Held | None:
        if page.was_held or not self._run.held.hold(page):
            return None
        page.moved = None
        self._run.counts.left_out.take_back(page.key)
        return Held()
