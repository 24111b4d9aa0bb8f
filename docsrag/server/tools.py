"""What a client can ask, the same over MCP, as JSON and on the search page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from docsrag import api
from docsrag.api.places import open_library
from docsrag.core import versions
from docsrag.search.query import Hits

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
    only: list[str]  # the corpora, or libraries, that may be seen; empty for all
    store: str
    output_dir: Path
    read_only: bool = False

    @property
    def _where(self) -> Fields:
        return {"store": self.store, "output_dir": self.output_dir, "read_only": self.read_only}

    def visible(self) -> list[str]:
        return open_library(**self._where).visible(self.only)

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
        self, url: str, corpus: str, version: str, start: int | None, budget: int
    ) -> api.Passage:
        return api.passage(url, corpus, start=start, budget=budget, **self._within(version))

    def outline(
        self, corpus: str, version: str, url: str, **options: Any
    ) -> list[api.OutlineEntry]:
        return api.outline(corpus, url, **options, **self._within(version))

    def _within(self, version: str) -> Fields:
        return self._where | {"version": version, "only": self.only}

    def _described(self, info: api.CorpusInfo, names: list[str]) -> Fields:
        library = versions.library_of(info.name)
        others = (versions.version_of(n) for n in names if versions.library_of(n) == library)
        urls = [info.example_url]
        if not info.status:  # only a store has it
            (indexed,) = open_library(**self._where).choose([info.name])
            with indexed.keywords() as index:
                urls = index.urls()
            info.pages = len(urls)
        return {
            "corpus": info.name,
            "description": info.description,
            "first_page": info.title[:200],
            "version": open_library(**self._where).version_of(info.name),
            "versions": list(filter(None, others)),
            "pages": info.pages,
            "updated": info.updated,
            "status": _STATUSES.get(info.status, info.status),
            "example_url": urls[:1],
        }
