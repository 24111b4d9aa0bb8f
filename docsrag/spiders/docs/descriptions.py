"""Fetching the API description that a page shows, and the files that a description refers to."""

from dataclasses import replace

from docsrag.convert.openapi.bundle import REFERENCE_UNREAD, Bundle, refers_to_files
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError
from docsrag.core.urls import page_key, web_url
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.viewers import Viewer, find_viewer
from docsrag.items import Page
from docsrag.run import Run
from docsrag.spiders.docs.fetcher import Fetcher

_MOST_CONFIGURATIONS = 5


class DescriptionFetcher:
    """Every request passes the address guard."""

    def __init__(self, run: Run, frontier: Frontier) -> None:
        self._frontier = frontier
        self._counts, self._fetcher = run.counts, Fetcher(run)
        self._most_bytes = run.config.max_data_bytes

    def is_needed(self, body: Body) -> bool:
        """For a page that shows an API description, or is one that refers to other files."""
        kind = kind_of(body)
        if kind == "html":
            return find_viewer(body) is not None
        return kind == "openapi" and refers_to_files(body)

    async def complete(self, page: Page) -> None:
        """Raises `PageError` where a stored page would lose text for want of a file."""
        assert page.body
        viewer = find_viewer(page.body) if kind_of(page.body) == "html" else None
        if not viewer:  # the page is itself a description
            self._fetcher.keep(page.body)
            page.body = await self._gathered(page, Bundle.of(page.body))
        elif bundle := await self._shown(page, viewer):
            page.companion, page.needs_browser = await self._gathered(page, bundle), False

    async def _shown(self, page: Page, viewer: Viewer) -> Bundle | None:
        for _ in range(_MOST_CONFIGURATIONS):
            if viewer.knows_description or not viewer.unread:
                break
            if configuration := await self._fetch(page, viewer.unread.pop(0)):
                viewer.read_configuration(text_of(configuration))
        texts = {viewer.base: viewer.inline} if viewer.inline else {}
        for url in viewer.urls:
            if body := await self._fetch(page, url, must_be_description=True):
                texts[body.url] = text_of(body)
        return Bundle(list(texts), viewer.name, texts) if texts else None

    async def _gathered(self, page: Page, bundle: Bundle) -> Body:
        while url := bundle.next_missing(self._most_bytes):
            body = await self._fetch(page, url) if web_url(url) else None
            bundle.texts[url] = text_of(body) if body else ""
        return bundle.as_body(page.url)

    async def _fetch(
        self, page: Page, url: str, *, must_be_description: bool = False
    ) -> Body | None:
        result = await self._fetcher.fetch(url)
        if isinstance(result, Body) and must_be_description and kind_of(result) != "openapi":
            result = PageError(Code.NOT_A_DOCUMENT, "no OpenAPI description")
        if isinstance(result, Body):
            # If it is a page too, new validators would make that seem unchanged.
            if page_key(result.url) not in self._frontier.stored_urls:
                self._fetcher.keep(result)
            return result
        stored = page.stored
        if stored and stored.strategy == "openapi":
            was_whole = REFERENCE_UNREAD not in stored.reasons
            if result.is_transient or must_be_description or (was_whole and not result.is_gone):
                raise result
        if page.body:  # with validators, a 304 for the page would end the search for the file
            page.body = replace(page.body, etag="", last_modified="")
        self._counts.warn(f"{page.url} lacks what is in {url}: {result}.")
        return None
