"""The threads that do the work of requests."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from docsrag.options.machine import usable_cores

Result = TypeVar("Result")

# With many more, they spend their time waiting for the interpreter, and all get slower.
_THREADS = ThreadPoolExecutor(usable_cores() + 1)


async def in_thread(work: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)
