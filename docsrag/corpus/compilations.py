"""Pages that are made of many others, such as a manual on one page or as a PDF."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from docsrag.core.pages import StoredPage
from docsrag.core.text import letters_in, without_targets

FEWEST_PARTS = 4
_ENOUGH_PARTS = 10  # on a large site, where a long page may repeat a few old ones
_PROBES = 10
_MOST_OF_A_PAGE = 0.6
# Of a compilation's sentences, the share that other pages must have. A PDF breaks many of them.
_REPEATED, _REPEATED_IN_PDF = 0.8, 0.6
_SHORTEST_SENTENCE = 12  # in letters
_END = re.compile(r"[.!?] |[。\n|]")


@dataclass(frozen=True)
class Part:
    """A page that another may contain."""

    key: str
    size: int  # in tokens
    probes: frozenset[int]  # the hashes of a few of its sentences


def sentences_in(markdown: str) -> set[int]:
    """Their hashes, which are the same from HTML and from a PDF. Headings are left out."""
    lines = "\n".join(line for line in markdown.split("\n") if not line.startswith("#"))
    pieces = map(letters_in, _END.split(without_targets(lines)))
    return {hash(piece) for piece in pieces if len(piece) >= _SHORTEST_SENTENCE}


def as_part(key: str, size: int, markdown: str) -> Part:
    blocks = [block for block in markdown.split("\n\n") if not block.startswith("#")]
    sample = blocks[:: len(blocks) // _PROBES + 1]
    openings = (block.partition("\n")[0] if block[:3] != "```" else block for block in sample)
    return Part(key, size, frozenset(sentences_in("\n".join(openings))))


def is_compilation(
    record: StoredPage, pages: list[Part], markdown_of: Callable[[str], str]
) -> bool:
    """Whether it holds most of many pages, and little else.

    Pages that are near-copies of one another, as release notes are, count as one.
    """
    own, size = sentences_in(record.text), sum(record.sizes)
    held = [
        page
        for page in pages
        if page.size < size and len(page.probes & own) > _MOST_OF_A_PAGE * len(page.probes)
    ]
    many = min(max(FEWEST_PARTS, len(pages) // 10), _ENOUGH_PARTS)
    if len(held) < many:
        return False
    covered: set[int] = set()
    parts = 0
    for page in sorted(held, key=lambda page: -page.size):
        sentences = sentences_in(markdown_of(page.key))
        new = sentences - covered
        is_small_and_whole = 3 * page.size < size and sentences <= own
        parts += 2 * len(new) > len(sentences) or (is_small_and_whole and bool(new))
        covered |= sentences
    share = _REPEATED_IN_PDF if record.strategy == "pdf" else _REPEATED
    return parts >= many and len(own & covered) > share * len(own)
