"""A crawl in a process of its own, since Twisted's reactor runs only once in each.

The crawler gets its command through a pipe, where other users cannot see a password, and stops
when that pipe closes, which it does however its parent ends.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


@contextmanager
def crawler_process(
    command: list[str], output: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run a `scrapy` command, and wait for it on leaving.

    With `output`, that gets its standard output, and its `stderr` is a pipe.
    """
    program = f"from {__name__} import main; main()"
    with subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.PIPE if output else None,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        # Ctrl-C must reach it only once: Scrapy takes a second signal for an order to quit at once.
        start_new_session=True,
    ) as crawler:
        assert crawler.stdin
        crawler.stdin.write(json.dumps(command).encode() + b"\n")
        crawler.stdin.flush()
        try:
            yield crawler
        except BaseException:
            crawler.terminate()
            raise
        finally:
            if crawler.stderr:
                crawler.stderr.read()
            crawler.wait()


def run_scrapy(command: list[str]) -> None:
    """Run a `scrapy` command in this process, with docsrag's settings, and exit with its status."""
    import gc

    gc.set_threshold(200_000)  # Scrapy's imports make many objects, and no garbage
    os.environ["SCRAPY_SETTINGS_MODULE"] = "docsrag.settings"
    from scrapy.cmdline import execute

    execute(command)


def main() -> None:
    command = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    run_scrapy(command)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
