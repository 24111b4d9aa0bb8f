"""Where a redirect may lead."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from docsrag.core.errors import Code
from docsrag.core.urls import page_key, web_url
from docsrag.discovery.rules import ELSEWHERE, OUT_OF_SCOPE
from docsrag.discovery.scope import same_site
from docsrag.middlewares.fetching import FOLLOWS, LAST_HOP, REUSABLE, Diverted, FetchError
from docsrag.run import Component, Run


class RedirectScopeMiddleware(Component):
    def __init__(self, run: Run) -> None:
        self._spider: Any = run.crawler.spider  # one that sets FOLLOWS has a frontier

    def process_request(self, request: Request) -> None:
        hops = request.meta.get("redirect_urls", ())
        # A later middleware may add a token to the URL, which must not reach the rows.
        if request.meta.get(LAST_HOP, (None, ""))[0] == len(hops):
            return
        request.meta[LAST_HOP] = len(hops), request.url
        if not hops or not (url := web_url(request.url)):
            return
        request.meta[REUSABLE] = False
        follows = request.meta.get(FOLLOWS)
        if follows == "site" and not same_site(url, hops[0]):
            raise FetchError(Code.REDIRECT_OUT_OF_SCOPE)
        if follows not in ("scope", "anywhere") or page_key(url) == page_key(web_url(hops[0])):
            return
        if self._spider.frontier.is_supplied(url):
            raise Diverted(url)
        reason = self._spider.rules.refusal(url) if follows == "scope" else ""
        if reason in (OUT_OF_SCOPE, ELSEWHERE):
            raise FetchError(Code.REDIRECT_OUT_OF_SCOPE)
        if reason:
            raise Diverted(url, reason)


@contextmanager
def _telling_too_many() -> Iterator[None]:
    """Scrapy ends a chain of redirects as any component may end a request."""
    try:
        yield
    except IgnoreRequest:
        raise FetchError(Code.TOO_MANY_REDIRECTS) from None


class RedirectMiddleware(redirect.RedirectMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        with _telling_too_many():
            return super().process_response(request, response)


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        # Scrapy's own would decode every page, guessing at its encoding, to find this out.
        if response.status != 200 or b"refresh" not in response.body[:4096].lower():
            return response
        with _telling_too_many():
            return super().process_response(request, response)
