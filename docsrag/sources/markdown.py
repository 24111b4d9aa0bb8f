"""A Markdown or MDX page with its includes, partials and docstrings put in."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from textwrap import dedent

from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.core.syntax import CODE_SPAN, FENCE, FenceTracker, fenced
from docsrag.sources import mkdocstrings, rst
from docsrag.sources.expansion import Expansion
from docsrag.sources.markdown_includes import SYNTAXES, TEMPLATE, Syntax, as_fence
from docsrag.sources.mdx_imports import MdxImports, is_in_span

_ANY_MARK = re.compile(
    r"8<|\{[!*%{]|<<<|@include|:::|\{(?:literal)?include\}|\{eval-rst|module\}|import "
)
_MOST_LINES_OF_A_TAG = 30
_MARGIN = re.compile(r"[ \t>]*")
_SPAN = re.compile(CODE_SPAN)
_SNIPPET_LIST = re.compile(r"-+8<-+")
_OBJECT = re.compile(r"(?:#{1,6} +)?::: +([\w./-]+)")
_MYST = re.compile(r"(`{3,}|~{3,}|:{3,}) *\{(include|literalinclude|eval-rst)\} *(.*)")
# A directive of MyST's that is written as a fence, and holds Markdown.
_CONTAINER = re.compile(
    r"(`{3,}|~{3,}) *\{(?!\.|code|sourcecode|raw|parsed-literal|math|\w*test|example)"
)
_UNCLOSED_TAG = re.compile(r"\{%-? *(include[^%]*)?$")
_LIQUID_RAW = re.compile(r"\{%-? *(end)?raw *-?%\}")
_MODULE = re.compile(r"[`~:]{3,} *\{(?:py:)?(?:current)?module\} *([\w.]+)")
_SUBSTITUTION = re.compile(r"\{\{ *(\w+) *\}\}")
# A code block in one of these shows how to write Markdown.
_MARKUP_LANGUAGES = ("md", "markdown", "mdx", "text", "txt", "hbs", "handlebars", "liquid", "jinja")


def expand(page: Expansion, text: str) -> str:
    if not _ANY_MARK.search(text):
        return text
    return "\n".join(_Expander(page, text).lines())


class _Expander:
    def __init__(self, page: Expansion, text: str) -> None:
        self._page, self._text = page, text
        self._lines = deque(text.split("\n"))
        self._fences, self._language = FenceTracker(), ""
        self._imports = MdxImports(page, expand)
        self._containers: list[str] = []  # the open ones' fences
        self._is_raw = False  # between Liquid's `raw` and `endraw`

    def lines(self) -> Iterator[str]:
        while self._lines:
            line = self._lines.popleft()
            margin = line[: _MARGIN.match(line).end()]  # type: ignore[union-attr]
            statement = line[len(margin) :].rstrip()
            block = None if self._is_in_code else self._block(statement, margin)
            if block is None and (
                self._opens_or_closes_container(statement) or self._opens_or_closes_fence(line)
            ):
                yield line
                continue
            if block is None:
                block = self._includes(self._with_rest_of_tag(statement), margin)
            for mark in _LIQUID_RAW.finditer(statement):
                self._is_raw = not mark[1]
            if block == statement:
                yield line
            else:
                yield from (margin + part for part in block.split("\n"))

    @property
    def _is_in_code(self) -> bool:
        return bool(self._fences.fence) and self._language != "mdx-code-block"

    @cached_property
    def _has_colon_fences(self) -> bool:
        return re.search(r"(?m)^ *:::+ *$", self._text) is not None

    def _opens_or_closes_container(self, statement: str) -> bool:
        if self._fences.fence or self._page.generator != "sphinx":
            return False
        if opening := _CONTAINER.match(statement):
            self._containers.append(opening[1])
            return True
        if self._containers and statement == self._containers[-1]:
            self._containers.pop()
            return True
        return False

    def _with_rest_of_tag(self, statement: str) -> str:
        """A template's include may have a line for each of its options."""
        if self._is_in_code or self._is_raw or not _UNCLOSED_TAG.search(statement):
            return statement
        for count, line in enumerate(islice(self._lines, _MOST_LINES_OF_A_TAG), 1):
            if "%}" in line:
                whole = " ".join([statement, *map(str.strip, islice(self._lines, count))])
                if not TEMPLATE.search(whole):
                    break
                for _ in range(count):
                    self._lines.popleft()
                return whole
        return statement

    def _opens_or_closes_fence(self, line: str) -> bool:
        before = self._fences.fence
        self._fences.is_code(line)
        if not before and (opening := FENCE.match(line)):
            self._language = re.split(r"[^\w-]", opening[3].strip(" {."))[0].lower()
        return before != self._fences.fence

    def _block(self, statement: str, margin: str) -> str | None:
        """What stands for a construct that may have several lines, or None if it is none."""
        page = self._page
        if module := _MODULE.fullmatch(statement):
            page.module = module[1].removeprefix("None")
        if directive := _MYST.fullmatch(statement):
            body = self._take_until(directive[1], margin)
            return self._myst(directive[2], directive[3].strip(), body)
        if (named := _OBJECT.fullmatch(statement)) and self._documents(named[1]):
            options, ahead = [], "\n".join(islice(self._lines, 2))
            if re.match(rf"\s*\n{re.escape(margin)} +(options|handler):", ahead):
                self._lines.popleft()
            while self._lines and self._lines[0].startswith(f"{margin}  "):
                options.append(self._lines.popleft().removeprefix(margin))
            return mkdocstrings.expand(page, named[1], dedent("\n".join(options)))
        self._imports.note(statement)
        return self._imports.put_in(statement, self._lines)

    def _documents(self, name: str) -> bool:
        """To other generators, `::: tip` opens a callout."""
        generator = self._page.generator
        if "." in name:
            return generator in ("mkdocs", "")
        return generator == "mkdocs" and not self._has_colon_fences

    def _take_until(self, closing: str, margin: str) -> list[str]:
        taken = []
        while self._lines:
            line = self._lines.popleft()
            if line.lstrip(" \t>").startswith(closing):
                break
            taken.append(line.removeprefix(margin))
        return taken

    def _includes(self, statement: str, margin: str) -> str:
        page = self._page
        if page.generator == "mkdocs" and re.match(r";+-+8<-", statement):
            return statement[1:]  # the author has escaped it
        if _SNIPPET_LIST.fullmatch(statement) and page.generator == "mkdocs":
            names = [name.strip() for name in self._take_until(statement, margin)]
            lines = (f'--8<-- "{name}"' if name else "" for name in names if name[:1] != ";")
            return "\n".join(self._includes(line, margin) for line in lines)
        if page.generator == "mdbook" and "\\{{" in statement:
            return statement.replace("\\{{", "{{")
        for syntax in SYNTAXES if _ANY_MARK.search(statement) else ():
            if syntax.pattern.search(statement):
                return self._replace(syntax, statement)
        is_myst = page.generator == "sphinx" and not self._is_in_code and "{{" in statement
        return self._substituted(statement) if is_myst else statement

    def _replace(self, syntax: Syntax, statement: str) -> str:
        page = self._page
        if syntax.kind == "template" and (self._is_raw or _LIQUID_RAW.search(statement)):
            return statement
        is_own = page.site is not None and syntax.kind in page.site.generator.includes
        if self._is_in_code and not is_own:
            may_teach = page.site or syntax.is_code or self._language in _MARKUP_LANGUAGES
            if may_teach or syntax.kind == "template":
                return statement
        spans = [] if self._is_in_code else [span.span() for span in _SPAN.finditer(statement)]

        def included(found: re.Match[str]) -> str:
            if any(start <= found.start() < end for start, end in spans):
                return found[0]
            # Templates in other languages write `{% include %}` too.
            is_doubtful = syntax.kind == "template" and page.generator != "jekyll"
            if self._is_in_code and is_doubtful and "-markdown" not in found[0]:
                return found[0]
            if (read := syntax.read(page, found[1])) and syntax.is_code:
                return read[1]
            if read and page.may_enter(*read):
                with page.within(*read):
                    return read[1] if self._is_in_code and not is_own else self._nested(read[1])
            if self._is_in_code and self._language in _MARKUP_LANGUAGES:
                return found[0]
            return page.note(found[1], "" if self._is_in_code else "`")

        return syntax.pattern.sub(included, statement)

    def _nested(self, text: str) -> str:
        if not self._is_in_code:
            return expand(self._page, text)
        # The generator would let included code close the fence, but no author means that.
        inner = _Expander(self._page, text)
        inner._fences.fence, inner._language = "`" * 99, self._language
        return "\n".join(inner.lines())

    def _myst(self, kind: str, name: str, body: list[str]) -> str:
        page = self._page
        if kind == "eval-rst":
            return fenced(rst.expand(page, "\n".join(body)), "{eval-rst}")
        options = rst.options_in(line if line[:1] == ":" else f":{line}" for line in body)
        if not (read := rst.read_part(page, name, options, by_lines=kind == "literalinclude")):
            return f"\n{page.note(name)}\n"
        path, text = read
        if kind == "literalinclude" or options.keys() & {"literal", "code"}:
            return as_fence(text, rst.language_in(options, path), options.get("caption", ""))
        if not page.may_enter(*read):
            return f"\n{page.note(name)}\n"
        with page.within(*read):
            return f"\n{expand(page, split_front_matter(text)[1])}\n"

    def _substituted(self, statement: str) -> str:
        """MyST's `{{ name }}`, from the front matter or else from `conf.py`."""
        fields = split_front_matter(self._text[:20_000])[0]

        def value(used: re.Match[str]) -> str:
            own = fields.get(f"myst.substitutions.{used[1].lower()}")
            text = own or self._page.settings.text(f"myst_substitutions.{used[1]}")
            return self._page.spend(text) if text and not is_in_span(used) else used[0]

        return _SUBSTITUTION.sub(value, statement)
