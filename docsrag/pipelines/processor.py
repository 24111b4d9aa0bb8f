"""Scrapy's item processor, which sends pages and rows through their own pipelines."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from docsrag.core.errors import Code, PageError, Stopped, StorageProblem, UsageProblem
from docsrag.core.outcomes import DROPPED, Failed, Skipped, outcome_of
from docsrag.items import Page, Row
from docsrag.pipelines import PagePipeline
from docsrag.pipelines.chunks import HashPipeline
from docsrag.pipelines.export import ExportPipeline
from docsrag.run import run_of


class _Step(NamedTuple):
    process: Callable[[Page], Awaitable[Any]]
    is_ours: bool
    needs_order: bool = False
    commits: bool = False


class PageProcessor(ItemPipelineManager):
    """A page passes the pipelines up to the export, and a row those after it.

    Whatever a pipeline does to a page, the page still reaches the export, with that as its outcome.
    """

    def __init__(self, *pipelines: Any, crawler: Crawler) -> None:
        super().__init__(*pipelines, crawler=crawler)
        run = run_of(crawler)
        self._order, self._stop = run.order, run.stop
        ours = [at for at, pipeline in enumerate(pipelines) if isinstance(pipeline, PagePipeline)]
        end = max(ours, default=-1) + 1
        steps = [_step(pipeline, crawler) for pipeline in _edits_first(pipelines[:end])]
        self._concurrent_steps = [step for step in steps if not step.needs_order]
        self._ordered_steps = [step for step in steps if step.needs_order]
        self._for_rows = ItemPipelineManager(*pipelines[end:], crawler=crawler)

    async def process_item_async(self, item: Any) -> Any:
        if isinstance(item, Page):
            return await self._process_page(item)
        try:
            return await self._for_rows.process_item_async(item)
        finally:
            if isinstance(item, Row):
                self._order.row_passed()

    async def _process_page(self, page: Page) -> Any:
        """Gives the page's first row, and hands the others to `RowsMiddleware`."""
        rows = []
        try:
            raised = await self._run_steps(page, self._concurrent_steps)
            await self._order.wait_for_turn(page)
            raised += await self._run_steps(page, self._ordered_steps)
            rows = page.rows
            if raised:
                raise raised[0]  # for Scrapy to report
            if not rows:
                raise DropItem("It makes no row", log_level="DEBUG")
            first, *rows = rows
            return await self._for_rows.process_item_async(first)
        except Stopped:
            raise DropItem("The run has stopped", log_level="DEBUG") from None
        finally:
            self._order.hand_over(page, rows)

    async def _run_steps(self, page: Page, steps: list[_Step]) -> list[Exception]:
        """Gives the exceptions that Scrapy should hear of."""
        raised: list[Exception] = []
        for step in steps:
            # An unchanged or failed page has no chunks, which a user's pipeline would misjudge.
            if not step.is_ours and page.outcome:
                continue
            try:
                result = await step.process(page)
                if not isinstance(result, Page):
                    raise TypeError(f"A pipeline got a page, and returned {type(result).__name__}")
                vars(page).update(vars(result))  # the result may be a copy
            except PageError as error:
                page.outcome = outcome_of(error)
            except (StorageProblem, UsageProblem) as problem:
                self._stop.fail(problem)
                raise Stopped from None
            except Stopped:
                raise
            except DropItem as drop:
                page.outcome = Skipped(DROPPED)
                raised.append(drop)
            except Exception as exception:
                code = Code.INTERNAL_ERROR if step.is_ours else Code.PIPELINE_ERROR
                page.outcome, page.rows = Failed(PageError(code)), []
                raised.append(exception)
                if step.commits:
                    self._stop.fail(StorageProblem("A page could not be stored; the log says why."))
        return raised


def _edits_first(pipelines: tuple[Any, ...]) -> list[Any]:
    """A user's pipeline that is placed after the hashing runs before it, so that its edits hold."""
    hashing = (at for at, pipeline in enumerate(pipelines) if isinstance(pipeline, HashPipeline))
    at = next(hashing, len(pipelines))
    return [*pipelines[:at], *sorted(pipelines[at:], key=lambda p: isinstance(p, PagePipeline))]


def _step(pipeline: Any, crawler: Crawler) -> _Step:
    if isinstance(pipeline, PagePipeline):
        commits = isinstance(pipeline, ExportPipeline)
        return _Step(pipeline.process_item, True, pipeline.needs_order, commits)
    # Scrapy's manager knows all the ways in which a user's pipeline may be written.
    manager = ItemPipelineManager(pipeline, crawler=crawler)
    return _Step(manager.process_item_async, is_ours=False)
