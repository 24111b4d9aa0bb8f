"""The validation gate: scores for what a strategy extracted."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from string import punctuation

from docsrag.convert import phrases
from docsrag.convert.evidence import Evidence
from docsrag.convert.options import ConvertOptions
from docsrag.core.document import Document, Heading, Section
from docsrag.core.syntax import HEADING_LINE, LINK_TARGET, FenceTracker

LITTLE_OF_PAGE = "LITTLE_OF_PAGE"
TEXT_DROPPED = "TEXT_DROPPED"

# A banner's motto or a footer's notice is a large share of a short page.
_BYTES_OF_FRAME = 300
_MAX_SEARCHES = 2000
_ITEM = re.compile(r"(?:\n|<br>|\| )[> ]*(?:(?:-|\d+\.) )+")
_ITEM_WITH_FENCE = re.compile(r"[> ]*+(?:(?:-|\d++\.) )++```")
_ROW = re.compile(r"^[> \d.-]*\|.*\|$", re.M)
_WORD = re.compile(r"[^\W_]{2,}")
_SIGNS_TO_SPACES = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))


def _rough_words(text: str) -> list[bytes]:
    """Cut only at ASCII's spaces and signs, which is far quicker than finding true words."""
    return text.encode(errors="replace").translate(_SIGNS_TO_SPACES).split()


def _words(rough_words: Iterable[bytes]) -> set[str]:
    return set(_WORD.findall(b" ".join(rough_words).decode()))


def judge(document: Document, evidence: Evidence, options: ConvertOptions) -> list[str]:
    """Score the document, and give the reason codes that fail it."""
    if _continuity(document.sections) < options.min_heading_continuity:
        document.sections = _renumbered(document.sections)
        document.reasons.append("HEADINGS_RENUMBERED")
    markdown = document.markdown
    fences = FenceTracker()
    lines: dict[bool, list[str]] = {True: [], False: []}
    for line in markdown.split("\n"):
        lines[fences.is_code(line)].append(line)
    # An item may open with its code.
    lines[False] += (line for line in lines[True] if _ITEM_WITH_FENCE.match(line))
    prose = LINK_TARGET.sub("", "\n".join(lines[False]))
    code = "\n".join(lines[True])
    written = _word_coverage(evidence.text, f"{prose} {code}", markdown)
    rows = len(_ROW.findall(prose)) if evidence.rows else 0
    whole_blocks = _found_in_order(evidence.code, _squeezed(code))
    scores = {
        "content_ratio": evidence.share,
        "boilerplate_ratio": _boilerplate(prose.split("\n"), len(prose) + len(code)),
        "heading_continuity": _continuity(document.sections),
        "list_integrity": _share(_items_in(prose), evidence.items) if evidence.items else 1.0,
        "table_integrity": _share(rows, evidence.rows),
        "fence_integrity": 0 if fences.fence else _share(whole_blocks, len(evidence.code)),
        "evidence_coverage": min(written, evidence.kept),
    }
    document.scores = {name: round(score, 3) for name, score in scores.items()}
    document.reasons += [
        f"{part.upper()}_DAMAGED"
        for part in ("list", "table", "fence")
        if scores[f"{part}_integrity"] < 0.9
    ]
    failed = {
        LITTLE_OF_PAGE: evidence.share < options.min_content_ratio,
        "BOILERPLATE": scores["boilerplate_ratio"] > options.max_boilerplate_ratio,
        "BROKEN_HEADINGS": scores["heading_continuity"] < options.min_heading_continuity,
        "LOW_COVERAGE": written < options.min_evidence_coverage,
        TEXT_DROPPED: evidence.kept < options.min_evidence_coverage
        and evidence.dropped > _BYTES_OF_FRAME,
    }
    return [reason for reason, fails in failed.items() if fails]


def _items_in(prose: str) -> int:
    marks = _ITEM.findall(f"\n{prose}")
    return sum(len(mark.split()) - mark.count(">") for mark in marks)


def _word_coverage(text: str, without_targets: str, markdown: str) -> float:
    """The share of the text's distinct words that the Markdown has."""
    given = set(_rough_words(text))
    missing = _words(given.difference(_rough_words(without_targets)))
    if len(missing) >= _MAX_SEARCHES:
        missing -= _words(set(_rough_words(markdown)))
    # Markup inside a word splits it in the tree, and code may look like a link's target.
    few = len(missing) < _MAX_SEARCHES
    lost = sum(word not in markdown for word in missing) if few else len(missing)
    return 1 - lost / len(_words(given)) if lost else 1.0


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
