"""The spider of a git repository."""

import asyncio
import shutil
from collections import deque
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, ClassVar

from scrapy import Request, signals

from docsrag import __version__
from docsrag.core.addresses import Addresses
from docsrag.core.errors import StorageProblem
from docsrag.core.outcomes import Unchanged
from docsrag.corpus.files.layout import SCRATCH_FOLDER
from docsrag.discovery import generated
from docsrag.items import Page
from docsrag.options.file_arguments import GitArguments
from docsrag.sources import hosts
from docsrag.sources.files import Files
from docsrag.sources.repository import Repository
from docsrag.spiders.files.base import Opened, TreeSpider
from docsrag.spiders.open_pages import local_request

# A fact of the corpus: what the last run read, if that run left nothing to do, and what it said.
_LAST_READING = "last reading of the repository"
_LIMITS = ("max_page_bytes", "max_data_bytes", "max_pdf_bytes", "max_llms_bytes")


class GitSpider(TreeSpider):
    name = "git"
    model = GitArguments
    metadata: ClassVar = {
        "title": "docsrag git",
        "description": "The documents in a git repository to Markdown chunks.",
    }
    args: GitArguments
    _unchanged: deque[Any] | None = None  # the stored pages, if the commit is the one last read

    async def discover(self) -> None:
        run = self.run
        # In the corpus's folder, where the next run finds what a killed one has left.
        self._scratch = Path(mkdtemp()) if self.args.dry_run else run.corpus.folder / SCRATCH_FOLDER
        shutil.rmtree(self._scratch, ignore_errors=True)
        url, seconds = run.options.login_url, run.config.git_timeout
        self._repository = Repository(url, self.args.ref, self._scratch.absolute(), seconds)
        self.crawler.signals.connect(self._close, signals.spider_closed)
        try:
            self._digest = self._digest_of(await asyncio.to_thread(self._repository.find_commit))
        except StorageProblem:
            self.keep_earlier_definition()
            raise
        last, stored = run.corpus.fact(_LAST_READING), run.corpus.listing("key", "settings_hash")
        is_current = all(page.settings_hash == run.options.settings_hash for page in stored)
        if last and (last["digest"], last["pages"]) == (self._digest, len(stored)) and is_current:
            self._repeat(last, stored)
        else:
            run.corpus.put_fact(_LAST_READING, None)
            await super().discover()
            self._warnings = list(run.counts.warnings)

    def open_tree(self) -> Opened:
        args, repository = self.args, self._repository
        repository.fetch(args.folder)
        files = Files(repository, self.run.config.max_data_bytes)
        return Opened(files, args.folder, files.under(args.folder), self._addresses())

    def next_request(self) -> Request | None:
        if self._unchanged is None:
            return super().next_request()
        if not self._unchanged:
            return None
        stored = self.run.corpus.record(self._unchanged.popleft().key)
        assert stored
        page = self.open_pages.add(Page(key=stored.key, url=stored.url, named=True, stored=stored))
        return local_request(page, Unchanged(stored))

    def pages_ended(self) -> None:
        if self._unchanged is not None:
            return
        super().pages_ended()
        run, counts = self.run, self.run.counts
        is_cut = counts.pages_cut or counts.rows_cut or run.stop.is_set()
        if not (is_cut or counts.errors or run.writer.removals.by_key):
            reading = {"digest": self._digest, "pages": len(run.corpus.listing())}
            said = {"left_out": counts.left_out.urls(), "warnings": self._warnings}
            run.corpus.put_fact(_LAST_READING, reading | said)

    def _digest_of(self, commit: str) -> str:
        """Of all that decides what a run makes of a repository."""
        arguments = self.args.model_dump(exclude={"redefine", "allow_shrink", "description"})
        extras = generated.reads_pdfs(), generated.reads_office_files()
        limits = self.run.config.model_dump(include=set(_LIMITS))
        return sha256(repr((commit, arguments, extras, limits, __version__)).encode()).hexdigest()

    def _repeat(self, last: dict[str, Any], stored: list[Any]) -> None:
        counts = self.run.counts
        self._unchanged = deque(stored)
        counts.pages_found = counts.sources["files"] = len(stored)
        counts.warnings += last["warnings"]
        for reason, urls in last["left_out"].items():
            for url in urls:
                self.rules.leave_out(url, reason)

    def _addresses(self) -> Addresses:
        args = self.args
        if args.base_url:
            return Addresses(args.base_url, args.clean_urls)
        home = hosts.real_home_page(args.place, self._repository.git)
        addresses = hosts.addresses_on_host(home, args.ref, args.folder, is_clean=args.clean_urls)
        if not (addresses.is_on_git_host or home.startswith("file:")):
            self.run.counts.warn(
                f"The pages' addresses begin with {addresses.root}, which may not open; base_url "
                "gives them others."
            )
        return addresses

    def _close(self) -> None:
        self._repository.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
