"""robots.txt as RFC 9309 has it: while the file fails, its last copy holds, or else nothing may
be fetched.
"""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import RobotParser

from docsrag.core.errors import Code, PageError
from docsrag.core.urls import origin
from docsrag.middlewares.fetching import STORED, FetchError, first_url, is_robots
from docsrag.run import run_of

# The key of `Request.meta` that holds the host's Crawl-delay.
CRAWL_DELAY = "docsrag_crawl_delay"

_NO_ANSWER = (Code.TIMEOUT, Code.CONNECTION_ERROR, Code.BLOCKED)
_MOST_BYTES = 512_000  # the least that the RFC asks a crawler to read


class RobotsMiddleware(RobotsTxtMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._corpus = run_of(crawler).corpus
        self._failures: dict[str, PageError] = {}  # by origin

    def process_response(self, request: Request, response: Response) -> Response:
        if not (home := _origin_asked(request)):
            return response
        is_busy = response.status == 429 and self._corpus.fact(f"robots.txt of {home}")
        if response.status >= 500 or is_busy:
            failure = PageError(Code.ROBOTS_UNREACHABLE, f"HTTP {response.status}")
            return self._last_copy(request, home, failure)
        # An error page is no set of rules.
        rules = response.body[:_MOST_BYTES] if response.status < 300 else b""
        if response.status != 429:
            self._corpus.put_fact(f"robots.txt of {home}", [rules.decode(errors="replace")])
        return response if rules else response.replace(body=b"")

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        home = _origin_asked(request)
        if home and isinstance(exception, PageError) and exception.code in _NO_ANSWER:
            return self._last_copy(request, home, exception)
        return None

    def _last_copy(self, request: Request, home: str, failure: PageError) -> Response:
        copy = self._corpus.fact(f"robots.txt of {home}")
        if not copy:
            self._failures[home] = failure
        return Response(request.url, body=copy[0].encode() if copy else b"", flags=[STORED])

    async def robot_parser(self, request: Request) -> RobotParser | None:
        # Of the requests that wait for one robots.txt, Scrapy hands its rules only to the first.
        return await super().robot_parser(request) or await super().robot_parser(request)

    def process_request_2(self, rp: RobotParser | None, request: Request) -> None:
        if failure := self._failures.get(origin(request.url)):
            raise FetchError(failure.code, failure.detail)
        try:
            super().process_request_2(rp, request)
        except IgnoreRequest:
            raise FetchError(Code.ROBOTS_DISALLOWED) from None
        agent = self.crawler.settings["ROBOTSTXT_USER_AGENT"] or self.crawler.settings["USER_AGENT"]
        request.meta[CRAWL_DELAY] = (rp and rp.crawl_delay(agent)) or 0


def _origin_asked(request: Request) -> str:
    """The origin whose robots.txt a request is for, if it is."""
    first = first_url(request)
    return origin(first) if is_robots(first) and request.meta.get("dont_obey_robotstxt") else ""
