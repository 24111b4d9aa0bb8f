"""The validation gate: scores for what a strategy extracted."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from math import floor

from docsrag.convert import phrases
from docsrag.convert.checking.account import Account
from docsrag.convert.checking.explanation import Attempt
from docsrag.convert.options import ConvertOptions
from docsrag.core.document import LITTLE_OF_PAGE, TEXT_DROPPED, Document, Heading, Section
from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.syntax import HEADING_LINE, LINK_TARGET, FenceTracker

_KINDS_OF_BLOCK = ("list", "table", "fence")


def judge(document: Document, account: Account, options: ConvertOptions) -> Attempt:
    if _continuity(document.sections) < options.min_heading_continuity:
        document.sections = _renumbered(document.sections)
        document.reasons.append("HEADINGS_RENUMBERED")
    prose, code = _prose_and_code(document.markdown)
    coverage, lost = account.balance(f"{prose} {code}")
    noted, damaged = (Counter(block.kind for block in blocks) for blocks in (account.blocks, lost))
    integrity = {kind: 1 - damaged[kind] / (noted[kind] or 1) for kind in _KINDS_OF_BLOCK}
    scores = {
        "content_ratio": 1.0,
        "boilerplate_ratio": _boilerplate(prose.split("\n"), len(prose) + len(code)),
        "heading_continuity": _continuity(document.sections),
        **{f"{part}_integrity": score for part, score in integrity.items()},
        # Rounded down, so that the least loss shows.
        "evidence_coverage": floor(1000 * coverage) / 1000,
    }
    document.scores = {name: round(score, 3) for name, score in scores.items()}
    document.reasons += (f"{part.upper()}_DAMAGED" for part in integrity if integrity[part] < 0.9)
    if lost:
        mark_failed(document, TEXT_DROPPED)
    failed = {
        "BOILERPLATE": scores["boilerplate_ratio"] > options.max_boilerplate_ratio,
        "BROKEN_HEADINGS": scores["heading_continuity"] < options.min_heading_continuity,
        TEXT_DROPPED: coverage < options.min_evidence_coverage,
    }
    failures = [reason for reason, fails in failed.items() if fails]
    attempt = Attempt(document, account, failures, [block.text for block in lost])
    if options.explanation:
        options.explanation.attempts.append(attempt)
    return attempt


def best_of(attempts: list[Attempt]) -> Document:
    """The first with the fewest failures. Missing text is flagged; worse is quarantined."""
    read = [attempt for attempt in attempts if attempt.document.sections]
    if not read:
        raise PageError(Code.NO_CONTENT)
    best = min(read, key=lambda attempt: len(attempt.failures))
    if not set(best.failures) <= {LITTLE_OF_PAGE, TEXT_DROPPED}:
        raise NeedsReview(best.failures, best.document.markdown)
    for reason in best.failures:
        mark_failed(best.document, reason)
    return best.document


def mark_failed(document: Document, reason: str) -> None:
    """The page's rows are kept, and say that it did not pass."""
    document.passed = False
    if reason not in document.reasons:
        document.reasons.append(reason)


def _prose_and_code(markdown: str) -> tuple[str, str]:
    fences = FenceTracker()
    lines: dict[bool, list[str]] = {True: [], False: []}
    for line in markdown.split("\n"):
        lines[fences.is_code(line)].append(line)
    return LINK_TARGET.sub("", "\n".join(lines[False])), "\n".join(lines[True])


def _boilerplate(prose: list[str], total: int) -> float:
    """The share of the text that is stock phrases."""
    short = Counter(line for line in prose if 0 < len(line) < 200 and not line.startswith("#"))
    stock = sum(len(line) * n for line, n in short.items() if phrases.FURNITURE.fullmatch(line))
    return stock / total if total else 0.0


def _starts(sections: list[Section]) -> list[Section]:
    return [s for s in sections if s.path and HEADING_LINE.match(s.markdown)]


def _continuity(sections: list[Section]) -> float:
    """The share of headings that go at most one level deeper, among the levels in use."""
    levels = [section.path[-1].level for section in _starts(sections)]
    rank = {level: rank for rank, level in enumerate(sorted(set(levels)))}
    jumps = sum(rank[after] > rank[before] + 1 for before, after in pairwise(levels))
    return 1 - jumps / len(levels) if levels else 1.0


def _renumbered(sections: list[Section]) -> list[Section]:
    """Each heading one level below the one that it is under."""
    starts = set(map(id, _starts(sections)))
    renumbered = []
    for section in sections:
        top = section.path[0].level if section.path else 1
        path = tuple(Heading(min(top + n, 6), h.text) for n, h in enumerate(section.path))
        markdown = section.markdown
        if id(section) in starts:
            markdown = "#" * path[-1].level + markdown.lstrip("#")
        renumbered.append(replace(section, path=path, markdown=markdown))
    return renumbered
