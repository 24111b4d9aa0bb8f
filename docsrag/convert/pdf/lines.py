"""A PDF's pages as lines of words, in the order written, without what runs along their margins."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from docsrag.convert.parsing import without_controls
from docsrag.convert.pdf import direction

_FIXED_WIDTH = re.compile(
    r"mono(?!type)|courier|consol|menlo|typewriter|nimbusmon|code|tt\d|txtt", re.I
)
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
_LEADERS = re.compile(r"(\. ?){5,} ?[\divxlc, ]+$")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    size: float
    fixed_width: bool


@dataclass
class Line:
    page: int
    top: float
    words: list[Word]
    margin: bool = False  # it is near the top or the bottom of its page
    table: list[list[str]] = field(default_factory=list)  # it stands for a whole table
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

    def spaced(self) -> list[tuple[str, Word]]:
        """Each word, after a space unless it is the rest of a word in another font."""
        before = [self.words[0], *self.words]
        return [
            (" " * (_gap(b, w) > 0.1 * w.size), w) for b, w in zip(before, self.words, strict=False)
        ]


def _gap(before: Word, word: Word) -> float:
    leftwards = direction.has_right_to_left(before.text + word.text)
    return max(word.left - before.right, before.left - word.right if leftwards else 0)


def read_lines(page: Any) -> list[Line]:
    tables = [
        table for table in page.find_tables() if len(table.rows) > 1 and len(table.columns) > 1
    ]
    lines: list[Line] = []
    placed = set()
    style = ["fontname", "size"]
    for found in page.extract_words(use_text_flow=True, extra_attrs=style, x_tolerance_ratio=0.12):
        text = without_controls(re.sub(r"\(cid:\d+\)", "", found["text"]))
        if not text or not found["upright"]:
            continue
        fixed = bool(_FIXED_WIDTH.search(found["fontname"].rpartition("+")[2]))
        # TeX's typewriter fonts draw the ASCII quotes curly.
        text = text.replace("’", "'").replace("‘", "`") if fixed else text
        word = Word(text, found["x0"], found["x1"], max(found["size"], 1), fixed)
        middle, last = (found["top"] + found["bottom"]) / 2, lines[-1] if lines else None
        if table := next((t for t in tables if _holds(t.bbox, word.left, middle)), None):
            if table not in placed:
                placed.add(table)
                rows = [
                    [_cell_text(cell or "") for cell in row]
                    for row in table.extract(x_tolerance_ratio=0.12)
                ]
                lines.append(Line(page.page_number, middle, [word], table=rows))
        elif (
            last
            and not last.table
            and abs(middle - last.top) < 0.6 * max(word.size, last.words[0].size)
        ):
            last.words.append(word)
        else:
            margin = not 0.12 < middle / page.height < 0.88
            lines.append(Line(page.page_number, middle, [word], margin))
    page.close()
    for line in lines:
        if any(direction.has_right_to_left(word.text) for word in line.words):
            drawn = sorted(line.words, key=lambda word: word.left)
            read = direction.line_as_read(drawn, lambda word: word.text)
            line.words = [word._replace(text=direction.word_as_read(word.text)) for word in read]
    return lines


def _cell_text(drawn: str) -> str:
    return " ".join(direction.text_as_read(without_controls(drawn)).split())


def _holds(box: tuple[float, float, float, float], x: float, y: float) -> bool:
    return box[0] - 1 <= x <= box[2] and box[1] <= y <= box[3]


def without_margins(pages: list[list[Line]]) -> list[Line]:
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
    kept = (line for lines in pages for line in lines if id(line) not in running)
    return [line for line in kept if not _LEADERS.search(line.text[-60:])]  # contents and index


def _page_offsets(line: Line) -> set[int]:
    ends = (line.words[0].text, line.words[-1].text)
    return {int(end) - line.page for end in ends if end.isdecimal() and len(end) < 6}
