"""A manual or man page that is prose in a `pre`, as text with sections."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, islice
from textwrap import dedent

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.rules import plain_text
from docsrag.convert.rules.plain_text import Block, Kind, Line

_Mark = tuple[int, int, str]  # where a link starts and ends, and its target
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(\w+)")
_NO_LANGUAGE = ("text", "none", "plain", "plaintext", "default")
_LONGEST_EXAMPLE = 8000
_RUNNING_HEAD = re.compile(r"(\S+\(\w{1,5}\))( {3}.*\1)?")
_TAGS = {Kind.PROSE: "p", Kind.TERM: "dt"}
_SHORTEST_MANUAL = 600
_LONG_BLOCK = 3000
_MOSTLY_PROSE = 0.6
_PARTLY_PROSE = 0.2


def rewrite(content: Content) -> None:
    """Long prose, or any prose on a page that is little else; an example stays in its fence."""
    if content.authored:
        return
    unlabelled = [pre for pre in content.root.iter("pre") if not _is_marked_as_code(pre)]
    sizes = {pre: len(dom.raw_text(pre)) for pre in unlabelled}
    if sum(sizes.values()) <= _SHORTEST_MANUAL:
        return
    written = sum(map(len, content.sentences.values()))
    is_manual = sum(sizes.values()) > 3 * written
    headed = len(list(content.root.iter(*dom.HEADINGS))) > 2  # the page has its own
    read = {
        pre: plain_text.read_blocks(_text_of(pre), has_headings=is_manual and not headed)
        for pre in unlabelled
        if is_manual or sizes[pre] > _LONG_BLOCK
    }
    shares = {pre: plain_text.prose_share(blocks) for pre, blocks in read.items()}
    prose = sum(share * sizes[pre] for pre, share in shares.items())
    is_manual = is_manual and prose > max(_SHORTEST_MANUAL, written)
    for pre, share in shares.items():
        long = sizes[pre] > _LONG_BLOCK
        # Within a manual, a long stretch with many tables and examples is still better in pieces.
        least = _PARTLY_PROSE if is_manual and long else _MOSTLY_PROSE
        if (is_manual or long) and share >= least and not plain_text.is_program(_text_of(pre)):
            _replace(content, pre, read[pre])


def _is_marked_as_code(pre: Element) -> bool:
    """The `pre` has a language. The language "text" is the author's choice too, up to a length."""
    near = [pre, *pre.iterchildren("code"), *islice(pre.iterancestors(), 2)]
    names = [element.get("data-lang") or element.get("data-language") for element in near]
    names += _LANGUAGE.findall(" ".join(element.get("class", "") for element in near))
    if (language := next(filter(None, names), "")) in _NO_LANGUAGE:
        return len(dom.raw_text(pre)) < _LONGEST_EXAMPLE
    return bool(language) or dom.inside(pre, "pre") or dom.has(pre, "div", "li")


def _text_of(pre: Element) -> str:
    """With a newline for each `br`."""
    if not dom.has(pre, "br"):
        return dom.raw_text(pre)
    parts = [pre.text or ""]
    for child in pre:
        parts += "\n" if child.tag == "br" else _text_of(child), child.tail or ""
    return "".join(parts)


def _replace(content: Content, pre: Element, blocks: list[Block]) -> None:
    text = _text_of(pre)
    links: list[_Mark] = []
    names: list[tuple[int, str]] = []
    _find_marks(pre, 0, links, names)
    writer = _Writer(text, sorted(links), names)
    dom.become(pre, "div", id=pre.get("id", ""))
    for head in filter(_is_running_head, blocks):
        content.account.record("a running head", head.lines[0].text)
    for item in (block.lines[0] for block in blocks if block.kind is Kind.ITEM):
        content.account.record(
            "an item's bullet", text[max(item.start - 80, 0) : item.start].rsplit(None, 1)[-1]
        )
    pre.extend(list(writer.elements([block for block in blocks if not _is_running_head(block)])))


def _is_running_head(block: Block) -> bool:
    """`LS(1)   User Commands   LS(1)`, at the top and the foot of a man page."""
    first, *others = block.lines
    at_edge = first.indent == 0 or first.indent > 30
    return at_edge and not others and bool(_RUNNING_HEAD.fullmatch(first.text[:200]))


def _find_marks(
    element: Element, start: int, links: list[_Mark], names: list[tuple[int, str]]
) -> int:
    """Collect the places of the links and the anchors, and return where the element's text ends."""
    end = start + len(element.text or "") + (element.tag == "br")
    for child in element:
        if name := anchors.name_of(child):
            names.append((end, name))
        end = _find_marks(child, end, links, names) + len(child.tail or "")
    if element.tag == "a" and element.get("href", "#") != "#":
        links.append((start, end, element.get("href", "")))
    return end


class _Writer:
    def __init__(self, text: str, links: list[_Mark], names: list[tuple[int, str]]) -> None:
        self._links, self._names = links, names
        # A typesetter that fills lines with spaces also breaks words at their ends.
        self._hyphenates = len(re.findall(r"[a-z]  [a-z]", text)) > len(text) / 1000
        self._compounds = set(re.findall(r"\b(\w++)-(?=(\w++))", text))

    def elements(self, blocks: list[Block]) -> Iterator[Element]:
        """What is indented under a term belongs to it."""
        terms: Element | None = None
        term_indent = 0
        for kind, run in groupby(blocks, lambda block: block.kind):
            for block, element in self._of_kind(kind, list(run)):
                indent = block.lines[0].indent
                if kind is Kind.TERM:
                    if terms is None:
                        yield (terms := dom.make("dl"))
                    terms.extend([element, dom.make("dd")])
                    term_indent = indent
                elif terms is not None and indent > term_indent and kind is not Kind.HEADING:
                    terms[-1].append(element)
                else:
                    terms = None
                    yield element

    def _of_kind(self, kind: Kind, run: list[Block]) -> Iterator[tuple[Block, Element]]:
        if kind is Kind.CODE:
            lines = ("\n".join(" " * x.indent + x.text for x in block.lines) for block in run)
            yield run[0], dom.make("pre", dedent("\n\n".join(lines)))
        elif kind is Kind.ITEM:
            yield run[0], dom.make("ul", "", *(self._inline("li", block.lines) for block in run))
        else:
            for block in run:
                tag = _TAGS.get(kind, f"h{min(block.level + 1, 6)}")
                yield block, self._inline(tag, block.lines)

    def _inline(self, tag: str, lines: list[Line]) -> Element:
        element = dom.make(tag)
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            text, joint = self._ending(line, following)
            done = 0
            for start, end, target in self._links_in(line):
                start, end = max(start - line.start, done), min(end - line.start, len(text))
                element.append(dom.make("span", text[done:start]))
                element.append(dom.make("a", text[start:end], href=target))
                done = max(start, end)
            element.append(dom.make("span", text[done:] + joint))
        if tag != "p":
            element.set("id", self._anchor_on(lines[0]))
        return element

    def _anchor_on(self, line: Line) -> str:
        first = bisect_left(self._names, (line.start - line.indent - 1, ""))
        place, name = self._names[first] if first < len(self._names) else (0, "")
        return name if place < line.start + len(line.text) else ""

    def _ending(self, line: Line, following: Line | None) -> tuple[str, str]:
        """The line's text, and what joins it to the next."""
        broken = re.search(r"(\w+)[-‐]$", line.text[-40:])
        rest = re.match(r"\w+", following.text) if following else None
        if not broken or not rest:
            unspaced = following and min(line.text[-1:], following.text[:1]) >= "\u2e80"
            return line.text, " " if following and not unspaced else ""
        is_compound = not self._hyphenates or (broken[1], rest[0]) in self._compounds
        return line.text if is_compound else line.text[:-1], ""

    def _links_in(self, line: Line) -> list[_Mark]:
        first = max(bisect_left(self._links, (line.start, 0, "")) - 1, 0)
        last = bisect_left(self._links, (line.start + len(line.text), 0, ""))
        return [link for link in self._links[first:last] if link[1] > line.start]
