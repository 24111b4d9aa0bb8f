"""The first pipeline: a page's bodies to its Document, unless nothing has changed."""

from dataclasses import replace

from docsrag.core.bodies import kind_of
from docsrag.core.errors import PageError
from docsrag.core.outcomes import Failed, Outcome, Skipped, Unchanged, outcome_of
from docsrag.core.pages import LIVE
from docsrag.core.urls import page_key
from docsrag.items import Page
from docsrag.pipelines import PagePipeline
from docsrag.pipelines.records import bare_record
from docsrag.workers.reading import Reading, read_and_chunk, read_page, read_relations

# A page of these kinds may hold a whole manual.
_LONG_KINDS, _TIMEOUTS_FOR_LONG_KINDS = {"pdf", "openapi", "office"}, 10


class ConvertPipeline(PagePipeline):
    async def process(self, page: Page) -> Outcome | None:
        run = self._run
        if page.was_held or (run.arguments.dry_run and not page.body):
            return None
        if run.arguments.dry_run:
            options = run.options.convert_options
            page.relations = await run.workers.run(read_relations, page.url, page.body, options)
            return None
        outcome = page.outcome or self._compare_with_stored(page) or await self._convert(page)
        if not isinstance(outcome, Unchanged):
            return outcome
        record = outcome.record
        page.relations = record.relations
        return outcome if record.rows else Skipped(record.reasons[0], record)

    def _compare_with_stored(self, page: Page) -> Failed | Unchanged | None:
        if not (stored := page.stored):
            return None
        cut = next((body.cut for body in page.bodies if body.cut), None)
        if cut and stored.state == LIVE and not stored.truncated:
            # The whole version that is stored is better than a part of the new one.
            page.body = page.companion = None
            return Failed(cut)
        if not page.needs_browser and page.is_as_stored(self._run.options.settings_hash):
            return Unchanged(stored)
        return None

    async def _convert(self, page: Page) -> Outcome | None:
        """Gives no outcome if the page now has a document."""
        reading = Reading() if page.needs_browser else await self._read(page)
        page.relations = reading.relations
        is_shell = page.needs_browser or (reading.error and reading.error.is_empty_shell)
        try:
            is_filled = is_shell and await self._spider.fill_shell(page)
        except PageError as error:
            return Failed(error)  # never `Gone`, as the page itself has answered
        if is_filled:
            reading = await self._read(page)
        page.relations, page.document = reading.relations, reading.document
        page.chunks = reading.chunks
        if reading.left_out:
            record = bare_record(page, self._run.options.settings_hash)
            return Skipped(reading.left_out, replace(record, reasons=[reading.left_out]))
        self._run.counts.converted += 1
        if reading.error:
            cuts = (body.cut for body in page.bodies if body.cut)
            return outcome_of(next(cuts, reading.error))
        self._complete_document(page)
        return None

    def _complete_document(self, page: Page) -> None:
        assert page.document
        self._run.counts.validated += page.document.passed
        about = page.document.about
        options = self._run.options
        about.version = options.installed_version or about.version or options.version
        if page.body and page.body.is_rendered:
            page.document.reasons.append("RENDERED")
        if page.document.url != page.url:  # the HTML is a not-found page: use the twin's URL
            page.url, page.key = page.document.url, page_key(page.document.url)
            page.stored = self._run.corpus.record(page.key)

    async def _read(self, page: Page) -> Reading:
        run = self._run
        timeouts = _TIMEOUTS_FOR_LONG_KINDS if _LONG_KINDS & set(map(kind_of, page.bodies)) else 1
        options = replace(run.options.convert_options, addresses=page.addresses)
        arguments = page.url, page.body, page.companion, options, page.is_taken_whole
        if run.options.pipelines:  # one of the user's may come before the chunks are made
            return await run.workers.run(read_page, *arguments, timeouts=timeouts)
        sizes = run.arguments.max_tokens, run.arguments.overlap_tokens
        return await run.workers.run(read_and_chunk, sizes, *arguments, timeouts=timeouts)
