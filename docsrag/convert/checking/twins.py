"""Choosing between a page and its Markdown twin."""

from collections import defaultdict, deque
from dataclasses import fields, replace

from docsrag.convert.checking.agreement import compare
from docsrag.core.document import About, Document
from docsrag.core.text import without_targets, words_in

TWIN_UNRELATED = "TWIN_UNRELATED"

# Pages repeat labels and captions that twins leave out, so equals are not quite equal.
_ENOUGH = 0.8


def better_of(page: Document, html: str, twin: Document, markdown: str) -> Document:
    """The twin, with what only the page can tell, unless it lacks something that the page has."""
    page = replace(
        page, about=replace(page.about, metadata=twin.about.metadata | page.about.metadata)
    )
    differences = compare(page, html, twin, markdown)
    if differences.is_unrelated:
        return replace(page, reasons=[*page.reasons, TWIN_UNRELATED])
    if differences.lacking or differences.has_other_numbers or is_shorter(twin, page):
        return replace(page, reasons=[*page.reasons, "TWIN_POORER"])
    anchors: dict[str, deque[str]] = defaultdict(deque)
    for path, anchor in dict.fromkeys((s.path, s.anchor) for s in page.sections if s.path):
        anchors[path[-1].text].append(anchor)
    real = {
        place: anchors[place[0][-1].text].popleft()
        for place in dict.fromkeys((s.path, s.anchor) for s in twin.sections if s.path)
        if anchors[place[0][-1].text]
    }
    inner: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for section in page.sections:
        inner[section.anchor] += section.inner_anchors
    sections = []
    for section in twin.sections:
        anchor = real.get((section.path, section.anchor)) or section.anchor
        # Links to the page may use its own anchors, or those that the twin's headings would have.
        guessed = [(section.anchor, "")] if section.anchor not in ("", anchor) else []
        others = (*section.inner_anchors, *guessed, *inner.pop(anchor, ()))
        sections.append(replace(section, anchor=anchor, inner_anchors=others))
    declared = {
        f.name: getattr(page.about, f.name) or getattr(twin.about, f.name) for f in fields(About)
    }
    if any(section.path and section.path[0].level == 1 for section in sections):
        declared["title"] = twin.about.title
    return replace(twin, sections=sections, about=About(**declared), platform=page.platform)


def is_shorter(copy: Document, page: Document) -> bool:
    return _words(copy) < _ENOUGH * _words(page) or _fences(copy) < _ENOUGH * _fences(page)


def _words(document: Document) -> int:
    return len(words_in(without_targets(document.markdown)))


def _fences(document: Document) -> int:
    return document.markdown.count("```")
