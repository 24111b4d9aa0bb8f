"""A reStructuredText page with its includes and docstrings put in."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from posixpath import dirname
from textwrap import dedent, indent

from docsrag.core.syntax import KEPT_TAB
from docsrag.sources import autodoc
from docsrag.sources.expansion import Expansion, lines_in
from docsrag.sources.markdown_includes import language_of
from docsrag.sources.python_api import source_of

_MARGIN = r" *(?:(?:[-*+]|\d+\.|#\.) +)*"  # with the marks of any list items that begin there
_DIRECTIVE = re.compile(rf"({_MARGIN})\.\. +(?:py:)?([\w:-]+?) ?::(?: +(.*)|$)")
_COMMENT = re.compile(r" *\.\.(?: +[^_\[|\s]|\s*$)")
_OPTION = re.compile(r" *:([\w-]+):(?: +(.*)|$)")
# What these hold is shown as it is typed, or not at all.
_NOT_EXPANDED = re.compile(
    r"code(-block|-tab)?|sourcecode|parsed-literal|doctest|test\w+|changelog_imports"
)
_OF_FILES = ("file", "encoding")
_OF_OBJECTS = re.compile(r"class|exception|function|\w*method|attribute|property|data|decorator")


def expand(page: Expansion, text: str, owner: str = "") -> str:
    """`owner` is the class that the text stands in."""
    return "\n".join(_lines(page, text.expandtabs().split("\n"), owner)) if ".." in text else text


def _lines(page: Expansion, lines: list[str], owner: str) -> Iterator[str]:
    at = 0
    while at < len(lines):
        line, directive = lines[at], _DIRECTIVE.fullmatch(lines[at].rstrip())
        is_literal = not directive and (_COMMENT.match(line) or line.rstrip().endswith("::"))
        end = _end_of_block(lines, at) if directive or is_literal else at + 1
        if directive and not _NOT_EXPANDED.fullmatch(directive[2]):
            margin, kind, argument = directive[1], directive[2], directive[3] or ""
            block = _directive(page, kind, argument, dedent("\n".join(lines[at + 1 : end])), owner)
            if block is not None:
                indented = indent(f"{block}\n", " " * len(margin))
                yield margin + indented.lstrip() if margin.strip() else indented
                at = end
                continue
            if kind != "raw":
                end = at + 1  # what it holds may have includes too
        yield from lines[at:end]
        at = end


def _end_of_block(lines: list[str], start: int) -> int:
    """After the lines that are indented under this one's text."""
    opening = re.match(_MARGIN, lines[start])
    assert opening
    end = start + 1
    for at in range(start + 1, len(lines)):
        if lines[at][: opening.end() + 1].strip():
            break
        end = at + 1 if lines[at].strip() else end
    return end


def _directive(page: Expansion, kind: str, argument: str, block: str, owner: str) -> str | None:
    """What stands in a directive's place, or None if it stays."""
    head, _, body = f"{block}\n".partition("\n\n") if block[:1] == ":" else ("", "", block)
    options = options_in(head.split("\n"))
    if kind in ("include", "literalinclude") and not argument.startswith("<"):
        return _include(page, argument, options, is_literal=kind == "literalinclude")
    if "file" in options and (kind == "csv-table" or (kind, argument) == ("raw", "html")):
        return _with_its_file(page, f".. {kind}:: {argument}", options)
    if kind in ("module", "currentmodule"):
        page.module = argument.removeprefix("None")
        if kind == "module":
            page.objects.append(page.module)
    elif kind in autodoc.KINDS:
        return autodoc.expand(page, autodoc.Request(kind, argument, options, body, owner), expand)
    elif _OF_OBJECTS.fullmatch(kind) and (named := re.match(r"[\w.]+", argument)):
        name = named[0] if "." in named[0] else ".".join(filter(None, (owner, named[0])))
        is_whole = not page.module or name.startswith(f"{page.module}.")
        page.objects.append(name if is_whole else f"{page.module}.{name}")
        if kind in ("class", "exception"):
            return f".. py:{kind}:: {argument}\n{indent(expand(page, block, name), '   ')}"
    return None


def options_in(lines: Iterable[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for line in lines:
        if option := _OPTION.fullmatch(line.rstrip()):
            options[option[1]] = option[2] or ""
        elif options and line.startswith(" "):
            options[next(reversed(options))] += f" {line.strip()}"
    return options


def language_in(options: dict[str, str], path: str) -> str:
    if "diff" in options:
        return "diff"
    return options.get("language") or options.get("code") or language_of(path)


def _with_its_file(page: Expansion, opening: str, options: dict[str, str]) -> str:
    """A directive with the file that it names as its content."""
    if not (read := read_part(page, options["file"], {}, by_lines=False)):
        return f"\n{page.note(options['file'], '``')}"
    kept = (f":{name}: {value}" for name, value in options.items() if name not in _OF_FILES)
    return opening + indent("\n".join(["", *kept, "", read[1]]), "   ")


def _include(page: Expansion, name: str, options: dict[str, str], *, is_literal: bool) -> str:
    read = read_part(page, name, options, by_lines=is_literal)
    if read and (is_literal or options.keys() & {"literal", "code"}):
        language, code = language_in(options, read[0]), read[1].replace("\t", KEPT_TAB)
        caption = f"   :caption: {options['caption'] or name}\n" if "caption" in options else ""
        return f".. code-block:: {language}\n{caption}\n{indent(code, '   ')}"
    if not read or not page.may_enter(*read):
        return f"\n{page.note(name, '``')}"
    with page.within(*read):
        if "parser" in options or read[0].endswith(".md"):
            return f".. markdown::\n\n{indent(read[1], '   ')}"
        return f"\n{expand(page, read[1])}"


def read_part(
    page: Expansion, name: str, options: dict[str, str], *, by_lines: bool
) -> tuple[str, str] | None:
    """A file's path, and what the options take of its text. `literalinclude` goes `by_lines`."""
    folders = [page.content] if name.startswith("/") else [page.here, dirname(page.path)]
    if not (read := page.read(name, *folders)):
        return None
    path, text = read
    if "diff" in options:
        if not (old := page.read(options["diff"], *folders, page.content)):
            return None
        versions = old[1].split("\n"), text.split("\n")
        return path, "\n".join(unified_diff(*versions, options["diff"], name, lineterm=""))
    if "pyobject" in options and not (text := source_of(text, options["pyobject"])):
        return None
    bounds = (options.get(option, "") for option in ("start-line", "end-line"))
    first, last = (int(n) if re.fullmatch(r"-?\d{1,9}", n) else None for n in bounds)
    text = "\n".join(text.split("\n")[first:last])
    for option in ("start-after", "start-at", "end-before", "end-at"):
        if mark := re.sub(r"""^(["'])(.*)\1$""", r"\2", options.get(option, "")):
            if mark not in text:
                return None
            text = _cut_at(text, mark, option, by_lines=by_lines)
    text = lines_in(text, options["lines"]) if "lines" in options else text
    text = "\n".join(filter(None, (options.get("prepend"), text, options.get("append"))))
    return path, dedent(text) if "dedent" in options else text


def _cut_at(text: str, mark: str, option: str, *, by_lines: bool) -> str:
    start = text.index(mark)
    end = start + len(mark)
    if by_lines:
        start, end = text.rfind("\n", 0, start) + 1, f"{text}\n".index("\n", end) + 1
    if option.startswith("start"):
        return text[start if option == "start-at" else end :]
    return text[: end if option == "end-at" else start].removesuffix("\n")
