"""Conditional GET: an unchanged body is not downloaded again."""

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from docsrag.core.bodies import robots_in
from docsrag.core.urls import web_url
from docsrag.corpus.state.bodies import Validators
from docsrag.middlewares.fetching import REUSABLE, STORED, robots_of
from docsrag.run import Component, Run

_HEADERS = ("If-None-Match", "If-Modified-Since")
_STORED_ROBOTS, _UNCONDITIONAL = "docsrag_stored_robots", "docsrag_unconditional"  # keys of meta


class ConditionalGetMiddleware(Component):
    def __init__(self, run: Run) -> None:
        # Scrapy's cache would keep a 304 that only this corpus can make sense of.
        if run.arguments.refresh == "all" or run.crawler.settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        self._corpus = run.corpus
        # One query, in place of one for each page.
        self._at_start = self._corpus.bodies.all_validators()
        if not self._at_start:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        need_body = not request.meta.get(REUSABLE)
        url = web_url(request.url)
        known = None if need_body else self._at_start.pop(url, None)
        stored = known or self._corpus.bodies.validators(url, need_body=need_body)
        if request.meta.get(_UNCONDITIONAL):
            stored = Validators()
        request.meta[_STORED_ROBOTS] = robots_in(stored.content_type)
        for name, value in zip(_HEADERS, (stored.etag, stored.last_modified), strict=True):
            request.headers.pop(name, None)  # of the hop before a redirect
            if value:
                request.headers[name] = value.encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status != 304 or request.meta.get(_UNCONDITIONAL):
            return response
        # A header may change while the file does not, and a 304 need not repeat the header.
        # So if X-Robots-Tag is not as stored, ask again without the validators.
        if robots_of(response) != request.meta.get(_STORED_ROBOTS, ""):
            return request.replace(meta=request.meta | {_UNCONDITIONAL: True}, dont_filter=True)
        if request.meta.get(REUSABLE):
            return response
        if not (body := self._corpus.bodies.get(web_url(request.url))):
            return response
        headers = {"Content-Type": body.content_type}
        return Response(response.url, headers=headers, body=body.data, flags=[STORED])
