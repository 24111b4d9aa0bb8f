"""A PDF's lines of words, and which of them only run along its margins."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from docsrag.convert.checking.account import Account
from docsrag.convert.pdf import direction

_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
HUGE = 28  # points
_LEADERS = re.compile(r"(?:\. ?){5,} ?([\divxlc, ]+)$")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    size: float
    fixed_width: bool
    target: str = ""  # of the link that it is in


@dataclass
class Line:
    page: int
    top: float
    words: list[Word]
    margin: bool = False  # the line is near the top or the bottom of its page
    table: list[list[str]] = field(default_factory=list)  # where the line stands for a whole table
    level: int = 0  # of the heading that it is

    @cached_property
    def text(self) -> str:
        return "".join(space + word.text for space, word in self.spaced())

    @cached_property
    def size(self) -> float:
        sizes: Counter[float] = Counter()
        for word in self.words:
            sizes[round(word.size, 1)] += len(word.text)
        return sizes.most_common(1)[0][0]

    @property
    def left(self) -> float:
        return min(word.left for word in self.words)

    @property
    def right(self) -> float:
        return max(word.right for word in self.words)

    @property
    def is_code(self) -> bool:
        """An example may have a comment in ordinary type."""
        marks = (n for n, word in enumerate(self.words) if word.text in ("#", "//", "##"))
        return all(word.fixed_width for word in self.words[: next(marks, len(self.words)) + 1])

    @property
    def after_leaders(self) -> str:
        """The numbers that a row of dots leads to, at the end of the line."""
        leaders = _LEADERS.search(self.text[-60:])
        return leaders[1] if leaders else ""

    def spaced(self) -> list[tuple[str, Word]]:
        """Each word, after a space unless it is the rest of a word in another font."""
        before = [self.words[0], *self.words]
        return [
            (" " if _gap(b, w) > 0.1 * w.size else "", w)
            for b, w in zip(before, self.words, strict=False)
        ]


def _gap(before: Word, word: Word) -> float:
    leftwards = direction.has_right_to_left(before.text + word.text)
    return max(word.left - before.right, before.left - word.right if leftwards else 0)


def without_margins(pages: list[list[Line]], account: Account) -> list[Line]:
    """Running heads stand at one height on many pages, and repeat or count the pages."""
    by_height: dict[int, list[Line]] = defaultdict(list)
    for lines in pages:
        ordered = sorted(lines, key=lambda line: line.top)
        for line in {id(line): line for line in ordered[:2] + ordered[-2:]}.values():
            if line.margin and not line.table:
                by_height[round(line.top / 2)].append(line)
    running: set[int] = set()
    for lines in by_height.values():
        wording = Counter(_NUMBER.sub("#", line.text) for line in lines)
        offsets = Counter(offset for line in lines for offset in _page_offsets(line))
        large = min(line.size for line in lines) > 12.5
        regular = [
            line
            for line in lines
            if wording[_NUMBER.sub("#", line.text)] > 1
            or any(offsets[o] > 2 for o in _page_offsets(line))
        ]
        if not large and 2 * len(regular) > len(lines):
            running.update(map(id, lines if 4 * len(regular) > 3 * len(lines) else regular))
        running.update(id(line) for line in lines if _NUMBER.fullmatch(line.text))
    stamps = Counter(line.text for lines in pages for line in lines if line.size > HUGE)
    kept = []
    for line in (line for lines in pages for line in lines):
        if id(line) in running:
            account.set_aside("a running head or foot", line.text)
        elif line.size > HUGE and stamps[line.text] > max(len(pages) / 2, 1):
            account.set_aside("a watermark", line.text)
        else:
            kept.append(line)
    return kept


def _page_offsets(line: Line) -> set[int]:
    ends = (line.words[0].text, line.words[-1].text)
    return {int(end) - line.page for end in ends if end.isdecimal() and len(end) < 6}
