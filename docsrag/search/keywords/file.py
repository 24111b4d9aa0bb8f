"""A corpus's keyword index on disk: where it is, and keeping it up to date."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from docsrag.corpus.files.layout import can_write
from docsrag.search.keywords.reader import KeywordIndex, using
from docsrag.search.keywords.writer import (
    FORMAT_VERSION,
    TERMS_FACT,
    TERMS_VERSION,
    changing,
    hold_exactly,
    put_facts,
)
from docsrag.search.where import NO_FILTER, Where

CONTENTS = "contents"  # a fact: the digest of the rows that it holds


class KeywordFile:
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self._is_read_only = read_only
        self._own_path = self.path = path
        self._scratch: TemporaryDirectory[str] | None = None
        self._facts: tuple[tuple[int, ...], dict[str, str]] = ((), {})  # by the file's status
        self._idle: tuple[tuple[int, ...], list[KeywordIndex]] = ((), [])  # likewise
        self._making_scratch = threading.Lock()

    @contextmanager
    def open(self, where: Where = NO_FILTER) -> Iterator[KeywordIndex]:
        """The index is kept for the next query, since opening it would add a fifth to the time."""
        path, version = self.path, self._version()
        if version != self._idle[0]:
            self._idle = version, []
        idle = self._idle[1]
        try:
            index = idle.pop()
        except IndexError:
            index = KeywordIndex(path)
        try:
            index.restrict(where)
            yield index
        finally:
            # Windows cannot replace a file that is open, and format 1 is changed in place.
            if os.name == "posix" and index.format == FORMAT_VERSION:
                index.forget_counts()
                idle.append(index)
            else:
                index.close()

    def _version(self) -> tuple[int, ...]:
        """Nothing, if there is no file."""
        with suppress(FileNotFoundError, NotADirectoryError):
            status = self.path.stat()
            return status.st_ino, status.st_size, status.st_ctime_ns
        return ()

    def facts(self) -> dict[str, str]:
        """The facts, also of an older format, but for what that says of its contents."""
        version, (known_at, facts) = self._version(), self._facts
        if version and version != known_at:
            with self.open() as index:
                is_current = index.format == FORMAT_VERSION
                facts = index.facts() if is_current else index.facts() | {CONTENTS: ""}
            self._facts = version, facts
        return facts if version else {}

    def put_facts(self, facts: dict[str, str]) -> None:
        """Into an index that is up to date. Where it cannot be written, they are forgotten."""
        held = self.facts()
        is_new = any(held.get(name, "") != facts[name] for name in facts)
        if is_new and can_write(self.path.parent) and not self._is_read_only:
            with using(self.path), self._lock(), changing(self.path, self.path) as db:
                put_facts(db, facts)

    def update(self, contents: str, lines: Callable[[], Iterable[str]], *, wait: bool) -> int:
        """Hold the rows that have this digest. Gives how many were written or removed.

        Unless told to wait, it leaves that to another process that is at it, if there is an index
        to read.
        """
        if (held := self.facts().get(CONTENTS)) == contents:
            return 0
        if (
            self.path != self._own_path
            and KeywordFile(self._own_path).facts().get(CONTENTS) == contents
        ):
            self.path = self._own_path
            return 0
        path = self._writable_path()
        wait = wait or not held or path != self._own_path
        with using(path), suppress(Timeout), self._lock(path, wait=wait):
            facts = self.facts()
            if facts.get(CONTENTS) == contents:
                return 0
            is_reusable = facts.get(CONTENTS) and facts.get(TERMS_FACT) == TERMS_VERSION
            with changing(path, self.path if is_reusable else None) as db:
                count = hold_exactly(db, lines())
                put_facts(db, facts | {CONTENTS: contents, TERMS_FACT: TERMS_VERSION})
            self.path = path
            return count
        return 0

    def _writable_path(self) -> Path:
        """The index of a read-only corpus lasts as long as this process."""
        if not self._is_read_only:
            with suppress(OSError):
                self._own_path.parent.mkdir(parents=True, exist_ok=True)
            if can_write(self._own_path.parent):
                return self._own_path
        with self._making_scratch:
            self._scratch = self._scratch or TemporaryDirectory(prefix="docsrag-")
        return Path(self._scratch.name) / self._own_path.name

    def _lock(self, path: Path | None = None, *, wait: bool = True) -> FileLock:
        path = path or self.path
        return FileLock(path.with_name(f".{path.name}.lock"), timeout=-1 if wait else 0)
