"""Pages are fetched and converted in any order, and committed in the order found.

That order alone decides which of two equal pages wins, which links are followed first, and so what
a cap cuts. A page's turn begins when all before it are closed, and ends when its last row has
passed the pipelines.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from docsrag.items import Page, Row, RowLines

# While one page is slow, this much may wait behind it before the crawl waits too.
_MAX_OPEN = 500
_MAX_WAITING_BYTES = 8_000_000


@dataclass
class _Place:
    in_callback: bool = False
    in_pipelines: bool = False
    size: int = 0
    turn: asyncio.Event = field(default_factory=asyncio.Event)
    rows: asyncio.Future[list[Row | RowLines]] = field(default_factory=asyncio.Future)


class PageOrder:
    def __init__(self) -> None:
        self.changed = asyncio.Event()  # there may be room for another page
        self._places: dict[int, _Place] = {}
        self._numbers = count(1)
        self._working: set[int] = set()  # being fetched or converted
        self._waiting_bytes = 0
        self._rows_to_pass = 0  # of the page whose turn it is

    @property
    def is_empty(self) -> bool:
        return not self._places

    def has_room(self, most_working: int) -> bool:
        is_full = len(self._places) >= _MAX_OPEN or self._waiting_bytes > _MAX_WAITING_BYTES
        return len(self._working) < most_working and not is_full

    def open(self) -> int:
        """The number of a new last page."""
        number = next(self._numbers)
        self._places[number] = _Place()
        self._working.add(number)
        self._begin_turn()
        return number

    def close(self, number: int) -> None:
        if place := self._places.pop(number, None):
            self._waiting_bytes -= place.size
            self._working.discard(number)
            self._begin_turn()
            self.changed.set()

    def not_in_pipelines(self, *, or_in_callback: bool = False) -> list[int]:
        """The pages that are still requests."""
        return [
            number
            for number, place in self._places.items()
            if not place.in_pipelines and (or_in_callback or not place.in_callback)
        ]

    @contextmanager
    def in_callback(self, number: int) -> Iterator[None]:
        place = self._places.get(number) or _Place()
        place.in_callback = True
        try:
            yield
        finally:
            place.in_callback = False

    def enter_pipelines(self, page: Page) -> asyncio.Future[list[Row | RowLines]] | None:
        """A future for the page's later rows; None if the page was abandoned, or entered before."""
        place = self._places.get(page.number)
        if not place or place.in_pipelines:
            return None
        place.in_pipelines = True
        place.size = sum(len(body.data) for body in page.bodies)
        place.size += len(page.stored.rows) if page.stored else 0
        self._waiting_bytes += place.size
        return place.rows

    async def wait_for_turn(self, page: Page) -> None:
        self._working.discard(page.number)
        self.changed.set()
        await self._places[page.number].turn.wait()

    def hand_over(self, page: Page, rows: list[Row | RowLines]) -> None:
        """The page has left the pipelines, and these of its rows are still to pass them."""
        self._places[page.number].rows.set_result(rows)
        if rows:
            self._rows_to_pass = len(rows)
        else:
            self.close(page.number)

    def row_passed(self) -> None:
        if self._rows_to_pass:
            self._rows_to_pass -= 1
            if not self._rows_to_pass:
                self.close(next(iter(self._places)))

    def _begin_turn(self) -> None:
        if self._places:
            next(iter(self._places.values())).turn.set()
