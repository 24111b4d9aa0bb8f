"""robots.txt, with a refusal that has an error code."""

from scrapy import Request
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.robotstxt import RobotParser

from docsrag.core.errors import Code
from docsrag.middlewares.fetching import FetchError

# The key of `Request.meta` that holds the host's Crawl-delay.
CRAWL_DELAY = "docsrag_crawl_delay"


class RobotsMiddleware(RobotsTxtMiddleware):
    async def robot_parser(self, request: Request) -> RobotParser | None:
        # Of the requests that wait for one robots.txt, Scrapy hands its rules only to the first.
        return await super().robot_parser(request) or await super().robot_parser(request)

    def process_request_2(self, rp: RobotParser | None, request: Request) -> None:
        try:
            super().process_request_2(rp, request)
        except IgnoreRequest:
            raise FetchError(Code.ROBOTS_DISALLOWED) from None
        agent = self.crawler.settings["ROBOTSTXT_USER_AGENT"] or self.crawler.settings["USER_AGENT"]
        request.meta[CRAWL_DELAY] = (rp and rp.crawl_delay(agent)) or 0
