"""Each site's first pages, from which its frame is learnt before any page of it is committed.

They are the same pages in whatever order they arrive, so two crawls learn the same frame.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from docsrag.core.urls import origin
from docsrag.items import Page
from docsrag.run.order import PageOrder

SAMPLE_SIZE = 20
# Once most of a sample is there, a page that hangs holds up the others for this long.
_PATIENCE_SECONDS = 5


@dataclass
class Sample:
    site: str
    keys: dict[int, str] = field(default_factory=dict)  # of its pages, by their numbers
    waiting: dict[int, Page] = field(default_factory=dict)  # those that need the frame
    is_closed: bool = False  # it takes no more pages
    arrived: asyncio.Event = field(default_factory=asyncio.Event)  # and all have been read


class Samples:
    def __init__(self, order: PageOrder) -> None:
        self._order = order
        self._by_site: dict[str, Sample] = {}
        self._by_page: dict[int, Sample] = {}
        self._incomplete: list[Sample] = []
        self._last: Sample | None = None

    def enrol(self, page: Page) -> None:
        """Called as each page is opened. A site's sample ends when another site's page comes."""
        site = origin(page.url)
        if self._last and self._last.site != site:
            self._last.is_closed = True
        if site not in self._by_site:
            self._last = self._by_site[site] = Sample(site)
            self._incomplete.append(self._last)
        sample = self._by_page[page.number] = self._by_site[site]
        if not sample.is_closed:
            sample.keys[page.number] = page.key
            sample.is_closed = len(sample.keys) == SAMPLE_SIZE

    def of(self, page: Page) -> Sample:
        """The sample of the page's site, which the page may or may not be in."""
        return self._by_page[page.number]

    def forget(self, page: Page) -> None:
        self._by_page.pop(page.number, None)

    def wait_for_frame(self, page: Page) -> None:
        self.of(page).waiting[page.number] = page
        self._order.set_aside(page)

    async def until_arrived(self, sample: Sample) -> None:
        while not sample.arrived.is_set():
            missing = self._order.at_work(sample.keys)
            with suppress(TimeoutError):
                await asyncio.wait_for(sample.arrived.wait(), _PATIENCE_SECONDS)
            is_stuck = bool(missing) and missing == self._order.at_work(sample.keys)
            if is_stuck and 2 * len(missing) < len(sample.keys):
                sample.is_closed = True
                sample.arrived.set()

    @property
    def holding_up(self) -> Sample | None:
        """The sample that needs more pages before the page whose turn it is can go on."""
        last = self._last
        return last if last and not last.is_closed and self._order.first in last.waiting else None

    def update(self) -> None:
        """Called whenever a page has come as far as it can."""
        for sample in self._incomplete:
            if sample.is_closed and not self._order.at_work(sample.keys):
                sample.arrived.set()
        self._incomplete = [sample for sample in self._incomplete if not sample.arrived.is_set()]
