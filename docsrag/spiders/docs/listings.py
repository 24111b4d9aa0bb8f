"""Reading the files in which a site lists its pages."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.http import Response

from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError
from docsrag.core.pages import Relations
from docsrag.core.urls import origin, page_key, web_url
from docsrag.discovery import links, llms, sitemaps
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.scope import at_home, moved_to, same_site
from docsrag.middlewares.fetching import body_of, first_url, is_robots
from docsrag.run import Run
from docsrag.spiders.docs.fetcher import Fetcher

logger = logging.getLogger(__name__)

_MAX_SITEMAPS = 32
_MAX_LLMS_FILES = 200
_MAX_SCRIPTS = 1000
_AT_ONCE = 4
_LIMITS = (Code.XML_TOO_LARGE, Code.LLMS_TOO_LARGE, Code.XML_HAS_DTD)


@dataclass
class LlmsFile:
    url: str
    entries: dict[str, Body] = field(default_factory=dict)  # by page key
    links: list[str] = field(default_factory=list)


class Listings:
    def __init__(self, run: Run, frontier: Frontier) -> None:
        self._fetcher, self._frontier = Fetcher(run), frontier
        self._options, self._counts, self._stop = run.options, run.counts, run.stop
        self._asked: set[str] = set()
        self.missed_full_file = ""  # the URL of an llms-full.txt that timed out or answered 5xx
        self._robots: dict[str, Response] = {}  # by origin
        run.crawler.signals.connect(self._note_robots, signals.response_received)

    async def _probe(self, url: str, kind: str) -> Body | None:
        """A file that may not be there, which makes no row either way."""
        result = await self._fetcher.fetch(url, kind)
        if isinstance(result, Body):
            return result
        if not self._stop.is_set():
            self._report(url, result)
            if llms.is_full_file(url) and result.is_transient:
                self.missed_full_file = url
        return None

    async def named_in_robots(self, home: str) -> list[str]:
        """The sitemaps that an origin's robots.txt names."""
        url = f"{home}/robots.txt"
        if (response := self._robots.get(home)) is not None:
            return sitemaps.in_robots(response.body, url) if response.status == 200 else []
        body = await self._probe(url, "page")
        return sitemaps.in_robots(body.data, url) if body else []

    async def named_in_scripts(self, scripts: list[str]) -> list[str]:
        """The pages in a menu that these scripts build."""
        queue, pages = deque(scripts), list[str]()
        async for body in self._bodies(queue, "whole", _MAX_SCRIPTS):
            if kind_of(body) != "html":
                self._fetcher.keep(body)
                for url in links.in_script(text_of(body), body.url):
                    (queue if url.endswith(".js") else pages).append(url)
        return pages

    def _note_robots(self, response: Response, request: Request) -> None:
        """Scrapy's middleware fetches the file, so it need not be fetched again."""
        first = first_url(request)
        if is_robots(first):
            self._robots[origin(first)] = response
            with suppress(PageError):
                self._fetcher.keep(body_of(response))

    def _report(self, url: str, error: PageError) -> None:
        logger.log(logging.DEBUG if error.is_gone else logging.INFO, "No %s: %s", url, error)
        if error.code in _LIMITS:
            self._counts.warn(f"{url} was not read in full: {error}; {error.code.value}.")

    async def _bodies(self, queue: deque[str], kind: str, limit: int) -> AsyncIterator[Body]:
        """The files that are there, in order. The caller may add to the queue."""
        while queue and not self._frontier.overflowed and not self._stop.is_set():
            if limit <= 0:
                self._counts.warn(
                    f"The site has too many listings, so {queue[0]} and those after it were not "
                    "read. To read one, name it in urls."
                )
                return
            batch: list[str] = []
            while queue and len(batch) < min(_AT_ONCE, limit):
                if (url := queue.popleft()) not in self._asked:
                    self._asked.add(url)
                    batch.append(url)
            for body in await asyncio.gather(*(self._probe(url, kind) for url in batch)):
                if body and not self._frontier.overflowed:
                    limit -= 1
                    yield body

    async def llms_files(self, urls: Iterable[str]) -> AsyncIterator[LlmsFile]:
        """The files at `urls`, and the others that they link to."""
        queue = deque(urls)
        most = _MAX_LLMS_FILES * len(self._options.arguments.urls)
        async for body in self._bodies(queue, "llms", most):
            if file := self.read_llms(body):
                queue += self.nested(body.url, file)
                yield file

    def nested(self, url: str, file: LlmsFile) -> list[str]:
        found = [link for link in file.links if llms.is_llms_file(link)]
        wanted = [link for link in found if "llms-small" not in link]
        if self._options.arguments.source != "auto":
            wanted = [link for link in wanted if not llms.is_full_file(link)]
        return [link for link in at_home(origin(url), wanted) if same_site(link, url)]

    def read_llms(self, body: Body) -> LlmsFile | None:
        is_html = body.data.lstrip()[:5].lower() in (b"<div ", b"<scri", b"<meta")
        if kind_of(body) != "markdown" or is_html:
            logger.info("No %s: it is not text", body.url)
            return None
        self._fetcher.keep(body)
        text = text_of(body)
        entries = llms.split_pages(text, body.url)
        if body.cut:
            self._counts.warn(
                f"{body.url} was cut short: {body.cut}; {body.cut.code.value}. Its other pages "
                "come from other sources."
            )
            entries, text = entries[:-1], text.rpartition("\n")[0]
        if not llms.is_full_file(body.url) and len(entries) < 2:
            entries = []
        file = LlmsFile(body.url, links=[] if entries else links.in_markdown(text, body.url))
        if self._options.arguments.variants == "start":
            others = llms.other_versions(text)
            file.links = [link for link in file.links if link not in others]
        urls = at_home(origin(body.url), (entry.url for entry in entries))
        for url, entry in zip(urls, entries, strict=True):
            llms.add_entry(file.entries, page_key(url), url, entry.markdown)
        return file

    async def read_sitemaps(self, urls: Iterable[str], first: Body | None = None) -> bool:
        """Queue the pages of these sitemaps and of those that they index; tell if there was one."""
        queue = deque(urls)
        found = bool(first and self._read_sitemap(first, queue))
        most = _MAX_SITEMAPS * len(self._options.arguments.urls)
        async for body in self._bodies(queue, "whole", most - 1 if found else most):
            found |= self._read_sitemap(body, queue)
        return found

    def _read_sitemap(self, body: Body, queue: deque[str]) -> bool:
        try:
            sitemap = sitemaps.read_sitemap(body.data, body.url, self._options.config.max_xml_bytes)
        except PageError as error:
            self._report(body.url, error)
            return False
        if not sitemap:
            logger.info("No %s: it is not a sitemap", body.url)
            return False
        self._fetcher.keep(body)
        home = origin(body.url)
        urls = at_home(home, (entry.url for entry in sitemap.entries))
        if sitemap.is_index:
            own = [web_url(url) for url in urls if same_site(url, home) and web_url(url)]
            # Sitemaps in the scope's own folder are the likeliest to list its pages.
            queue += sorted(own, key=lambda url: not self._frontier.rules.scope_of(page_key(url)))
            return True
        for url, entry in zip(urls, sitemap.entries, strict=True):
            if entry.translations:
                alternates = {
                    moved_to(home, other): tag for other, tag in entry.translations.items()
                }
                self._frontier.rules.learn_from_listing(url, Relations(translations=alternates))
            self._frontier.add(url, "sitemap", lastmod=entry.lastmod)
            if self._frontier.overflowed:
                break
        return True
