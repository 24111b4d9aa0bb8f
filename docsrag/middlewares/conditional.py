"""Conditional GET: an unchanged body is not downloaded again."""

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from docsrag.core.urls import web_url
from docsrag.middlewares.fetching import REUSABLE, STORED
from docsrag.run import Component, Run

_HEADERS = ("If-None-Match", "If-Modified-Since")


class ConditionalGetMiddleware(Component):
    def __init__(self, run: Run) -> None:
        # Scrapy's cache would keep a 304 that only this corpus can make sense of.
        if run.arguments.refresh == "all" or run.crawler.settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        self._corpus = run.corpus
        self._at_start = self._corpus.all_validators()  # one query, in place of one for each page
        if not self._at_start:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        need_body = not request.meta.get(REUSABLE)
        url = web_url(request.url)
        known = None if need_body else self._at_start.pop(url, None)
        validators = known or self._corpus.validators(url, need_body=need_body)
        for name, value in zip(_HEADERS, validators, strict=True):
            request.headers.pop(name, None)  # of the hop before a redirect
            if value:
                request.headers[name] = value.encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 304 or request.meta.get(REUSABLE):
            return response
        if not (body := self._corpus.body(web_url(request.url))):
            return response
        headers = {"Content-Type": body.content_type}
        return Response(response.url, headers=headers, body=body.data, flags=[STORED])
