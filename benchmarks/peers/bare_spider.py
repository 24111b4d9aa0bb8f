"""The least that Scrapy can do, for comparing start-up: scrapy runspider THIS -a url=URL"""

from collections.abc import AsyncIterator

from scrapy import Request, Spider
from scrapy.http import Response


class Bare(Spider):
    name = "bare"
    url: str

    async def start(self) -> AsyncIterator[Request]:
        yield Request(self.url)

    def parse(self, response: Response) -> dict[str, str | None]:
        return {"title": response.css("title::text").get()}
