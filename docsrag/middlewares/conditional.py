"""Conditional GET: an unchanged body is not downloaded again."""

from scrapy import Request
from scrapy.http import Response

from docsrag.core.urls import web_url
from docsrag.spiders.component import Component
from docsrag.spiders.fetching import REUSABLE, STORED

_HEADERS = ("If-None-Match", "If-Modified-Since")


class ConditionalGetMiddleware(Component):
    def process_request(self, request: Request) -> None:
        validators = "", ""
        if self.run.corpus and self.run.arguments.refresh != "all":
            need_body = not request.meta.get(REUSABLE)
            validators = self.run.corpus.validators(web_url(request.url), need_body=need_body)
        for name, value in zip(_HEADERS, validators, strict=True):
            request.headers.pop(name, None)  # of the hop before a redirect
            if value:
                request.headers[name] = value.encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 304 or request.meta.get(REUSABLE) or not self.run.corpus:
            return response
        if not (body := self.run.corpus.body(web_url(request.url))):
            return response
        headers = {"Content-Type": body.content_type}
        return Response(response.url, headers=headers, body=body.data, flags=[STORED])
