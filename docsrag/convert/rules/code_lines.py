"""Code that a page gives a block for each line, as word processors and editors do."""

import re

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import names

_FIXED_WIDTH = re.compile(r"font-family:[^;]{0,80}(mono|courier|consol)", re.I)
_CODE_STYLES = {"code", "code-line", "code-block", "code-sample", "source-code"}


def join_paragraphs(content: Content) -> None:
    """A run of paragraphs that are wholly in a fixed width, or in a style named for code."""
    if content.authored:
        return
    paragraphs = (part for part in content.find("code") if part.tag == "p")
    named = (p for p in paragraphs if _CODE_STYLES & set(names(p.get("class", ""))))
    styled = (e for e in content.find("@style") if _FIXED_WIDTH.search(e.get("style", "")))
    blocks = (dom.block_around(part) if part.tag == "span" else part for part in styled)
    lines = dict.fromkeys(named)
    lines |= dict.fromkeys(p for p in dict.fromkeys(blocks) if p.tag == "p" and _is_fixed_width(p))
    for first in [line for line in lines if line.getprevious() not in lines]:
        run = [first]
        while (following := run[-1].getnext()) in lines and not (run[-1].tail or "").strip():
            assert following is not None
            run.append(following)
        is_prose = 2 * sum(dom.text(line).endswith(".") for line in run) > len(run)
        if not is_prose and not dom.inside(first, "pre", "td") and not dom.has(first, "img", "a"):
            code = "\n".join(map(_text_of_line, run))
            dom.drop_all(run[1:])
            dom.become(first, "pre", code)


def join_editor_lines(content: Content) -> None:
    """An embedded editor has a `pre` for each line, in a row with the line's number."""
    by_editor: dict[Element, list[Element]] = {}
    for line in content.find("line"):
        if line.tag == "pre" and not dom.inside(line, "pre"):
            row = next(line.iterancestors())
            is_own_row = len(row) <= 2 and len(row.findall("pre")) == 1 and content.holds(row)
            by_editor.setdefault(next(row.iterancestors()) if is_own_row else row, []).append(line)
    for editor, lines in by_editor.items():
        if len(lines) == len(editor) and content.holds(editor):
            dom.become(editor, "pre", "\n".join(map(dom.raw_text, lines)))


def _is_fixed_width(paragraph: Element) -> bool:
    if _FIXED_WIDTH.search(paragraph.get("style", "")):
        return True
    worded = filter(dom.has_text, paragraph)
    in_font = all(_FIXED_WIDTH.search(part.get("style", "")) for part in worded)
    return in_font and not dom.has_own_text(paragraph)


def _text_of_line(paragraph: Element) -> str:
    """Its indentation is no-break spaces, and the HTML's own newlines are layout."""
    for line_break in paragraph.iter("br"):
        line_break.text = "\u2028"
    text = re.sub(r"[ \t\r\n]+", " ", dom.raw_text(paragraph)).strip(" ")
    return text.replace("\u2028 ", "\n").replace("\u2028", "\n").replace("\xa0", " ")
