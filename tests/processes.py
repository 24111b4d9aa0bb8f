"""The product's commands, each in a process that is forked from one that has done the imports.

Imports take about a second, which is several times what a small crawl does. The tests of the docs,
the API and deployment start the installed commands afresh.
"""

import atexit
import multiprocessing
import os
import signal
import subprocess
import sys
from multiprocessing.connection import wait

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as the tests use, with pipes and in a session of its own."""

    def __init__(self, command, cwd, env, *, input="", merge_errors=False):
        self.args = list(map(str, command))
        stdin, feed = _CONTEXT.Pipe(duplex=False)
        self._out, stdout = _CONTEXT.Pipe(duplex=False)
        self._err, stderr = _CONTEXT.Pipe(duplex=False)
        ends = [stdin, stdout, stdout if merge_errors else stderr]
        self._process = _CONTEXT.Process(target=_run, args=(self.args, str(cwd), env, ends))
        self._process.start()
        self.pid = self._process.pid
        with open(feed.fileno(), "w", closefd=False) as file:
            file.write(input or "")
        for end in (stdin, feed, stdout, stderr):
            end.close()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self._process.kill()

    def communicate(self, timeout=90):
        read, unfinished = {self._out: b"", self._err: b""}, [self._out, self._err]
        while unfinished:
            if not (ready := wait(unfinished, timeout)):
                self.kill()
                raise subprocess.TimeoutExpired(self.args, timeout)
            for pipe in ready:
                read[pipe] += (data := os.read(pipe.fileno(), 65536))
                if not data:
                    unfinished.remove(pipe)
        self._process.join(timeout)
        return [data.decode() for data in read.values()]

    def finished(self, timeout):
        printed = self.communicate(timeout)
        return subprocess.CompletedProcess(self.args, self.returncode, *printed)


def _run(argv, cwd, env, ends):
    from tests import preloaded

    os.setsid()
    for number, end in enumerate(ends):
        os.dup2(end.fileno(), number)
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:] = [*env["PYTHONPATH"].split(os.pathsep), *preloaded.OWN_PATH]
    sys.argv = argv
    try:
        preloaded.COMMANDS[argv[0]]()
    finally:
        atexit._run_exitfuncs()
