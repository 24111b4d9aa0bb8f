"""A worker process: it reads jobs from its standard input, and writes each one's reply."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

Reply = tuple[Any, str, float]  # the result, a traceback, and the seconds of CPU


def call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Reply:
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
            reply = call(function, arguments)
            _end_after(0)
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve()
