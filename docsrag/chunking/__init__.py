"""A Document in, chunks out."""

import re
from collections import Counter
from collections.abc import Iterator

from docsrag.chunking.blocks import read_blocks, size
from docsrag.chunking.packing import Packed, pack
from docsrag.core.document import Chunk, Document, Heading, Section
from docsrag.core.syntax import HEADING_LINE, fence_labels

BYTES_PER_TOKEN = 4
_HEADER = "Section: {}\n\n"
_CHUNKS_BETWEEN_ANCHORS = 50  # how far to look for the next one's words


def estimate_tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)


def chunk(document: Document, max_tokens: int = 500, overlap_tokens: int = 50) -> list[Chunk]:
    budget = max_tokens * BYTES_PER_TOKEN
    chunks = []
    for parts, occurrence in _with_riding_headings(document.sections):
        section, markdown = parts[-1], "\n\n".join(part.markdown for part in parts)
        breadcrumb = breadcrumb_of(document.about.title, [h.text for h in section.path])
        longest = budget // 4  # of the breadcrumb in a header
        room = budget - size(_HEADER.format(_shortened(breadcrumb, longest)))
        overlap = overlap_tokens * BYTES_PER_TOKEN
        packed = [Packed(markdown, [])]
        if size(markdown) > room:
            packed = pack(read_blocks(markdown), room, overlap)
        if any(part.terms for part in packed):  # a longer header has to name them
            room -= budget // 16
            packed = pack(read_blocks(markdown), room, overlap)
        inner = _inner_anchors(parts, [part.markdown for part in packed])
        for index, (body, terms, _) in enumerate(packed):
            crumb = " > ".join([breadcrumb, *terms])
            limit = budget - room - size(_HEADER.format("")) if terms else longest
            text = _HEADER.format(_shortened(crumb, limit)) + body
            made = Chunk(
                text,
                breadcrumb=crumb,
                path=section.path,
                anchor=section.anchor,
                position=(occurrence, index),
                fence_labels=fence_labels(body),
                oversize=size(text) > budget,
                inner_anchors=tuple(inner[index]),
                terms=len(terms),
            )
            chunks.append(made)
    return chunks


def _inner_anchors(parts: list[Section], bodies: list[str]) -> list[list[tuple[str, int]]]:
    """For each chunk of a section, the anchors in it. A bare heading has no row to name its own."""
    found: list[list[tuple[str, int]]] = [[] for _ in bodies]
    for bare in parts[:-1]:
        names = [bare.anchor, *(name for name, _ in bare.inner_anchors)]
        found[0] += ((name, len(bare.path)) for name in names if name)
    at = 0
    for name, words in parts[-1].inner_anchors:
        near = range(at, min(at + _CHUNKS_BETWEEN_ANCHORS, len(bodies)))
        at = next((index for index in near if words in bodies[index]), at)
        found[at].append((name, len(parts[-1].path)))
    return found


def breadcrumb_of(title: str, names: list[str]) -> str:
    """The page's title, and then the headings."""
    return " > ".join(names if names[:1] == [title] else [title, *names])


def _with_riding_headings(sections: list[Section]) -> Iterator[tuple[list[Section], int]]:
    """Each section that has text, led by the bare headings that came before it."""
    seen: Counter[tuple[Heading, ...]] = Counter()
    parts: list[Section] = []
    for section in sections:
        parts.append(section)
        if not HEADING_LINE.fullmatch(section.markdown) or section is sections[-1]:
            yield parts, seen[section.path]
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
