"""The validation gate: scores for what a strategy extracted."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from math import floor

from docsrag.convert import dom, phrases
from docsrag.convert.account import Account
from docsrag.convert.dom import Element
from docsrag.convert.explanation import Attempt
from docsrag.convert.options import ConvertOptions
from docsrag.core.document import Document, Heading, Section
from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.syntax import HEADING_LINE, LINK_TARGET, FenceTracker

LITTLE_OF_PAGE = "LITTLE_OF_PAGE"
TEXT_DROPPED = "TEXT_DROPPED"

_ITEM = re.compile(r"(?:\n|<br>|\| )[> ]*(?:(?:-|\d+\.) )+")
_ITEM_WITH_FENCE = re.compile(r"[> ]*+(?:(?:-|\d++\.) )++```")
_ROW = re.compile(r"^[> \d.-]*\|.*\|$", re.M)


def judge(
    document: Document, account: Account, written: Element, options: ConvertOptions
) -> Attempt:
    """Score the document. `written` is the tree that its Markdown was written from."""
    if _continuity(document.sections) < options.min_heading_continuity:
        document.sections = _renumbered(document.sections)
        document.reasons.append("HEADINGS_RENUMBERED")
    prose, code = _prose_and_code(document.markdown)
    coverage, lost = account.balance(f"{prose} {code}")
    integrity = _integrity(written, prose, code)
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
    attempt = Attempt(document, account, [code for code in failed if failed[code]], lost)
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
    # An item may open with its code.
    lines[False] += (line for line in lines[True] if _ITEM_WITH_FENCE.match(line))
    return LINK_TARGET.sub("", "\n".join(lines[False])), "\n".join(lines[True])


def _integrity(root: Element, prose: str, code: str) -> dict[str, float]:
    """The shares of the tree's items, rows and code blocks that are such in the Markdown too."""
    in_cells = {part for table in root.iter("table") for part in table.iter("pre", "li")}
    items = sum(1 for item in root.iter("li") if item not in in_cells and dom.has_text(item))
    rows = sum(1 for row in root.iter("tr") if dom.has_text(row))
    blocks = [pre.text or "" for pre in root.iter("pre") if pre not in in_cells]
    return {
        "list": _share(_items_in(prose), items) if items else 1.0,
        "table": _share(len(_ROW.findall(prose)), rows) if rows else 1.0,
        "fence": _share(_found_in_order(blocks, _squeezed(code)), len(blocks)),
    }


def _items_in(prose: str) -> int:
    marks = _ITEM.findall(f"\n{prose}")
    return sum(len(mark.split()) - mark.count(">") for mark in marks)


def _share(part: float, whole: int) -> float:
    return min(part / whole, 1.0) if whole else 1.0


def _found_in_order(blocks: list[str], code: str) -> int:
    found = position = 0
    for block in blocks:
        squeezed = _squeezed(block)
        if (start := code.find(squeezed, position)) >= 0:
            found, position = found + 1, start + len(squeezed)
    return found


def _squeezed(code: str) -> str:
    """Without the spaces and the marks of the lists and quotes that it may stand in."""
    return "".join(code.split()).replace(">", "")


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
