"""Which lines are headings: those that the outline names, and those in larger type."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from docsrag.convert.pdf.lines import Line

_LARGER = 1.12
_NUMBERING = re.compile(
    r"^(?:(?:chapter|appendix|part|section) )?(?:[a-z]|\d+)(?:\.\d+)*[.:]? ", re.I
)


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int


def mark_headings(lines: list[Line], outline: list[Bookmark]) -> list[Line]:
    """The lines, each heading as one with its level."""
    by_page: dict[int, list[Line]] = defaultdict(list)
    sizes: Counter[float] = Counter()
    for line in lines:
        by_page[line.page].append(line)
        sizes[line.size] += len(line.text)
    for bookmark in outline:
        _find(bookmark, by_page.get(bookmark.page, []))
    lines = [line for page in by_page.values() for line in page]
    named = {
        line.size: line.level for line in sorted(lines, key=lambda line: -line.level) if line.level
    }
    body = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size >= _LARGER * body), reverse=True)
    level, levels = 0, {}
    for size in larger:
        level = levels[size] = named.get(size) or (min(level + 1, 6) if level or not named else 1)
    marked: list[Line] = []
    for line in lines:
        fixed = all(word.fixed_width for word in line.words)
        if line.level or line.table or line.size not in levels or fixed or len(line.text) > 150:
            marked.append(line)
        elif marked and _continues(marked[-1], line):
            marked[-1] = _joined([marked[-1], line], marked[-1].level)
        else:
            marked.append(
                _joined([line], levels[line.size] if re.search(r"\w\w", line.text) else 0)
            )
    return marked


def _find(bookmark: Bookmark, page: list[Line]) -> None:
    """The heading is the largest run of up to three lines that reads as the bookmark does."""
    wanted = _spellings(bookmark.title)
    runs = [
        (start, end)
        for start in range(len(page))
        for end in range(start + 1, min(start + 3, len(page)) + 1)
    ]
    found = [
        (start, end)
        for start, end in runs
        if not any(line.level or line.table for line in page[start:end])
        and wanted & _spellings(" ".join(line.text for line in page[start:end]))
    ]
    if found:
        start, end = max(found, key=lambda run: (page[run[1] - 1].size, run[1] - run[0]))
        page[start:end] = [_joined(page[start:end], min(bookmark.level, 6))]


def _spellings(title: str) -> set[str]:
    forms = (title, _NUMBERING.sub("", title))
    return {"".join(filter(str.isalnum, form)).casefold() for form in forms} - {""}


def _continues(heading: Line, line: Line) -> bool:
    near = heading.page == line.page and 0 < line.top - heading.top < 1.5 * line.size
    return bool(heading.level) and heading.size == line.size and near


def _joined(lines: list[Line], level: int) -> Line:
    words = [word for line in lines for word in line.words]
    joined = Line(lines[0].page, lines[-1].top, words, level=level)
    joined.text = " ".join(line.text for line in lines)
    return joined
