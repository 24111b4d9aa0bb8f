"""Lines back into the paragraphs, lists, code blocks and tables that they were."""

import re
from collections import Counter
from itertools import groupby, pairwise

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.pdf.lines import Line, Word
from docsrag.convert.writing.render import PLACE

_BULLET = re.compile(r"[•◦▪‣●■·∙*–-]|(\d{1,2})[.)]")
_SENTENCE_END = (".", ":", "!", "?", "。")


def to_tree(lines: list[Line]) -> Element:
    root = dom.make("div")
    page = 0
    vocabulary = {word.text.lower().strip(".,;:()") for line in lines for word in line.words}
    for block in _blocks(lines):
        first = block[0]
        if first.level:
            root.append(dom.make(f"h{first.level}", first.text, id=f"page={first.page}"))
        elif first.page != page:
            root.append(dom.make("hr", **{PLACE: f"page={first.page}"}))
        page = first.page
        if first.table:
            root.append(_table(first.table))
        elif first.is_code and not first.level:
            root.append(dom.make("pre", _code(block)))
        elif not first.level:
            _add_prose(root, block, vocabulary)
    return root


def _table(rows: list[list[str]]) -> Element:
    """A PDF does not mark a header, and nearly every ruled table opens with one."""
    head, *body = (dom.make("tr", "", *(dom.make("td", cell) for cell in row)) for row in rows)
    return dom.make("table", "", dom.make("thead", "", head), *body)


def _blocks(lines: list[Line]) -> list[list[Line]]:
    steps = Counter(
        round((b.top - a.top) / b.size, 1)
        for a, b in pairwise(lines)
        if 0.9 < (b.top - a.top) / b.size < 2.2
    )
    usual = min((step for step in steps if 5 * steps[step] >= max(steps.values())), default=1.2)
    edges = {
        page: max(line.right for line in same)
        for page, same in groupby(lines, lambda line: line.page)
    }
    blocks: list[list[Line]] = []
    for line in lines:
        if blocks and _goes_on(blocks[-1], line, usual, edges[blocks[-1][-1].page]):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _goes_on(block: list[Line], line: Line, usual: float, edge: float) -> bool:
    last = block[-1]
    if last.level or line.level or last.table or line.table:
        return False
    if block[0].is_code:
        return line.is_code and (line.page != last.page or line.top - last.top < 4 * line.size)
    if last.after_leaders:
        return False
    ended = last.text.endswith(_SENTENCE_END)
    # A line that had room for the next word ended where its author meant it to.
    had_room = edge - last.right > line.words[0].right - line.left + 2 * line.size
    if line.is_code and (ended or had_room or line.left > last.left + line.size):
        return False
    if _bullet(line) and (ended or had_room or _bullet(block[0])):
        return False
    if line.page != last.page or line.top < last.top:  # a new page or column
        return (
            not ended
            and abs(line.size - last.size) < 0.6
            and (line.text[0].islower() or not had_room)
        )
    indented = line.left > last.left + 0.8 * line.size and not _bullet(last)
    return (line.top - last.top) / line.size < usual + 0.2 and not (
        ended and (indented or had_room)
    )


def _bullet(line: Line) -> re.Match[str] | None:
    return _BULLET.fullmatch(line.words[0].text) if len(line.words) > 1 else None


def _code(block: list[Line]) -> str:
    """Spaces are not in a PDF: they are counted from where each word stands."""
    first = block[0].words[0]
    width = max((first.right - first.left) / len(first.text), 1)
    left = min(line.left for line in block)
    step = min([b.top - a.top for a, b in pairwise(block) if b.top > a.top] + [1.5 * first.size])
    texts = []
    for before, line in zip([block[0], *block], block, strict=False):
        if line.page == before.page:
            texts += [""] * max(round((line.top - before.top) / max(step, 1)) - 1, 0)
        text, end = "", left
        for word in line.words:
            text += " " * max(round((word.left - end) / width), not word.fixed_width) + word.text
            end = word.right
        texts.append(text)
    return "\n".join(texts)


def _add_prose(root: Element, block: list[Line], vocabulary: set[str]) -> None:
    pieces: list[tuple[Word, str]] = []  # each word, and what is written for it
    for line in block:
        for number, (space, word) in enumerate(line.spaced()):
            if not number and pieces:
                space = _line_break(pieces, word.text, vocabulary)
            pieces.append((word, space + word.text))
    bullet = _bullet(block[0])
    paragraph = dom.make("li" if bullet else "p")
    styles = groupby(pieces[bool(bullet) :], lambda piece: (piece[0].fixed_width, piece[0].target))
    for (fixed, target), run in styles:
        words = dom.make("code" if fixed else "span", "".join(text for _, text in run))
        paragraph.append(dom.make("a", "", words, href=target) if target else words)
    if not bullet:
        root.append(paragraph)
        return
    tag = "ol" if bullet[1] else "ul"
    if not len(root) or root[-1].tag != tag:
        root.append(dom.make(tag, start=bullet[1] or "1"))
    root[-1].append(paragraph)


def _line_break(pieces: list[tuple[Word, str]], following: str, vocabulary: set[str]) -> str:
    """What stands for a line's end: a space, or nothing within a word that was hyphenated."""
    word, last = pieces[-1]
    if not re.search(r"[^\W\d][-\u00ad]$", last):
        return "" if re.match("[\u3000-\u9fff]", following) else " "
    compound = f"{last}{following}".lower().strip(" .,;:()") in vocabulary
    if following[0].islower() and not compound and not word.fixed_width:
        pieces[-1] = word, last[:-1]
    return ""
