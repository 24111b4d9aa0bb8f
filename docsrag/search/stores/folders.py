"""A store in a folder that only one process can have open, or that shows no other's writes."""

import atexit
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from docsrag.search.stores.base import Record, RecordDigest, Store
from docsrag.search.vectors.embedders import Vector

_SHORTEST_IDLE_SECONDS = 0.5
# Opening may read every vector. Closing no sooner than this many times that keeps its cost small.
_IDLE_PER_OPENING = 2

_open_folders: dict[Path, "FolderStore"] = {}


def folder_store(place: str, open_store: Callable[[Path], Store]) -> Store:
    folder = Path(place).expanduser().resolve()
    return _open_folders.setdefault(folder, FolderStore(lambda: open_store(folder)))


@atexit.register
def _close_all() -> None:
    for store in _open_folders.values():
        store.close()


class FolderStore(Store):
    """Open while it is in use, and closed once it has been idle for a moment."""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open = open_store
        self._store: Store | None = None
        self._lock = threading.Lock()
        self._closing: threading.Timer | None = None
        self._idle_seconds = _SHORTEST_IDLE_SECONDS

    @contextmanager
    def _opened(self) -> Iterator[Store]:
        with self._lock:
            if self._closing:
                self._closing.cancel()
            if not self._store:
                began = time.thread_time()  # which leaves out a wait for another process
                self._store = self._open()
                opening = time.thread_time() - began
                self._idle_seconds = max(_SHORTEST_IDLE_SECONDS, _IDLE_PER_OPENING * opening)
            try:
                yield self._store
            finally:
                self._closing = threading.Timer(self._idle_seconds, self.close)
                self._closing.daemon = True
                self._closing.start()

    def close(self) -> None:
        with self._lock:
            if self._store:
                self._store.close()
            self._store = None

    def collections(self) -> list[str]:
        with self._opened() as store:
            return store.collections()

    def create(self, collection: str, dimensions: int) -> None:
        with self._opened() as store:
            store.create(collection, dimensions)

    def drop(self, collection: str) -> None:
        with self._opened() as store:
            store.drop(collection)

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        with self._opened() as store:
            return iter(list(store.scan(collection)))

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        with self._opened() as store:
            return store.fetch(collection, ids)

    def upsert(self, collection: str, records: Sequence[Record]) -> None:
        with self._opened() as store:
            store.upsert(collection, records)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        with self._opened() as store:
            store.delete(collection, ids)

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        with self._opened() as store:
            return store.nearest(collection, vector, limit, urls)
