"""The address guard: only public HTTP(S) hosts on default ports, unless a setting says so."""

import asyncio
import logging
import socket
import time
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler

from docsrag.core.errors import Code
from docsrag.core.urls import DEFAULT_PORTS, web_url
from docsrag.middlewares.fetching import FetchError
from docsrag.options.config import Config
from docsrag.run.context import RunContext

logger = logging.getLogger(__name__)

# The key of `Request.meta` that holds the only addresses the download handler may connect to.
ADDRESSES = "docsrag_addresses"

_DNS_SECONDS = 60
_GLOBAL_V6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Special ranges that some versions of Python call global, and Azure's metadata address.
_SPECIAL = tuple(
    map(
        ip_network,
        ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16", "2001::/23", "2002::/16", "3fff::/20"),
    )
)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        embedded = IPv4Address(address.packed[-4:])
        if address.ipv4_mapped or address in _NAT64:
            return is_public(embedded)
        tunnelled = address.packed[8:12] in (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")  # ISATAP
        if address not in _GLOBAL_V6 or (tunnelled and not is_public(embedded)):
            return False
    return (
        address.is_global
        and not address.is_multicast
        and not any(address in net for net in _SPECIAL)
    )


class AddressGuard:
    def __init__(self, config: Config, timeout: float) -> None:
        self._config, self._timeout = config, timeout
        self._answers: dict[str, tuple[float, list[str]]] = {}

    async def check(self, url: str) -> list[str]:
        """The addresses at which the URL may be fetched; raises `FetchError` if there are none."""
        if not web_url(url):
            raise FetchError(Code.ADDRESS_REFUSED, "not HTTP")
        parts = urlsplit(web_url(url))
        name = (parts.hostname or "").rstrip(".")
        port = parts.port or DEFAULT_PORTS[parts.scheme]
        usual = port == DEFAULT_PORTS[parts.scheme]
        config = self._config
        if self._denies(name, port) or (
            config.allow_hosts and not _lists(config.allow_hosts, name, port)
        ):
            raise FetchError(Code.HOST_DENIED)
        trusted = _lists(config.private_hosts, name, port, any_port=usual)
        if not usual and not trusted:
            raise FetchError(Code.ADDRESS_REFUSED, f"port {port} is not in DOCSRAG_PRIVATE_HOSTS")
        addresses = await self._resolve(name)
        if any(self._denies(address, port) for address in addresses):
            raise FetchError(Code.HOST_DENIED)
        if not trusted and not all(is_public(ip_address(address)) for address in addresses):
            raise FetchError(Code.ADDRESS_REFUSED, "private host not in DOCSRAG_PRIVATE_HOSTS")
        return addresses

    def _denies(self, name: str, port: int) -> bool:
        """To deny a host is to deny those below it."""
        entries = self._config.deny_hosts
        return _lists([*entries, *(f"*.{entry}" for entry in entries)], name, port)

    async def _resolve(self, name: str) -> list[str]:
        expires, addresses = self._answers.get(name, (0, []))
        if time.monotonic() < expires:
            return addresses
        try:
            lookup = asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
            answers = await asyncio.wait_for(lookup, self._timeout)
        except (OSError, UnicodeError):
            raise FetchError(Code.DNS_ERROR) from None
        found = (ip_address(answer[4][0]) for answer in answers)
        plain = dict.fromkeys(getattr(address, "ipv4_mapped", None) or address for address in found)
        addresses = [str(address) for address in sorted(plain, key=lambda address: address.version)]
        self._answers[name] = time.monotonic() + _DNS_SECONDS, addresses
        return addresses


class AddressGuardMiddleware:
    """It checks any spider's requests. Only `PinningHandler` keeps to the addresses checked."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._guard = AddressGuard(Config.read(settings), settings.getfloat("DOWNLOAD_TIMEOUT"))
        self._is_ours = isinstance(getattr(crawler.spider, "context", None), RunContext)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not self._is_ours and request.url.startswith(("file:", "data:")):
            return  # as `scrapy shell page.html` asks for
        try:
            request.meta[ADDRESSES] = await self._guard.check(request.url)
        except FetchError as error:
            if not self._is_ours:  # no one else would report it
                logger.warning("%s: %s; %s", request.url, error, error.code.value)
            raise


def _lists(entries: list[str], name: str, port: int, *, any_port: bool = True) -> bool:
    host = f"[{name}]" if ":" in name else name
    spellings = [f"{host}:{port}", *([name, host] if any_port else [])]
    return any(
        spelling == entry or (entry.startswith("*.") and fnmatchcase(spelling, entry))
        for entry in entries
        for spelling in spellings
    )
