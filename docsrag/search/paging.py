"""A long Markdown text in parts that each fit a budget, and each stand by themselves."""

from docsrag.chunking import BYTES_PER_TOKEN
from docsrag.core.syntax import FENCE, FenceTracker

_LONGEST_FENCE = 30  # bytes of a line that opens or closes one


def part_of(markdown: str, start: int, tokens: int) -> tuple[str, int]:
    """The part from this character on, and where the next begins, or 0 after the last.

    It ends after a block if it can, or else after a line. A fence that is cut is closed, and
    opened again in the next part.
    """
    opening = _open_fence(markdown[:start])
    opening = opening and f"{opening[:_LONGEST_FENCE]}\n"
    room = max(tokens * BYTES_PER_TOKEN - len(opening.encode()), 2 * _LONGEST_FENCE)
    if len(rest := markdown[start : start + room + 1].encode()) <= room:
        return opening + rest.decode(), 0
    window = rest[: room - _LONGEST_FENCE].decode(errors="ignore")
    end = start + _best_end(opening, window)
    text = opening + markdown[start:end].rstrip("\n")
    if cut := FENCE.match(_open_fence(text)):
        margin = "".join(char if char == ">" else " " for char in cut[1])
        text += f"\n{margin}{cut[2]}"[:_LONGEST_FENCE]
    return text, end


def _open_fence(markdown: str) -> str:
    """The first line of the code block that the text ends in, or nothing."""
    fences, opening = FenceTracker(), ""
    for line in markdown.removesuffix("\n").split("\n"):
        count = fences.count
        fences.is_code(line)
        opening = line if fences.count > count else opening
    return opening if fences.fence else ""


def _best_end(opening: str, window: str) -> int:
    fences, position, after_block, after_line = FenceTracker(), 0, 0, 0
    fences.is_code(opening.rstrip("\n"))
    follows_heading = False
    for line in window.split("\n")[:-1]:
        is_code = fences.is_code(line)
        after_line = position = position + len(line) + 1
        if not is_code and not line and not follows_heading:
            after_block = position
        follows_heading = line.startswith("#") and not is_code
    ends = (after_block, after_line, window.rfind(" ") + 1)
    return next((end for end in ends if 2 * end > len(window)), len(window))
