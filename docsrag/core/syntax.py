"""The bits of Markdown syntax that conversion writes and chunking cuts."""

import re
from collections.abc import Iterator

# The pattern opens with a plain backtick, which is found far sooner than a group or a lookbehind.
CODE_SPAN = r"`(?<![`\\]`)(?P<ticks>`*+)(?:[^\n`]++|`|\n(?!\s*\n))+?(?<!`)`(?P=ticks)(?!`)"
# Conversion percent-encodes spaces and parentheses in targets.
LINK_TARGET = re.compile(r"\((?<=\]\()([a-z][a-z0-9+.-]*:[^\s()]*)\)")
HEADING_LINE = re.compile(r"#{1,6} [^\n]*")

_BLOCK_START = re.compile(
    r"""^(?: \d{1,9}(?=[.)](?:[ \t]|$))
           | (?= \#{1,6}(?:[ \t]|$) | [-+*](?:[ \t]|$) | > | ~~~ | ```[^`\n]*$ | \[[^\]^\n]+\]:
               | [-=_*|][-=_*|: \t]*$ ))""",
    re.M | re.X,
)
# Sphinx's fields at the top of a reStructuredText file, after any comments and labels.
OPENING_FIELDS = re.compile(
    r"(?:\s*+\.\..*\n(?:\s*\n)?+(?: .*\n)*+)*+\s*+(?=:[\w -]+:\s)((?:[: ].*\n)++)"
)
# Stands for a tab in included code on its way through docutils, which would make spaces of it.
KEPT_TAB = "\U0010fffd"
FENCE = re.compile(r"((?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*+)(`{3,}(?=[^`]*$)|~{3,})(.*)")


def escape_line_starts(text: str) -> str:
    """Keep lines of prose from being read as headings, lists, quotes, rules or fences."""
    if "\n" not in text and not _BLOCK_START.match(text):
        return text
    return _BLOCK_START.sub(r"\g<0>\\", text)


def fenced(code: str, label: str = "") -> str:
    longest = max(map(len, re.findall("`{3,}", code)), default=2)
    fence = "`" * (longest + 1)
    return f"{fence}{label}\n{code}\n{fence}"


def code_span(code: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{ticks} {code} {ticks}" if "`" in code else f"`{code}`"


class FenceTracker:
    """Follows fences through source lines, however deep components, lists or quotes indent them."""

    def __init__(self) -> None:
        self.fence = ""  # the open one
        self.count = 0
        self._indent = 0
        self._quotes = 0

    def is_code(self, line: str) -> bool:
        """Whether the next line opens, continues or closes a fence."""
        if self.fence and self._quotes and not line.lstrip().startswith(">"):
            self.fence = ""
        found = FENCE.match(line) if "```" in line or "~~~" in line else None
        if not found:
            return bool(self.fence)
        prefix, fence, info = found.groups()
        indent = len(prefix.expandtabs(4))
        if not self.fence:
            self.fence, self._indent, self._quotes = fence, indent, prefix.count(">")
            self.count += 1
        elif fence.startswith(self.fence) and indent < self._indent + 4:
            alone = "".join((prefix + info).split()) == ">" * self._quotes
            self.fence = "" if alone else self.fence
        return True


def prose_lines(markdown: str) -> Iterator[str]:
    if "```" not in markdown and "~~~" not in markdown:
        return iter(markdown.split("\n"))
    fences = FenceTracker()
    return (line for line in markdown.split("\n") if not fences.is_code(line))


def fence_labels(markdown: str) -> tuple[str, ...]:
    """The label, if only an empty one, of each code block in Markdown that we wrote."""
    fences = FenceTracker()
    labels: list[str] = []
    for line in markdown.split("\n") if "```" in markdown else ():
        if "```" in line and fences.is_code(line) and fences.count > len(labels):
            labels.append(line.rpartition("`")[2])
    return tuple(labels)


def without_section_line(chunk: str) -> str:
    """A chunk's Markdown. A user's pipeline may have removed the line, or run it into the text."""
    first, blank, rest = chunk.partition("\n\n")
    return rest if blank and first.lower().startswith("section: ") and "\n" not in first else chunk
