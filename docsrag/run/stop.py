"""Ending a run early."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

from docsrag.core.errors import Stopped, StorageProblem, UsageProblem

Result = TypeVar("Result")


class Stop(asyncio.Event):
    """Once it is set, no new page is begun and downloads are given up."""

    problem = ""  # why the run failed, if it did

    def __init__(self) -> None:
        super().__init__()
        self._cancellable: set[asyncio.Future[Any]] = set()

    def set(self) -> None:
        super().set()
        for task in self._cancellable:
            task.cancel()
        self._cancellable.clear()

    def fail(self, problem: StorageProblem | UsageProblem) -> None:
        """End the run, as nothing more can be kept."""
        self.problem = self.problem or str(problem)
        self.set()

    async def unless_set(self, work: Awaitable[Result]) -> Result:
        """The work's result; raises `Stopped` if the run ends first."""
        task = asyncio.ensure_future(work)
        self._cancellable.add(task)
        if self.is_set():
            asyncio.get_running_loop().call_soon(self.set)  # work that needs no waiting is done
        try:
            return await task
        except asyncio.CancelledError:
            if (waiter := asyncio.current_task()) and waiter.cancelling():
                raise
            raise Stopped from None
        finally:
            self._cancellable.discard(task)
