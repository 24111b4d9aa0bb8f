"""Ending a run early."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from docsrag.core.errors import Stopped, StorageProblem, UsageProblem

Result = TypeVar("Result")


class Stop(asyncio.Event):
    """Once it is set, no new page is begun and downloads are given up."""

    problem = ""  # why the run failed, if it did

    def fail(self, problem: StorageProblem | UsageProblem) -> None:
        """End the run, as nothing more can be kept."""
        self.problem = self.problem or str(problem)
        self.set()

    async def unless_set(self, work: Awaitable[Result]) -> Result:
        """The work's result; raises `Stopped` if the run ends first."""
        task, stop = asyncio.ensure_future(work), asyncio.ensure_future(self.wait())
        try:
            await asyncio.wait([task, stop], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                task.cancel()
                await asyncio.wait([task])
                raise Stopped
            return task.result()
        finally:
            task.cancel()
            stop.cancel()
