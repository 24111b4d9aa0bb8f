"""What a client can ask, the same over MCP, as JSON and on the search page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from docsrag import api
from docsrag.api.places import open_library
from docsrag.chunking import estimate_tokens
from docsrag.core import versions
from docsrag.core.errors import UsageProblem
from docsrag.search.query import Hits

DEFAULT_BUDGET, SMALLEST_BUDGET, LARGEST_BUDGET = 4000, 100, 20_000  # tokens
MOST_HITS = 50
_SMALL_HIT = 80  # tokens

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
        names = open_library(**self._where).names()
        return versions.in_order(
            name
            for name in names
            if not self.only
            or any(versions.highest_match(allowed, [name]) for allowed in self.only)
        )

    def chosen(self, asked: str | list[str], version: str = "") -> list[str]:
        """The corpora that a call means. With none named, each library's highest version."""
        if not (known := self.visible()):
            raise UsageProblem("There is no corpus yet; docsrag crawl or docsrag sync makes one.")
        names = as_names(asked)
        if version and names:
            names = [f"{versions.library_of(name)}@{version}" for name in names]
        elif version:
            wanted = (
                f"{library}@{version}" for library in dict.fromkeys(map(versions.library_of, known))
            )
            if not (names := [name for name in wanted if versions.highest_match(name, known)]):
                raise UsageProblem(
                    f"No corpus has the version {version!r}; list_corpora gives them."
                )
        return [versions.corpus_meant(name, known) for name in names] or versions.highest_of_each(
            known
        )

    def corpora(self) -> list[Fields]:
        names = self.visible()
        infos = {info.name: info for info in api.corpora(output_dir=self.output_dir)}
        return [self._described(infos.get(name) or api.CorpusInfo(name), names) for name in names]

    def search(
        self, query: str, corpus: str | list[str], version: str = "", **options: Any
    ) -> Hits:
        top_k = min(max(options.pop("top_k", 5), 1), MOST_HITS)
        names = self.chosen(corpus, version)
        hits = api.search(query, names, top_k=2 * top_k + 2, **options, **self._where)
        return Hits(_without_small_parts(hits)[:top_k], hits.notices)

    def read(
        self, url: str, corpus: str, version: str, start: int | None, budget: int
    ) -> api.Passage:
        names = self._holding(corpus, version)
        return api.passage(url, names, start=start, budget=budget, **self._where)

    def outline(
        self, corpus: str, version: str, url: str, **options: Any
    ) -> list[api.OutlineEntry]:
        names = self._holding(corpus, version) if url else self.chosen(corpus, version)
        return api.outline(names, url, **options, **self._where)

    def _holding(self, corpus: str, version: str) -> list[str]:
        """An address may be of any version."""
        chosen = self.chosen(corpus, version)
        return chosen if corpus or version else self.visible()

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
            "version": versions.version_of(info.name),
            "versions": list(filter(None, others)),
            "pages": info.pages,
            "updated": info.updated,
            "status": _STATUSES.get(info.status, info.status),
            "example_url": urls[:1],
        }


def _without_small_parts(hits: Hits) -> list[api.Hit]:
    """An object's one-line attributes all match as it does, and would fill the list. One stays."""
    kept, parents = [], set()
    for hit in hits:
        parent = hit.corpus, hit.sourceUrl, hit.sectionPath.rpartition(" > H")[0]
        is_small = estimate_tokens(hit.text.partition("\n\n")[2]) < _SMALL_HIT
        if not (is_small and parent in parents):
            kept.append(hit)
        if is_small:
            parents.add(parent)
    return kept


def as_names(asked: str | list[str]) -> list[str]:
    names = (
        name.strip()
        for part in ([asked] if isinstance(asked, str) else asked)
        for name in part.split(",")
    )
    return [name for name in names if name not in ("", "*")]
