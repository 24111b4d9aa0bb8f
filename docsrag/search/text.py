"""A chunk's text as it is embedded, or shown: its words, without link targets."""

import re
from typing import Any

from docsrag.core.syntax import CODE_SPAN, LINK_TARGET, FenceTracker, without_section_line

RowFields = dict[str, Any]

# About one token of a WordPiece model each, and seldom less.
_PIECE = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|[^\W\d_\u3040-\ud7af]{1,2}|\S")
_MARKUP = re.compile(r"^[> ]*`{3,}.*$|^[> ]*#{1,6} |^[> ]+|^\|[ |-]+$|\*\*|[`\\]", re.M)
_LINK = re.compile(r"!?\[((?:[^\[\]]|\[[^\[\]]*\])*+)\]\([a-z][a-z0-9+.-]*:[^\s()]*\)")
_CODE_OR_LINK = re.compile(
    CODE_SPAN + r"|!?\[(?P<label>(?:\\.|[^\[\]]|\[[^\[\]]*\])*+)\]\([a-z][a-z0-9+.-]*:[^\s()]*\)"
)
# Small models are trained on passages of this many tokens, and some read no more.
WINDOW = 100
_CONTEXT = 28


def without_links(markdown: str) -> str:
    """Each link and image as its words alone. Code stays as it is."""
    if "](" not in markdown:
        return markdown
    fences = FenceTracker()
    lines = markdown.split("\n")
    return "\n".join(line if fences.is_code(line) else _unlinked(line) for line in lines)


def _unlinked(line: str) -> str:
    def words(found: re.Match[str]) -> str:
        return found[0] if found["ticks"] is not None else _unlinked(found["label"])

    return _CODE_OR_LINK.sub(words, line) if "](" in line else line


def plain(markdown: str) -> str:
    text = LINK_TARGET.sub("", _LINK.sub(r"\1", markdown))
    return re.sub(r"\n\s+", "\n", _MARKUP.sub("", text)).strip()


def body_of(row: RowFields) -> str:
    return plain(without_section_line(row["markdownChunk"]))


def passages(row: RowFields) -> list[str]:
    """The chunk in windows that a small model reads whole, each under the end of its breadcrumb."""
    crumb = row["sectionBreadcrumb"]
    starts = [piece.start() for piece in _PIECE.finditer(crumb)]
    context = crumb[starts[-_CONTEXT] :] if len(starts) > _CONTEXT else crumb
    body = body_of(row)
    starts = [piece.start() for piece in _PIECE.finditer(body)] or [0]
    count = -(-len(starts) // WINDOW)
    cuts = [0, *(_boundary(body, starts[n * len(starts) // count]) for n in range(1, count))]
    ends = [*cuts[1:], len(body)]
    return [f"{context}\n{body[start:end].strip()}" for start, end in zip(cuts, ends, strict=True)]


def count_of_passages(row: RowFields) -> int:
    return -(-len(_PIECE.findall(body_of(row))) // WINDOW) or 1


def _boundary(text: str, near: int) -> int:
    """The end of a sentence or line close to a place, or else the place."""
    start = max(near - 60, 0)
    ends = [
        found.end() + start for found in re.finditer(r"[.!?:] |[\n。]", text[start : near + 60])
    ]
    return min(ends, key=lambda end: abs(end - near), default=near)
