"""Which frames a page is converted with: those that the corpus has, or one that is learnt now."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from scrapy.crawler import Crawler

from docsrag.convert.frame.model import FEWEST_PAGES, Frame
from docsrag.core.bodies import Body, kind_of
from docsrag.core.errors import PageError, Stopped
from docsrag.core.outcomes import Unchanged
from docsrag.extensions.corpus import CorpusExtension
from docsrag.extensions.workers import workers_of
from docsrag.items import Page
from docsrag.run.context import RunContext, extension_of
from docsrag.run.samples import Sample
from docsrag.workers.reading import read_frame

Frames = tuple[Frame, ...]

_LARGEST_PAGE = 1_000_000  # a larger one is slow to read, and shows no more of the frame


class SiteFrames:
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        extension = extension_of(crawler, CorpusExtension)
        self._corpus, self._titles = extension.corpus, extension.held.titles
        self._workers, self._samples = workers_of(crawler), context.samples
        self._stop = context.stop
        self._options = context.source.convert_options
        self._has_own_pipelines = bool(context.source.pipelines)
        self._stored = extension.frames
        self._earlier = dict(self._stored.by_site)
        self._learning: dict[str, asyncio.Future[Frames]] = {}

    async def to_begin_with(self, page: Page) -> Frames:
        """A page of the sample is first read with what is known. The others wait for it."""
        sample = self._samples.of(page)
        if page.number in sample.keys or not _is_html(page.body):
            return self._earlier.get(sample.site, ())
        return await self._learnt(sample)

    async def to_read_again_with(self, page: Page, *, was_read: bool) -> Frames:
        """The frames once they are learnt, if they are new to the page."""
        sample = self._samples.of(page)
        earlier, is_in_sample = self._earlier.get(sample.site, ()), page.number in sample.keys
        if not (_is_html(page.body) if was_read else self._may_have_a_frame_left(page, sample)):
            return ()
        if is_in_sample:
            self._samples.wait_for_frame(page)
        frames = await self._learnt(sample)
        if frames == earlier:
            if earlier and was_read:
                self._stored.converted_since.add(page.key)
            return ()
        self._stored.converted_since.discard(page.key)
        if was_read:
            return frames if is_in_sample else ()  # the others have waited for them
        return frames if self._load_bodies(page) and _is_html(page.body) else ()

    def _may_have_a_frame_left(self, page: Page, sample: Sample) -> bool:
        """Whether an unchanged page was stored before its theme could be learnt."""
        if not isinstance(page.outcome, Unchanged):
            return False
        if sample.site in self._earlier:
            return page.key in self._stored.converted_since
        # The site had too few pages to learn from.
        return page.number in sample.keys and self._load_bodies(page) and _is_html(page.body)

    async def _learnt(self, sample: Sample) -> Frames:
        try:
            if not sample.arrived.is_set():
                await self._stop.unless_set(self._samples.until_arrived(sample))
        except Stopped:
            # Pages with no frame are read again by the next run. Those with an old one are not.
            if sample.site in self._earlier:
                raise
            return ()
        if sample.site not in self._learning:
            self._learning[sample.site] = asyncio.ensure_future(self._learn(sample))
        return await asyncio.shield(self._learning[sample.site])

    async def _learn(self, sample: Sample) -> Frames:
        read = {n: page for n, page in sorted(sample.waiting.items()) if page.document}
        sample.waiting.clear()
        self._titles.update(page.document.about.title for page in read.values() if page.document)
        earlier = self._earlier.get(sample.site, ())
        # A few edited pages, or a run on a few of the pages, tell nothing of a new theme.
        if len(read) < (FEWEST_PAGES if earlier else 1):
            return earlier
        bodies = [
            read[n].body if n in read else self._stored_body(key) for n, key in sample.keys.items()
        ]
        pages = [
            body for body in bodies if body and _is_html(body) and len(body.data) < _LARGEST_PAGE
        ]
        is_from_site = any(page.confirmed for page in read.values())  # and not only reprocessed
        if len(pages) >= FEWEST_PAGES and (is_from_site or not earlier):
            with suppress(PageError):
                frame = await self._workers.run(read_frame, pages, self._options)
                if frame and (not earlier or 2 * frame.pages > earlier[0].pages):
                    self._stored.add(sample.site, self._quotable(frame))
        return self._stored.by_site.get(sample.site, ())

    def _quotable(self, frame: Frame) -> Frame:
        """A user's pipeline, which may take words out of the rows, never sees the frame's text."""
        unquoted = tuple(replace(block, example="") for block in frame.blocks)
        return replace(frame, blocks=unquoted) if self._has_own_pipelines else frame

    def _stored_body(self, key: str) -> Body | None:
        record = self._corpus.record(key)
        return self._corpus.body(record.body_url) if record and record.rows else None

    def _load_bodies(self, page: Page) -> bool:
        """An unchanged page may have come without them."""
        stored = page.stored
        if stored and stored.rows and not page.bodies and not stored.twin_url:
            page.body = self._corpus.body(stored.body_url)
        return page.body is not None


def _is_html(body: Body | None) -> bool:
    return body is not None and kind_of(body) == "html"
