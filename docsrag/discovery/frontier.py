"""The pages that are still to do: each once, in the order found."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from docsrag.core.bodies import Body
from docsrag.core.urls import is_markdown_url, origin, page_key, page_of_twin, route_of, web_url
from docsrag.discovery.endless import is_loop
from docsrag.discovery.rules import ENDLESS, OVER_CAP, TOO_DEEP, Rules
from docsrag.discovery.scope import Scope

# Some of the queued pages turn out to be no pages, and do not count against the cap.
_SPARE = 200
_MAX_REMEMBERED = 50_000


@dataclass
class Target:
    """A page to get, under the key that its spellings share."""

    url: str
    key: str
    found_in: str  # where it was found, as the summary tells it
    spellings: list[str] = field(default_factory=list)  # to try if `url` is not found
    twin: str = ""  # the address of its Markdown
    entry: Body | None = None  # the page's Markdown, where a listing holds it
    needs_fetch: bool = True
    follow_links: bool = True
    lastmod: str = ""
    depth: int = 0  # links that led here
    batch: int = 0  # the number of pages whose links had been added when it was found
    temporary_redirect: bool = False

    @property
    def is_start(self) -> bool:
        return self.found_in == "start"


class Frontier:
    def __init__(
        self, rules: Rules, max_pages: int, *, use_twins: bool, max_depth: int = 0
    ) -> None:
        self._max_depth = max_depth
        self.rules = rules
        self.overflowed = False
        self.attempted = 0
        self.sources: Counter[str] = Counter()
        self.stored_urls: dict[str, str] = {}
        self.supplied: set[str] = set()  # held in full by llms-full.txt
        self._max_pages, self._use_twins = max_pages, use_twins
        self._batch = 0
        self._seen: set[str] = set()
        self._linked: set[str] = set()
        self._from_twins: set[str] = set()
        self._queue: dict[str, Target] = {}

    @property
    def waiting(self) -> int:
        return len(self._queue)

    @property
    def is_capped(self) -> bool:
        return self.overflowed or bool(self._queue)

    def is_known(self, key: str) -> bool:
        return key in self._seen

    def is_supplied(self, url: str) -> bool:
        key = page_key(url)
        return key in self.supplied or key.removesuffix(".html") in self.supplied

    def has_any(self, scopes: list[Scope]) -> bool:
        return any(scope.holds(key) for key in self._seen for scope in scopes)

    def new_links(self, links: list[str]) -> list[str]:
        """The links to pages of the site that have not been found yet."""
        # Most links are the same menu again, or lead to other sites.
        unread = (link for link in links if link not in self._linked)
        own = (self.rules.at_home(link) for link in unread if self.rules.is_on_site(link))
        return [
            url for url in own if page_key(url) not in self._seen and not self.rules.refusal(url)
        ]

    def add_links(self, links: Iterable[str], linking: Target) -> None:
        """Queue what a page links to."""
        if len(self._linked) > _MAX_REMEMBERED:
            self._linked.clear()
        self._batch += 1
        for link in links:
            if link not in self._linked:
                self._linked.add(link)
                if self.rules.is_on_site(link):
                    self.add(link, "links", depth=linking.depth + 1)

    def add_under_key(self, url: str, key: str, found_in: str) -> None:
        """Queue a page whose key is not the one that its address would give."""
        if key not in self._seen and self._admits(url, found_in, 0):
            self._seen.add(key)
            self._queue[key] = Target(url, key, found_in, batch=self._batch)

    def add(
        self,
        url: str,
        found_in: str,
        *,
        as_written: bool = False,
        entry: Body | None = None,
        lastmod: str = "",
        depth: int = 0,
    ) -> Target | None:
        """Queue a page, or tell a queued one what this source knows. Gives what is queued.

        An address that is taken `as_written` keeps its origin.
        """
        as_written = as_written or found_in == "start"
        route = route_of(url) if as_written or found_in in ("links", "known") else ""
        if not (url := web_url(url) and web_url(url) + route):
            return None
        url = url if as_written or route else self.rules.at_home(url)
        twin = url if is_markdown_url(url) and found_in not in ("start", "known") else ""
        url = page_of_twin(url) if twin else url
        key = self._key(url, is_twin=bool(twin))
        if key not in self._seen and self._admits(twin or url, found_in, depth):
            self._seen.add(key)
            address = self.stored_urls.get(key, url)
            self._queue[key] = Target(address, key, found_in, depth=depth, batch=self._batch)
            if twin:
                self._from_twins.add(key)
                self._queue[key].spellings = [] if url.endswith(("/", ".html")) else [f"{url}.html"]
        # A target of an earlier batch is left alone: whether it is still queued is down to timing.
        if (target := self._queue.get(key)) and target.batch == self._batch:
            self._add_spelling(target, url, twin)
            target.entry = target.entry or entry
            target.lastmod = target.lastmod or lastmod
        return target

    def known_only_by_twins(self) -> dict[str, list[Target]]:
        """By origin, the new pages whose addresses were only guessed from their Markdown's."""
        found = defaultdict(list)
        for key, target in self._queue.items():
            is_guessed = key in self._from_twins and key not in self.stored_urls
            if is_guessed and target.twin and not target.entry:
                found[origin(target.url)].append(target)
        return found

    def take(self) -> Target | None:
        if not self._queue or self.attempted >= self._max_pages:
            return None
        target = self._queue.pop(next(iter(self._queue)))
        self.attempted += 1
        self.sources[target.found_in] += 1
        return target

    def leave_out_the_rest(self) -> None:
        for target in self._queue.values():
            self.rules.leave_out(target.url, OVER_CAP)

    def claim(self, key: str) -> bool:
        """Whether a page that a redirect led to is new, so that no other target will give it."""
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def discount(self, target: Target) -> None:
        """The target turned out to be no page, so it does not count against the cap."""
        self.attempted -= 1
        self.sources[target.found_in] -= 1

    def _key(self, url: str, *, is_twin: bool) -> str:
        """`/a.md` may be the twin of `/a.html` as well as of `/a`."""
        key = page_key(url)
        if key in self._seen:
            return key
        if is_twin and (key + ".html" in self._seen or key + ".html" in self.stored_urls):
            return key + ".html"
        return key.removesuffix(".html") if key.removesuffix(".html") in self._from_twins else key

    def _admits(self, url: str, found_in: str, depth: int) -> bool:
        reason = self.rules.refusal(url, named=found_in == "start")
        if not reason and found_in == "links" and is_loop(url):
            reason = ENDLESS
        if not reason and 0 < self._max_depth < depth:
            reason = TOO_DEEP
        if not reason and self.attempted + len(self._queue) >= self._max_pages + _SPARE:
            self.overflowed, reason = True, OVER_CAP
        if reason:
            self.rules.leave_out(url, reason)
        else:
            self.rules.left_out.take_back(page_key(url))
        return not reason

    def _add_spelling(self, target: Target, url: str, twin: str) -> None:
        if twin and self._use_twins:
            target.twin = target.twin or twin
        elif not twin and target.key in self._from_twins and target.key not in self.stored_urls:
            # The site's own spelling is better than one derived from the twin's.
            target.url, target.spellings = url, []
            if page_key(url) == target.key:
                self._from_twins.discard(target.key)
        spelling = twin if twin and not self._use_twins else url
        if spelling not in (target.url, *target.spellings) and len(target.spellings) < 3:
            target.spellings.append(spelling)
