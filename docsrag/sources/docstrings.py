"""The sections of Google's and NumPy's docstrings as labels and lists. No word is left out.

The result is Markdown or reStructuredText, as the docstring is.
"""

import re
from collections.abc import Callable, Iterator
from textwrap import dedent, indent

from docsrag.core.syntax import FenceTracker

_OF_ITEMS = re.compile(
    r"(?i)(keyword |other |type )?(args|arguments|param(eter)?s)|attributes|raises|warns|methods"
)
_OF_TEXT = re.compile(r"(?i)returns?|yields?|receives|examples?|notes?|warnings?|see also|tip|todo")
_ITEM = re.compile(r"(\*{0,2}[\w.]+(?:, [\w.*]+)*)( \(.*?\))?(?: ?:|$) ?(.*)")


def with_plain_sections(docstring: str, *, is_rst: bool) -> str:
    return "\n".join(_lines(docstring.split("\n"), is_rst))


def _lines(lines: list[str], is_rst: bool) -> Iterator[str]:
    fences, at = FenceTracker(), 0
    while at < len(lines):
        line = lines[at]
        title, start, end = ("", 0, 0) if fences.is_code(line) else _section_at(lines, at)
        if not title:
            yield line
            at += 1
            continue
        body = dedent("\n".join(lines[start:end]))
        if is_rst and title == "Attributes":  # Sphinx makes an object of each
            yield from _items(body, _as_attribute)
        elif _OF_ITEMS.fullmatch(title):
            yield f"\n**{title}:**\n"
            yield from _items(body, _as_list_item)
        else:
            yield from (f"\n**{title}:**\n", body, "")
        at = end


def _section_at(lines: list[str], at: int) -> tuple[str, int, int]:
    """The title of a section that begins at this line, and the lines of its body."""
    title, following = lines[at].rstrip().removesuffix(":"), "".join(lines[at + 1 : at + 2])
    if not (_OF_ITEMS.fullmatch(title) or _OF_TEXT.fullmatch(title)):
        return "", 0, 0
    if _is_underline(following):
        ends = (n - 1 for n in range(at + 3, len(lines)) if _is_underline(lines[n]))
        return title, at + 2, next(ends, len(lines))
    end = next((n for n in range(at + 1, len(lines)) if lines[n][:1].strip()), len(lines))
    has_body = lines[at].rstrip().endswith(":") and "".join(lines[at + 1 : end]).strip()
    return (title, at + 1, end) if has_body else ("", 0, 0)


def _is_underline(line: str) -> bool:
    return bool(re.fullmatch(r"-{3,} *", line))


def _items(body: str, form: Callable[[str, str, str], str]) -> Iterator[str]:
    """`form` writes an item from its name, its type in brackets and its text."""
    for entry in re.split(r"\n(?=\S)", body.strip("\n")):
        first, _, rest = entry.partition("\n")
        if item := _ITEM.fullmatch(first):
            yield form(item[1], item[2] or "", f"{item[3]}\n{dedent(rest)}".strip())
        else:
            yield f"\n{entry}\n"
    yield ""


def _as_list_item(name: str, kind: str, text: str) -> str:
    return f"- ``{name}``{kind}: {indent(text, '  ').lstrip()}"


def _as_attribute(name: str, kind: str, text: str) -> str:
    annotation = kind and f": {kind.strip()[1:-1]}"
    return f"\n.. py:attribute:: {name}{annotation}\n\n{indent(text, '   ')}"


def with_fenced_sessions(markdown: str) -> str:
    """Markdown would read `>>>` as three quotes."""
    fences, lines, is_session = FenceTracker(), [], False
    for line in [*markdown.split("\n"), ""]:
        if is_session and not line.strip():
            lines.append("```")
            is_session = False
        elif not is_session and not fences.is_code(line) and line.startswith(">>>"):
            lines.append("```pycon")
            is_session = True
        lines.append(line)
    return "\n".join(lines)
