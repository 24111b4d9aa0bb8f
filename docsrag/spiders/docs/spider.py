"""The frontier's targets become requests, responses become pages, and pages give new targets."""

from collections.abc import AsyncIterator
from typing import ClassVar

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from docsrag.core.bodies import Body, kind_of
from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.outcomes import (
    FILTERED,
    Alias,
    Failed,
    Gone,
    Outcome,
    Skipped,
    Unchanged,
    outcome_of,
)
from docsrag.core.pages import LIVE, StoredPage
from docsrag.core.urls import page_key, route_of
from docsrag.discovery import generated, llms
from docsrag.discovery.frontier import Frontier, Target
from docsrag.discovery.rules import ROBOTS
from docsrag.discovery.sitemaps import is_newer
from docsrag.items import Page
from docsrag.middlewares.fetching import (
    FOLLOWS,
    REUSABLE,
    Diverted,
    body_of,
    error_of,
    has_temporary_redirect,
)
from docsrag.run.engine import PAGE_NUMBER
from docsrag.spiders.base import CorpusSpider
from docsrag.spiders.docs.advice import cap_advice, left_out_advice
from docsrag.spiders.docs.descriptions import DescriptionFetcher
from docsrag.spiders.docs.exploring import Explorer
from docsrag.spiders.docs.following import LinkFollower
from docsrag.spiders.docs.listings import Listings
from docsrag.spiders.docs.responses import declared_twin, is_page, may_be_a_file, skip_file
from docsrag.spiders.docs.shells import ShellFiller
from docsrag.spiders.open_pages import local_request

# A discovered page that robots.txt or a middleware blocks is skipped, with this reason.
_LEFT_OUT = {Code.ROBOTS_DISALLOWED: ROBOTS, Code.REQUEST_CANCELLED: FILTERED}
_NAMED = "pages that were named"  # a fact of the corpus: their keys


class DocsSpider(CorpusSpider):
    name = "docs"
    metadata: ClassVar = {
        "title": "docsrag",
        "description": "Documentation sites to Markdown chunks.",
    }
    frontier: Frontier

    async def discover(self) -> None:
        self.frontier = Frontier(
            self.rules,
            self.args.max_pages,
            use_twins=self.args.source == "auto",
            max_depth=self.settings.getint("DEPTH_LIMIT"),
        )
        stored = self.run.corpus.page_columns("key")
        self.frontier.stored_urls = {page.key: page.url for page in stored}
        self.run.counts.sources = self.frontier.sources
        self._targets: dict[int, Target] = {}  # by page number
        self._listings = Listings(self.run, self.frontier)
        self._explorer = Explorer(self.run, self.frontier, self._listings)
        self._follower = LinkFollower(self.run, self.frontier)
        self._descriptions = DescriptionFetcher(self.run, self.frontier)
        self._shells = ShellFiller(self.run)
        await self._explorer.explore()
        self._remember_named()

    def _remember_named(self) -> None:
        """A page that is left out unless named stays once it has been."""
        corpus = self.run.corpus
        self._once_named = {*(corpus.fact(_NAMED) or ()), *map(page_key, self.args.urls)}
        corpus.put_fact(_NAMED, sorted(self._once_named))

    def next_request(self) -> Request | None:
        if not (target := self.frontier.take()):
            return None
        found = self.frontier.attempted + self.frontier.waiting
        self.run.counts.pages_found = min(found, self.args.max_pages)
        page = self.open_pages.add(Page(key=target.key, url=target.url, revision=target.lastmod))
        page.stored = self._stored(target.key)
        is_stored = page.stored is not None and bool(page.stored.rows)
        page.is_taken_whole = target.is_start or (is_stored and target.key in self._once_named)
        page.is_behind_start = target.is_start and target.key not in self._once_named
        self._targets[page.number] = target
        return self._as_request(self._begin(page, target))

    async def fill_shell(self, page: Page) -> bool:
        await self._shells.fill(page)
        return True

    def follow(self, page: Page) -> Outcome | None:
        outcome = self._follower.follow(page, self._targets.pop(page.number))
        self._explorer.leftovers.note(page, outcome)
        return outcome

    def pages_ended(self) -> None:
        counts = self.run.counts
        self._follower.finish()
        self._explorer.leftovers.remove()
        if self.frontier.is_capped and not counts.rows_cut:
            self.frontier.leave_out_the_rest()
            counts.pages_cut = True
            counts.warn(cap_advice(self.frontier, self.args.max_pages))
        for advice in left_out_advice(self.frontier):
            counts.warn(advice)

    def _as_request(self, step: Request | Page) -> Request:
        return local_request(step) if isinstance(step, Page) else step

    def _begin(self, page: Page, target: Target) -> Request | Page:
        """The page's request, or the page itself if it needs none."""
        # What the pages before it have told of other languages and versions counts too.
        if reason := self.rules.refusal(target.url, named=target.is_start):
            page.outcome = Skipped(reason)
            return page
        if self.args.dry_run and target.found_in not in ("start", "links"):
            return page
        if target.entry and not target.needs_fetch:
            page.companion = target.entry
            return page
        if fetched := self._explorer.fetched.pop(target.key, None):
            return self._fetched(page, fetched)
        stored = page.stored
        if not stored or stored.settings_hash != self.run.options.settings_hash:
            return self._request(page, target.url)
        if target.is_start and not stored.is_whole:
            return self._request(page, target.url)
        trusts_dates = self.args.refresh == "lastmod" and not stored.truncated
        if trusts_dates and not is_newer(target.lastmod, stored.lastmod):
            page.outcome = Unchanged(stored)
            return page
        has_twin = stored.companion_url or target.twin or target.entry
        reusable = not has_twin and self.args.render != "always" and stored.body_url == target.url
        return self._request(page, target.url, reusable=reusable)

    def _request(self, page: Page, url: str, *, reusable: bool = False) -> Request:
        follows = "anywhere" if self._targets[page.number].is_start else "scope"
        meta = {PAGE_NUMBER: page.number, FOLLOWS: follows, REUSABLE: reusable}
        return Request(url, self.parse, errback=self.failed, meta=meta, dont_filter=True)

    def parse(self, response: Response) -> Request | Page | None:
        assert response.request
        if not (page := self.open_pages.page_of(response.request)):
            return None
        if response.status == 304 and response.meta[REUSABLE] and page.stored:
            page.url, page.outcome = page.stored.url, Unchanged(page.stored)
            return page
        self._targets[page.number].temporary_redirect = has_temporary_redirect(response.request)
        try:
            return self._fetched(page, body_of(response))
        except PageError as error:
            return self._fetched(page, error)

    def failed(self, failure: Failure) -> Request | None:
        """The page goes on by a local request, as an errback's items pass no spider middleware."""
        request: Request = failure.request  # type: ignore[attr-defined]
        page, cause = self.open_pages.page_of(request), failure.value
        assert cause
        if isinstance(cause, Stopped) or not page:
            return None
        self._targets[page.number].temporary_redirect = has_temporary_redirect(request)
        if isinstance(cause, Diverted):
            self._arrive_at(page, cause.url)
            return local_request(page, Skipped(cause.left_out) if cause.left_out else Alias())
        return self._as_request(self._fetched(page, error_of(cause)))

    def _arrive_at(self, page: Page, url: str) -> None:
        page.url = url
        if page_key(url) != page.key:
            page.key = page_key(url)
            page.stored = self._stored(page.key)

    def _stored(self, key: str) -> StoredPage | None:
        return self.run.corpus.record(key) if key in self.frontier.stored_urls else None

    def _fetched(self, page: Page, result: Body | PageError) -> Request | Page:
        """The page, or the request for its next alternative URL or for its twin."""
        target = self._targets[page.number]
        if isinstance(result, Body):
            self._take_body(page, target, result)
            if page.outcome:
                return page
            if not self.args.dry_run and self._descriptions.is_needed(result):
                return local_request(page).replace(callback=self._fetch_description)
        elif result.is_gone and target.spellings:
            return self._request(page, target.spellings.pop(0))
        elif may_be_a_file(page, target):
            page.outcome = Skipped(generated.NOT_A_DOCUMENT)
            return page
        elif result.code in _LEFT_OUT:
            is_failure = target.is_start or (page.stored and result.code is Code.ROBOTS_DISALLOWED)
            page.outcome = Failed(result) if is_failure else Skipped(_LEFT_OUT[result.code])
            return page
        else:
            page.outcome = outcome_of(result)
            # Rows made from the twin alone would differ, until the page answers again.
            if page.stored and page.stored.body_url and not result.is_gone:
                return page
        if target.entry:
            return self._with_twin(page, target.entry)
        if not target.twin or target.twin == page.url or self.args.dry_run:
            return page
        return Request(
            target.twin,
            self.parse_twin,
            errback=self.twin_failed,
            meta={PAGE_NUMBER: page.number, FOLLOWS: "site"},
            dont_filter=True,
            priority=1,
        )

    def _take_body(self, page: Page, target: Target, body: Body) -> None:
        route = route_of(target.url)
        if body.url + route != target.url or page.url != target.url:
            self._arrive_at(page, body.url + route)
        if page.key != target.key and self.frontier.is_known(page.key):
            page.outcome = Alias()
        elif page.stored and page.stored.state == LIVE and not kind_of(body):
            page.outcome = Failed(PageError(Code.NOT_A_DOCUMENT))  # such as an error in JSON
        elif not is_page(page, target, body, self.frontier):
            page.outcome = skip_file(page, body, self.run.options.settings_hash)
        elif page.stored and self._waits_for_full_file(page, target):
            self.run.counts.warn(
                f"{self._listings.missed_full_file} failed, so its pages were kept as they were. "
                "source=html reads the pages instead."
            )
            page.outcome, page.confirmed = Unchanged(page.stored), False
        else:
            page.body = body
            page.needs_browser = kind_of(body) == "html" and (
                self.args.render == "always" or bool(route)
            )
            if self.args.source == "auto":
                target.twin = target.twin or declared_twin(body)

    def _waits_for_full_file(self, page: Page, target: Target) -> bool:
        """The page's rows came from llms-full.txt; its HTML would change them for one night."""
        stored = page.stored
        if not stored or not self._listings.missed_full_file or target.entry:
            return False
        is_current = stored.settings_hash == self.run.options.settings_hash
        return is_current and stored.url == page.url and stored.companion_url.endswith(llms.ENTRY)

    async def _fetch_description(self, response: Response, page: Page) -> AsyncIterator[Page]:
        try:
            await self._descriptions.complete(page)
        except PageError as error:
            page.body, page.outcome = None, Failed(error)
        yield page

    def parse_twin(self, response: Response) -> Page | None:
        if not (page := self.open_pages.page_of(response.request)):
            return None
        try:
            return self._with_twin(page, body_of(response))
        except PageError as error:
            return self._without_twin(page, error)

    def twin_failed(self, failure: Failure) -> Request | None:
        assert failure.value
        page = self.open_pages.page_of(failure.request)  # type: ignore[attr-defined]
        if isinstance(failure.value, Stopped) or not page:
            return None
        return local_request(self._without_twin(page, error_of(failure.value)))

    def _with_twin(self, page: Page, twin: Body) -> Page:
        if kind_of(twin) != "markdown" or twin.cut:
            return page
        if isinstance(page.outcome, Gone):
            if twin is self._targets[page.number].entry:
                return page
            self._arrive_at(page, twin.url)  # the HTML page is gone, so use the twin's URL
        page.companion, page.outcome = twin, None
        return page

    def _without_twin(self, page: Page, error: PageError) -> Page:
        """A page whose rows came from its twin keeps them while the twin only fails."""
        from_twin = page.stored and page.stored.strategy == "markdown"
        if from_twin and not error.is_gone and error.code not in _LEFT_OUT:
            page.body, page.outcome = None, Failed(error)
        return page
