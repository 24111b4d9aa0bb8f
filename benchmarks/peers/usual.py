"""The usual pipeline, httpx and Trafilatura: usual.py SITEMAP_URL OUTPUT"""

import asyncio
import sys

import httpx
import trafilatura
from sections import CONCURRENCY, urls_in, write

STRUCTURE = {"include_links": True, "include_tables": True, "include_formatting": True}


async def crawl(sitemap: str, output: str) -> None:
    slots = asyncio.Semaphore(CONCURRENCY)
    async with httpx.AsyncClient(timeout=60, follow_redirects=True, trust_env=False) as client:

        async def page(url: str) -> tuple[str, str]:
            async with slots:
                try:
                    html = (await client.get(url)).text
                except httpx.ReadError:  # a kept connection is sometimes reset
                    html = (await client.get(url)).text
            return url, trafilatura.extract(html, url, output_format="markdown", **STRUCTURE) or ""

        write(await asyncio.gather(*map(page, urls_in(sitemap))), output)


asyncio.run(crawl(*sys.argv[1:]))
