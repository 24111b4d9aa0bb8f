"""A source that has revisions, such as commits: one that was read is not read again."""

import asyncio
import shutil
from collections import deque
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from scrapy import Request, signals

from docsrag import __version__
from docsrag.core.errors import Code, StorageProblem
from docsrag.core.extras import readers_installed
from docsrag.core.outcomes import Unchanged
from docsrag.corpus.files.layout import SCRATCH_FOLDER
from docsrag.items import Page
from docsrag.sources.repository import Repository
from docsrag.spiders.files.base import TreeSpider
from docsrag.spiders.open_pages import local_request

# A fact of the corpus: what the last run read, if that run left nothing to do, and what it said.
_LAST_READING = "last reading of the repository"
_LIMITS = {"max_page_bytes", "max_data_bytes", "max_pdf_bytes", "max_llms_bytes"}


class RevisionSpider(TreeSpider):
    is_final = True  # false if the same revision may give more on another day
    _unchanged: deque[Any] | None = None  # the stored pages, if the revision is the one last read
    _repository: Repository | None = None

    def revision(self) -> str:
        """Called in a thread. Raises `StorageProblem` if the source cannot be asked."""
        raise NotImplementedError

    def open_repository(self, url: str) -> Repository:
        run = self.run
        # In the corpus's folder, where the next run finds what a killed one has left.
        self._scratch = Path(mkdtemp()) if self.args.dry_run else run.corpus.folder / SCRATCH_FOLDER
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._repository = Repository(url, self._scratch.absolute(), run.config.git_timeout)
        return self._repository

    async def discover(self) -> None:
        run = self.run
        self.crawler.signals.connect(self._close, signals.spider_closed)
        try:
            self._digest = self._digest_of(await asyncio.to_thread(self.revision))
        except StorageProblem:
            self.keep_earlier_definition()
            raise
        last = run.corpus.fact(_LAST_READING)
        stored = run.corpus.page_columns("key", "settings_hash")
        is_current = all(page.settings_hash == run.options.settings_hash for page in stored)
        if last and (last["digest"], last["pages"]) == (self._digest, len(stored)) and is_current:
            self._repeat(last, stored)
        else:
            await super().discover()
            run.corpus.put_fact(_LAST_READING, None)
            self._warnings = list(run.counts.warnings)

    def next_request(self) -> Request | None:
        if self._unchanged is None:
            return super().next_request()
        if not self._unchanged:
            return None
        stored = self.run.corpus.record(self._unchanged.popleft().key)
        assert stored
        page = self.open_pages.add(
            Page(key=stored.key, url=stored.url, is_taken_whole=True, stored=stored)
        )
        return local_request(page, Unchanged(stored))

    def pages_ended(self) -> None:
        if self._unchanged is not None:
            return
        super().pages_ended()
        run, counts = self.run, self.run.counts
        is_cut = counts.pages_cut or counts.rows_cut or run.stop.is_set()
        removals = run.writer.removals.by_key
        may_be_held_back = not all(removal.is_expected for removal in removals.values())
        # A page with no text has none at the next run either. Any other error may pass.
        has_errors = bool(counts.failures()) or any(
            not error.startswith(Code.NO_CONTENT.name) for error in counts.errors
        )
        counts.is_settled = self.is_final and not (is_cut or has_errors or may_be_held_back)
        if counts.is_settled and not counts.awaits_tag:
            pages = len(run.corpus.page_columns()) - len(removals)
            said = {"left_out": counts.left_out.urls(), "warnings": self._warnings}
            reading = {"digest": self._digest, "pages": pages, "found": counts.found}
            run.corpus.put_fact(_LAST_READING, reading | said)

    def _digest_of(self, revision: str) -> str:
        """Of all that decides what a run makes of the source."""
        arguments = self.args.model_dump(exclude={"redefine", "allow_shrink", "description"})
        extras = readers_installed()
        limits = self.run.config.model_dump(include=_LIMITS)
        return sha256(repr((revision, arguments, extras, limits, __version__)).encode()).hexdigest()

    def _repeat(self, last: dict[str, Any], stored: list[Any]) -> None:
        counts = self.run.counts
        self._unchanged = deque(stored)
        counts.pages_found = counts.sources["files"] = len(stored)
        counts.warnings += last["warnings"]
        counts.found, counts.is_settled = last.get("found", ""), True
        for reason, urls in last["left_out"].items():
            for url in urls:
                self.rules.leave_out(url, reason)

    def _close(self) -> None:
        if self._repository:
            self._repository.close()
            shutil.rmtree(self._scratch, ignore_errors=True)
