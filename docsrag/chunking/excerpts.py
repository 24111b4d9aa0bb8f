"""Markdown in parts for a reader with a budget. Unlike a chunk, no part is ever too large.

So a code block is cut here too, and each of its parts has its own fence.
"""

from collections.abc import Iterator
from dataclasses import replace

from docsrag.chunking import BYTES_PER_TOKEN, prose
from docsrag.chunking.blocks import Block, Container, Kind, read_blocks, size
from docsrag.chunking.packing import pack

_LEAST_ROOM = 60  # bytes
_LONGEST_FENCE = 20  # characters of a line that opens one


def part_from(markdown: str, start: int, tokens: int) -> tuple[str, int]:
    """The part from this character on, and where the next begins, or 0 after the last."""
    room = max(tokens * BYTES_PER_TOKEN, _LEAST_ROOM)
    if not start and size(markdown) <= room:
        return markdown, 0
    blocks = read_blocks(markdown)
    opened = {item for block in blocks if block.start < start for item in block.containers}
    rest = [_from(block, start) for block in blocks if block.start + len(block.text) > start]
    # Only the blocks that can reach this part are packed.
    near = [block for block in rest if block.start < start + 2 * room] or rest[:1]
    parts = pack(_fitting(near, room), room, 0, opened=opened, is_strict=True)
    later = [part.start for part in parts[1:]] + [block.start for block in rest[len(near) :]]
    return parts[0].markdown if parts else "", later[0] if later else 0


def passages(markdown: str, tokens: int) -> Iterator[str]:
    """Each paragraph, list, table or code block, in parts if it has more tokens than these."""
    room = max(tokens * BYTES_PER_TOKEN, _LEAST_ROOM)
    groups: list[list[Block]] = []
    for block in read_blocks(markdown):
        if not (block.tight and groups):
            groups.append([])
        groups[-1].append(block)
    opened: set[Container] = set()
    for group in groups:
        parts = pack(_fitting(group, room), room, 0, opened=opened, is_strict=True)
        if parts[1:]:  # smaller parts let the reader have the best of several blocks
            parts = pack(_fitting(group, room // 2), room // 2, 0, opened=opened, is_strict=True)
        yield from (part.markdown for part in parts)
        opened |= {item for block in group for item in block.containers}


def _from(block: Block, start: int) -> Block:
    if start <= block.start:
        return block
    rest = block.text[start - block.start :]
    if block.kind is not Kind.CODE:
        return replace(block, kind=Kind.PROSE, text=rest, start=start, header="")
    opening = block.text.partition("\n")[0] + "\n"
    # The repeated first line counts as if it stood right before the rest.
    return replace(block, text=opening + rest, start=start - len(opening))


def _fitting(blocks: list[Block], room: int) -> list[Block]:
    """With no code block or row that is too large, as `pack` cuts only prose."""
    fitting = []
    for block in blocks:
        if block.indent > room // 8:
            block = replace(block, containers=())
        if size(block.header) > room // 2:
            block = replace(block, header="")
        whole = f"{block.header}\n{block.text}"
        if size(whole) + block.indent * (whole.count("\n") + 1) <= room:
            fitting.append(block)
        elif block.kind is Kind.CODE:
            fitting += _fenced_parts(block, room)
        else:
            fitting.append(replace(block, kind=Kind.PROSE, header=""))
    return fitting


def _fenced_parts(block: Block, room: int) -> Iterator[Block]:
    first_line, _, code = block.text.partition("\n")
    opening = first_line[:_LONGEST_FENCE]
    fence = "`" * (len(opening) - len(opening.lstrip("`")))
    limit = room - size(opening + fence) - 3 * block.indent - 2
    runs, used = [""], 0
    for line in code.removesuffix(fence).splitlines(keepends=True):
        for piece in prose.slices(line, limit):
            if runs[-1] and used + size(piece) > limit:
                runs.append("")
                used = 0
            runs[-1] += piece
            used += size(piece) + block.indent
    start, offset = block.start, block.start + len(first_line) + 1
    for run in runs:
        lines = run.removesuffix("\n")
        yield replace(block, text=f"{opening}\n{lines}\n{fence}", start=start)
        start = offset = offset + len(run)
