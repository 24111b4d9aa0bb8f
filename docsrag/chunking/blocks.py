"""A section's Markdown as a flat run of blocks that know the lists and quotes around them."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from markdown_it import MarkdownIt
from markdown_it.token import Token

from docsrag.core.syntax import FenceTracker

_PIECE_LINES = 1000
_ITEM = re.compile(r"(-|\d{1,9}\.) ")
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": 200})
    .enable("table")
    .disable(["inline", "text_join", "reference", "html_block", "lheading", "code"])
)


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
    header: str = ""  # of a row's table
    indent: int = field(init=False)

    def __post_init__(self) -> None:
        self.indent = sum(len(container.rest) for container in self.containers)


class _WithoutCells(list[Token]):
    """Rows are read from their lines; their tokens would take most of a long table's memory."""

    def append(self, token: Token) -> None:
        if not self or self[-1].type != "table_open" or token.type == "table_close":
            super().append(token)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def read_blocks(markdown: str) -> list[Block]:
    """A long section is parsed in pieces, as its tokens take many times its size."""
    lines, fences = markdown.split("\n"), FenceTracker()
    blocks: list[Block] = []
    start = 0
    for number, line in enumerate(lines if len(lines) > _PIECE_LINES else ()):
        outside = not fences.fence
        fences.is_code(line)
        if outside and number - start >= _PIECE_LINES:
            follows_gap = not lines[number - 1] and line[:1].strip()
            if follows_gap or _ITEM.match(line):
                blocks += _read_piece(lines[start:number], lines[start - 1] if start else "")
                start = number
    return blocks + _read_piece(lines[start:], lines[start - 1] if start else "")


def _read_piece(lines: list[str], above: str) -> list[Block]:
    blocks: list[Block] = []
    containers: list[Container] = []
    _PARSER.block.parse("\n".join(lines), _PARSER, {}, tokens := _WithoutCells())
    header = ""

    def add(kind: Kind, text: str, token: Token) -> None:
        assert token.map
        before = (lines[token.map[0] - 1] if token.map[0] else above).strip("> ")
        blocks.append(Block(kind, text, tuple(containers), tight=bool(before)))

    def row(number: int) -> str:
        return lines[number][max(lines[number].find("|"), 0) :]

    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        match token.type, following:
            case "blockquote_open", _:
                containers.append(Container("> ", "> "))
            case "list_item_open", _:
                marker = f"{token.info}{token.markup} "
                containers.append(Container(marker, " " * len(marker)))
            case "blockquote_close" | "list_item_close", _:
                containers.pop()
            case "paragraph_open", Token(content=text):
                add(Kind.PROSE, text, token)
            case "heading_open", Token(content=text):
                add(Kind.HEADING, f"{token.markup} {text}", token)
            case "hr", _:
                add(Kind.PROSE, "---", token)
            case "fence", _:
                code = f"{token.markup}{token.info}\n{token.content}{token.markup}"
                add(Kind.CODE, code, token)
            case "table_open", _:
                assert token.map
                start, end = token.map
                header = f"{row(start)}\n{row(start + 1)}"
                # The header and the first row are one block, so that neither is left alone.
                add(Kind.ROW, "\n".join(map(row, range(start, min(start + 3, end)))), token)
                blocks += (
                    Block(Kind.ROW, row(number), tuple(containers), tight=True, header=header)
                    for number in range(start + 3, end)
                )
    return blocks
