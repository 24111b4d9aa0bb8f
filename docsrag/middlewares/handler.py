"""The download handler: it connects to the address that the guard checked, and to no other.

It alone attaches credentials, so that no redirect, log or queue ever holds them, and it reads
bodies itself, so that limits count decompressed bytes and what arrived before a failure is kept.
"""

import asyncio
import time
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from scrapy import Request, signals
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response
from twisted.python.failure import Failure

from docsrag.core.errors import Code, PageError, Stopped
from docsrag.middlewares.connections import Connections, as_fetch_error
from docsrag.middlewares.fetching import CUT, KIND, FetchError, StoppedRequest
from docsrag.run import Component, Run

_LISTINGS = {
    "whole": ("max_xml_bytes", Code.XML_TOO_LARGE),
    "llms": ("max_llms_bytes", Code.LLMS_TOO_LARGE),
}  # the setting that limits each kind, and the error
# How many timeouts a body may take, by the limit that it is under.
_TIMEOUTS = {
    Code.PAGE_TOO_LARGE: 1,
    Code.XML_TOO_LARGE: 4,
    Code.DATA_TOO_LARGE: 4,
    Code.LLMS_TOO_LARGE: 8,
    Code.PDF_TOO_LARGE: 8,
}
_ERROR_BODY_BYTES = 256 * 1024


class PinningHandler(Component):
    lazy = True

    def __init__(self, run: Run) -> None:
        self._crawler, self._config, self._stop = run.crawler, run.config, run.stop
        self._connections = Connections(self._config, run.crawler.settings)

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._stop.unless_set(self._download(request))
        except Stopped:
            raise StoppedRequest from None

    async def close(self) -> None:
        await self._connections.close()

    async def _download(self, request: Request) -> Response:
        kind = request.meta.get(KIND, "page")
        seconds: float = request.meta["download_timeout"]
        started = time.monotonic()
        try:
            async with asyncio.timeout(seconds * (1 if kind == "page" else 2)):
                reply = await self._connections.open(request, seconds)
        except (OSError, aiohttp.ClientError, ValueError) as error:
            raise as_fetch_error(error) from None
        request.meta["download_latency"] = time.monotonic() - started
        limit, too_large = self._config.size_limit(urlsplit(request.url).path, reply.content_type)
        if kind in _LISTINGS and too_large is not Code.PDF_TOO_LARGE:
            setting, too_large = _LISTINGS[kind]
            limit = getattr(self._config, setting)
        limit = limit if reply.status < 300 else _ERROR_BODY_BYTES
        deadline = started + seconds * _TIMEOUTS[too_large]
        headers = Headers([(name, value) for name, value in reply.raw_headers])
        body, cut = BytesIO(), None
        try:
            async with reply, asyncio.timeout(deadline - time.monotonic()):
                cut = await self._read(request, reply, headers, body, limit)
        except (OSError, aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            cut = PageError(as_fetch_error(error).code)
        if body.tell() > limit:
            body.truncate(limit)
            cut = PageError(too_large, f"over {limit} bytes")
        request.meta[CUT] = cut if reply.status < 300 else None
        if cut:
            request.meta["dont_cache"] = True  # from Scrapy's cache it would pass for whole
        headers.pop("Content-Encoding", None)
        make = HtmlResponse if "html" in reply.headers.get("Content-Type", "") else Response
        return make(request.url, status=reply.status, headers=headers, body=body.getvalue())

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
