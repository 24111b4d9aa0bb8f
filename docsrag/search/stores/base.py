"""What a vector store must do. Each corpus has a collection of its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from docsrag.search.vectors.embedders import Vector

Item = TypeVar("Item")

# With so many records, a store that would compare them all gets an approximate index.
APPROXIMATE_FROM = 100_000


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
        """The records that exist, in any order."""

    def upsert(self, collection: str, records: Sequence[Record]) -> None: ...

    def delete(self, collection: str, ids: Sequence[str]) -> None: ...

    def nearest(
        self, collection: str, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, float]:
        """Ids with their cosine similarity, among the records of these URLs if any are given."""

    def version(self, collection: str) -> str:
        """What changes with every write, if that is quicker to get than a record. Else nothing."""
        return ""

    def tidy(self, collection: str) -> None:
        """Called at the end of a sync; most stores have nothing to do."""
        return

    def close(self) -> None:
        """Called on a store in a folder, so that another process can open it."""
        return


def in_parts(row: str, characters: int) -> list[str]:
    """For a store that limits the size of a record."""
    return [row[at : at + characters] for at in range(0, len(row) or 1, characters)]


def part_ids(id: str, count: int) -> list[str]:
    """The ids of the records that hold a row's parts after the first."""
    return [f"{id}~{number}" for number in range(1, count)]


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
