"""Worker processes, each with one job at a time, so that a crash or a hang costs that job alone.

They are plain subprocesses: those of `multiprocessing` would import the crawler's main module and
all of Scrapy with it, and one death would break their whole pool.
"""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import Any, TypeVar, cast

from docsrag.core.counts import RunCounts
from docsrag.core.errors import Code, PageError
from docsrag.workers.process import Reply, call

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class Workers:
    def __init__(self, count: int, timeout: float, counts: RunCounts) -> None:
        self._counts = counts
        self._threads = ThreadPoolExecutor(count) if count else None
        self._timeout = timeout
        self._all = [_Worker() for _ in range(count)]
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._all:
            self._idle.put(worker)

    def warm_up(self, count: int) -> None:
        """Let so many workers do their imports while the first page is being fetched."""
        for worker in self._all[::-1][:count]:
            worker.start()

    async def run(
        self, function: Callable[..., Result], *arguments: Any, timeouts: int = 1
    ) -> Result:
        """The function's result, or a `PageError` whatever went wrong.

        It may take `timeouts` times the time limit.
        """
        if self._threads:
            loop = asyncio.get_running_loop()
            reply = await loop.run_in_executor(
                self._threads, self._send, function, arguments, timeouts * self._timeout
            )
        else:
            reply = call(function, arguments)
        result, fault, seconds = reply
        self._counts.conversion_seconds += seconds
        if fault:
            logger.error("Conversion failed:\n%s", fault)
            raise PageError(Code.INTERNAL_ERROR)
        return cast("Result", result)

    def close(self) -> None:
        for worker in self._all:
            worker.stop()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def _send(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], timeout: float
    ) -> Reply:
        worker = self._idle.get()
        try:
            return worker.send(function, arguments, timeout)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "docsrag.workers.process"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                # A signal to the crawler's group must not cut the pages that it is finishing.
                start_new_session=True,
            )
        return self._process

    def send(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], timeout: float
    ) -> Reply:
        process = self.start()
        assert process.stdin and process.stdout
        started = time.monotonic()
        try:
            pickle.dump((function, arguments, timeout), process.stdin)
            process.stdin.flush()
            return cast("Reply", pickle.load(process.stdout))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            if time.monotonic() - started >= timeout:
                raise PageError(Code.CONVERSION_TIMEOUT, f"over {timeout:g} s") from None
            raise PageError(Code.WORKER_DIED) from None

    def stop(self) -> None:
        if process := self._process:
            with suppress(OSError), process:
                process.kill()
