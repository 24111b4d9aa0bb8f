"""A Document in, chunks out."""

import re
from collections import Counter
from collections.abc import Iterator

from docsrag.chunking.blocks import read_blocks, size
from docsrag.chunking.packing import pack
from docsrag.core.document import Chunk, Document, Heading, Section
from docsrag.core.syntax import HEADING_LINE, fence_labels

BYTES_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)


def chunk(document: Document, max_tokens: int = 500, overlap_tokens: int = 50) -> list[Chunk]:
    budget = max_tokens * BYTES_PER_TOKEN
    chunks = []
    for section, occurrence, markdown in _with_riding_headings(document.sections):
        breadcrumb = _breadcrumb(document.about.title, section.path)
        header = f"Section: {_shortened(breadcrumb, budget // 4)}\n\n"
        room = budget - size(header)
        overlap = overlap_tokens * BYTES_PER_TOKEN
        fits = size(markdown) <= room
        for index, body in enumerate(
            [markdown] if fits else pack(read_blocks(markdown), room, overlap)
        ):
            place = section.path, section.anchor, (occurrence, index)
            labels = fence_labels(body)
            chunks.append(Chunk(header + body, breadcrumb, *place, labels, size(body) > room))
    return chunks


def _breadcrumb(title: str, path: tuple[Heading, ...]) -> str:
    """The page's title, and then the headings."""
    names = [heading.text for heading in path]
    return " > ".join(names if names[:1] == [title] else [title, *names])


def _with_riding_headings(sections: list[Section]) -> Iterator[tuple[Section, int, str]]:
    """Each section that has text, led by the bare headings that came before it."""
    seen: Counter[tuple[Heading, ...]] = Counter()
    parts: list[str] = []
    for section in sections:
        parts.append(section.markdown)
        if not HEADING_LINE.fullmatch(section.markdown) or section is sections[-1]:
            yield section, seen[section.path], "\n\n".join(parts)
            parts = []
        seen[section.path] += 1


def _shortened(breadcrumb: str, limit: int) -> str:
    """The start and, as it says most, the end of a breadcrumb that is too long."""
    data = breadcrumb.encode()
    if len(data) <= limit:
        return breadcrumb
    head = data[: limit // 3].decode(errors="ignore")
    tail = data[-(limit - limit // 3 - size(" … ")) :].decode(errors="ignore")
    return re.sub(r" \S{0,20}$", "", head) + " … " + re.sub(r"^\S{0,20} ", "", tail)
