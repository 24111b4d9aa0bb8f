"""The structure of a manual that is written as plain text: headings, paragraphs, terms and code."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from docsrag.convert.sentences import is_sentence, word_count

_WORD = re.compile(r"""[("'‘“<\[]*+[^\W\d_]++(?:['’/-][^\W\d_]++)*+[)"'’”>\].,;:!?]*+""")
_COLUMNS = re.compile(r"\S {5,}+\S|[-=+_|*#]{4}|[─│┌└]")
_CODE_LINE = re.compile(r"(#|//|/\*|\*/|--\s|;|\$ |>>> |%)|.*[{}]$")
_STATEMENT = re.compile(
    r"""(?:[{}]|\);|\):|[\w\]];)$ | ^(?:def|class|import|return|\#include|\#define)\b
      | ^[\w.]++\ ?[-+:]?=\ ?\S | ^(?:\"{3}|'{3}|/\*|//|\#!)""",
    re.X,
)
_BULLET = re.compile(r"([-*+o•·]|\d{1,2}[.)]) ++")
_NUMBERED = re.compile(r"(\d++(?:\.\d++)*+)\.? ++[^\W\d_]")
_UNDERLINE = re.compile(r"([=~^*-])\1{2,}+")
_MAX_HEADING = 70


class Kind(Enum):
    HEADING = auto()
    PROSE = auto()
    ITEM = auto()
    TERM = auto()
    CODE = auto()


@dataclass(frozen=True)
class Line:
    start: int  # of its first word, in the whole text
    indent: int
    text: str

    def after(self, length: int) -> "Line":
        return Line(self.start + length, self.indent + length, self.text[length:])


@dataclass(frozen=True)
class Block:
    kind: Kind
    lines: list[Line]
    level: int = 0


def read_blocks(text: str, *, has_headings: bool) -> list[Block]:
    runs = groupby(_lines(text), lambda line: bool(line.text))
    paragraphs = [list(run) for filled, run in runs if filled]
    margin = _prose_margin(paragraphs)
    blocks = []
    for lines in paragraphs:
        while has_headings and lines and (heading := _heading(lines, margin)):
            blocks.append(Block(Kind.HEADING, lines[:1], heading[0]))
            lines = lines[heading[1] :]
        if lines:
            blocks += _items(lines) or _term_and_text(lines) or [_text_or_code(lines, margin)]
    return blocks


def is_program(text: str) -> bool:
    """Source code may be mostly comments, but many of its lines are statements."""
    lines = [line.strip()[-200:] for line in text.split("\n") if line.strip()]
    return sum(bool(_STATEMENT.search(line)) for line in lines) > 0.12 * len(lines)


def prose_share(blocks: list[Block]) -> float:
    sizes = [(block.kind, sum(len(line.text) for line in block.lines)) for block in blocks]
    prose = sum(size for kind, size in sizes if kind is not Kind.CODE)
    return prose / max(sum(size for _, size in sizes), 1)


def _lines(text: str) -> Iterator[Line]:
    position = 0
    for line in text.split("\n"):
        words = line.lstrip()
        space = line[: len(line) - len(words)]
        yield Line(position + len(space), len(space.expandtabs()), words.rstrip())
        position += len(line) + 1


def _prose_margin(paragraphs: list[list[Line]]) -> int:
    """How far the running text is indented. A man page sets its headings to the left of that."""
    indents = sorted(
        lines[-1].indent for lines in paragraphs if len(lines) > 1 and _is_prose(lines)
    )
    return indents[len(indents) // 4] if indents else 0


def _heading(lines: list[Line], margin: int) -> tuple[int, int] | None:
    """The level of the heading that opens the paragraph, and how many lines it takes."""
    first = lines[0]
    if len(first.text) > _MAX_HEADING or "   " in first.text or not first.text[0].isalnum():
        return None
    numbered = _NUMBERED.match(first.text)
    depth = numbered[1].count(".") + 1 if numbered else 0
    below = lines[1].text if len(lines) > 1 else ""
    if _UNDERLINE.fullmatch(below) and abs(len(below) - len(first.text)) <= 3:
        return depth or (1 if below[0] == "=" else 2), 2
    stands_out = len(lines) == 1 or lines[1].indent > first.indent
    if not stands_out or first.text.endswith((".", ",", ";", ":")) or first.indent > margin:
        return None
    if numbered and len(lines) == 1:
        return depth, 1
    if first.text.isupper() and first.indent == 0 and not re.search(r"[_=]", first.text):
        return (1, 1) if margin or len(lines) == 1 else None
    # A man page sets a subsection's heading in by less than its text.
    is_title = first.text[0].isupper() and word_count(first.text) < 8 and "  " not in first.text
    return (2 if first.indent else 1, 1) if is_title and first.indent < margin else None


def _items(lines: list[Line]) -> list[Block]:
    """A list, with the line that introduces it."""
    starts = [number for number, line in enumerate(lines) if _BULLET.match(line.text)]
    # A dash that happens to begin a line of a paragraph opens no item.
    if not starts or (starts[0] and not lines[starts[0] - 1].text.endswith(":")):
        return []
    if any(_COLUMNS.search(x.text[1:].lstrip()) or x.text.endswith(("{", "}")) for x in lines):
        return []
    if any(line.indent < lines[starts[0]].indent for line in lines[starts[0] :]):
        return []  # that line is no part of the item above it
    blocks = [Block(Kind.PROSE, lines[: starts[0]])] if starts[0] else []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        first, *others = lines[start:end]
        if first.text[0].isdigit():
            blocks.append(Block(Kind.PROSE, [first, *others]))
        else:
            words = first.after(len(first.text) - len(first.text[1:].lstrip()))
            blocks.append(Block(Kind.ITEM, [words, *others]))
    # Without a sentence, it is as likely a piece of YAML or of a diff.
    return blocks if is_sentence(" ".join(line.text for line in lines)) else []


def _term_and_text(lines: list[Line]) -> list[Block]:
    """A term, with its text indented below it or hanging beside it."""
    first, *rest = lines
    if not rest or any(line.indent <= first.indent for line in rest):
        return []
    column = rest[0].indent - first.indent
    if first.text[column - 1 : column] == " " and first.text[column - 2 : column - 1] in " :":
        text = [first.after(column), *rest]
        first = Line(first.start, first.indent, first.text[:column].rstrip())
    else:
        text = rest
    if word_count(first.text) > 8 or not _is_prose(text):
        return []
    return [Block(Kind.TERM, [first]), Block(Kind.PROSE, text)]


def _text_or_code(lines: list[Line], margin: int) -> Block:
    set_in = len(lines) == 1 and lines[0].indent > margin
    sentence = lines[-1].text.endswith((".", ":", "。"))
    is_prose = _is_prose(lines) and (sentence or not set_in)
    return Block(Kind.PROSE if is_prose else Kind.CODE, lines)


def _is_prose(lines: list[Line]) -> bool:
    """Words, filled to the line's width under one margin, with no columns and no code's marks."""
    indents = Counter(line.indent for line in lines[1:])
    if indents and max(indents.values()) < 0.7 * indents.total():
        return False
    odd = sum(bool(_COLUMNS.search(line.text) or _CODE_LINE.match(line.text)) for line in lines)
    if 4 * odd >= len(lines):
        return False
    text = " ".join(line.text for line in lines)
    words = text.split()
    ends = text.endswith((".", ":", "?", "!", "。", ".)", '."'))
    if word_count(text) > 2 * len(words):  # a script without spaces
        return any(mark in text for mark in "。、，！？") or max(map(len, words)) > 20
    plain = sum(bool(_WORD.fullmatch(word)) for word in words) / len(words)
    if len(lines) == 1:
        return plain >= 0.6 and (ends or len(words) > 4)
    # A filled paragraph breaks a line early only at the end of a sentence.
    widest = max(len(line.text) for line in lines)
    early = sum(len(x.text) < 0.6 * widest and not x.text.endswith((".", ":")) for x in lines[:-1])
    filled = widest > 40 and 4 * early < len(lines)
    return filled and (plain >= 0.85 or (plain >= 0.6 and ends))
