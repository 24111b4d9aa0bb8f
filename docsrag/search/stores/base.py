"""What a vector store must do. Each corpus has a collection of its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from docsrag.search.embedders import Vector

Item = TypeVar("Item")


class RecordDigest(NamedTuple):
    id: str
    url: str
    digest: str


class Record(NamedTuple):
    id: str
    url: str
    digest: str
    row: str  # JSON
    vector: Vector


class Store(Protocol):
    def collections(self) -> list[str]: ...

    def create(self, collection: str, dimensions: int) -> None: ...

    def drop(self, collection: str) -> None: ...

    def scan(self, collection: str) -> Iterator[RecordDigest]:
        """All that the collection holds."""

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Record]:
        """Those of the records that exist, in any order."""

    def upsert(self, collection: str, records: Sequence[Record]) -> None: ...

    def delete(self, collection: str, ids: Sequence[str]) -> None: ...

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        """Ids with their cosine similarity, among the records of these URLs if any are given."""

    def tidy(self, collection: str) -> None:
        """Called after writing; most stores have nothing to do."""
        return


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
