"""Between Scrapy's responses and failures, and our bodies and errors."""

import logging
import re
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from docsrag.core.bodies import Body, with_robots
from docsrag.core.errors import Code, PageError, StatusError, Stopped
from docsrag.core.urls import web_url

logger = logging.getLogger(__name__)

# Keys of `Request.meta` by which the spider tells the middlewares what a request is for.
# Decides the limits: "page", "llms", or "whole" for a large file that is of no use if cut, such
# as a sitemap or a script.
KIND = "docsrag_kind"
FOLLOWS = "docsrag_follows"  # where it may be redirected: scope, site, or by default anywhere
REUSABLE = "docsrag_reusable"  # on a 304 the stored rows are used, and no body is needed
CUT = "docsrag_cut"  # set by the download handler: why the body stops early
# The number of redirects so far, and the URL after them, before any middleware rewrote it.
LAST_HOP = "docsrag_last_hop"
STORED = "stored"  # a response's flag: its body came from the corpus

# In X-Robots-Tag, a name before a colon is an agent's, unless the directive takes a value.
_AGENT = re.compile(r"(?!max-|unavailable_after)([\w*.-]+) *: *(.*)")
_PERMANENT = (301, 308, "meta refresh")


class FetchError(PageError, IgnoreRequest):
    """As an `IgnoreRequest`, Scrapy passes it on without logging a traceback."""


class Diverted(IgnoreRequest):
    """A redirect leads to a page that is not to be requested."""

    def __init__(self, url: str, left_out: str = "") -> None:
        super().__init__(url)
        self.url, self.left_out = url, left_out


class StoppedRequest(Stopped, IgnoreRequest):
    """As an `IgnoreRequest`, Scrapy passes it on without logging a traceback."""


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def robots_of(response: Response) -> str:
    """Whichever of noindex and nofollow X-Robots-Tag says to all agents, or to docsrag."""
    said = set()
    for line in response.headers.getlist("X-Robots-Tag"):
        agent = "*"
        for directive in map(str.strip, line.decode("latin-1").lower().split(",")):
            if named := _AGENT.fullmatch(directive):
                agent, directive = named.groups()
            if agent in ("*", "docsrag"):
                said.add(directive)
    return "+".join(word for word in ("noindex", "nofollow") if said & {word, "none"})


def body_of(response: Response) -> Body:
    """The body of a successful response; raises `PageError` for any other."""
    if response.status not in (200, 203, 204):
        location = header(response, "Location")
        if response.status // 100 == 3 and ":" in location and not web_url(location):
            raise FetchError(Code.ADDRESS_REFUSED, "not HTTP")
        raise StatusError(response.status)
    assert response.request
    modified = header(response, "Last-Modified")
    return Body(
        web_url(response.request.meta.get(LAST_HOP, (0, response.url))[1]),
        with_robots(header(response, "Content-Type"), robots_of(response)),
        response.body,
        header(response, "ETag"),
        # Not a date in the very second of the reply: the page could change again within it.
        "" if modified == header(response, "Date") else modified,
        cut=response.request.meta.get(CUT),
        stored=STORED in response.flags,
    )


def error_of(exception: BaseException) -> PageError:
    if isinstance(exception, PageError):
        return exception
    if isinstance(exception, IgnoreRequest):
        return PageError(Code.REQUEST_CANCELLED)
    if isinstance(exception, ValueError):
        return PageError(Code.HTTP_ERROR, "bad redirect")
    logger.error("A request failed", exc_info=exception)
    return PageError(Code.INTERNAL_ERROR)


def has_temporary_redirect(request: Request) -> bool:
    return any(reason not in _PERMANENT for reason in request.meta.get("redirect_reasons", ()))


def first_url(request: Request) -> str:
    """The URL that was asked for, before any redirect."""
    return str(request.meta.get("redirect_urls", [request.url])[0])


def is_robots(url: str) -> bool:
    return urlsplit(url).path == "/robots.txt"
