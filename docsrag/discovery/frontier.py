"""The pages that are still to do: each once, in the order found."""

import asyncio
from collections import Counter
from contextlib import suppress

from docsrag.core.bodies import Body
from docsrag.core.pages import Target
from docsrag.core.urls import is_markdown_url, page_key, page_of_twin, web_url
from docsrag.discovery.rules import ENDLESS, Rules
from docsrag.discovery.scope import Scope

# Some of the queued pages turn out to be no pages, and do not count against the cap.
_SPARE = 200
_MAX_REMEMBERED = 50_000
# How long a finished page waits for those before it. Order decides which of two equal pages
# wins, and which a cap cuts, so it is worth a wait; a stalled page is not worth a stalled crawl.
_PATIENCE = 1.5


class Frontier:
    def __init__(self, rules: Rules, max_pages: int, *, use_twins: bool) -> None:
        self.rules = rules
        self.overflowed = False
        self.attempted = 0
        self.sources: Counter[str] = Counter()
        self.stored_urls: dict[str, str] = {}
        self.supplied: set[str] = set()  # held in full by llms-full.txt
        self.changed = asyncio.Event()
        self._max_pages, self._use_twins = max_pages, use_twins
        self._seen: set[str] = set()
        self._linked: set[str] = set()
        self._from_twins: set[str] = set()
        self._queue: dict[str, Target] = {}
        self._active: dict[str, Target] = {}
        self._line: dict[str, asyncio.Event] = {}

    @property
    def waiting(self) -> int:
        return len(self._queue)

    @property
    def active(self) -> int:
        return len(self._active)

    @property
    def is_capped(self) -> bool:
        return self.overflowed or bool(self._queue)

    def is_known(self, key: str) -> bool:
        return key in self._seen

    def is_supplied(self, url: str) -> bool:
        return (
            page_key(url) in self.supplied or page_key(url).removesuffix(".html") in self.supplied
        )

    def has_any(self, scopes: list[Scope]) -> bool:
        return any(scope.holds(key) for key in self._seen for scope in scopes)

    def is_finished(self, key: str) -> bool:
        return key in self._seen and key not in self._queue and key not in self._active

    def add_links(self, links: list[str], linking: Target, url: str) -> None:
        """Queue what the page at `url` links to."""
        if len(self._linked) > _MAX_REMEMBERED:
            self._linked.clear()
        variant = url.partition("?")[0] + "?"
        for link in links:
            if link not in self._linked:  # most are the same menu again
                self._linked.add(link)
                self.add(
                    link,
                    "links",
                    depth=linking.variant_depth + 1 if link.startswith(variant) else 0,
                )

    def add(
        self, url: str, source: str, *, entry: Body | None = None, lastmod: str = "", depth: int = 0
    ) -> Target | None:
        """Queue a page, or tell a queued one what this source knows. Gives what is queued."""
        route = url[url.index("#/") :] if "/#/" in url and source in ("docsify", "start") else ""
        if not (url := web_url(url) and web_url(url) + route):
            return None
        url = url if source in ("docsify", "start") else self.rules.at_home(url)
        twin = url if is_markdown_url(url) and source not in ("start", "known") else ""
        url = page_of_twin(url) if twin else url
        key = self._key(url, is_twin=bool(twin))
        if key not in self._seen and self._admits(twin or url, source, depth):
            self._seen.add(key)
            self._queue[key] = Target(
                self.stored_urls.get(key, url), key, source, variant_depth=depth
            )
            if twin:
                self._from_twins.add(key)
                self._queue[key].spellings = [] if url.endswith(("/", ".html")) else [f"{url}.html"]
            self.changed.set()
        if target := self._queue.get(key):
            self._tell(target, url, twin)
            target.entry = target.entry or entry
            target.lastmod = target.lastmod or lastmod
        return target

    def take(self) -> Target | None:
        if not self._queue or self.attempted >= self._max_pages:
            return None
        target = self._queue.pop(next(iter(self._queue)))
        self._active[target.key] = target
        self._line[target.key] = asyncio.Event()
        self.attempted += 1
        self.sources[target.source] += 1
        return target

    def claim(self, target: Target, url: str) -> bool:
        """Whether the page that a redirect led to is this target's to deliver."""
        key = page_key(url)
        if key == target.key:
            return True
        if key in self._seen and (key in self.supplied or not self._queue.pop(key, None)):
            return False
        self._seen.add(key)
        return True

    async def turn(self, target: Target) -> None:
        """Wait until the pages before this one are finished, or overdue."""
        if target.key not in self._line or next(iter(self._line)) == target.key:
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(self._line[target.key].wait(), _PATIENCE)
        while target.key in self._line and (first := next(iter(self._line))) != target.key:
            self._line.pop(first).set()

    def finish(self, target: Target, *, counts: bool = True) -> None:
        if self._active.pop(target.key, None) and not counts:
            self.attempted -= 1
            self.sources[target.source] -= 1
        self._line.pop(target.key, None)
        if self._line:
            next(iter(self._line.values())).set()
        self.changed.set()

    def _key(self, url: str, *, is_twin: bool) -> str:
        """`/a.md` may be the twin of `/a.html` as well as of `/a`."""
        key = page_key(url)
        if key in self._seen:
            return key
        if is_twin and (key + ".html" in self._seen or key + ".html" in self.stored_urls):
            return key + ".html"
        return key.removesuffix(".html") if key.removesuffix(".html") in self._from_twins else key

    def _admits(self, url: str, source: str, depth: int) -> bool:
        reason = self.rules.refusal(url, listed=source != "links", named=source == "start")
        if not reason and source == "links" and self.rules.is_endless(url, depth):
            reason = ENDLESS
        if reason:
            self.rules.leave_out(url, reason)
        elif self.attempted + len(self._queue) >= self._max_pages + _SPARE:
            self.overflowed = True
            return False
        return not reason

    def _tell(self, target: Target, url: str, twin: str) -> None:
        if twin and self._use_twins:
            target.twin = target.twin or twin
        elif not twin and target.key in self._from_twins and target.key not in self.stored_urls:
            # The site's own spelling is better than one derived from the twin's.
            target.url, target.spellings = url, []
            if page_key(url) == target.key:
                self._from_twins.discard(target.key)
        spelling = twin if twin and not self._use_twins else url
        if (
            spelling != target.url
            and spelling not in target.spellings
            and len(target.spellings) < 3
        ):
            target.spellings.append(spelling)
