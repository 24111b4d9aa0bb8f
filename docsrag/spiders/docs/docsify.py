"""Reading a Docsify site's menus and Markdown files into the frontier."""

import asyncio

from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import PageError, StatusError
from docsrag.core.urls import page_key
from docsrag.discovery.docsify import Docsify
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.llms import ENTRY_TYPE
from docsrag.run import Run
from docsrag.spiders.docs.fetcher import Fetcher

_AT_ONCE = 10
_MAX_EMBEDS = 20


class DocsifyReader:
    def __init__(self, site: Docsify, run: Run, frontier: Frontier) -> None:
        self._site, self._frontier, self._fetcher = site, frontier, Fetcher(run)
        self._stop, self._max_pages = run.stop, run.arguments.max_pages
        self._menus: set[str] = set()
        self.failures: dict[str, PageError] = {}  # by page key

    async def read(self) -> None:
        site, frontier = self._site, self._frontier
        routes = ["", *await self._menu("", site.sidebar), *await self._menu("", site.navbar)]
        routes += (
            url.removeprefix(site.app)
            for url in frontier.stored_urls.values()
            if url.startswith(site.app)
        )
        queue, seen = list(dict.fromkeys(routes)), set(routes)
        while queue and not self._stop.is_set():
            if frontier.waiting >= self._max_pages:
                frontier.overflowed = True
                return
            batch, queue = queue[:_AT_ONCE], queue[_AT_ONCE:]
            for linked in await asyncio.gather(*map(self._read_page, batch)):
                queue += (route for route in dict.fromkeys(linked) if route not in seen)
                seen.update(linked)

    async def _read_page(self, route: str) -> list[str]:
        """Queue a page, and give the routes that it leads to."""
        site, url = self._site, self._site.app + route
        is_menu = route.rpartition("/")[2].startswith("_")
        if is_menu or not (target := self._frontier.add(url, "docsify", as_written=True)):
            return []
        target.follow_links = False  # the links are routes, which are followed here
        text = await self._text(site.file_of(route))
        if isinstance(text, PageError):
            self.failures[page_key(url)] = text
            return []
        embeds = {
            file: await self._text(file) for file in site.embeds_in(text, route)[:_MAX_EMBEDS]
        }
        failures = [embed for embed in embeds.values() if isinstance(embed, PageError)]
        passing = next((failure for failure in failures if failure.is_transient), None)
        if passing and page_key(url) in self._frontier.stored_urls:
            self.failures[page_key(url)] = passing  # so the stored rows keep the included text
            return site.routes_in(text, route)
        texts = {file: embed for file, embed in embeds.items() if isinstance(embed, str)}
        page = site.as_page(text, route, texts).encode()
        target.entry = Body(f"{site.file_of(route)}#/{route}", ENTRY_TYPE, page)
        target.needs_fetch = False
        folder = route[: route.rfind("/") + 1]
        return site.routes_in(text, route) + await self._menu(folder, site.sidebar)

    async def _menu(self, folder: str, name: str) -> list[str]:
        if (url := self._site.file_of(folder + name.lstrip("/"))) in self._menus:
            return []
        self._menus.add(url)
        text = await self._text(url)
        return self._site.routes_in(text, folder) if isinstance(text, str) else []

    async def _text(self, url: str) -> str | PageError:
        body = await self._fetcher.fetch(url)
        if isinstance(body, PageError):
            return body
        if url.endswith(".md") and kind_of(body) == "html":  # a missing file gives the app
            return StatusError(404)
        self._fetcher.keep(body)
        return text_of(body)
