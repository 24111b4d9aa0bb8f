"""What is asked of a search, and what it gives."""

from dataclasses import dataclass

from docsrag.core.errors import UsageProblem
from docsrag.items import Row

MODES = ("hybrid", "keyword", "dense")


@dataclass(frozen=True)
class Query:
    text: str
    top_k: int = 5
    mode: str = "hybrid"
    url_prefix: str = ""
    rerank: bool = False

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise UsageProblem(f"The mode should be one of {', '.join(MODES)}.")
        if self.top_k < 1:
            raise UsageProblem("top_k should be at least 1.")


@dataclass(kw_only=True)
class Hit(Row):
    """A row that was found."""

    corpus: str
    score: float
