"""The files that an MDX page imports: other pages as components, and any file as a text."""

import re
from collections import deque
from collections.abc import Callable
from textwrap import indent

from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.sources.expansion import Expansion

_IMPORT = re.compile(r"""import +(\w+)(?:, *\{[^{}]*\})? +from +["']([^"'\n]+)["'];?""")
_RAW = re.compile(r"^!*raw-loader[^!]*!|\?raw$")
_COMPONENT = re.compile(r"<(\w+)(?=[\s/>]|$)")


class MdxImports:
    def __init__(self, page: Expansion, expand: Callable[[Expansion, str], str]) -> None:
        """`expand` puts in what an imported page includes in its turn."""
        self._page, self._expand = page, expand
        self._partials: dict[str, str] = {}  # the files that are imported as components, by name

    def note(self, statement: str) -> None:
        if not (imported := _IMPORT.fullmatch(statement)):
            return
        name, target = imported.groups()
        if _RAW.search(target):
            read = self._read(path := _RAW.sub("", target))
            self._page.constants[name] = read[1] if read else self._page.note(path, "")
        elif re.search(r"\.mdx?$", target):
            self._partials[name] = target

    def put_in(self, statement: str, later_lines: deque[str]) -> str | None:
        """Each tag of an imported page becomes that page. None if the statement has no such tag."""
        done, rest = "", statement
        while opening := next(filter(self._is_partial, _COMPONENT.finditer(rest)), None):
            done, rest = done + rest[: opening.start()], rest[opening.start() :]
            while ">" not in rest and later_lines:
                rest += f" {later_lines.popleft().strip()}"
            tag, _, rest = rest.partition(">")
            text = self._partial(self._partials[opening[1]], tag).strip()
            if re.fullmatch(r"([-*+]|\d+[.)]) +", done):
                done += indent(text, " " * len(done)).lstrip()
            elif re.search(r"\w\W? $", done) and "\n" not in text:  # within a sentence
                done += text
            else:
                done += f"\n\n{text}\n\n"
        return done + rest if done else None

    def _is_partial(self, opening: re.Match[str]) -> bool:
        return opening[1] in self._partials and not is_in_span(opening)

    def _read(self, target: str) -> tuple[str, str] | None:
        page = self._page
        alias, _, rest = target.partition("/")
        if alias in ("@site", "@", "~", ""):
            return page.read(rest, page.project, f"{page.project}/src", page.content)
        return page.read(target, page.here)

    def _partial(self, target: str, tag: str) -> str:
        """With the tag's props put in."""
        read = self._read(target)
        if not read or not self._page.may_enter(*read):
            return self._page.note(target)
        props = {key: value for key, _, value in re.findall(r"""(\w+)=(["'])(.*?)\2""", tag)}
        with self._page.within(*read):
            text = self._expand(self._page, split_front_matter(read[1])[1])
        text = re.sub(r"\{props\.(\w+)\}", lambda used: props.get(used[1], used[0]), text)
        return self._page.spend(text)


def is_in_span(found: re.Match[str]) -> bool:
    return found.string.count("`", 0, found.start()) % 2 == 1
