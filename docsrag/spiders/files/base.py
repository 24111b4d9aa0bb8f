"""A tree of files as a corpus: its pages in their order, and those that have gone."""

import asyncio
from collections import deque

from scrapy import Request

from docsrag.core.bodies import Body
from docsrag.core.errors import PageError, StorageProblem
from docsrag.core.outcomes import Failed
from docsrag.discovery.rules import NOT_INCLUDED, OVER_CAP
from docsrag.items import Page
from docsrag.options.file_arguments import FileArguments
from docsrag.sources import selection
from docsrag.spiders.base import CorpusSpider
from docsrag.spiders.files.tree import Opened, TreePages
from docsrag.spiders.open_pages import local_request

_GONE = "its file is gone"
_NAMED = "files that were named"  # a fact of the corpus: their paths


class TreeSpider(CorpusSpider):
    """A subclass gives the files, in `open_tree`. A page's key is its address."""

    args: FileArguments
    may_lose_any_page = False  # with no need for `allow_shrink`

    def open_tree(self) -> Opened:
        """Called in a thread. Raises `StorageProblem` if the files cannot be had."""
        raise NotImplementedError

    def find_pages(self) -> tuple[TreePages | None, dict[str, Body]]:
        """The pages that are files, and by their addresses any others. Called in a thread."""
        tree = TreePages(self.open_tree(), self.run, self.args, self.rules)
        if all(tree.reasons.values()):
            found = ", ".join(sorted(set(tree.reasons.values()))[:5])
            raise StorageProblem(
                f"{self.args.place} has no file that docsrag reads{found and f' (only: {found})'}, "
                "so nothing was changed."
            )
        tree.choose(set(self.stored))
        return tree, tree.entries

    async def discover(self) -> None:
        corpus, counts = self.run.corpus, self.run.counts
        self.stored = {page.key: page for page in corpus.page_columns("key", "body_url")}
        try:
            tree, self._bodies = await asyncio.to_thread(self.find_pages)
        except StorageProblem:
            self.keep_earlier_definition()
            raise
        self._tree = tree
        corpus.put_addresses(tree.project.addresses if tree else None)
        self._named = set(corpus.fact(_NAMED) or ()).union(tree.named_by_include() if tree else ())
        corpus.put_fact(_NAMED, sorted(self._named))
        urls, most = [*(tree.paths if tree else ()), *self._bodies], self.args.max_pages
        self._remove_all_but(set(urls))
        self._queue, self._beyond = deque(urls[:most]), urls[most:]
        counts.pages_found = counts.sources["files"] = len(self._queue)

    def keep_earlier_definition(self) -> None:
        """Or a mistyped path would be what the next refresh reads."""
        if earlier := self.run.options.earlier:
            with self.run.corpus.transaction():
                self.run.corpus.define(dict(earlier))

    def _remove_all_but(self, urls: set[str]) -> None:
        tree, unseen = self._tree, tuple[str, ...]()
        for folder in tree.opened.listing.unreadable if tree else ():
            assert tree
            self.run.counts.warn(f"The folder {folder} cannot be read; its pages are kept.")
            unseen += (tree.project.addresses.of_file(f"{folder}/"),)
        paths = tree.paths_by_file_address() if tree else {}
        for key, page in self.stored.items():
            if key in urls or page.body_url.startswith(unseen):
                continue
            path = paths.get(page.body_url)
            reason = tree.reasons[path] if tree and path else self.rules.by_globs(page.url)
            if reason == NOT_INCLUDED and not self.args.redefine:
                continue
            # If the file is still there, its page's removal is no sign of a broken source.
            is_expected = bool(path) and reason in ("", *selection.REASONS)
            reason = reason or ("it has a new address" if path else _GONE)
            self.run.writer.removals.add(
                key, reason, is_expected=is_expected or self.may_lose_any_page
            )

    def next_request(self) -> Request | None:
        if not self._queue:
            return None
        url = self._queue.popleft()
        page = self.open_pages.add(Page(key=url, url=url, is_taken_whole=True))
        page.stored = self.run.corpus.record(url) if url in self.stored else None
        if self.args.dry_run:
            self.run.counts.planned.append((url, "files"))
            return local_request(page)
        if not self._tree or url not in self._tree.paths:
            page.body = self._bodies.pop(url)
            return local_request(page)
        try:
            return local_request(page, self._tree.load(page, self._named))
        except PageError as error:
            return local_request(page, Failed(error))

    def pages_ended(self) -> None:
        if self._beyond and not self.run.counts.rows_cut:
            for url in self._beyond:
                self.rules.leave_out(url, OVER_CAP)
            self.run.counts.pages_cut = True
            self.run.counts.warn(
                f"max_pages={self.args.max_pages} cut the run, with {len(self._beyond)} more found."
            )
