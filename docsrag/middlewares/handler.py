"""The download handler: it connects to the address that the guard checked, and to no other.

It alone attaches credentials, so that no redirect, log or queue ever holds them, and it reads
bodies itself, so that limits count decompressed bytes and what arrived before a failure is kept.
"""

import asyncio
import ssl
import time
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import certifi
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response
from twisted.python.failure import Failure
from yarl import URL

from docsrag.core.errors import Code, PageError, Stopped
from docsrag.core.urls import origin, web_url
from docsrag.middlewares.fetching import CUT, KIND, FetchError, StoppedRequest
from docsrag.middlewares.guard import ADDRESSES
from docsrag.run.context import Component, RunContext

_LIMITS = {
    "page": ("max_page_bytes", Code.PAGE_TOO_LARGE, 1),
    "xml": ("max_xml_bytes", Code.XML_TOO_LARGE, 4),
    "llms": ("max_llms_bytes", Code.LLMS_TOO_LARGE, 8),
    "pdf": ("max_pdf_bytes", Code.PDF_TOO_LARGE, 8),
}  # the setting, the error, and how many timeouts the body may take
_ERROR_BODY_BYTES = 256 * 1024


class PinningHandler(Component):
    lazy = True

    def __init__(self, crawler: Crawler, context: RunContext) -> None:
        self._crawler, self._config, self._stop = crawler, context.source.config, context.stop
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            max_field_size=65536,
        )
        self._tls: ssl.SSLContext | bool | None = None

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._stop.unless_set(self._download(request))
        except Stopped:
            raise StoppedRequest from None

    async def close(self) -> None:
        await self._session.close()

    async def _download(self, request: Request) -> Response:
        setting, too_large, timeouts = _LIMITS[request.meta.get(KIND, "page")]
        seconds: float = request.meta["download_timeout"]
        started = time.monotonic()
        try:
            async with asyncio.timeout(seconds * min(timeouts, 2)):
                reply = await self._open(request, seconds)
        except (OSError, aiohttp.ClientError, ValueError) as error:
            raise FetchError(_code(error)) from None
        request.meta["download_latency"] = time.monotonic() - started
        if "pdf" in reply.content_type or urlsplit(request.url).path.lower().endswith(".pdf"):
            setting, too_large, timeouts = _LIMITS["pdf"]
        limit = getattr(self._config, setting) if reply.status < 300 else _ERROR_BODY_BYTES
        headers = Headers([(name, value) for name, value in reply.raw_headers])
        body, cut = BytesIO(), None
        try:
            async with reply, asyncio.timeout(started + seconds * timeouts - time.monotonic()):
                cut = await self._read(request, reply, headers, body, limit)
        except (OSError, aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            cut = PageError(_code(error))
        if body.tell() > limit:
            body.truncate(limit)
            cut = PageError(too_large, f"over {limit} bytes")
        request.meta[CUT] = cut if reply.status < 300 else None
        if cut:
            request.meta["dont_cache"] = True  # from Scrapy's cache it would pass for whole
        headers.pop("Content-Encoding", None)
        kind = HtmlResponse if "html" in reply.headers.get("Content-Type", "") else Response
        return kind(request.url, status=reply.status, headers=headers, body=body.getvalue())

    async def _read(
        self,
        request: Request,
        reply: aiohttp.ClientResponse,
        headers: Headers,
        body: BytesIO,
        limit: int,
    ) -> PageError | None:
        """Read to just past the limit, with Scrapy's own limit and signals. Gives any cut."""
        most = request.meta.get(
            "download_maxsize", self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
        )
        length = reply.content_length
        stopped = self._send(signals.headers_received, request, headers=headers, body_length=length)
        while not stopped and body.tell() <= limit:
            if most and max(body.tell(), min(length or 0, limit)) > most:
                raise FetchError(Code.PAGE_TOO_LARGE, f"over DOWNLOAD_MAXSIZE, {most} bytes")
            if not (data := await reply.content.read(65536)):
                break
            body.write(data)
            stopped = self._send(signals.bytes_received, request, data=data)
        is_whole = reply.content.at_eof()
        return PageError(Code.REQUEST_CANCELLED) if stopped and not is_whole else None

    def _send(self, signal: object, request: Request, **arguments: Any) -> bool:
        """Whether a handler wants the download to end with what it has."""
        crawler = self._crawler
        answers = crawler.signals.send_catch_log(
            signal, request=request, spider=crawler.spider, **arguments
        )
        for _, answer in answers:
            if isinstance(answer, Failure) and isinstance(answer.value, StopDownload):
                if answer.value.fail:
                    raise FetchError(Code.REQUEST_CANCELLED)
                return True
        return False

    async def _open(self, request: Request, seconds: float) -> aiohttp.ClientResponse:
        """The reply of the first checked address that takes the connection."""
        url = web_url(request.url)
        parts = urlsplit(url)
        headers = {
            str(name).title(): str(value)
            for name, value in request.headers.to_unicode_dict().items()
        }
        for_proxy = {name: headers.pop(name) for name in ["Proxy-Authorization"] if name in headers}
        headers |= {
            name.title(): text for name, text in self._config.headers.get(origin(url), {}).items()
        }
        headers["Host"] = origin(url).partition("://")[2]
        addresses: list[str] = request.meta.pop(ADDRESSES, [])
        if not addresses:
            raise FetchError(Code.ADDRESS_REFUSED, "the address guard is switched off")
        for number, address in enumerate(addresses[:4], 1):
            host = (f"[{address}]" if ":" in address else address) + (
                f":{parts.port}" if parts.port else ""
            )
            last = number == len(addresses[:4])
            try:
                return await self._session.request(
                    request.method,
                    URL(parts._replace(netloc=host).geturl(), encoded=True),
                    headers=headers
                    | (for_proxy if parts.scheme == "http" and request.meta.get("proxy") else {}),
                    data=request.body or None,
                    allow_redirects=False,
                    proxy=request.meta.get("proxy"),
                    proxy_headers=for_proxy or None,
                    ssl=self._tls_context() if parts.scheme == "https" else True,
                    server_hostname=(parts.hostname or "").rstrip(".")
                    if parts.scheme == "https"
                    else None,
                    timeout=aiohttp.ClientTimeout(sock_connect=seconds if last else seconds / 4),
                )
            except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
                if last:
                    raise
        raise FetchError(Code.DNS_ERROR)

    def _tls_context(self) -> ssl.SSLContext | bool:
        if self._tls is None:
            self._tls = False
            if self._crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
                # The system's authorities, or SSL_CERT_FILE's; some Pythons come with none.
                self._tls = ssl.create_default_context()
                self._tls.load_verify_locations(certifi.where())
        return self._tls


def _code(error: BaseException) -> Code:
    if isinstance(error, TimeoutError):
        return Code.TIMEOUT
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return Code.PROXY_ERROR
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return Code.TLS_ERROR
    return Code.BAD_ENCODING if "content-encoding" in str(error).lower() else Code.CONNECTION_ERROR
