"""Fill chunks with blocks, breaking where the text holds together least."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from docsrag.chunking import prose
from docsrag.chunking.blocks import Block, Container, Kind, size
from docsrag.core.syntax import escape_line_starts

# The title of a tab, callout, term or file.
_LABEL = re.compile(r"\*\*[^*\n]{1,200}\*\*")
_TERM = re.compile(r"\*\*((?:[^*\n\]]|\](?!\()){1,80})\*\*|`([^`\n]{1,80})`")


class Bond(IntEnum):
    """How firmly a piece holds to the one before it."""

    NONE = 0
    GROUP = 1  # one paragraph, list item, callout or table, which a chunk could hold whole
    SENTENCE = 2
    INTRODUCTION = 3
    HEADING = 4


@dataclass
class Piece:
    """A block, or a part of a paragraph: the least that a chunk takes."""

    block: Block
    text: str
    bond: Bond = Bond.NONE
    offset: int = 0  # in the block's text


class Draft:
    """The Markdown of one chunk, as pieces are added to it."""

    def __init__(self, opened: set[Container]) -> None:
        self.text = ""
        self._last: Block | None = None
        # A list item that began in an earlier chunk no longer indents its blocks.
        self._earlier = opened

    def add(self, piece: Piece) -> None:
        block, last = piece.block, self._last
        is_nested = block.containers or (last and last.containers)
        if block is last:
            self.text += piece.text.replace("\n", "\n" + self._margin(block))
        elif is_nested:
            self.text = "\n".join(self._nested_lines(piece))
        else:
            gap = "" if not last else "\n" if block.tight else "\n\n"
            self.text += gap + self._opening(piece)
        self._last = block

    def _opening(self, piece: Piece) -> str:
        """The text of the first piece that this chunk has of a block."""
        block = piece.block
        if block.header and not self._last:
            return f"{block.header}\n{piece.text}"
        if block.kind in (Kind.CODE, Kind.ROW) or block.text.startswith(piece.text):
            return piece.text
        return escape_line_starts(piece.text)

    def _shown(self, block: Block) -> list[Container]:
        return [c for c in block.containers if c.is_quote or c not in self._earlier]

    def _margin(self, block: Block) -> str:
        return "".join([container.rest for container in self._shown(block)])

    def _nested_lines(self, piece: Piece) -> list[str]:
        """The text so far, and then the piece with the marks of its lists and quotes."""
        block, shown = piece.block, self._shown(piece.block)
        before = self._last.containers if self._last else ()
        first, *others = self._opening(piece).split("\n")
        lines = ["".join([c.rest if c in before else c.first for c in shown]) + first]
        if others:
            margin = self._margin(block)
            lines += [margin + line if line else margin.rstrip() for line in others]
        if not self._last:
            return lines
        unindented = before[-1:] and before[-1] in self._earlier and not block.header
        if block.tight and not unindented:
            return [self.text, *lines]
        return [self.text, "".join([c.rest for c in shown if c in before]).rstrip(), *lines]


class Packed(NamedTuple):
    markdown: str
    terms: list[str]  # of the list items that began in an earlier chunk, and go on in this one
    start: int = 0  # in the Markdown that was cut


def pack(
    blocks: list[Block],
    room: int,
    overlap: int,
    *,
    opened: Iterable[Container] = (),
    is_strict: bool = False,
) -> list[Packed]:
    """`opened` are the items that began before the blocks.

    With `is_strict`, a title stays with its block only where both fit, and no mark is added.
    """
    terms = _terms(blocks)
    pieces = list(_pieces(blocks, room, is_strict))
    _bind(pieces, room)
    chunks: list[Packed] = []
    opened = set(opened)
    taken: list[Piece] = []
    start = 0
    while start < len(pieces):
        end = _break(pieces, start, [], opened, room, is_strict)
        lead = _overlap(taken, pieces, start, end, opened, room, overlap) if overlap else []
        if lead:
            end = _break(pieces, start, lead, opened, room, is_strict)
        taken = pieces[start:end]
        resumed = [terms[c] for c in taken[0].block.containers if c in opened and c in terms]
        position = taken[0].block.start + taken[0].offset
        chunks.append(Packed(_written(lead + taken, opened), resumed, position))
        opened.update(container for piece in taken for container in piece.block.containers)
        start = end
    return chunks


def _terms(blocks: list[Block]) -> dict[Container, str]:
    """For each list item that opens with a term in bold or in code, its words."""
    openings = {block.containers[-1]: block.text for block in reversed(blocks) if block.containers}
    found = ((item, _TERM.match(text)) for item, text in openings.items() if not item.is_quote)
    return {item: re.sub(r"[`\\]", "", term[1] or term[2]) for item, term in found if term}


def _written(pieces: list[Piece], opened: set[Container]) -> str:
    draft = Draft(opened)
    for piece in pieces:
        draft.add(piece)
    return re.sub(r"\n[> ]*\Z", "", draft.text).rstrip()


def _cost(piece: Piece) -> int:
    """The bytes that a piece adds to a chunk, at most."""
    margins = piece.block.indent * piece.text.count("\n")
    return size(piece.text) + margins + (0 if piece.text != piece.block.text else _gap(piece.block))


def _gap(block: Block) -> int:
    return block.indent + (1 if block.tight else 2)


def _pieces(blocks: list[Block], room: int, is_strict: bool) -> Iterator[Piece]:
    headings = 0  # bytes of the headings that must stay with this block
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        whole = Piece(block, block.text)
        limit = max(room - headings, room // 4)
        introduces = following and following.kind is Kind.CODE and block.kind is Kind.PROSE
        if block.kind in (Kind.CODE, Kind.ROW) or (_cost(whole) <= limit and not introduces):
            yield whole
        else:
            limit -= 2 * _gap(block)
            offset = 0
            for sentence in prose.sentences(block.text):
                words = prose.words(sentence, limit, adds_marks=not is_strict)
                for number, part in enumerate([sentence] if size(sentence) <= limit else words):
                    yield Piece(block, part, Bond.SENTENCE if number else Bond.NONE, offset)
                    offset += len(part)
        headings = headings + _cost(whole) if block.kind is Kind.HEADING else 0


def _bind(pieces: list[Piece], room: int) -> None:
    groups: dict[object, list[int]] = defaultdict(list)
    table = None
    for index, piece in enumerate(pieces):
        block = piece.block
        table = table if block.header else block
        for group in (table, *block.containers):
            groups[group].append(index)
    offsets = [0, *accumulate(map(_cost, pieces))]
    for first, *others in groups.values():
        if others and offsets[others[-1] + 1] - offsets[first] <= room:
            for index in others:
                pieces[index].bond = max(pieces[index].bond, Bond.GROUP)
    for before, piece in pairwise(pieces):
        if before.block is piece.block:
            continue
        if before.block.kind is Kind.HEADING:
            piece.bond = Bond.HEADING
        elif _LABEL.fullmatch(before.block.text):
            piece.bond = Bond.INTRODUCTION
        elif before.block.kind is Kind.PROSE and piece.block.kind is Kind.CODE:
            # Indentation falls away at a chunk's start, so only the break can tell if both fit.
            if size(before.text) + size(piece.text) <= room:
                piece.bond = Bond.INTRODUCTION
        elif before.block.kind is Kind.PROSE and before.text.endswith((":", "：")):
            piece.bond = max(piece.bond, Bond.GROUP)


def _break(
    pieces: list[Piece],
    start: int,
    lead: list[Piece],
    opened: set[Container],
    room: int,
    is_strict: bool,
) -> int:
    """Where the chunk that begins at `start` ends."""
    draft = Draft(opened)
    for piece in lead:
        draft.add(piece)
    for end in range(start, len(pieces)):
        draft.add(pieces[end])
        if size(draft.text) > room and size(draft.text.rstrip()) > room:
            break
    else:
        return len(pieces)
    block = pieces[end].block
    only_titles = not is_strict and all(
        piece.block.kind is Kind.HEADING
        or (_LABEL.fullmatch(piece.text) and size(block.text) > room)
        for piece in pieces[start:end]
    )
    if end == start or (only_titles and block.kind in (Kind.CODE, Kind.ROW)):
        return end + 1
    return min(range(end, start, -1), key=lambda index: pieces[index].bond)


def _overlap(
    taken: list[Piece],
    pieces: list[Piece],
    start: int,
    end: int,
    opened: set[Container],
    room: int,
    overlap: int,
) -> list[Piece]:
    """The end of the last chunk's prose, as far as it pushes nothing apart in this one."""
    if not taken or taken[-1].block.kind is not Kind.PROSE:
        return []
    block, first = taken[-1].block, pieces[start].block
    if first is not block and (block.containers or first.kind is Kind.HEADING):
        return []
    loose = Bond.SENTENCE if pieces[start].bond is Bond.SENTENCE else Bond.NONE
    together = next((i for i in range(start + 1, end) if pieces[i].bond <= loose), end)
    if together < len(pieces) and pieces[together].bond is Bond.SENTENCE:
        together = start + 1
    needed = pieces[start:together]
    spare = room - size(_written(needed, opened)) - 2 * _gap(block) - 2
    text = "".join(piece.text for piece in taken if piece.block is block)
    lead = [Piece(block, prose.tail(text, min(overlap, spare)))]
    return lead if lead[0].text and size(_written(lead + needed, opened)) <= room else []
