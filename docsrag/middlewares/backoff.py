"""Politeness that still finishes: pace each host, retry what is transient, know when to stop."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from scrapy import Request
from scrapy.http import Response

from docsrag.core.errors import Code, PageError
from docsrag.core.urls import host_of, origin
from docsrag.middlewares.fetching import CUT, FOLLOWS, FetchError, StoppedRequest, header, is_robots
from docsrag.middlewares.robots import CRAWL_DELAY
from docsrag.run import Component, Run

REFUSALS = (403, 429, 503)
RETRIES = "retry_times"

_NOT_BEFORE, _SENT = "docsrag_not_before", "docsrag_sent"
_TRANSIENT = (Code.CONNECTION_ERROR, Code.TIMEOUT, Code.PROXY_ERROR, Code.DNS_ERROR)
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8.0
_FIRST_GAP, _WIDEST_GAP = 0.1, 5.0
_WARY_GAP = 0.2  # for a host that has done nothing but refuse
_READ_THE_DOCS = (".readthedocs.io", ".readthedocs.org", ".readthedocs-hosted.com", ".rtfd.io")
_READ_THE_DOCS_GAP = 0.3  # Read the Docs asks for under four requests a second
_RECOVERY = 0.97  # of the gap, with each success
_LONGEST_RETRY_AFTER = 120
_THROTTLED_RETRIES = 10
# Refusals and failures in a row before a host is given up, by whether it has ever served a page.
_FAILURES_TO_GIVE_UP = {False: 20, True: 120}
_LEAST_FAILING_SECONDS = 4


@dataclass
class _Host:
    gap: float = 0  # between requests
    free_at: float = 0
    last_sent: float = 0
    slowed_at: float = 0
    streak: int = 0
    streak_began: float = 0
    answered: bool = False
    served: bool = False
    is_read_the_docs: bool = False
    given_up: Code | None = None
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)


class BackoffMiddleware(Component):
    def __init__(self, run: Run) -> None:
        self._stats, self._stop = run.crawler.stats, run.stop
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._read_the_docs = _Host()
        self._counts, self._has_contact = run.counts, bool(run.config.contact)
        enabled = run.crawler.settings.getbool("RETRY_ENABLED")
        self._retries = run.crawler.settings.getint("RETRY_TIMES") if enabled else 0
        self._statuses = set(map(int, run.crawler.settings.getlist("RETRY_HTTP_CODES")))

    async def process_request(self, request: Request) -> None:
        host = self._hosts[origin(request.url)]
        await self._sleep_until(request.meta.pop(_NOT_BEFORE, 0))
        async with host.queue:
            wary = host.answered and host.streak and not host.served
            delay = max(request.meta.get(CRAWL_DELAY, 0), _WARY_GAP if wary else 0)
            while not host.given_up:
                due = max(host.free_at, host.last_sent + max(host.gap, delay))
                if due <= time.monotonic():
                    break
                await self._sleep_until(min(due, time.monotonic() + 1))
            if host.is_read_the_docs or host_of(request.url).endswith(_READ_THE_DOCS):
                await self._keep_pace_of_read_the_docs()
            host.last_sent = request.meta[_SENT] = time.monotonic()
        if host.given_up:
            raise FetchError(host.given_up)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        host, status = self._hosts[origin(request.url)], response.status
        host.answered = True
        host.is_read_the_docs |= "X-RTD-Project" in response.headers  # under a domain of its own
        asked = _retry_after(response) if status in (429, 503) else None
        # On a host that serves pages, a 403 is about that page.
        if status in REFUSALS and not (status == 403 and host.served):
            self._count_failure(host, Code.BLOCKED)
        elif status < 400 and not is_robots(request.url):
            host.streak, host.served = 0, host.served or status not in (301, 302, 303, 307, 308)
            host.gap = host.gap * _RECOVERY if host.gap > 0.005 else 0
        if asked is not None and asked > _LONGEST_RETRY_AFTER:
            if status == 429:
                host.given_up = Code.BLOCKED
            return response
        if status == 429 or asked is not None:
            self._slow_down(host, request, asked or 0)
            retries = _THROTTLED_RETRIES if host.served and self._retries else self._retries
            return self._retry(request, retries) or response
        cut = request.meta.get(CUT)
        if status in self._statuses or (cut and cut.code is Code.CONNECTION_ERROR):
            return self._retry(request, self._retries) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        host = self._hosts[origin(request.url)]
        if (
            not isinstance(exception, PageError)
            or exception.code not in _TRANSIENT
            or host.given_up
        ):
            return None
        self._count_failure(host, exception.code)
        # On a host that has never answered, listings are not retried, or each would wait too.
        is_needed = request.meta.get(FOLLOWS) in ("scope", "anywhere") or is_robots(request.url)
        if not host.answered and not is_needed:
            return None
        slow = exception.code in (Code.TIMEOUT, Code.DNS_ERROR)
        return self._retry(request, min(self._retries, 1) if slow else self._retries)

    async def _keep_pace_of_read_the_docs(self) -> None:
        """The limit is for a whole crawler, over all of Read the Docs' hosts."""
        if not self._has_contact:
            self._counts.warn(
                "Read the Docs asks crawlers for a contact in their user agent; set "
                "DOCSRAG_CONTACT to your e-mail address or domain."
            )
        async with self._read_the_docs.queue:
            await self._sleep_until(self._read_the_docs.last_sent + _READ_THE_DOCS_GAP)
            self._read_the_docs.last_sent = time.monotonic()

    def _count_failure(self, host: _Host, code: Code) -> None:
        host.streak_began = host.streak_began if host.streak else time.monotonic()
        host.streak += 1
        # One burst of requests can all be refused by a host that only wants them slower.
        lasting = time.monotonic() - host.streak_began >= _LEAST_FAILING_SECONDS
        if lasting and host.streak >= _FAILURES_TO_GIVE_UP[host.served]:
            host.given_up = code

    def _slow_down(self, host: _Host, request: Request, seconds: float) -> None:
        now = time.monotonic()
        host.free_at = max(host.free_at, now + seconds)
        # Requests that were already on their way say nothing about the new pace.
        if request.meta.get(_SENT, now) > host.slowed_at:
            widest = _WIDEST_GAP if host.served else _WIDEST_GAP / 10
            host.gap, host.slowed_at = min(max(host.gap * 1.6, _FIRST_GAP), widest), now

    def _retry(self, request: Request, allowed: int) -> Request | None:
        tries = request.meta.get(RETRIES, 0)
        if tries >= allowed:
            return None
        self._stats.inc_value("retry/count")
        wait = min(_FIRST_WAIT * 2**tries, _LONGEST_WAIT)
        meta = request.meta | {RETRIES: tries + 1, _NOT_BEFORE: time.monotonic() + wait, CUT: None}
        return request.replace(meta=meta, dont_filter=True, priority=request.priority + 1)

    async def _sleep_until(self, moment: float) -> None:
        if (seconds := moment - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), seconds)
        if self._stop.is_set():
            raise StoppedRequest


def _retry_after(response: Response) -> float | None:
    value = header(response, "Retry-After").strip()
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
