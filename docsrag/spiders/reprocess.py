"""The spider that converts a corpus again from its stored bodies, with no network."""

from collections import deque
from dataclasses import replace
from typing import ClassVar

from scrapy import Request

from docsrag.core.errors import Code, PageError
from docsrag.core.outcomes import Failed, Unchanged
from docsrag.core.pages import DUPLICATE, LIVE, StoredPage
from docsrag.items import Page
from docsrag.spiders.base import CorpusSpider
from docsrag.spiders.open_pages import local_request


class ReprocessSpider(CorpusSpider):
    name = "reprocess"
    model = None
    metadata: ClassVar = {
        "title": "docsrag reprocess",
        "description": "Convert and chunk a corpus again, from its stored bodies.",
    }

    async def discover(self) -> None:
        corpus = self.run.corpus
        stored = [
            *corpus.page_columns("key", state=LIVE),
            *corpus.page_columns("key", state=DUPLICATE),
        ]
        self._queue = deque(page for page in stored if not self.rules.refusal(page.url, named=True))
        counts = self.run.counts
        counts.pages_found = counts.sources["known"] = len(self._queue)

    def next_request(self) -> Request | None:
        if not self._queue:
            return None
        listed = self._queue.popleft()
        page = self.open_pages.add(Page(key=listed.key, url=listed.url, confirmed=False))
        page.stored = self.run.corpus.record(page.key)
        assert page.stored
        # A package's API pages, and the pages of an llms file, are no files of the folder.
        addresses, body_url = self.rules.addresses, page.stored.body_url
        if addresses and body_url.startswith(addresses.root) and "#" not in body_url:
            page.addresses = addresses
        page.is_taken_whole = page.stored.is_whole
        return local_request(page, self._load(page, page.stored))

    def _load(self, page: Page, stored: StoredPage) -> Unchanged | Failed | None:
        """Gives the page its stored bodies, or else gives its outcome."""
        corpus, options = self.run.corpus, self.run.options
        body, companion = (
            corpus.bodies.get(stored.body_url),
            corpus.bodies.get(stored.companion_url),
        )
        is_missing = (stored.body_url and not body) or (stored.companion_url and not companion)
        has_bodies = bool(body or companion) and not is_missing
        if (
            not has_bodies
            and stored.settings_hash == options.settings_hash
            and not options.pipelines
        ):
            return Unchanged(stored)
        # With no hashes the page counts as changed: now, or if it fails now, at the next refresh.
        page.stored = replace(stored, fingerprint="", settings_hash="")
        with corpus.transaction():
            corpus.save("", page.stored, stored)
        if not has_bodies:
            return Failed(PageError(Code.NO_STORED_BODY))
        page.body, page.companion = body, companion
        return None
