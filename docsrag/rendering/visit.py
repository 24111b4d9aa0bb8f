"""One page in the browser: what it may load, and when its content has come."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from docsrag.core.bodies import RENDERED, Body, with_robots
from docsrag.core.errors import Code, PageError
from docsrag.core.urls import origin, web_url
from docsrag.middlewares.fetching import KIND, header
from docsrag.options.config import Config
from docsrag.run.engine import download

_UNWANTED = ("image", "font", "media", "ping", "manifest", "texttrack")
_MAX_REQUESTS = 500
_MAX_ASSET_BYTES = 50_000_000
_POLL = 0.15
# Seconds that the text must not change: before it is judged, and before we stop waiting for more.
_SETTLED, _IDLE = 0.3, 5.0
_NO_PEERS = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection;"
_FUNCTIONS = files(__package__).joinpath("page.js").read_text("utf-8")


class Visit:
    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        url: str,
        shell: Body,
        is_ready: Callable[[Body], Awaitable[bool]],
        assets: dict[str, Response],
    ) -> None:
        self._crawler, self._config = crawler, config
        self._url = url  # the shell's, with any route
        self._shell, self._is_ready, self._assets = shell, is_ready, assets
        self._page: Any = None
        self._loading: set[object] = set()
        self._requests = 0
        self._failure: PageError | None = None

    async def read(self, page: Any) -> Body:
        """Open the shell in a new tab, and give what it shows."""
        self._page = page
        await page.add_init_script(_NO_PEERS)
        await page.route("**", self._route)
        page.on("request", lambda sent: self._loading.add(sent))
        page.on("requestfinished", lambda sent: self._loading.discard(sent))
        page.on("requestfailed", lambda sent: self._loading.discard(sent))
        page.on("popup", lambda popup: popup.close())
        await page.goto(self._url, wait_until="domcontentloaded", timeout=0)
        length, unscrolled = await self._wait_for_content()
        # Some pages take away what has scrolled out of sight.
        if await self._evaluate("scroll") and (await self._wait_for_content())[0] < length:
            return unscrolled
        await self._evaluate("openTabs")
        return await self._snapshot()

    async def _wait_for_content(self) -> tuple[int, Body]:
        """The length of the text once it stands still, and the page."""
        length, judged = -1, -1
        changed = busy = time.monotonic()
        while True:
            await asyncio.sleep(_POLL)
            now = time.monotonic()
            if (current := await self._evaluate("textLength")) != length:
                length, changed = current, now
            busy = now if self._loading else busy
            settled = now - max(changed, busy) >= _SETTLED
            # Some pages change or load for ever, such as those that show a clock or poll a server.
            overdue = now - min(changed, busy) >= _IDLE
            if (settled and length != judged) or overdue:
                judged, body = length, await self._snapshot()
                if await self._is_ready(body) or now - max(changed, busy) >= _IDLE:
                    break
        # If its data failed to load, the page shows an error or a part of its text.
        if self._failure:
            raise self._failure
        return length, body

    async def _evaluate(self, function: str, argument: object = None) -> Any:
        """Call one of those in page.js."""
        try:
            return await self._page.evaluate(
                f"value => (\n{_FUNCTIONS}).{function}(value)", argument
            )
        except Exception as error:
            if "context was destroyed" not in str(error):
                raise
            return await self._evaluate(function, argument)  # the page has navigated

    async def _snapshot(self) -> Body:
        shown = web_url(self._page.url)
        if not shown or origin(shown) != origin(self._shell.url):
            raise PageError(Code.REDIRECT_OUT_OF_SCOPE)
        limit = self._config.max_page_bytes
        html = str(await self._evaluate("snapshot", limit)).encode(errors="replace")
        if len(html) > limit:
            raise PageError(Code.PAGE_TOO_LARGE, f"over {limit} bytes")
        content_type = with_robots("text/html; charset=utf-8", self._shell.robots)
        return Body(self._url + RENDERED, content_type, html)

    async def _route(self, route: Any) -> None:
        sent, url = route.request, web_url(route.request.url)
        self._requests += 1
        with suppress(Exception):  # the page may have closed meanwhile
            if sent.resource_type in _UNWANTED or not url or self._requests > _MAX_REQUESTS:
                await route.abort()
            elif url == self._shell.url and sent.resource_type == "document":
                await route.fulfill(body=self._shell.data, content_type=self._shell.content_type)
            elif origin(url) != origin(self._shell.url):
                await route.continue_()  # to the guard's proxy, with no credentials
            elif (response := await self._fetch(sent, url)) is None:
                await route.abort()
            else:
                headers = _headers_to_pass_on(response)
                await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _fetch(self, sent: Any, url: str) -> Response | None:
        """The page's own origin is fetched as its pages are, with its credentials and politeness.

        The browser never holds those credentials, and follows any redirect without them.
        """
        if url in self._assets:
            return self._assets[url]
        meta = {KIND: "whole", "dont_redirect": True, "dont_obey_robotstxt": True}
        request = Request(
            url, NO_CALLBACK, sent.method, sent.headers, sent.post_data_buffer, meta=meta
        )
        is_data = sent.resource_type in ("fetch", "xhr") and sent.method == "GET"
        try:
            response = await download(self._crawler, request)
        except Exception:
            if is_data:
                self._failure = PageError(Code.RENDER_FAILED, "its data did not load")
            return None
        if is_data and (response.status >= 500 or response.status == 429):
            self._failure = PageError(
                Code.RENDER_FAILED, f"its data answered HTTP {response.status}"
            )
        room = _MAX_ASSET_BYTES - sum(len(asset.body) for asset in self._assets.values())
        may_be_kept = "no-store" not in header(response, "Cache-Control")
        shared = may_be_kept and sent.resource_type in ("script", "stylesheet")
        if shared and response.status == 200 and len(response.body) < room:
            self._assets[url] = response
        return response


def _headers_to_pass_on(response: Response) -> dict[str, str]:
    headers = response.headers.to_unicode_dict().items()
    of_transport = ("content-length", "transfer-encoding")
    return {str(name): str(text) for name, text in headers if name.lower() not in of_transport}
