"""Plain semantic HTML to Markdown: its blocks, and the sections that they make."""

import re
from copy import deepcopy
from dataclasses import dataclass, field

from docsrag.convert import dom, grid
from docsrag.convert.dom import Element
from docsrag.convert.writing.escaping import settle
from docsrag.convert.writing.inline_markdown import Tags, write_inline, write_text
from docsrag.core.document import Heading, Section
from docsrag.core.syntax import code_span, fenced

_Path = tuple[tuple[Heading, str], ...]  # headings with their anchors

# Parsing removes control characters, which leaves this one free to mark where sections change.
_MARK = "\x02"
# Rules set this attribute on what holds headings that start no section, or only a nested one.
SCOPE = "data-docsrag-scope"
# On an `hr`, this gives what follows an anchor of its own, such as a PDF's page.
PLACE = "data-docsrag-place"
# This marks a word in a heading, such as "Beta", that is no part of its name.
BADGE = "data-docsrag-badge"
MAX_NESTING = 12
_NUMBER = re.compile("[0-9]{1,6}")
_NEXT_LINE = re.compile(r"\n(?=.)")
# In a cell these signs open no list or heading. Stars and underscores could still make emphasis.
_ESCAPED_OPENING = re.compile(r"^(\d*)\\(?=[-+#>=|.)])", re.M)
_OPENING_RULES = re.compile(r"\A(?:---(?:\n\n|\Z))++")
_NO_SECTIONS = {"li", "blockquote", "td", "closed"}
_STRUCK = ("s", "strike", "del")


@dataclass
class Rendering:
    sections: list[Section] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    title: str = ""
    places: dict[Element, int] = field(default_factory=dict)  # the section that each begins in


class Renderer:
    """Writes one tree."""

    def __init__(self, title: Element | None = None) -> None:
        self._title = title
        self.result = Rendering()
        self._events: list[tuple[Heading, str] | str] = []
        self._events_before: dict[Element, int] = {}

    def render(self, root: Element) -> Rendering:
        """The sections of a normalised tree."""
        path: _Path = ()
        outer: list[_Path] = []
        parts = self.blocks(root, frozenset()).split(_MARK)
        numbers = []  # of the section that follows each event
        for event, markdown in zip(["", *self._events], parts, strict=True):
            place = ""
            if isinstance(event, tuple):
                kept = len(outer[-1]) if outer else 0
                above = [entry for entry in path[kept:] if entry[0].level < event[0].level]
                path = (*path[:kept], *above, event)
            elif event == "open":
                outer.append(path)
            elif event == "close":
                path = outer.pop()
            else:
                place = event[1:]
            is_added = self._add_section(path, place, markdown, starts=isinstance(event, tuple))
            numbers.append(len(self.result.sections) - is_added)
        self.result.places = {element: numbers[n] for element, n in self._events_before.items()}
        return self.result

    def _add_section(self, path: _Path, place: str, markdown: str, *, starts: bool) -> bool:
        # A rule at a section's edge says nothing.
        markdown = _OPENING_RULES.sub("", markdown.strip("\n"))
        while markdown.endswith("\n\n---"):
            markdown = markdown.removesuffix("\n\n---")
        if not markdown:
            return False
        sections = self.result.sections
        headings = tuple(heading for heading, _ in path)
        if not starts and not place and sections and sections[-1].path == headings:
            markdown = f"{sections.pop().markdown}\n\n{markdown}"
        anchor = place or next((anchor for _, anchor in reversed(path) if anchor), "")
        sections.append(Section(headings, anchor, markdown))
        return True

    def _mark(self, event: tuple[Heading, str] | str) -> str:
        self._events.append(event)
        return _MARK

    def blocks(self, element: Element, tags: Tags) -> str:
        """An element's children as blocks; what stands between them makes paragraphs."""
        parts: list[str] = []
        run = write_text(element.text, tags)
        previous = ""
        for child in element:
            self._events_before[child] = len(self._events)
            if (tag := child.tag) in dom.BLOCKS:
                if run.strip():
                    parts.append(settle(run))
                block = self.block(child, str(tag), tags).strip("\n")
                # A list right under its item's first line keeps the item tight.
                tight = tag in ("ul", "ol") and element.tag == "li" and previous != tag
                lead = [part for part in parts if part] if tight else []
                if len(lead) == 1 and "\n" not in lead[0] and block.startswith(("- ", "1. ")):
                    parts, block = [], f"{lead[0]}\n{block}"
                parts.append(block)
                run, previous = "", str(tag)
            else:
                run += write_inline(child, tags)
            if tail := child.tail:
                run += write_text(tail, tags)
        if not parts:
            return settle(run)
        parts.append(settle(run))
        return "\n\n".join(filter(None, parts))

    def block(self, element: Element, tag: str, tags: Tags) -> str:
        if tag == "pre":
            return self._code(element, tags)
        if tag in dom.HEADINGS:
            return self._heading(element, tags)
        if tag in ("ul", "ol", "menu"):
            return self._list(element, tags)
        if tag == "table":
            return self._table(element, tags)
        if tag == "hr":
            place = element.get(PLACE)
            return self._mark(f"#{place}") if place else "" if tags & _NO_SECTIONS else "---"
        if tag == "blockquote" and (nested := self._nested(tags, tag)):
            quoted = self.blocks(element, nested)
            return quoted if "td" in tags else _with_quote_marks(quoted)
        scope = element.get(SCOPE)
        if scope == "nested" and not tags & _NO_SECTIONS:
            return self._mark("open") + self.blocks(element, tags) + self._mark("close")
        return self.blocks(element, tags | {scope} if scope else tags)

    def _code(self, pre: Element, tags: Tags) -> str:
        code = pre.text or ""
        return code_span(code.strip()) if "td" in tags else fenced(code, pre.get("lang", ""))

    def _heading(self, element: Element, tags: Tags) -> str:
        level = int(str(element.tag)[1])
        title = settle(write_inline(element, tags | {"_inline"}), starts_line=False)
        if not title or "td" in tags:
            return title
        # A last word of hashes would be read as the heading's closing mark.
        title = re.sub(r"(?<!\S)(?=#+$)", r"\\", title) if title.endswith("#") else title
        line = "#" * level + " " + title
        plain = _plain_text(element)
        if element is self._title:
            self.result.title = plain
        if tags & _NO_SECTIONS or not plain:
            return line
        self._events_before[element] = len(self._events) + 1
        return self._mark((Heading(level, plain), element.get("id", ""))) + line

    def _nested(self, tags: Tags, tag: str) -> Tags | None:
        """The context one list or quote further in, unless that is too deep to indent."""
        depth = sum(map(str.isdigit, tags))
        if depth >= MAX_NESTING:
            self.flaw("NESTING_FLATTENED")
            return None
        return tags | {tag, str(depth)}

    def _list(self, element: Element, tags: Tags) -> str:
        nested = self._nested(tags, "li")
        if not nested:
            return self.blocks(element, tags)
        start = element.get("start", "")
        number = int(start) if _NUMBER.fullmatch(start) else 1
        items = []
        for item in element:
            if _NUMBER.fullmatch(item.get("value", "")):
                number = int(item.get("value", ""))
            if body := self.blocks(item, nested):
                marker = f"{number}. " if element.tag == "ol" else "- "
                items.append(marker + _NEXT_LINE.sub("\n" + " " * len(marker), body))
            number += 1
        loose = any("\n\n" in item for item in items)
        return ("\n\n" if loose else "\n").join(items)

    def _table(self, table: Element, tags: Tags) -> str:
        rows, flaws = grid.rows(table)
        for flaw in flaws:
            self.flaw(flaw)
        written: dict[Element, str] = {}

        def cell(parts: tuple[Element, ...]) -> str:
            for part in parts:
                if part not in written:
                    text = _ESCAPED_OPENING.sub(r"\1", self.blocks(part, tags | {"td"}))
                    lines = text.replace("|", r"\|").split("\n")
                    written[part] = "<br>".join(filter(None, map(str.strip, lines)))
            return " / ".join(filter(None, (written[part] for part in parts)))

        texts = [list(map(cell, row)) for row in rows]
        if not any(map(any, texts)):
            return ""
        header, *body = texts
        lines = [header, ["---"] * len(header), *filter(any, body)]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def flaw(self, reason: str) -> None:
        if reason not in self.result.reasons:
            self.result.reasons.append(reason)


def _with_quote_marks(markdown: str) -> str:
    lines = markdown.strip(" \t\r\n").split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in lines) if any(lines) else ""


def _plain_text(heading: Element) -> str:
    """A heading's words for a breadcrumb, without its badges."""
    for line_break in heading.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    if any(part.get(BADGE) or part.tag in _STRUCK for part in heading.iterdescendants()):
        bare = deepcopy(heading)
        dom.drop_all(part for part in bare.iterdescendants() if part.get(BADGE))
        for struck in list(bare.iter(*_STRUCK)):
            dom.become(struck, "span", f"~~{dom.text(struck)}~~")
        heading = bare if dom.text(bare) else heading
    return dom.text(heading) or " ".join(i.get("alt", "") for i in heading.iter("img")).strip()
