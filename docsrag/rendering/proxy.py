"""The browser's only way out: a local proxy that asks the address guard, and pins the answer.

Playwright's own hook misses redirects, WebSockets, popups and workers; a proxy sees them all.
"""

import asyncio
from contextlib import closing, suppress
from urllib.parse import urlsplit

from docsrag.core.errors import PageError
from docsrag.core.urls import DEFAULT_PORTS
from docsrag.middlewares.guard import AddressGuard

_MAX_BYTES = 64 * 1024 * 1024  # a connection
_SECONDS = 120


class GuardProxy:
    def __init__(self, guard: AddressGuard | None) -> None:
        """With no guard, it refuses everything."""
        self._guard = guard
        self._relays: set[asyncio.Task[None]] = set()

    async def start(self) -> dict[str, str]:
        """Gives Playwright's `proxy` option."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1")
        port = self._server.sockets[0].getsockname()[1]
        # Chromium goes straight to loopback addresses unless told not to.
        return {"server": f"http://127.0.0.1:{port}", "bypass": "<-loopback>"}

    def close(self) -> None:
        self._server.close()
        for relay in self._relays:
            relay.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._relays.add(relay := asyncio.ensure_future(self._serve(reader, writer)))
        relay.add_done_callback(self._relays.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            try:
                async with asyncio.timeout(_SECONDS):
                    await self._relay(reader, writer)
            except PageError:
                writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
        method, target, version = first.split(" ")
        scheme = "http" if target.endswith(":80") else "https"
        url = urlsplit(f"{scheme}://{target}/" if method == "CONNECT" else target)
        if not self._guard:
            return
        address, *_ = await self._guard.check(url.geturl())
        answers, requests = await asyncio.open_connection(
            address, url.port or DEFAULT_PORTS[url.scheme]
        )
        with closing(requests):
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = url._replace(scheme="", netloc="").geturl()
                kept = [
                    line
                    for line in headers
                    if not line.lower().startswith(("proxy-", "connection:"))
                ]
                head = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
                requests.write("\r\n".join(head).encode("latin-1"))
            sending = asyncio.ensure_future(_copy(reader, requests))
            try:
                await _copy(answers, writer)
            finally:
                sending.cancel()


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    total = 0
    with suppress(OSError):
        while total < _MAX_BYTES and (data := await source.read(65536)):
            total += len(data)
            sink.write(data)
            await sink.drain()
