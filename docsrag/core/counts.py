"""The counts of a run, and whether they make it a failure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from docsrag.core.urls import page_key

SUCCESSES = ("new", "changed", "unchanged", "duplicate")
OUTCOMES = (*SUCCESSES, "moved", "removed", "failed", "quarantined", "skipped")
_MOST_FOR_A_REASON = 100_000


class LeftOut:
    """The addresses that a run found and took no rows from, each with its reason."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, str]] = {}  # by page key: the URL, and the reason
        self._counts: Counter[str] = Counter()

    def add(self, url: str, reason: str) -> None:
        key = page_key(url)
        self.take_back(key)
        if self._counts[reason] < _MOST_FOR_A_REASON:
            self._found[key] = url, reason
            self._counts[reason] += 1

    def take_back(self, key: str) -> None:
        """Another source has brought the page in after all."""
        if found := self._found.pop(key, None):
            self._counts[found[1]] -= 1

    def counts(self) -> dict[str, int]:
        return dict(+self._counts)

    def urls(self) -> dict[str, list[str]]:
        """By reason, and sorted."""
        by_reason: dict[str, list[str]] = {reason: [] for reason in self.counts()}
        for url, reason in sorted(self._found.values()):
            by_reason[reason].append(url)
        return by_reason


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def age_of(moment: str) -> str:
    minutes = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds() // 60
    for unit, length in (("day", 1440), ("hour", 60), ("minute", 1)):
        if minutes >= length:
            return f"{counted(int(minutes // length), unit)} ago"
    return "just now"


def some_of(urls: Sequence[str]) -> str:
    """The pages that a message is about."""
    return ", ".join(urls[:3]) + (f" and {len(urls) - 3:,} more" if urls[3:] else "")


@dataclass
class RunCounts:
    outcomes: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)  # by message
    platforms: Counter[str] = field(default_factory=Counter)
    planned: list[tuple[str, str]] = field(default_factory=list)  # a dry run's URLs and sources
    warnings: list[str] = field(default_factory=list)
    found: str = ""  # of a package: its version, and where its pages are from
    is_settled: bool = False  # the same revision of the source would give the same again
    awaits_tag: bool = False  # a package's repository has no tag of the installed version yet
    sources: Counter[str] = field(default_factory=Counter)  # how the pages were found
    left_out: LeftOut = field(default_factory=LeftOut)
    pages_done: int = 0
    pages_found: int = 0
    pages_cut: bool = False
    fetches: int = 0
    # The URLs that gave an error, a wall or a notice in place of their page. 404 and 410 aside.
    unfetched: list[str] = field(default_factory=list)
    in_doubt: list[str] = field(default_factory=list)  # the URLs whose changes wait
    doubts_too_many: bool = False  # for any of them to be taken
    partly_kept: list[str] = field(default_factory=list)  # the URLs of compilations
    with_large_sheets: list[str] = field(default_factory=list)  # kept, but for those sheets
    converted: int = 0
    validated: int = 0
    # For each reason code, the pages that the gate flagged or quarantined.
    not_passed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    rendered: int = 0
    truncated: list[str] = field(default_factory=list)  # by URL
    unselected: list[str] = field(default_factory=list)  # content_css matched nothing on them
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

    def add_changes(self, upserts: int, deletes: int) -> None:
        self.upserts += upserts
        self.deletes += deletes

    def failures(self) -> list[str]:
        found = []
        succeeded = self.planned or any(self.outcomes[outcome] for outcome in SUCCESSES)
        cut_before_any = self.pages_cut and not self.errors and not self.outcomes
        if self.doubts_too_many:
            found.append(
                f"Over a fifth of the pages changed as in an outage, and keep their rows: "
                f"{some_of(self.in_doubt)}. If the changes are real, run again with "
                "allow_shrink=true."
            )
        elif not succeeded and not cut_before_any:
            found.append("No page succeeded.")
        elif 5 * len(self.unfetched) > self.fetches:
            found.append(
                f"{len(self.unfetched):,} of {counted(self.fetches, 'page')} could not be fetched: "
                f"{some_of(self.unfetched)}."
            )
        if self.held_back:
            found.append(
                f"Removing {counted(self.held_back, 'page')} would leave less than half of the "
                "corpus, so none was removed. To go ahead, run again with allow_shrink=true."
            )
        return found

    def totals(self) -> dict[str, int]:
        names = ("rows", "chunks", "converted", "upserts", "deletes", "held_back")
        return (
            {"pages": len(self.planned) or sum(self.outcomes[outcome] for outcome in SUCCESSES[:3])}
            | {outcome: self.outcomes[outcome] for outcome in OUTCOMES}
            | {name: getattr(self, name) for name in names}
            | {"truncated": len(self.truncated), "in_doubt": len(self.in_doubt)}
            | {"not_passed": len({url for urls in self.not_passed.values() for url in urls})}
        )

    def rates(self) -> dict[str, float | None]:
        def share(part: float, whole: int) -> float | None:
            return round(part / whole, 4) if whole else None

        return {
            "fetch_success_rate": share(self.fetches - len(self.unfetched), self.fetches),
            "validation_pass_rate": share(self.validated, self.converted),
            "render_fallback_rate": share(self.rendered, self.fetches),
            "conversion_ms_per_page": share(1000 * self.conversion_seconds, self.converted),
        }
