"""One run of the spider: its options, its corpus, and how it ends."""

import asyncio
import sys
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from scrapy.settings import BaseSettings

from docsrag import __version__
from docsrag.convert import CONVERSION_VERSION
from docsrag.core.bodies import Body
from docsrag.core.errors import Stopped, StorageProblem, UsageProblem
from docsrag.core.urls import origin, web_url
from docsrag.corpus import files, upkeep
from docsrag.corpus.database import StateLocation
from docsrag.corpus.history import History
from docsrag.corpus.rows import timestamp
from docsrag.corpus.state import Corpus
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.rules import EXCLUDED, Rules
from docsrag.discovery.scope import site_of
from docsrag.options.arguments import DEFINING, NO_URLS, REMEMBERED, Arguments
from docsrag.options.config import Config
from docsrag.options.reading import read_arguments
from docsrag.options.validation import validated
from docsrag.run import advice
from docsrag.run.apify import apply_input
from docsrag.run.ledger import Ledger
from docsrag.run.tally import RunReport
from docsrag.workers.pool import Result, Workers

if TYPE_CHECKING:
    from docsrag.run.store import StoreKeeper

COMPLETE, CAPPED, INTERRUPTED, FAILED = "complete", "capped", "interrupted", "failed"


class Run:
    """Making one checks every argument and setting, and then takes the corpus's lock."""

    def __init__(
        self,
        given: Mapping[str, Any],
        settings: BaseSettings,
        before_storing: Callable[[], None] = lambda: None,
    ) -> None:
        typed, apify = read_arguments(given)
        self.config = Config.read(settings)
        if apify:
            apply_input(apify, self.config, settings)
        self.offline = bool(given.get("_offline"))
        self._home = StateLocation(self.config.output_dir, self.config.state_url)
        self._earlier = self._stored_definition(typed.name)
        self.arguments = self._complete(typed)
        # Where each start URL last redirected to, for the night on which it fails.
        self.leads: dict[str, str] = dict(self._earlier.get("leads", {}))
        self.convert_options = self.config.convert_options(self.arguments)
        rest = self.arguments.max_tokens, self.arguments.overlap_tokens, self.arguments.source
        self.settings_hash = sha256(
            repr((CONVERSION_VERSION, self.convert_options, rest)).encode()
        ).hexdigest()
        self.keeps_bodies = self.config.keep_bodies and not self.arguments.redact

        self.rules = Rules(self.arguments)
        use_twins = self.arguments.source == "auto"
        max_pages = sys.maxsize if self.offline else self.arguments.max_pages
        self.frontier = Frontier(self.rules, max_pages, use_twins=use_twins)
        self.workers = Workers(self.config.workers, self.config.convert_timeout)
        self.tally = RunReport()
        self.stopping = asyncio.Event()
        self.reached_end = False
        self.is_whole = False  # it starts from all of the corpus's start URLs
        self.summary: dict[str, Any] = {}
        self._started = datetime.now(UTC)
        self._resources = ExitStack()
        self._resources.callback(self.workers.close)
        self.corpus: Corpus | None = None
        self.store: StoreKeeper | None = None
        if not self.arguments.dry_run:
            files.check_folder(self.config.output_dir / self.arguments.name)
            before_storing()
            self._begin()
        self.workers.warm_up()

    @property
    def status(self) -> str:
        if self.tally.problems:
            return FAILED
        if not self.reached_end:
            return INTERRUPTED
        if self.tally.failures():
            return FAILED
        return CAPPED if self.is_capped else COMPLETE

    @property
    def is_capped(self) -> bool:
        return self.frontier.is_capped or self.tally.rows_cut

    def fail(self, problem: StorageProblem | UsageProblem) -> None:
        """End the run, as nothing more can be kept."""
        if not self.tally.problems:
            self.tally.problems.append(str(problem))
        self.stop()

    def stop(self) -> None:
        self.stopping.set()
        self.frontier.changed.set()

    async def unless_stopped(self, work: Awaitable[Result]) -> Result:
        """The work's result; raises `Stopped` if the run ends first."""
        task, stop = asyncio.ensure_future(work), asyncio.ensure_future(self.stopping.wait())
        try:
            await asyncio.wait([task, stop], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise Stopped
            return task.result()
        finally:
            task.cancel()
            stop.cancel()

    def warn(self, message: str) -> None:
        if message not in self.tally.warnings:
            self.tally.warnings.append(message)

    def keep(self, body: Body) -> None:
        """Store a discovery file, so that the next run can ask whether it changed."""
        if self.corpus and self.keeps_bodies and (body.etag or body.last_modified):
            try:
                with self.corpus.transaction():
                    self.corpus.keep_body(body, with_data=True)
            except StorageProblem as problem:
                self.fail(problem)

    def keep_leads(self) -> None:
        if self.corpus and self.leads != self._earlier.get("leads", {}):
            with self.corpus.transaction():
                self.corpus.define(self.corpus.definition() | {"leads": self.leads})

    def write_files(self) -> None:
        if self.corpus:
            try:
                files.write_corpus(self.corpus)
            except StorageProblem as problem:
                self.fail(problem)

    def close(self) -> None:
        """StoredPage how the run ended, and let go of the corpus."""
        with self._resources:
            if not self.reached_end:
                self.write_files()
            try:
                self.summary = self._summarise(self.status)
                if self.corpus:
                    upkeep.end_run(self.corpus, self.id, self.summary, self.config.keep_runs)
            except StorageProblem as problem:
                self.fail(problem)
                self.summary = self._summarise(FAILED)

    def _stored_definition(self, name: str) -> dict[str, Any]:
        if name not in self._home.names():
            return {}
        with Corpus.open(self._home, name) as corpus:
            return corpus.definition()

    def _complete(self, typed: Arguments) -> Arguments:
        """With what the corpus remembers, and without the credentials that a URL may hold."""
        if not typed.urls and not self._earlier:
            raise UsageProblem(NO_URLS)
        names = REMEMBERED if typed.urls else (*REMEMBERED, *DEFINING)
        remembered = {name: value for name, value in self._earlier.items() if name in names}
        values = typed.model_dump() | remembered | typed.model_dump(exclude_unset=True)
        for parts in filter(lambda parts: parts.username, map(urlsplit, typed.urls)):
            secret = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
            headers = self.config.headers.setdefault(origin(web_url(parts.geturl())), {})
            headers.setdefault("Authorization", f"Basic {b64encode(secret.encode()).decode()}")
        values["urls"] = list(dict.fromkeys(map(web_url, values["urls"])))
        return validated(Arguments, values, "argument")

    def _definition(self, stored_keys: Iterable[str]) -> dict[str, Any]:
        """A run on other pages, or with a lower cap, does not make the corpus smaller."""
        definition = self.arguments.model_dump(include={*DEFINING, *REMEMBERED})
        definition["leads"] = self.leads
        if earlier := self._earlier:
            definition["max_pages"] = max(definition["max_pages"], earlier["max_pages"])
            if self.arguments.mode == "single" and earlier["mode"] != "single":
                definition |= {"urls": earlier["urls"], "mode": earlier["mode"]}
            elif earlier["mode"] != "single" or self.arguments.mode == "single":
                sites = set(map(site_of, stored_keys))
                kept = (
                    url for url in earlier["urls"] if site_of(self.leads.get(url, url)) in sites
                )
                definition["urls"] = list(dict.fromkeys([*kept, *definition["urls"]]))
        return definition

    def _begin(self) -> None:
        opened = Corpus.open(self._home, self.arguments.name, create=True)
        self.corpus = corpus = self._resources.enter_context(opened)
        self.id = History(corpus).new_id()
        if self.config.store:
            from docsrag.run.store import StoreKeeper

            self.store = StoreKeeper(corpus, self.config)
            self._resources.callback(self.store.close)
        # Stored now, this is what remains of a run that is killed.
        summary = self._summarise(INTERRUPTED)
        definition = self._definition(page.key for page in corpus.listing("key"))
        self.is_whole = set(definition["urls"]) <= set(self.arguments.urls)
        upkeep.begin_run(corpus, self.id, summary, definition, self.keeps_bodies)
        if self.store:
            self.store.adopt(self.id)
        self.ledger = Ledger(corpus, self.id, self.arguments, self.tally, self.keeps_bodies)
        self.frontier.stored_urls = {page.key: page.url for page in corpus.listing("key")}
        for key, url in self.frontier.stored_urls.items():
            if self.rules.refusal(url, named=True) == EXCLUDED:
                self.ledger.remove_later(key, EXCLUDED)

    def _summarise(self, status: str) -> dict[str, Any]:
        now = datetime.now(UTC)
        counts = self.tally.counts()
        if self.store:
            sync = self.store.sync
            counts |= {
                "embedded": sync.embedder.embedded,
                "stored": sync.written,
                "unstored": sync.deleted,
            }
        if self.corpus and not self.tally.problems:
            counts |= upkeep.totals(self.corpus)
            counts["unconfirmed"] = len(upkeep.unconfirmed(self.corpus, self.config.stale_days))
        return {
            "id": self.id if self.corpus else "",
            "name": self.arguments.name,
            "status": status,
            "problems": self.tally.problems or (self.tally.failures() if self.reached_end else []),
            "warnings": [*self.tally.warnings, *advice.warnings(self, counts)],
            "started": timestamp(self._started),
            "seconds": round((now - self._started).total_seconds(), 2),
            "platform": next((name for name, _ in self.tally.platforms.most_common()), ""),
            "counts": counts,
            "sources": dict(+self.frontier.sources),
            "errors": dict(self.tally.errors.most_common()),
            "left_out": {why: len(keys) for why, keys in self.rules.left_out.items() if keys},
            "rates": self.tally.rates(self.workers.seconds),
            "options": self.arguments.model_dump(exclude={"urls_file", "input"}),
            "versions": {"docsrag": __version__, "conversion": CONVERSION_VERSION},
        }
