"""Backslashes where Markdown needs them, and nowhere else: `snake_case` must stay searchable."""

import re

from docsrag.core.syntax import escape_line_starts

# Stands before a character that needs a backslash only if the rest of its paragraph says so.
_MAYBE = "\x01"
_SPECIAL = re.compile(r"[*_`<&\\~\]!\[]")
# Each branch opens with a plain character, which is found far more quickly than a lookaround.
_ALWAYS = re.compile(
    r"`|<(?=[A-Za-z/!?]|$)|&(?=#?\w+;)|\\(?=[!-/:-@\[-`{-~]| *$)|~(?=~)|\((?<=\]\()", re.A
)
_DEPENDS = re.compile(r"_(?<!\w_)_*+(?! )|\*(?<! \*)\**|\*\**(?! )|!$|\]$")
_SPACES = re.compile("  +")
_CLOSERS = {
    "*": re.compile(r"[^\s*\x01]\x01?\*"),
    "_": re.compile(r"[^\s_\x01]\x01?_+(?!\w)"),
}


def escape(text: str, *, in_link: bool = False) -> str:
    """Escape one run of text; `settle` must see the paragraph that it ends up in."""
    if not _SPECIAL.search(text):
        return text
    text = _ALWAYS.sub(lambda char: "\\" + char[0], text)
    if in_link and not re.fullmatch(r"(?:[^\[\]]++|\[[^\[\]]*+\])*", text):
        return re.sub(r"(?=[\[\]*_])", r"\\", text)
    return _DEPENDS.sub(lambda run: "".join(_MAYBE + char for char in run[0]), text)


def settle(text: str, *, starts_line: bool = True) -> str:
    """Finish a paragraph: decide the open escapes, and trim its lines."""
    if not text.strip():
        return ""
    if _MAYBE in text:
        for mark, closer in _CLOSERS.items():
            if _MAYBE + mark in text and closer.search(text, text.index(mark) + 1):
                text = text.replace(_MAYBE + mark, "\\" + mark)
        text = text.replace(f"{_MAYBE}![", r"\![").replace(f"{_MAYBE}](", r"]\(")
        text = text.replace(_MAYBE, "")
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if "\n" in text:
        lines = "\n".join(line.strip() for line in text.split("\n"))
        paragraphs = re.split("\n\n+", lines.strip())
        text = "\n\n".join(paragraph.replace("\n", "  \n") for paragraph in paragraphs)
    return escape_line_starts(text.strip()) if starts_line else text.strip()
