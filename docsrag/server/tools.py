"""What a client can ask, the same over MCP, as JSON and on the search page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from docsrag import api
from docsrag.api.places import open_library
from docsrag.core import versions
from docsrag.search.library import Scope
from docsrag.search.query import Hits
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
    scope: Scope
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

    def corpora(self) -> list[Fields]:
        names = self.visible()
        infos = {info.name: info for info in api.corpora(output_dir=self.output_dir)}
        return [self._described(infos.get(name) or api.CorpusInfo(name), names) for name in names]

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

    def _within(self, version: str) -> Fields:
        return self._library | {"version": version, "scope": self.scope}

    def _described(self, info: api.CorpusInfo, names: list[str]) -> Fields:
        library = versions.library_of(info.name)
        others = (versions.version_of(n) for n in names if versions.library_of(n) == library)
        urls = [info.example_url]
        if not info.status or self.scope.where:  # only a store has it, or only a part is shown
            (indexed,) = open_library(**self._library).choose([info.name])
            with indexed.keywords(self.scope.where) as index:
                urls = index.urls()
                info.title = index.page(urls[0])[0]["pageTitle"] if urls else ""
            info.pages = len(urls)
        return {
            "corpus": info.name,
            "description": info.description,
            "first_page": info.title[:200],
            "version": open_library(**self._library).version_of(info.name),
            "versions": list(filter(None, others)),
            "pages": info.pages,
            "updated": info.updated,
            "status": _STATUSES.get(info.status, info.status),
            "example_url": urls[:1],
        }
