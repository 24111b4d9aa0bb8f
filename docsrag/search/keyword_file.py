"""A corpus's keyword index on disk: where it is, and keeping it up to date."""

import threading
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from docsrag.corpus.layout import can_write
from docsrag.search.keyword_writer import (
    FORMAT_VERSION,
    TERMS_FACT,
    TERMS_VERSION,
    changing,
    hold_exactly,
    put_facts,
)
from docsrag.search.keywords import KeywordIndex, using

CONTENTS = "contents"  # a fact: the digest of the rows that it holds


class KeywordFile:
    def __init__(self, path: Path) -> None:
        self._own_path = self.path = path
        self._scratch: TemporaryDirectory[str] | None = None
        self._making_scratch = threading.Lock()

    def open(self) -> closing[KeywordIndex]:
        return closing(KeywordIndex(self.path))

    def facts(self) -> dict[str, str]:
        """Those of an older format too, but for what it says of its contents."""
        if not self.path.exists():
            return {}
        with self.open() as index:
            facts = index.facts()
            return facts if index.format == FORMAT_VERSION else facts | {CONTENTS: ""}

    def put_facts(self, facts: dict[str, str]) -> None:
        """Into an index that is up to date. Where it cannot be written, they are forgotten."""
        held = self.facts()
        if any(held.get(name, "") != facts[name] for name in facts) and can_write(self.path.parent):
            with using(self.path), self._lock(), changing(self.path, self.path) as db:
                put_facts(db, facts)

    def update(self, contents: str, lines: Callable[[], Iterable[str]], *, wait: bool) -> int:
        """Hold the rows that have this digest. Gives how many were written or removed.

        Unless told to wait, it leaves that to another who is at it, if there is an index to read.
        """
        if (held := self.facts().get(CONTENTS)) == contents:
            return 0
        path = self._writable_path()
        with using(path), suppress(Timeout), self._lock(path, wait=wait or not held):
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
