"""The names that a chunk defines, so that a search for one finds that chunk first."""

import re
from collections.abc import Iterator

from docsrag.search.keywords.terms import folded
from docsrag.search.text import RowFields

# How sure it is that a chunk is what someone who types the name wants.
_HEADING, _PART_OF_HEADING, _DECLARED = 1.0, 0.8, 0.7
_SIGNATURE, _ENTRY, _OPERATOR = 0.6, 0.5, 0.3
_OTHER_STYLE, _OPTION_IN_OTHER_CASE = 0.85, 0.3

_LONGEST, _LONGEST_DECLARATION = 80, 300
_NUMBERING = re.compile(r"^(?:[A-Z]\.)?[\d.]*\d\.? ")
_ARGUMENTS = re.compile(r"(?<=\w)\(.*| \([^()]*\)$| [—–-] .*")
_SEPARATOR = re.compile(r"(?<=[^\W_])[-_ ]+(?=[^\W_])")
_OPTION = re.compile(r"(?:^|(?<=[ ,|]))--?\w[\w-]*")
_QUALIFIER = re.compile(r"(?<=\w)(?:\.|::|#|->)(?=[^\W\d])")
_RECEIVER = re.compile(r"^func \(\w* ?\*?(\w+)[^()]*\) ")  # as Go has it
# What stands around the name in a declaration, or in a command's synopsis.
_AROUND_NAME = re.compile(
    r"""^(?: (?: class | method | event | function | func | fn | def | new | type | interface
            | struct | enum | trait | exception | const | var | let | macro | module | static
            | async | pub | public | property ):?\ )+ (?=\S+$|\S+\()
        | ^(?:\S+\ ){1,3} (?=[\w.:]+\() | ^@ | ^the\ (?=\S+\ \w+$)
        | (?<=\w)<[^<>]*> | \.prototype\b | (?:/\d|!)$
        | \ [\[<].* | (?-i:(?<=[a-z])\ [A-Z_]{2,}\b.*)
        | (?<=\S)(?::\ |\ =\ ).*
        | \ (?:setting|option|parameter|command|statement|function|method|class|keyword)$""",
    re.X | re.I,
)
# What opens a table's row, a list's item or a paragraph: code, bold text, or a row's one word.
_ENTRY_NAME = re.compile(
    r"\n(?:\| |- |\d+\. |\n)?\*{0,2}\[?`([^`\n]+)`|\n- \*\*([^\s*]+?):?\*\*|\n\| ([^\s|`\[]{3,}) \|"
)
_SYMBOLS_IN_CODE = re.compile(r"`(?<![^\s(]`)([^\w\s`]{1,4})`")
_SIGNATURES = re.compile(r"[^\n]*\n\n```\w*\n([^`]{1,600})```")


def name_in(text: str) -> str:
    """A heading or a query without its number, its arguments or its description."""
    name = _ARGUMENTS.sub("", _NUMBERING.sub("", text.replace("`", "").strip())).strip("'\" ")
    return name.partition("=")[0] if name.startswith("-") else name


def lookup_key(name: str) -> str:
    """The same for `max_retries` and `maxRetries`, and for `git-commit` and `git commit`."""
    return folded(_SEPARATOR.sub("", name))


def likeness_of_style(written: str, asked: str) -> float:
    """`counter` may mean `Counter`, but `-o` is not `-O`."""
    if written == asked:
        return 1
    return _OPTION_IN_OTHER_CASE if len(asked) == 2 and asked[0] == "-" else _OTHER_STYLE


def definitions_in(row: RowFields, markdown: str) -> dict[str, tuple[str, float]]:
    """By each name's lookup key: the name as it is written, and how sure it is."""
    found = sorted(_names(row, markdown), key=lambda pair: pair[1])
    return {lookup_key(name): (name, sure) for name, sure in found if 0 < len(name) <= _LONGEST}


def _names(row: RowFields, markdown: str) -> Iterator[tuple[str, float]]:
    if markdown.startswith("#") or not row.get("chunkIndex"):
        heading = row["sectionBreadcrumb"].rpartition(" > ")[2]
        for name in _declared(heading):
            is_whole = name == name_in(heading) or heading.startswith("-")
            yield name, _HEADING if is_whole else _DECLARED
            yield name.lstrip("-"), _ENTRY
            for qualifier in _QUALIFIER.finditer(name) if " " not in name else ():
                yield name[qualifier.end() :], _PART_OF_HEADING if is_whole else _SIGNATURE
        if not row.get("chunkIndex"):
            yield name_in(row.get("pageTitle", "")), _PART_OF_HEADING
        # Several names may share a section, each with a signature of its own.
        signatures = _SIGNATURES.match(markdown)
        for line in signatures[1].splitlines()[1:] if signatures else ():
            yield from ((name, _SIGNATURE) for name in _declared(line) if " " not in name)
    for entry in map("".join, _ENTRY_NAME.findall(f"\n{markdown}")):
        yield from ((name, _ENTRY) for name in _declared(entry.replace("\\", "")))
    for symbols in _SYMBOLS_IN_CODE.findall(markdown):
        yield symbols, _OPERATOR


def _declared(text: str) -> list[str]:
    """`-v, --verbose` has two names, and so has `func NewReader`: itself, and `NewReader`."""
    text = text[:_LONGEST_DECLARATION].replace("`", "")
    if text.startswith("-") and (options := _OPTION.findall(text.replace("[no-]", ""))):
        return options
    if text.replace(".", "_").isidentifier():
        return [text]
    bare = _AROUND_NAME.sub("", _RECEIVER.sub(r"\1.", _NUMBERING.sub("", text)))
    return list(dict.fromkeys([name_in(text), name_in(bare)]))
