"""What is asked of a search, and what it gives."""

from collections.abc import Iterable
from dataclasses import dataclass

from docsrag.core.errors import UsageProblem
from docsrag.items import Row
from docsrag.search.where import NO_FILTER, Where

MODES = ("hybrid", "keyword", "dense")
# Ollama cuts a prompt to 4,096 tokens without a word, and the answer needs room too.
ANSWER_BUDGET = 2400


@dataclass(frozen=True)
class Query:
    text: str
    top_k: int = 5
    mode: str = "hybrid"
    url_prefix: str = ""
    rerank: bool = False
    budget: int | None = None  # tokens, for the texts of all the hits
    where: Where = NO_FILTER

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise UsageProblem(f"The mode should be one of {', '.join(MODES)}.")
        if self.top_k < 1:
            raise UsageProblem("top_k should be at least 1.")
        if self.budget is not None and self.budget < 1:
            raise UsageProblem("budget should be at least 1.")


@dataclass(kw_only=True)
class Hit(Row):
    """A row that was found."""

    corpus: str
    score: float
    text: str  # as a model should get it: under its breadcrumb, with no link targets
    is_part: bool = False  # other chunks have more of its section


class Hits(list[Hit]):
    """The best first. `notices` tell that all match weakly, or that the vectors are behind."""

    def __init__(self, hits: Iterable[Hit] = (), notices: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.notices = list(notices)
        self.are_weak = False
        # How near to the query each embedded passage of a hit is, by its corpus and its id.
        self.nearness: dict[tuple[str, str], list[float]] = {}

    def nearness_of(self, hit: Hit) -> list[float]:
        return self.nearness.get((hit.corpus, hit.chunkId), [])
