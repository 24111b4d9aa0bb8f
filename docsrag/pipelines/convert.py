"""The first pipeline: a page's bodies to its Document, unless nothing has changed."""

from dataclasses import replace

from scrapy.crawler import Crawler

from docsrag import signals
from docsrag.core.bodies import kind_of
from docsrag.core.errors import Stopped
from docsrag.core.outcomes import Failed, Skipped, Unchanged, outcome_of
from docsrag.core.pages import LIVE
from docsrag.core.urls import page_key
from docsrag.extensions.corpus import corpus_of
from docsrag.extensions.workers import workers_of
from docsrag.items import Page
from docsrag.pipelines.base import PagePipeline
from docsrag.pipelines.records import bare_record, fingerprint
from docsrag.run.context import RunContext
from docsrag.workers.reading import Reading, read_and_chunk, read_page, read_relations

# These may hold a whole manual.
_LONG_KINDS, _TIMEOUTS_FOR_THEM = {"pdf", "openapi"}, 10


class ConvertPipeline(PagePipeline):
    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._signals, self._workers = crawler.signals, workers_of(crawler)
        self._corpus, self._options = corpus_of(crawler), context.options
        self._counts, self._stop = context.counts, context.stop

    async def process_item(self, page: Page) -> Page:
        if self._options.arguments.dry_run:
            if page.body:
                options = self._options.convert_options
                page.relations = await self._workers.run(
                    read_relations, page.url, page.body, options
                )
            return page
        if not page.outcome:
            self._compare_with_stored(page)
        if not page.outcome and (reading := await self._read_or_render(page)):
            self._take(page, reading)
        elif page.record and not page.was_held:
            page.relations = page.record.relations
        if isinstance(page.outcome, Unchanged):
            record = page.outcome.record
            page.relations = record.relations
            if not record.rows:
                page.outcome = Skipped(record.reasons[0], record)
        return page

    def _compare_with_stored(self, page: Page) -> None:
        if not (stored := page.stored):
            return
        cut = next((body.cut for body in page.bodies if body.cut), None)
        if cut and stored.state == LIVE and not stored.truncated:
            # The whole version that is stored is better than a part of the new one.
            page.body, page.twin, page.outcome = None, None, Failed(cut)
        elif stored.fingerprint == fingerprint(page, self._options.settings_hash):
            # A page that was skipped has to be converted once the user asks for it by name.
            usable = bool(stored.rows) or not page.named
            page.outcome = Unchanged(stored) if usable and not page.needs_browser else None

    async def _read_or_render(self, page: Page) -> Reading | None:
        """Nothing, if the spider gives the page an outcome instead."""
        reading = Reading() if page.needs_browser else await self._read(page)
        if page.needs_browser or (reading.error and reading.error.is_empty_shell):
            page.relations = reading.relations
            if await self._ask_for_content(page):
                reading = await self._read(page)
        return None if page.outcome else reading

    def _take(self, page: Page, reading: Reading) -> None:
        page.relations, page.document = reading.relations, reading.document
        page.chunks = reading.chunks
        self._counts.converted += not reading.left_out
        if reading.left_out:
            record = bare_record(page, self._options.settings_hash)
            page.outcome = Skipped(reading.left_out, replace(record, reasons=[reading.left_out]))
        elif reading.error:
            cuts = (body.cut for body in page.bodies if body.cut)
            page.outcome = outcome_of(next(cuts, reading.error))
        elif page.document:
            self._counts.validated += page.document.passed
            about = page.document.about
            about.version = about.version or self._options.version
            if page.body and page.body.is_rendered:
                page.document.reasons.append("RENDERED")
            if page.document.url != page.url:  # the HTML is a not-found page: use the twin's URL
                page.url, page.key = page.document.url, page_key(page.document.url)
                page.stored = self._corpus.record(page.key)

    async def _ask_for_content(self, page: Page) -> bool:
        """Whether the spider has given the page other bodies."""
        before = page.bodies
        await self._signals.send_catch_log_async(signals.empty_shell_found, page=page)
        if self._stop.is_set():
            raise Stopped
        return not page.outcome and page.bodies != before

    async def _read(self, page: Page) -> Reading:
        timeouts = _TIMEOUTS_FOR_THEM if _LONG_KINDS & set(map(kind_of, page.bodies)) else 1
        options = replace(self._options.convert_options, addresses=page.addresses)
        arguments = page.url, page.body, page.twin, options, page.named
        if self._options.pipelines:  # one of the user's may come before the chunks are made
            return await self._workers.run(read_page, *arguments, timeouts=timeouts)
        sizes = self._options.arguments.max_tokens, self._options.arguments.overlap_tokens
        return await self._workers.run(read_and_chunk, sizes, *arguments, timeouts=timeouts)
