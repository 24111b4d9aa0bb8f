"""What a client can ask, the same over MCP, as JSON and on the search page."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from docsrag import api
from docsrag.api.places import as_list, open_library
from docsrag.api.reading import WholePage, whole_page
from docsrag.core import versions
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.corpus.files.layout import REPORT_FILE
from docsrag.corpus.files.project_mark import named_in
from docsrag.corpus.files.runs import summaries_in, why_behind
from docsrag.search.library import Visibility
from docsrag.search.query import Hits
from docsrag.search.reading.pages import loose_key, page_address
from docsrag.search.where import NO_FILTER, Conditions

DEFAULT_BUDGET, SMALLEST_BUDGET, LARGEST_BUDGET = 4000, 100, 20_000  # tokens
MOST_HITS = 50

Fields = dict[str, Any]
# A client that asks for more gets the largest.
Budget = Annotated[
    int,
    Field(
        ge=SMALLEST_BUDGET, description=f"The most tokens for the reply, up to {LARGEST_BUDGET}."
    ),
    AfterValidator(lambda tokens: min(tokens, LARGEST_BUDGET)),
]

# A run says this of itself until it ends.
_STATUSES = {"interrupted": "running, or interrupted"}


@dataclass(frozen=True)
class Tools:
    scope: Visibility
    store: str
    output_dir: Path
    read_only: bool = False

    @property
    def _library(self) -> Fields:
        return {"store": self.store, "output_dir": self.output_dir, "read_only": self.read_only}

    def visible(self) -> list[str]:
        return open_library(**self._library).visible(self.scope)

    def check(self) -> None:
        """Raises `UsageProblem` if the scope's filter cannot apply."""
        library = open_library(**self._library)
        if self.scope.where:
            library.checked_filter(NO_FILTER, library.every_version(self.scope), self.scope)

    def chosen(self, corpus: str, version: str) -> list[str]:
        found = open_library(**self._library).choose(
            as_list(corpus), version, self.scope, everything=True
        )
        return [indexed.name for indexed in found]

    def may_tell_of(self, name: str) -> bool:
        return name in self._known()

    def has_report(self, name: str) -> bool:
        return (self.output_dir / name / REPORT_FILE).is_file()

    def why_behind(self, name: str) -> str:
        return why_behind(self.output_dir / name, may_name_pages=not self.scope.where)

    def place_of(self, name: str) -> str:
        """The folder or the repository that a corpus is made from."""
        options = next(summaries_in(self.output_dir / name), {}).get("options", {})
        return "/".join(filter(None, map(options.get, ("path", "repo", "folder"))))

    def corpora(self) -> list[Fields]:
        names = self._known()
        infos = {info.name: info for info in api.corpora(output_dir=self.output_dir)}
        return [self._described(infos.get(name) or api.CorpusInfo(name), names) for name in names]

    def page(self, url: str, corpus: str, version: str, chunk: str) -> WholePage:
        """`chunk` is the id of the row to open it at."""
        page = whole_page(url, corpus, **self._within(version))
        ids = [row["chunkId"] for row in page.rows]
        return replace(page, at=ids.index(chunk)) if chunk in ids else page

    def holders(self) -> Callable[[str, str], str]:
        """Gives the corpus that has the page at an address, if any: the given one before others."""
        library = open_library(**self._library)

        @cache
        def pages_of(name: str) -> frozenset[str]:
            with (
                suppress(StorageProblem, UsageProblem),
                library.choose([name])[0].keywords(self.scope.where) as index,
            ):
                return _keys_of(tuple(index.urls()))
            return frozenset()

        others = versions.highest_of_each(self.visible())

        def holder_of(url: str, own: str) -> str:
            with suppress(ValueError):
                key = loose_key(page_address(url))
                return next((name for name in (own, *others) if key in pages_of(name)), "")
            return ""

        return holder_of

    def search(
        self, query: str, corpus: str | list[str], version: str = "", **options: Any
    ) -> Hits:
        top_k = min(max(options.pop("top_k", 5), 1), MOST_HITS)
        return api.search(query, corpus, top_k=top_k, **options, **self._within(version))

    def read(
        self,
        url: str,
        corpus: str,
        version: str,
        start: int | None,
        budget: int,
        where: Conditions = (),
    ) -> api.Passage:
        return api.passage(
            url, corpus, start=start, budget=budget, where=where, **self._within(version)
        )

    def outline(
        self, corpus: str, version: str, url: str, **options: Any
    ) -> list[api.OutlineEntry]:
        return api.outline(corpus, url, **options, **self._within(version))

    def _known(self) -> list[str]:
        """With the sources of a project file that have never been synced."""
        return versions.in_order(
            {*self.visible(), *filter(self.scope.has, named_in(self.output_dir))}
        )

    def _within(self, version: str) -> Fields:
        return self._library | {"version": version, "scope": self.scope}

    def _described(self, info: api.CorpusInfo, names: list[str]) -> Fields:
        library = versions.library_of(info.name)
        others = (versions.version_of(n) for n in names if versions.library_of(n) == library)
        urls, problem = [info.example_url], self.why_behind(info.name)
        if not info.status or self.scope.where:  # only a store has it, or only a part is shown
            urls, info.title = self._pages_of(info.name)
            info.pages = len(urls)
        return {
            "corpus": info.name,
            "description": info.description,
            "first_page": info.title[:200],
            "version": open_library(**self._library).version_of(info.name),
            "versions": list(filter(None, others)),
            "pages": info.pages,
            "updated": info.updated,
            "status": "failed" if problem else _STATUSES.get(info.status, info.status),
            **({"problem": problem} if problem else {}),
            "example_url": urls[:1],
        }

    def _pages_of(self, name: str) -> tuple[list[str], str]:
        """The addresses, and the title of the first."""
        with suppress(StorageProblem, UsageProblem):
            (indexed,) = open_library(**self._library).choose([name])
            with indexed.keywords(self.scope.where) as index:
                urls = index.urls()
                return urls, index.page(urls[0])[0]["pageTitle"] if urls else ""
        return [], ""


@lru_cache(maxsize=100)
def _keys_of(urls: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(loose_key, urls))
