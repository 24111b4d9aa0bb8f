"""Chromium, through scrapy-playwright, started only when a page needs it."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from docsrag.core.bodies import Body
from docsrag.core.errors import Code, PageError
from docsrag.middlewares.guard import AddressGuard
from docsrag.rendering.proxy import GuardProxy
from docsrag.rendering.visit import Visit
from docsrag.spiders.component import Component

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ARGUMENTS = [
    # Whatever does not go through a proxy finds no name, and sends no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--js-flags=--max-old-space-size=512",
]
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "TEMP", "SYSTEMROOT", "LD_LIBRARY_PATH")


class Browser(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._starting: asyncio.Future[Any] | None = None
        self._proxies: list[GuardProxy] = []
        self._tabs = asyncio.Semaphore(self.run.config.render_pages)
        self._names = count()
        self._assets: dict[str, Any] = {}

    async def render(self, shell: Body, is_ready: Callable[[Body], Awaitable[bool]]) -> Body:
        """The page once `is_ready` accepts it, or once it has stopped changing."""
        self._starting = self._starting or asyncio.ensure_future(self._start())
        handler, options = await self._starting
        from playwright.async_api import Error
        from scrapy_playwright.page import PageMethod

        async with self._tabs:
            visit = Visit(self.crawler, shell, is_ready, self._assets)
            meta = {
                "playwright": True,
                "playwright_context": str(next(self._names)),
                "playwright_context_kwargs": options,
                "playwright_include_page": True,
                "playwright_page_init_callback": visit.prepare,
                "playwright_page_goto_kwargs": {"wait_until": "domcontentloaded", "timeout": 0},
                "playwright_page_methods": [PageMethod(visit.wait_for_content)],
            }
            seconds = self.run.config.render_timeout
            try:
                async with asyncio.timeout(seconds):
                    await self.run.unless_stopped(
                        handler.download_request(Request(shell.url, meta=meta))
                    )
            except TimeoutError:
                raise PageError(Code.RENDER_TIMEOUT, f"over {seconds:g} s") from None
            except Error:
                # A signal to the whole group reaches the browser before the run knows of it.
                await self.run.unless_stopped(asyncio.sleep(0.3))
            finally:
                await visit.close()
        if not visit.body:
            raise PageError(Code.RENDER_FAILED)
        return visit.body

    async def close(self) -> None:
        if self._starting:
            with suppress(Exception):
                handler, _ = await self._starting
                await asyncio.wait_for(handler.close(), 10)
        for proxy in self._proxies:
            proxy.close()

    async def _start(self) -> tuple[Any, dict[str, Any]]:
        """The download handler, and the options of each page's own context."""
        if not find_spec("scrapy_playwright"):
            raise PageError(Code.NEEDS_JAVASCRIPT)
        from playwright.async_api import Error
        from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

        settings = self.crawler.settings
        guard = AddressGuard(self.run.config, settings.getfloat("DOWNLOAD_TIMEOUT"))
        # Pages get the guard's proxy; Chromium's own calls home get one that refuses all.
        self._proxies = [GuardProxy(guard), GuardProxy(None)]
        guarded, closed = [await proxy.start() for proxy in self._proxies]
        handler = ScrapyPlaywrightDownloadHandler(self.crawler)
        handler.process_request_headers = None
        handler.config.target_closed_max_retries = 1
        await handler._launch()
        handler.config.launch_options = {
            "executable_path": self.run.config.browser or _find_browser(handler),
            "proxy": closed,
            "args": _ARGUMENTS,
            "env": {name: os.environ[name] for name in _INHERITED if name in os.environ},
            "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
            "handle_sigint": False,
            "handle_sigterm": False,
        }
        try:
            await handler._maybe_launch_browser()
        except Error as error:
            await handler.close()
            self.run.warn(f"The browser did not start: {error.message.splitlines()[0]}")
            raise PageError(Code.NEEDS_JAVASCRIPT) from None
        return handler, {
            "proxy": guarded,
            "user_agent": settings["USER_AGENT"],
            "accept_downloads": False,
            "service_workers": "block",
        }


def _find_browser(handler: Any) -> str | None:
    """Playwright's own Chromium, if it has been installed, needs no path."""
    own = Path(handler.browser_provider.browser_type.executable_path)
    return None if own.exists() else next(filter(None, map(shutil.which, _PROGRAMS)), None)
