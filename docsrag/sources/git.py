"""Running the user's git, so that no repository can have it run another program."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# In a git hook these are set, and would have a fetch write to the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(
    "GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|.*OBJECT_DIR.*)"
)
# What git and ssh say around the reason for a refusal.
_NO_REASON = re.compile(
    r"(?i)warning:|hint:|fatal: Could not read from remote|Please make sure|and the repository e"
)
_LINES_OF_A_REASON = 3
_ANSWER_LOGIN = (
    '!f() { echo "username=$DOCSRAG_GIT_USER"; echo "password=$DOCSRAG_GIT_SECRET"; }; f'
)


class GitError(Exception):
    """With git's own reason, on one line."""


class Git:
    def __init__(self, repository: Path, seconds: float, *, transports: str) -> None:
        self._seconds = seconds
        self._words = ["git", "--no-pager"]
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._environment = {
            **{k: v for k, v in os.environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(k)},
            "GIT_DIR": str(repository),
            "GIT_ALLOW_PROTOCOL": transports,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "LC_ALL": "C",
        }
        for name, value in _SETTINGS.items():
            self.set(name, value)

    def set(self, name: str, value: str) -> None:
        self._words += "-c", f"{name}={value}"

    def log_in(self, origin: str, user: str, password: str) -> None:
        """In the environment, and with the user's own helpers off, which would store it."""
        self._environment |= {"DOCSRAG_GIT_USER": user, "DOCSRAG_GIT_SECRET": password}
        self.set("credential.helper", "")
        self.set(f"credential.{origin}.helper", _ANSWER_LOGIN)

    def stay_anonymous(self) -> None:
        """For an address that the user has not named: no helper or dialog is asked for a login."""
        self._environment |= {"GIT_ASKPASS": "", "SSH_ASKPASS": ""}
        self.set("credential.helper", "")

    def start(self, *words: str, errors: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        try:
            process = subprocess.Popen(
                [*self._words, *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self._environment,
                start_new_session=True,  # with no terminal, ssh cannot stop to ask anything
            )
        except FileNotFoundError:
            raise GitError("git is not installed") from None
        self._processes.add(process)
        return process

    def run(self, *words: str, lines: str = "") -> str:
        with self.start(*words, errors=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(lines.encode(), self._seconds)
            except subprocess.TimeoutExpired:
                _kill(process)
                raise GitError(
                    f"it took over {self._seconds:g} s; raise DOCSRAG_GIT_TIMEOUT"
                ) from None
        self._processes.discard(process)
        if process.returncode:
            raise GitError(_reason(errors.decode(errors="replace")))
        return os.fsdecode(output)

    def stop(self) -> None:
        """From any thread."""
        for process in list(self._processes):
            _kill(process)
            process.wait()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


def _reason(errors: str) -> str:
    """The last lines, since a server's banner comes first."""
    lines = [line.strip() for line in errors.splitlines() if re.search(r"\w{2}", line)]
    said = [line for line in lines if not _NO_REASON.match(line)] or lines[:1] or ["git failed"]
    parts = (re.sub(r"^(fatal|remote|error): *", "", line) for line in said[-_LINES_OF_A_REASON:])
    return "; ".join(part[:200].rstrip(".") for part in parts if part)
