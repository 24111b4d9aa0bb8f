"""Sending one request: directly or through a proxy, and always to an address that was checked."""

import ssl
from urllib.parse import urlsplit

import aiohttp
from scrapy import Request
from scrapy.settings import BaseSettings
from yarl import URL

from docsrag.core.errors import Code
from docsrag.core.tls import tls_context, why_refused
from docsrag.core.urls import bracketed, host_of, origin, web_url
from docsrag.middlewares.fetching import FetchError
from docsrag.middlewares.guard import CHECKED_IPS, NOT_LOOKED_UP, AddressGuard, literal_address
from docsrag.middlewares.tunnels import TunnelConnector, is_scraping_service, refusal
from docsrag.options.config import Config

_MOST_ADDRESSES = 4


class Connections:
    def __init__(self, config: Config, settings: BaseSettings) -> None:
        self._config, self._verifies = config, settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._guard = AddressGuard(config, settings.getfloat("DOWNLOAD_TIMEOUT"))
        self._session = _session(aiohttp.TCPConnector(limit=0))
        self._tunnels: dict[tuple[str, str], aiohttp.ClientSession] = {}  # by proxy and login

    async def close(self) -> None:
        for session in (self._session, *self._tunnels.values()):
            await session.close()

    async def open(self, request: Request, seconds: float) -> aiohttp.ClientResponse:
        """The reply of the first checked address that takes the connection."""
        hosts, by_name = await self._hosts(request)
        for host in hosts:
            is_last = host == hosts[-1]
            try:
                reply = await self._send(request, host, seconds if is_last else seconds / 4)
            except aiohttp.ClientHttpProxyError as error:
                raise refusal(error.status, by_name=by_name) from None
            except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
                if is_last:
                    raise
                continue
            if reply.status == 407 and request.meta.get("proxy"):
                reply.close()
                raise refusal(407, by_name=by_name)
            return reply
        raise FetchError(Code.DNS_ERROR)

    async def _hosts(self, request: Request) -> tuple[list[str], bool]:
        """What to connect to, and whether that is the URL's own host, for a proxy to find."""
        proxy, name = request.meta.get("proxy"), host_of(web_url(request.url))
        if not (addresses := request.meta.pop(CHECKED_IPS, [])):
            raise FetchError(Code.ADDRESS_REFUSED, "the address guard is switched off")
        if proxy and (
            addresses == NOT_LOOKED_UP or is_scraping_service(proxy) or literal_address(name)
        ):
            return [literal_address(name) or name], True
        if addresses == NOT_LOOKED_UP:
            addresses = await self._guard.check(request.url)
        return addresses[:_MOST_ADDRESSES], False

    async def _send(self, request: Request, host: str, seconds: float) -> aiohttp.ClientResponse:
        url, proxy, session = web_url(request.url), request.meta.get("proxy"), self._session
        parts, is_plain = urlsplit(url), url.startswith("http:")
        headers = {str(k).title(): str(v) for k, v in request.headers.to_unicode_dict().items()}
        login = headers.pop("Proxy-Authorization", "")
        headers |= {
            k.title(): text for k, text in self._config.headers.get(origin(url), {}).items()
        }
        headers["Host"] = origin(url).partition("://")[2]
        if proxy and is_plain and host not in (parts.hostname, literal_address(host_of(url))):
            if (proxy, login) not in self._tunnels:
                self._tunnels[proxy, login] = _session(TunnelConnector(proxy, login))
            session, proxy = self._tunnels[proxy, login], None
        for_proxy = {"Proxy-Authorization": login} if proxy and login else {}
        netloc = bracketed(host) + (f":{parts.port}" if parts.port else "")
        return await session.request(
            request.method,
            URL(parts._replace(netloc=netloc).geturl(), encoded=True),
            headers=headers | (for_proxy if is_plain else {}),
            data=request.body or None,
            allow_redirects=False,
            proxy=proxy,
            proxy_headers=for_proxy or None,
            ssl=True if is_plain else self._verifies and tls_context(),
            server_hostname=None if is_plain else host_of(url).rstrip("."),
            timeout=aiohttp.ClientTimeout(sock_connect=seconds),
        )


def as_fetch_error(error: BaseException) -> FetchError:
    if isinstance(error, TimeoutError):
        return FetchError(Code.TIMEOUT)
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return FetchError(Code.PROXY_ERROR, "it cannot be reached")
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return FetchError(Code.TLS_ERROR, why_refused(error))
    is_corrupt = "content-encoding" in str(error).lower()
    return FetchError(Code.BAD_ENCODING if is_corrupt else Code.CONNECTION_ERROR)


def _session(connector: aiohttp.BaseConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        max_field_size=65536,
    )
