"""The address guard: only public HTTP(S) hosts on default ports, unless a setting says so."""

import asyncio
import logging
import socket
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler

from docsrag.core.errors import Code
from docsrag.core.urls import DEFAULT_PORTS, bracketed, web_url
from docsrag.middlewares.fetching import FetchError
from docsrag.middlewares.tunnels import machine_proxy
from docsrag.options.config import Config
from docsrag.run import Run

logger = logging.getLogger(__name__)

# The key of `Request.meta` that holds the only addresses the download handler may connect to.
CHECKED_IPS = "docsrag_checked_ips"

# In their place: only the name was checked, for a proxy that is trusted to look it up.
NOT_LOOKED_UP = "not looked up"

_LOCAL_NAMES = (".localhost", ".local", ".localdomain", ".internal", ".home.arpa")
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
        name, port = self._check_host(url)
        try:
            addresses = await self._resolve(name)
        except FetchError:
            if machine_proxy(url) and not self._config.trust_proxy:
                raise FetchError(
                    Code.DNS_ERROR, "behind a proxy, see DOCSRAG_TRUST_PROXY"
                ) from None
            raise
        self._check_addresses(addresses, name, port, url)
        return addresses

    def check_without_lookup(self, url: str) -> None:
        """All that can be told from the URL, for a proxy that is trusted with the rest."""
        name, port = self._check_host(url)
        numeric = literal_address(name)
        self._check_addresses([numeric] if numeric else [], name, port, url)
        is_local = "." not in name or name.endswith(_LOCAL_NAMES)
        if is_local and not numeric and not self._trusts(name, port, url):
            raise FetchError(Code.ADDRESS_REFUSED, "private host not in DOCSRAG_PRIVATE_HOSTS")

    def _check_host(self, url: str) -> tuple[str, int]:
        """Gives the URL's host and port."""
        if not web_url(url):
            raise FetchError(Code.ADDRESS_REFUSED, "not HTTP")
        parts = urlsplit(web_url(url))
        name = (parts.hostname or "").rstrip(".")
        port = parts.port or DEFAULT_PORTS[parts.scheme]
        allowed = self._config.allow_hosts
        if self._denies(name, port) or (allowed and not _lists(allowed, name, port)):
            raise FetchError(Code.HOST_DENIED)
        if port != DEFAULT_PORTS[parts.scheme] and not self._trusts(name, port, url):
            entry = f"{bracketed(name)}:{port}"
            raise FetchError(Code.ADDRESS_REFUSED, f"{entry} is not in DOCSRAG_PRIVATE_HOSTS")
        return name, port

    def _check_addresses(self, addresses: list[str], name: str, port: int, url: str) -> None:
        if any(self._denies(address, port) for address in addresses):
            raise FetchError(Code.HOST_DENIED)
        if not self._trusts(name, port, url) and not all(
            is_public(ip_address(a)) for a in addresses
        ):
            raise FetchError(Code.ADDRESS_REFUSED, "private host not in DOCSRAG_PRIVATE_HOSTS")

    def _trusts(self, name: str, port: int, url: str) -> bool:
        is_usual = port == DEFAULT_PORTS[web_url(url).partition(":")[0]]
        return _lists(self._config.private_hosts, name, port, any_port=is_usual)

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
        found = dict.fromkeys(literal_address(str(answer[4][0])) for answer in answers)
        addresses = sorted(found, key=lambda address: ":" in address)
        self._answers[name] = time.monotonic() + _DNS_SECONDS, addresses
        return addresses


class AddressGuardMiddleware:
    """Checks any spider's requests. Only `PinningHandler` keeps to the addresses checked."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        config = Config.read(settings)
        self._guard = AddressGuard(config, settings.getfloat("DOWNLOAD_TIMEOUT"))
        self._is_ours = isinstance(getattr(crawler.spider, "run", None), Run)
        self._defers_lookup = self._is_ours and config.trust_proxy

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not self._is_ours and request.url.startswith(("file:", "data:")):
            return  # as `scrapy shell page.html` asks for
        try:
            if self._defers_lookup:  # the handler knows whether a proxy is used
                self._guard.check_without_lookup(request.url)
                request.meta[CHECKED_IPS] = NOT_LOOKED_UP
            else:
                request.meta[CHECKED_IPS] = await self._guard.check(request.url)
        except FetchError as error:
            if not self._is_ours:  # no one else would report it
                logger.warning("%s: %s; %s", request.url, error, error.code.value)
            raise


def literal_address(host: str) -> str:
    """The address that a host spells out, in any notation; nothing if it is a name."""
    with suppress(OSError, ValueError):
        address = ip_address(host) if ":" in host else ip_address(socket.inet_aton(host))
        return str(getattr(address, "ipv4_mapped", None) or address)
    return ""


def _lists(entries: list[str], name: str, port: int, *, any_port: bool = True) -> bool:
    host = bracketed(name)
    spellings = [f"{host}:{port}", *([name, host] if any_port else [])]
    return any(
        spelling == entry or (entry.startswith("*.") and fnmatchcase(spelling, entry))
        for entry in entries
        for spelling in spellings
    )
