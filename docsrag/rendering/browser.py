"""Chromium, through Playwright, started only when a page needs it."""

import asyncio
import os
import shutil
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from docsrag.core.bodies import Body
from docsrag.core.errors import Code, PageError
from docsrag.middlewares.guard import AddressGuard
from docsrag.rendering.proxy import GuardProxy
from docsrag.rendering.visit import Visit
from docsrag.run import Run

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ARGUMENTS = [
    # A request that bypasses the proxy can resolve no name, and send no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--js-flags=--max-old-space-size=512",
]
_CLOSING_SECONDS = 10
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "TEMP", "SYSTEMROOT", "LD_LIBRARY_PATH")


class Browser:
    def __init__(self, run: Run) -> None:
        self._crawler, self._config = run.crawler, run.config
        self._counts, self._stop = run.counts, run.stop
        self._playwright: Any = None
        self._chromium: Any = None
        self._starting = asyncio.Lock()
        self._cannot_start = False
        self._proxies: list[GuardProxy] = []
        self._tabs = asyncio.Semaphore(self._config.render_pages)
        self._assets: dict[str, Any] = {}

    async def render(
        self, url: str, shell: Body, is_ready: Callable[[Body], Awaitable[bool]]
    ) -> Body:
        """The page once `is_ready` accepts it, or once it has stopped changing."""
        async with self._tabs:
            await self._start()
            from playwright.async_api import Error

            visit = Visit(self._crawler, self._config, url, shell, is_ready, self._assets)
            seconds = self._config.render_timeout
            try:
                async with asyncio.timeout(seconds):
                    return await self._stop.unless_set(self._in_new_tab(visit))
            except TimeoutError:
                raise PageError(Code.RENDER_TIMEOUT, f"over {seconds:g} s") from None
            except Error:
                # A signal to the whole group reaches the browser before the run knows of it.
                await self._stop.unless_set(asyncio.sleep(0.3))
                raise PageError(Code.RENDER_FAILED) from None

    async def close(self) -> None:
        if self._chromium:
            with suppress(Exception):
                await asyncio.wait_for(self._chromium.close(), _CLOSING_SECONDS)
        if self._playwright:
            with suppress(Exception):
                await asyncio.wait_for(self._playwright.stop(), _CLOSING_SECONDS)
        for proxy in self._proxies:
            proxy.close()

    async def _in_new_tab(self, visit: Visit) -> Body:
        """Each page has a context of its own, and so shares no cookie or storage."""
        context = await self._chromium.new_context(
            proxy=self._guarded_proxy,
            user_agent=self._crawler.settings["USER_AGENT"],
            accept_downloads=False,
            service_workers="block",
        )
        try:
            return await visit.read(await context.new_page())
        finally:
            with suppress(Exception):
                await asyncio.wait_for(context.close(), _CLOSING_SECONDS)

    async def _start(self) -> None:
        """For the first page, and again after a crash."""
        async with self._starting:
            if sys.platform == "win32":
                # There Scrapy's event loop cannot start the process that Playwright needs.
                self._counts.warn("The browser cannot be used on Windows; run docsrag in WSL.")
                self._cannot_start = True
            if self._cannot_start or not find_spec("playwright"):
                raise PageError(Code.NEEDS_JAVASCRIPT)
            if not (self._chromium and self._chromium.is_connected()):
                await self._launch()

    async def _launch(self) -> None:
        from playwright.async_api import Error, async_playwright

        if not self._playwright:
            guard = AddressGuard(self._config, self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT"))
            # Pages get the guard's proxy; Chromium's own calls home get one that refuses all.
            self._proxies = [
                GuardProxy(guard, trusts_proxy=self._config.trust_proxy),
                GuardProxy(None),
            ]
            self._guarded_proxy, self._closed_proxy = [await p.start() for p in self._proxies]
            self._playwright = await async_playwright().start()
        try:
            self._chromium = await self._playwright.chromium.launch(
                executable_path=self._config.browser or self._find_chromium(),
                proxy=self._closed_proxy,
                args=_ARGUMENTS,
                env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                handle_sigint=False,
                handle_sigterm=False,
            )
        except Error as error:
            self._cannot_start = True
            self._counts.warn(f"The browser did not start: {error.message.splitlines()[0]}")
            raise PageError(Code.NEEDS_JAVASCRIPT) from None

    def _find_chromium(self) -> str | None:
        """Playwright's own, if it has been installed, needs no path."""
        if Path(self._playwright.chromium.executable_path).exists():
            return None
        return next(filter(None, map(shutil.which, _PROGRAMS)), None)
