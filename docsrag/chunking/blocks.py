"""A section's Markdown as a flat run of blocks that know the lists and quotes around them.

Conversion wrote that Markdown, in one form for each block and with every look-alike escaped. So
the start of a line tells all, and a full parser would take four times as long.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from docsrag.core.syntax import HEADING_LINE

_MARKER = re.compile(r"(?:-|\d{1,9}\.) |> ?")
_FENCE = re.compile(r"(`{3,})[^`]*")


class Kind(Enum):
    PROSE = auto()
    HEADING = auto()
    CODE = auto()
    ROW = auto()


@dataclass(frozen=True, eq=False)
class Container:
    """One list item or quote, by what starts its first and its other lines."""

    first: str
    rest: str

    @property
    def is_quote(self) -> bool:
        return self.first == self.rest


@dataclass(eq=False)
class Block:
    kind: Kind
    text: str
    containers: tuple[Container, ...]
    tight: bool  # no blank line comes before it
    start: int  # where the text begins in the Markdown
    header: str = ""  # of a row's table
    indent: int = field(init=False)

    def __post_init__(self) -> None:
        self.indent = sum(len(container.rest) for container in self.containers)


class _Line(NamedTuple):
    text: str  # without the marks of its containers
    containers: tuple[Container, ...]
    in_code: bool  # the line comes after the one that opens a fence
    start: int


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def read_blocks(markdown: str) -> list[Block]:
    written = markdown.split("\n")
    lines = _read_lines(written)
    blocks: list[Block] = []
    start = 0
    while start < len(lines):
        end = _end_of_block(lines, start)
        if lines[start].text.strip():
            is_tight = start > 0 and bool(written[start - 1].strip("> "))
            blocks += _blocks_of(lines[start:end], tight=is_tight)
        start = end
    return blocks


def _read_lines(written: list[str]) -> list[_Line]:
    lines: list[_Line] = []
    containers: tuple[Container, ...] = ()
    fence = ""
    end = -1
    for text in written:
        end += len(text) + 1
        for depth, container in enumerate(containers):
            if text.startswith(container.rest):
                text = text[len(container.rest) :]
            elif text == container.rest.strip():  # a blank line in it
                text = ""
            else:
                containers, fence = containers[:depth], ""
                break
        if fence:
            lines.append(_Line(text, containers, True, end - len(text)))
            fence = "" if text == fence else fence
            continue
        while marker := _MARKER.match(text):
            first, text = marker[0], text[marker.end() :]
            is_quote = first.startswith(">")
            containers += (
                Container("> ", "> ") if is_quote else Container(first, " " * len(first)),
            )
        lines.append(_Line(text, containers, False, end - len(text)))
        fence = opening[1] if (opening := _FENCE.fullmatch(text)) else ""
    return lines


def _end_of_block(lines: list[_Line], start: int) -> int:
    first, end = lines[start], start + 1
    while end < len(lines) and lines[end].in_code:
        end += 1
    if first.text and end == start + 1:
        while end < len(lines) and lines[end].text and lines[end].containers == first.containers:
            end += 1
    return end


def _blocks_of(lines: list[_Line], *, tight: bool) -> list[Block]:
    """One block, or for a table one for each row."""
    texts, containers, start = [line.text for line in lines], lines[0].containers, lines[0].start
    if lines[-1].in_code:
        return [Block(Kind.CODE, "\n".join(texts), containers, tight, start)]
    if texts[1:] and texts[1].startswith("| --- |"):
        header = "\n".join(texts[:2])
        # The header and the first row are one block, so that neither is left alone.
        first = Block(Kind.ROW, "\n".join(texts[:3]), containers, tight, start)
        rows = (Block(Kind.ROW, row.text, containers, True, row.start, header) for row in lines[3:])
        return [first, *rows]
    text = "\n".join(texts).strip()
    kind = Kind.HEADING if HEADING_LINE.fullmatch(text) else Kind.PROSE
    return [Block(kind, text, containers, tight, start)]
