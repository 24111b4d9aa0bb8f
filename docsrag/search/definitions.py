"""The names that a chunk defines, so that a search for one finds that chunk first."""

import re
from collections.abc import Iterator

from docsrag.search.terms import folded
from docsrag.search.text import RowFields

# How sure it is that a chunk is what someone who types the name wants.
_HEADING, _END_OF_HEADING, _SIGNATURE, _ENTRY, _OPERATOR = 1.0, 0.8, 0.6, 0.5, 0.3
_OTHER_CASE, _OPTION_IN_OTHER_CASE = 0.85, 0.3

_LONGEST = 80
_NUMBERING = re.compile(r"^(?:[A-Z]\.)?[\d.]*\d\.? ")
_KIND = re.compile(r"^(?:class|(?:static |class )?method|event|function|new):? (?=\S+$)", re.I)
_ARGUMENTS = re.compile(r"(?<=\w) ?\(.*| [—–-] .*")
_OPTION = re.compile(r"(?:^|(?<=[ ,|]))--?\w[\w-]*")
_QUALIFIER = re.compile(r"(?<=\w)(?:\.|::|#|->)(?=[^\W\d])")
# A code span that opens a table's row, a list's item or a paragraph.
_ENTRY_NAME = re.compile(r"\n(?:\| |- |\n)?\*{0,2}\[?`([^`\n]+)`")
_SYMBOLS_IN_CODE = re.compile(r"`(?<![^\s(]`)([^\w\s`]{1,4})`")
_SIGNATURES = re.compile(r"[^\n]*\n\n```\w*\n([^`]{1,600})```")


def name_in(text: str) -> str:
    """A heading or a query as a bare name. `git-commit(1)` and `git commit` give the same."""
    name = _ARGUMENTS.sub("", _NUMBERING.sub("", text.replace("`", "").strip()))
    name = _KIND.sub("", name).strip("'\" ")
    return re.sub(r"(?<=\w)[- ]+(?=\w)", " ", name) if name[:1] != "-" else name.partition("=")[0]


def likeness_of_case(written: str, asked: str) -> float:
    """`counter` may mean `Counter`, but `-o` is not `-O`."""
    if written == asked:
        return 1
    return _OPTION_IN_OTHER_CASE if asked.startswith("-") else _OTHER_CASE


def definitions_in(row: RowFields, markdown: str) -> dict[str, tuple[str, float]]:
    """By each name as it is looked up: the name as it is written, and how sure it is."""
    found = sorted(_names(row, markdown), key=lambda pair: pair[1])
    return {folded(name): (name, weight) for name, weight in found if 0 < len(name) <= _LONGEST}


def _names(row: RowFields, markdown: str) -> Iterator[tuple[str, float]]:
    if markdown.startswith("#") or not row.get("chunkIndex"):
        heading = row["sectionBreadcrumb"].rpartition(" > ")[2]
        for name in _spellings(heading):
            yield name, _HEADING
            for qualifier in _QUALIFIER.finditer(name) if " " not in name else ():
                yield name[qualifier.end() :], _END_OF_HEADING
        if not row.get("chunkIndex"):
            yield name_in(row.get("pageTitle", "")), _END_OF_HEADING
        # Several names may share a section, each with a signature of its own.
        signatures = _SIGNATURES.match(markdown)
        for line in signatures[1].splitlines()[1:] if signatures else ():
            yield from ((name, _SIGNATURE) for name in _spellings(line) if " " not in name)
    for code in _ENTRY_NAME.findall(f"\n{markdown}"):
        yield from ((name, _ENTRY) for name in _spellings(code))
    for symbols in _SYMBOLS_IN_CODE.findall(markdown) if "`" in markdown else ():
        yield symbols, _OPERATOR


def _spellings(text: str) -> list[str]:
    """`-v, --verbose` has two."""
    options = _OPTION.findall(text) if text.startswith("-") else []
    return options or [name_in(text)]
