"""Reaching a checked address through a proxy, which must not look the name up again."""

import asyncio
import os
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from aiohttp.client_proto import ResponseHandler

from docsrag.core.errors import Code
from docsrag.core.tls import tls_context
from docsrag.core.urls import DEFAULT_PORTS, authorization_of, bracketed, host_of, web_url
from docsrag.middlewares.fetching import FetchError

# Such services choose a route by the site's name, and cannot reach this machine's network.
_SCRAPING_SERVICES = (".zyte.com", ".crawlera.com", ".apify.com")


_environment = cache(getproxies_environment)


def machine_proxy(url: str) -> str | None:
    """The machine's own way out, from the usual environment variables."""
    parts, environment = urlsplit(web_url(url)), _environment()
    proxy = environment.get(parts.scheme) or environment.get("all")
    if not proxy or proxy_bypass_environment(parts.netloc, environment):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def is_scraping_service(proxy: str) -> bool:
    host = host_of(proxy)
    return host.endswith(_SCRAPING_SERVICES) or host == os.environ.get("APIFY_PROXY_HOSTNAME")


def refusal(status: int, *, by_name: bool) -> FetchError:
    """The error for a proxy that answered CONNECT with this status."""
    if status == 407:
        return FetchError(Code.PROXY_ERROR, "it wants another password")
    if by_name or status >= 500:
        return FetchError(Code.PROXY_ERROR, f"it answered HTTP {status}")
    return FetchError(Code.PROXY_NEEDS_NAME, f"HTTP {status}; see DOCSRAG_TRUST_PROXY")


async def connect_to(proxy: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    parts = urlsplit(proxy)
    try:
        port = parts.port or DEFAULT_PORTS[parts.scheme]
        tls = tls_context() if parts.scheme == "https" else None
        return await asyncio.open_connection(parts.hostname, port, ssl=tls)
    except (OSError, KeyError):
        raise FetchError(Code.PROXY_ERROR, "it cannot be reached") from None


async def open_tunnel(
    proxy: str, host: str, port: int, login: str = "", *, by_name: bool = False
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """`login` is a `Proxy-Authorization` to use in place of the URL's."""
    reader, writer = await connect_to(proxy)
    target, login = f"{bracketed(host)}:{port}", login or authorization_of(proxy)
    head = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    head += [f"Proxy-Authorization: {login}"] if login else []
    try:
        writer.write("\r\n".join([*head, "", ""]).encode())
        status = int((await reader.readuntil(b"\r\n\r\n")).split()[1])
    except (OSError, EOFError, ValueError, IndexError, asyncio.LimitOverrunError):
        status = 502
    except BaseException:
        writer.close()
        raise
    if status != 200:
        writer.close()
        raise refusal(status, by_name=by_name)
    return reader, writer


class TunnelConnector(aiohttp.BaseConnector):
    """Plain HTTP within a tunnel.

    Asked for `http://ADDRESS/`, a proxy replaces the Host header, and another site may answer.
    """

    def __init__(self, proxy: str, login: str) -> None:
        super().__init__(limit=0)
        self._proxy, self._login = proxy, login

    async def _create_connection(self, req: Any, traces: Any, timeout: Any) -> ResponseHandler:
        _, writer = await open_tunnel(self._proxy, req.url.raw_host, req.url.port, self._login)
        protocol = _TunnelProtocol(asyncio.get_running_loop())
        protocol.writer = writer
        writer.transport.set_protocol(protocol)
        protocol.connection_made(writer.transport)
        return protocol


class _TunnelProtocol(ResponseHandler):
    writer: asyncio.StreamWriter  # kept, as a writer that is let go of closes the connection
