"""Crawl4AI with its HTTP strategy, and so no browser: crawl4ai_http.py SITEMAP_URL OUTPUT"""

import asyncio
import sys

from crawl4ai import (
    AsyncWebCrawler,
    BrowserConfig,
    CacheMode,
    CrawlerRunConfig,
    MemoryAdaptiveDispatcher,
)
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from sections import CONCURRENCY, urls_in, write


async def crawl(sitemap: str, output: str) -> None:
    config = CrawlerRunConfig(cache_mode=CacheMode.BYPASS, stream=True, verbose=False)
    # With no rate limiter, which the default dispatcher has.
    dispatcher = MemoryAdaptiveDispatcher(max_session_permit=CONCURRENCY)
    async with AsyncWebCrawler(AsyncHTTPCrawlerStrategy(), BrowserConfig(verbose=False)) as crawler:
        results = await crawler.arun_many(urls_in(sitemap), config=config, dispatcher=dispatcher)
        write([(page.url, str(page.markdown or "")) async for page in results], output)


asyncio.run(crawl(*sys.argv[1:]))
