"""A copy in memory of a local collection's vectors, for a process that searches again and again.

Scanning it takes a fifth of the time that scanning the store's files does.
"""

import threading
from collections.abc import Callable
from typing import Any, ClassVar
from weakref import WeakSet

from docsrag.core.extras import require
from docsrag.search.vectors.embedders import Vector

_MOST_BYTES = 300_000_000  # of all the copies in a process


class VectorCopy:
    """Of one version of a collection. `load` gives its ids and vectors, as an Arrow table."""

    _loaded: ClassVar[WeakSet["VectorCopy"]] = WeakSet()
    _loading = threading.Lock()

    def __init__(self, version: str, count: int, load: Callable[[], Any]) -> None:
        self.version, self._count, self._load = version, count, load
        self._was_asked = False
        self._ids: Any = None
        self._matrix: Any = None

    def nearest(self, vector: Vector, limit: int) -> dict[str, float] | None:
        """None if the store should be asked, as by a command that searches only once."""
        if self._matrix is None and self._was_asked:
            self._fill(len(vector))
        self._was_asked = True
        if self._matrix is None:
            return None
        numpy = require("numpy", "vectors")
        # Rounded as the store does. einsum keeps to one core, and leaves the rest to other queries.
        query = numpy.array(vector, numpy.float16).astype(numpy.float32)
        cosines = numpy.einsum("ij,j->i", self._matrix, query / (numpy.linalg.norm(query) or 1))
        best = numpy.argpartition(-cosines, min(limit, len(cosines)) - 1)[:limit]
        return dict(zip(self._ids.take(best).to_pylist(), cosines[best].tolist(), strict=True))

    def _fill(self, dimensions: int) -> None:
        numpy = require("numpy", "vectors")
        with self._loading:
            taken = sum(copy._matrix.nbytes for copy in self._loaded)
            if (
                self._matrix is not None
                or not 0 < 4 * self._count * dimensions <= _MOST_BYTES - taken
            ):
                return
            table = self._load()
            numbers = table["vector"].combine_chunks().flatten().to_numpy()
            matrix = numbers.astype(numpy.float32).reshape(len(table), -1)
            matrix /= numpy.sqrt(numpy.einsum("ij,ij->i", matrix, matrix)).clip(1e-12)[:, None]
            self._ids, self._matrix = table["id"].combine_chunks(), matrix
            self._loaded.add(self)
