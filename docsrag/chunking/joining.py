"""Chunks back into the text that they were cut from."""

import re

_SHORTEST_OVERLAP = 10
# A chunk may indent, quote or escape the words that it repeats otherwise than the last one did.
_LAYOUT = re.compile(r"[\s>\\]+")
_TABLE_HEAD = re.compile(r"[> ]*(\|.*\|)\n[> ]*\|( --- \|)+(?=\n)")
_NO_PROSE = re.compile(r"[> ]*(#{1,6} |```|\||- |\d+\. )")


def continuation(earlier: str, chunk: str) -> str:
    """What a chunk adds to the earlier text of its section, with the space that parts them.

    It leaves out the prose that overlaps, and the head of a table that goes on.
    """
    if head := _TABLE_HEAD.match(chunk):
        above = next((m[1] for m in [*_TABLE_HEAD.finditer(earlier)][-1:]), "")
        if above == head[1] and earlier.endswith("|"):
            return chunk[head.end() :]
    elif not _NO_PROSE.match(chunk) and not earlier.endswith("```"):
        opening = re.split(r"\n[> ]*\n", chunk, maxsplit=1)[0]
        letters = _LAYOUT.sub("", opening)
        ending = _LAYOUT.sub("", earlier[-4 * len(opening) :])
        sizes = (len(letters), *range(min(len(letters), len(ending)), _SHORTEST_OVERLAP, -1))
        if size := next((size for size in sizes if ending.endswith(letters[:size])), 0):
            repeated = re.match(rf"(?:[\s>\\]*+[^\s>\\]){{{size}}}", chunk)
            if repeated and (rest := chunk[repeated.end() :]):
                return rest
    return f"\n\n{chunk}"
