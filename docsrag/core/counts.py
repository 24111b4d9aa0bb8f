"""The counts of a run, and whether they make it a failure."""

from collections import Counter
from dataclasses import dataclass, field

SUCCESSES = ("new", "changed", "unchanged", "duplicate")
OUTCOMES = (*SUCCESSES, "moved", "removed", "failed", "quarantined", "skipped")


@dataclass
class RunCounts:
    outcomes: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)  # by message
    platforms: Counter[str] = field(default_factory=Counter)
    planned: list[tuple[str, str]] = field(default_factory=list)  # a dry run's URLs and sources
    warnings: list[str] = field(default_factory=list)
    sources: Counter[str] = field(default_factory=Counter)  # how the pages were found
    left_out: dict[str, set[str]] = field(default_factory=dict)  # page keys, by reason
    pages_done: int = 0
    pages_found: int = 0
    pages_cut: bool = False
    fetches: int = 0
    unfetched: int = 0  # 404 and 410 aside
    converted: int = 0
    validated: int = 0
    rendered: int = 0
    truncated: int = 0
    unselected: int = 0  # HTML pages on which content_css matched no content
    rows: int = 0
    chunks: int = 0
    rows_cut: bool = False
    upserts: int = 0
    deletes: int = 0
    held_back: int = 0
    conversion_seconds: float = 0

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def failures(self) -> list[str]:
        found = []
        succeeded = self.planned or any(self.outcomes[outcome] for outcome in SUCCESSES)
        cut_before_any = self.pages_cut and not self.errors and not self.outcomes
        if not succeeded and not cut_before_any:
            found.append("No page succeeded.")
        elif 5 * self.unfetched > self.fetches:
            found.append(f"{self.unfetched} of {self.fetches} pages could not be fetched.")
        if self.held_back:
            found.append(
                f"Removing {self.held_back} pages would leave less than half of the corpus, so "
                "none was removed. If the site really shrank, run again with allow_shrink=true."
            )
        return found

    def totals(self) -> dict[str, int]:
        names = ("rows", "chunks", "converted", "truncated", "upserts", "deletes", "held_back")
        return (
            {"pages": len(self.planned) or sum(self.outcomes[outcome] for outcome in SUCCESSES[:3])}
            | {outcome: self.outcomes[outcome] for outcome in OUTCOMES}
            | {name: getattr(self, name) for name in names}
        )

    def rates(self) -> dict[str, float | None]:
        def share(part: float, whole: int) -> float | None:
            return round(part / whole, 4) if whole else None

        return {
            "fetch_success_rate": share(self.fetches - self.unfetched, self.fetches),
            "validation_pass_rate": share(self.validated, self.converted),
            "render_fallback_rate": share(self.rendered, self.fetches),
            "conversion_ms_per_page": share(1000 * self.conversion_seconds, self.converted),
        }
