"""One page, as its includes and docstrings are put into it: what it has read, and what it lacks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from posixpath import dirname

from docsrag.core.errors import Code, PageError
from docsrag.sources.configuration import Settings
from docsrag.sources.files import Files, joined
from docsrag.sources.python_api import PythonApi
from docsrag.sources.site import Site

MOST_LEVELS, MOST_INCLUDES = 20, 2000


@dataclass
class Expansion:
    files: Files
    site: Site | None
    python: PythonApi
    folder: str  # the crawled one
    path: str  # the page's, in the tree
    room: int  # the characters that may still be put in
    included: set[str] = field(default_factory=set)
    unread: list[str] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)  # the names of those that the page documents
    constants: dict[str, str] = field(default_factory=dict)  # the files that MDX imports as text
    module: str = ""  # Sphinx's current one
    _open: list[str] = field(default_factory=list)  # the includes being expanded, outermost first
    _count: int = 0

    @property
    def generator(self) -> str:
        return self.site.generator.name if self.site else ""

    @property
    def settings(self) -> Settings:
        return self.site.settings if self.site else Settings({})

    @property
    def here(self) -> str:
        """The folder of the file whose text is being expanded."""
        return dirname(self._open[-1].partition("\n")[0] if self._open else self.path)

    @property
    def content(self) -> str:
        return self.site.content if self.site else self.folder

    @property
    def project(self) -> str:
        return self.site.folder if self.site else self.folder

    def read(self, name: str, *folders: str) -> tuple[str, str] | None:
        """The path and the text of the first such file that may be read."""
        if not re.search(r"^\w+:|\0", name):
            for path in dict.fromkeys(joined(folder, name) for folder in folders):
                if (text := self.files.text(path)) is not None:
                    self._count += 1
                    self.included.add(path)
                    self.spend(text)
                    return path, text.removesuffix("\n")
        return None

    def spend(self, text: str) -> str:
        self.room -= len(text)
        if self.room < 0 or self._count > MOST_INCLUDES:
            raise PageError(Code.TOO_COMPLEX, "its includes come to too much")
        return text

    def may_enter(self, path: str, text: str) -> bool:
        """Not if the text is already being expanded. Another part of the same file may be."""
        return len(self._open) < MOST_LEVELS and f"{path}\n{text}" not in self._open

    @contextmanager
    def within(self, path: str, text: str) -> Iterator[None]:
        self._open.append(f"{path}\n{text}")
        yield
        self._open.pop()

    def note(self, name: str, quote: str = "`") -> str:
        """What stands in the place of something that could not be had."""
        self.unread.append(name)
        return f"(Not included, as it could not be read: {quote}{name.replace('`', '')}{quote})"


def lines_in(text: str, ranges: str, *, between: str = "-") -> str:
    """Lines by their numbers from 1, as in `2,5-7,9-`. A number below 0 counts from the end."""
    lines, chosen = text.split("\n"), []
    for part in filter(None, re.split(r"[,\s]+", ranges)):
        first, is_range, last = part.partition(between)
        start, end = _number(first) or 1, _number(last) if is_range else _number(first)
        start, end = (n + len(lines) + 1 if n < 0 else n for n in (start, end))
        chosen += lines[max(start - 1, 0) : end or None]
        if len(chosen) > 10 * len(lines):
            raise PageError(Code.TOO_COMPLEX, "its includes come to too much")
    return "\n".join(chosen)


def region_in(text: str, start: str, end: str) -> str | None:
    """The lines between those that match two regular expressions; None if the first is missing."""
    if not (opening := re.search(rf"(?:{start}).*\n?", text, re.M)):
        return None
    rest = text[opening.end() :]
    closing = re.search(end, rest, re.M)
    return rest[: rest.rfind("\n", 0, closing.start()) + 1].removesuffix("\n") if closing else rest


def without_lines(text: str, mark: re.Pattern[str]) -> str:
    return "\n".join(line for line in text.split("\n") if not mark.search(line))


def _number(written: str) -> int:
    return int(written) if re.fullmatch(r"-?\d{1,9}", written) else 0
