"""The browser's only way out: a local proxy that asks the address guard, and pins the answer.

Playwright's own hook misses redirects, WebSockets, popups and workers; a proxy sees them all.
"""

import asyncio
from contextlib import closing, suppress
from urllib.parse import urlsplit

from docsrag.core.errors import PageError
from docsrag.core.urls import DEFAULT_PORTS, authorization_of
from docsrag.middlewares.guard import AddressGuard, literal_address
from docsrag.middlewares.tunnels import connect_to, machine_proxy, open_tunnel

_MAX_BYTES = 64 * 1024 * 1024  # a connection
_SECONDS = 120


class GuardProxy:
    def __init__(self, guard: AddressGuard | None, *, trusts_proxy: bool = False) -> None:
        """With no guard, it refuses everything."""
        self._guard, self._trusts_proxy = guard, trusts_proxy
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
        # A plain request goes to a proxy as it is only where that may see its host.
        proxy, host = machine_proxy(url.geturl()), url.hostname or ""
        is_forwarded = (
            proxy and method != "CONNECT" and (self._trusts_proxy or literal_address(host))
        )
        if proxy and self._trusts_proxy:
            self._guard.check_without_lookup(url.geturl())
        else:
            host, *_ = await self._guard.check(url.geturl())
        port = url.port or DEFAULT_PORTS[url.scheme]
        if proxy:
            answers, requests = await (
                connect_to(proxy) if is_forwarded else open_tunnel(proxy, host, port)
            )
        else:
            answers, requests = await asyncio.open_connection(host, port)
        with closing(requests):
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = target if is_forwarded else url._replace(scheme="", netloc="").geturl()
                kept = [
                    line
                    for line in headers
                    if not line.lower().startswith(("proxy-", "connection:"))
                ]
                if is_forwarded and proxy and (login := authorization_of(proxy)):
                    kept.append(f"Proxy-Authorization: {login}")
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
