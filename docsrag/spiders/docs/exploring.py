"""From start URLs to a full frontier: scopes first, then each source of pages, best first."""

from docsrag.convert.markdown.completeness import is_stub
from docsrag.core.bodies import text_of
from docsrag.core.errors import Code, PageError
from docsrag.core.outcomes import REMOVING
from docsrag.core.pages import Relations
from docsrag.core.urls import is_markdown_url, origin, page_key, route_of, web_url
from docsrag.discovery import generated, llms, sitemaps
from docsrag.discovery.frontier import Frontier, Target
from docsrag.discovery.rules import ELSEWHERE, OUT_OF_SCOPE
from docsrag.discovery.scope import Scope, at_home
from docsrag.discovery.variants import Variants
from docsrag.run import Run
from docsrag.spiders.docs.docsify import DocsifyReader
from docsrag.spiders.docs.fetcher import Fetcher
from docsrag.spiders.docs.full_file import FullFileCheck
from docsrag.spiders.docs.leftovers import Leftovers
from docsrag.spiders.docs.listings import Listings, LlmsFile
from docsrag.spiders.docs.starts import Start, StartVisitor

_MANY_TWINS, _TWINS_TRIED = 100, 25
_LEFT_BEHIND = "the start URL no longer leads there"


class Explorer:
    def __init__(self, run: Run, frontier: Frontier, listings: Listings) -> None:
        self._run, self._arguments = run, run.arguments
        self._frontier, self._rules, self._listings = frontier, frontier.rules, listings
        self._corpus, self._writer = run.corpus, run.writer
        self._visitor = StartVisitor(run)
        self.fetched = self._visitor.fetched  # pages that need no request, by key
        self.leftovers = Leftovers(run, frontier)
        self._check = FullFileCheck(run, self.fetched)

    async def explore(self) -> None:
        arguments = self._arguments
        if arguments.mode == "single":
            for url in arguments.urls:
                self._frontier.add(url, "start")
            self.leftovers.find()
            return
        starts = await self._visitor.visit_all(arguments.urls[: arguments.max_pages])
        for start in starts:
            self._adopt(start)
        for start in starts:
            await self._read_listing(start)
        await self._search([start for start in starts if start.needs_listings])
        self.leftovers.find()
        self._add_known()
        if arguments.mode in ("auto", "links"):
            await self._add_links(starts)
        for start in starts:
            if not start.is_page and not self._frontier.has_any(start.scopes):
                self._frontier.add(start.url, "start")
        for targets in self._frontier.known_only_by_twins().values():
            await self._skip_guesses_if_all_miss(targets)
        self._frontier.overflowed |= len(arguments.urls) > arguments.max_pages

    async def _skip_guesses_if_all_miss(self, targets: list[Target]) -> None:
        """A site may be only Markdown files. Each would cost two requests that find nothing."""
        if len(targets) < _MANY_TWINS:
            return
        for target in targets[:: len(targets) // _TWINS_TRIED]:
            for url in (target.url, *target.spellings):
                result = await Fetcher(self._run).fetch(url)
                if not (isinstance(result, PageError) and result.is_gone):
                    return
        for target in targets:
            target.url, target.spellings = target.twin, []

    def _adopt(self, start: Start) -> None:
        url = start.last_redirect or start.url
        variants = Variants(start.url, self._frontier.supplied)
        variants.learn_from_start(url, start.relations or Relations())
        if start.relations:
            stored = self._corpus.record(page_key(url))
            variants.heed_noindex(
                start.relations.robots, stored.relations.robots if stored else None
            )
        for scope in start.scopes:
            self._rules.add_scope(scope, variants)
        if start.is_page:
            self._frontier.add(start.url, "start")

    async def _read_listing(self, start: Start) -> None:
        if start.docsify:
            reader = DocsifyReader(start.docsify, self._run, self._frontier)
            await reader.read()
            self.fetched |= reader.failures
        if not (body := start.listing):
            return
        if not llms.is_llms_file(body.url):
            await self._listings.read_sitemaps([], body)
            self.fetched[page_key(body.url)] = PageError(
                Code.NO_CONTENT, "it lists no page in its folder"
            )
            return
        self.fetched[page_key(body.url)] = body
        file = self._listings.read_llms(body) or LlmsFile(body.url)
        if llms.is_full_file(body.url) and not file.entries:
            # One document, whose links are not for following.
            self._rules.scopes.pop(start.scopes[0], None)
            self._frontier.add(body.url, "start")
            return
        await self._add_llms(file)
        async for nested in self._listings.llms_files(self._listings.nested(body.url, file)):
            await self._add_llms(nested)

    async def _search(self, starts: list[Start]) -> None:
        mode, scopes = self._arguments.mode, [scope for start in starts for scope in start.scopes]
        unmarked: list[str] = []  # the links in an llms-full.txt that names no page
        if mode in ("auto", "llms") and self._arguments.source == "auto":
            async for file in self._listings.llms_files(_files(scopes, "llms-full.txt")):
                await self._add_entries(file)
                unmarked += file.links
        if mode in ("auto", "llms"):
            async for file in self._listings.llms_files(_files(scopes, "llms.txt")):
                await self._add_llms(file)
        if mode in ("auto", "sitemap"):
            await self._search_sitemaps(starts, scopes)
        for link in unmarked:  # last, as least likely to be pages
            self._frontier.add(link, "links")

    async def _search_sitemaps(self, starts: list[Start], scopes: list[Scope]) -> None:
        named: list[str] = []
        for start in starts:
            named += at_home(origin(start.url), start.relations.sitemaps if start.relations else [])
        for home in dict.fromkeys(scope.origin for scope in scopes):
            named += at_home(home, await self._listings.named_in_robots(home))
        own = [url for url in named if any(origin(url) == scope.origin for scope in scopes)]
        if not await self._listings.read_sitemaps([*_files(scopes, *sitemaps.USUAL_NAMES), *own]):
            await self._listings.read_sitemaps(_files(scopes, *sitemaps.RARE_NAMES))

    async def _add_llms(self, file: LlmsFile) -> None:
        await self._add_entries(file)
        for link in file.links:
            if not llms.is_llms_file(link):
                self._frontier.add(
                    link, "links" if generated.is_named_like_a_file(link) else "llms"
                )

    async def _add_entries(self, file: LlmsFile) -> None:
        whole = {
            key: entry
            for key, entry in file.entries.items()
            if not self._rules.refusal(web_url(entry.url)) and not is_stub(text_of(entry))
        }
        is_used = self._arguments.source == "auto" and await self._check.passes(file.url, whole)
        for key, entry in file.entries.items():
            url = web_url(entry.url)
            if not is_used:
                self._frontier.add(url, "llms")
                continue
            target = self._frontier.add(url, "llms-full", entry=entry)
            if target and target.needs_fetch and key in whole:
                target.entry, target.needs_fetch = entry, False
                self._frontier.supplied.add(key)
                if target.is_start and not is_markdown_url(url):
                    target.url = url

    def _add_known(self) -> None:
        """Every stored page in the scope is checked, listed or not."""
        # Only a run from all of the corpus's start URLs knows which pages are in no scope.
        is_whole = set(self._corpus.definition().get("urls", ())) <= set(self._arguments.urls)
        for page in self._corpus.page_columns("key", "body_url"):
            key, url = page.key, page.url
            if key in self.leftovers.keys:
                continue
            reason = self._rules.refusal(url)
            if is_whole and reason in (OUT_OF_SCOPE, ELSEWHERE):
                if any(scope.holds(key) for scope in self._visitor.former_scopes):
                    self._writer.removals.add(key, _LEFT_BEHIND)
                    continue
                # The page was named, or a redirect led to it, so it is checked here or never.
                self._rules.strays.add(key)
                reason = self._rules.refusal(url)
            if reason in REMOVING and not self._frontier.is_known(key):
                self._writer.removals.add(key, reason)
            elif reason or (route_of(url) and not page.body_url):  # Docsify's reader checks those
                continue
            elif key.removesuffix(".html") != page_key(url).removesuffix(".html"):
                self._frontier.add_under_key(url, key, "known")
            else:
                self._frontier.add(url, "known")

    async def _add_links(self, starts: list[Start]) -> None:
        found: list[str] = []
        for start in starts:
            found += start.relations.links if start.relations else ()
            found += await self._listings.named_in_scripts(start.menu_scripts)
        for link in found + self._check.links:
            self._frontier.add(link, "links", depth=1)


def _files(scopes: list[Scope], *names: str) -> list[str]:
    return [folder + name for scope in scopes for folder in scope.folders() for name in names]
