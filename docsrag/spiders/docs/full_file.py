"""Checking llms-full.txt against some of its pages, before it stands for them all."""

import asyncio
from collections import Counter
from collections.abc import Mapping

from docsrag.convert.sentences import is_sentence
from docsrag.core.bodies import Body, kind_of
from docsrag.core.counts import some_of
from docsrag.core.errors import PageError
from docsrag.core.pages import LIVE
from docsrag.core.urls import page_key, page_of_twin, web_url
from docsrag.corpus.state.history import History
from docsrag.run import Run
from docsrag.spiders.docs.fetcher import Fetcher
from docsrag.workers.reading import Comparison, compare_with_entry

_OTHER_PAGES = 6
_DISAGREED = "pages that llms-full.txt disagreed with"  # a fact of the corpus: their keys


class FullFileCheck:
    def __init__(
        self,
        run: Run,
        start_pages: Mapping[str, Body | PageError],
    ) -> None:
        self._corpus, self._workers = run.corpus, run.workers
        self._options, self._counts = run.options, run.counts
        self._fetcher, self._start_pages = Fetcher(run), start_pages
        self.links: list[str] = []  # of the pages that were checked

    async def passes(self, url: str, entries: dict[str, Body]) -> bool:
        """`entries` are those of the file at `url` that would be used, by page key."""
        if not entries or self._options.arguments.dry_run:
            return True
        earlier = set(self._corpus.fact(_DISAGREED) or ())
        keys = self._sample(entries, earlier)
        compared = await asyncio.gather(*(self._compare(key, entries[key]) for key in keys))
        self.links += (link for comparison in compared for link in comparison.links)
        wrong = self._disagreeing(dict(zip(keys, compared, strict=True)), earlier)
        self._corpus.put_fact(_DISAGREED, sorted(earlier - set(keys) | set(wrong)))
        is_unproven = not wrong and not any(comparison.differences for comparison in compared)
        if is_unproven and self._would_replace_pages(entries):
            self._counts.warn(f"{url} could not be checked against any page, so it was not used.")
            return False
        if wrong:
            pages = some_of([web_url(entries[key].url) for key in wrong])
            self._counts.warn(
                f"{url} disagrees with the site, so the pages were read instead. It differs at "
                f"{pages}. source=html never reads that file."
            )
        return not wrong

    def _would_replace_pages(self, entries: dict[str, Body]) -> bool:
        """Whether the corpus has read some of these from the site's own pages."""
        stored = self._corpus.page_columns("key", "body_url", state=LIVE)
        return any(page.body_url for page in stored if page.key in entries)

    def _sample(self, entries: dict[str, Body], disagreed: set[str]) -> list[str]:
        """The start page, and the others that are likeliest to show a fault.

        The rest are spread over the file, and move on with each run.
        """
        start = [key for key in entries if key in self._start_pages][:1]
        others = [key for key in entries if key not in start]
        turn = len(History(self._corpus).run_ids()) - 1
        step = max(len(others) / _OTHER_PAGES, 1)
        spread = [
            others[(int(n * step) + turn) % len(others)] for n in range(len(others[:_OTHER_PAGES]))
        ]
        changing = self._changing(entries, others) if turn else []
        suspects = [*(key for key in others if key in disagreed), *changing[: _OTHER_PAGES - 2]]
        return start + list(dict.fromkeys([*suspects, *spread, *others]))[:_OTHER_PAGES]

    def _changing(self, entries: dict[str, Body], keys: list[str]) -> list[str]:
        """The keys whose entry would change a page or bring one back, and then the new keys."""
        stored = {
            page.key: page.companion_url
            for page in self._corpus.page_columns("key", "companion_url")
        }
        removed = set(map(page_key, self._corpus.removed_urls()))

        def is_as_stored(key: str) -> bool:
            body = self._corpus.bodies.get(stored[key])
            return body.data == entries[key].data if body else bool(stored[key])

        known = [key for key in keys if key in removed or (key in stored and not is_as_stored(key))]
        return known + [key for key in keys if key not in stored and key not in removed]

    async def _compare(self, key: str, entry: Body) -> Comparison:
        body = self._start_pages.get(key) or await self._fetch(web_url(entry.url))
        if isinstance(body, PageError):
            return Comparison(is_gone=body.is_gone)
        stored = self._corpus.record(page_key(body.url))
        # The validators of a body that rows were made from must stay those of these rows.
        if not stored or stored.body_url != body.url:
            self._fetcher.keep(body)
        try:
            options = self._options.convert_options
            return await self._workers.run(compare_with_entry, body, entry, options)
        except PageError:
            return Comparison()

    async def _fetch(self, url: str) -> Body | PageError:
        page = page_of_twin(url)
        with_ending = page if page.endswith(("/", ".html")) or "?" in page else f"{page}.html"
        for spelling in dict.fromkeys([page, with_ending, url]):
            body = await self._fetcher.fetch(spelling)
            if not (isinstance(body, PageError) and body.is_gone):
                break
        return body

    def _disagreeing(self, compared: dict[str, Comparison], earlier: set[str]) -> list[str]:
        read = {key: page.differences for key, page in compared.items() if page.differences}
        lacking = Counter(text for differences in read.values() for text in differences.lacking)
        # Where a site has no pages, the file is all that there is.
        has_pages = not all(page.is_gone for page in compared.values()) or any(
            isinstance(body, Body) and kind_of(body) == "html"
            for body in self._start_pages.values()
        )

        def disagrees(key: str) -> bool:
            if not (differences := read.get(key)):
                return key in earlier or (compared[key].is_gone and has_pages)
            # What several pages say and no entry does is furniture, unless it is code.
            lacks = any(lacking[text] == 1 for text in differences.lacking)
            is_stale = differences.has_other_numbers or any(map(is_sentence, differences.surplus))
            return lacks or differences.lacks_code_or_tables or is_stale

        return list(filter(disagrees, compared))
