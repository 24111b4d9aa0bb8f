"""After a user's pipeline has edited a page's chunks, all else that is stored follows their text.

What it took out of a chunk must not stay in the title, a breadcrumb, an anchor or the page's file.
"""

import re
from collections import Counter
from dataclasses import replace

from docsrag.chunking import estimate_tokens
from docsrag.chunking.joining import continuation
from docsrag.core.document import Chunk, Document, Heading, Section
from docsrag.core.syntax import fence_labels, without_section_line
from docsrag.core.text import words_in


def follow_edits(
    document: Document, edited: list[Chunk], max_tokens: int
) -> tuple[Document, list[Chunk]]:
    kept = [chunk for chunk in edited if chunk.text.strip()]
    whole_text = "\n".join(chunk.text for chunk in kept).casefold()
    words = set(words_in(whole_text))
    chunks: list[Chunk] = []
    places: Counter[object] = Counter()
    for chunk in kept:
        chunk = _with_names_of_text(chunk, whole_text)
        # Copies of a chunk, or headings that now read alike, still need ids of their own.
        repeats = places[chunk.path, chunk.position]
        places[chunk.path, chunk.position] += 1
        position = (*chunk.position, repeats) if repeats else chunk.position
        oversize = estimate_tokens(chunk.text) > max_tokens
        labels = fence_labels(chunk.text)
        # The pipeline has not seen these anchors, so one stays only if all its words have.
        inner = tuple(pair for pair in chunk.inner_anchors if words.issuperset(words_in(pair[0])))
        chunk = replace(chunk, position=position, inner_anchors=inner)
        chunks.append(replace(chunk, fence_labels=labels, oversize=oversize))
    title = document.about.title
    if chunks and not chunks[0].breadcrumb.startswith(title):
        title = chunks[0].breadcrumb.partition(" > ")[0]
    # The pipeline has not seen the author's name, so it is left out.
    about = replace(document.about, title=title, author="")
    return replace(document, about=about, sections=_sections(chunks)), chunks


def _with_names_of_text(chunk: Chunk, whole_text: str) -> Chunk:
    """With the breadcrumb of its `Section:` line or, if that is gone, the names that remain."""
    old = chunk.breadcrumb.split(" > ")
    line = chunk.text.removesuffix(without_section_line(chunk.text))
    new = line[len("Section: ") :].strip().split(" > ")
    if not line or len(new) != len(old):
        new = [name if name.casefold() in whole_text else "…" for name in old]
    if new == old:
        return chunk
    # The breadcrumb may have the title before the headings, so they are matched from the end.
    pairs = zip(reversed(chunk.path), reversed(new[: len(new) - chunk.terms]), strict=False)
    path = tuple(reversed([Heading(heading.level, name) for heading, name in pairs]))
    # An anchor is often made of its heading's words, so it goes if one of those has.
    names = set(re.findall(r"\w+", chunk.breadcrumb.casefold()))
    lost = names - set(re.findall(r"\w+", " ".join(new).casefold()))
    anchor = "" if any(word in chunk.anchor.casefold() for word in lost) else chunk.anchor
    return replace(chunk, breadcrumb=" > ".join(new), path=path, anchor=anchor)


def _sections(chunks: list[Chunk]) -> list[Section]:
    sections: list[Section] = []
    previous = ""
    for chunk in chunks:
        body = without_section_line(chunk.text)
        if sections and sections[-1].path == chunk.path:
            markdown = sections[-1].markdown + continuation(previous, body)
            sections[-1] = replace(sections[-1], markdown=markdown)
        else:
            sections.append(Section(chunk.path, chunk.anchor, body))
        previous = body
    return sections
