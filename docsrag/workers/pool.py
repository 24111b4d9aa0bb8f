"""Worker processes, each with one job at a time, so that a crash or a hang costs that job alone.

They are plain subprocesses: those of `multiprocessing` would import the crawler's main module and
all of Scrapy with it, and one death would break their whole pool.
"""

import asyncio
import faulthandler
import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from queue import LifoQueue
from typing import Any, TypeVar, cast

from docsrag.core.counts import RunCounts
from docsrag.core.errors import Code, PageError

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
            reply = _call(function, arguments)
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
    ) -> "Reply":
        worker = self._idle.get()
        try:
            return worker.send(function, arguments, timeout)
        finally:
            self._idle.put(worker)


Reply = tuple[Any, str, float]  # the result, a traceback, and the seconds of CPU


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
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


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Reply:
    started = time.thread_time()
    try:
        return function(*arguments), "", time.thread_time() - started
    except Exception:
        return None, traceback.format_exc(), 0


def _end_after(seconds: float) -> None:
    """End this process then, even from within a C library. 0 calls that off."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)  # with no handler, the signal is fatal
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _serve() -> None:
    """Do jobs until the crawler closes the pipe, which it also does by dying."""
    # With PYTHONUNBUFFERED, sys.stdout would drop the rest of a write that a signal cuts short.
    replies = os.fdopen(sys.stdout.fileno(), "wb", closefd=False)
    jobs, sys.stdout = sys.stdin.buffer, sys.stderr
    gc.set_threshold(50_000)
    for module in ("docsrag.workers.reading", "docsrag.convert.html.document"):
        import_module(module)  # what the first job will need
    gc.freeze()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            function, arguments, timeout = pickle.load(jobs)
            _end_after(timeout)
            reply = _call(function, arguments)
            _end_after(0)
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve()
