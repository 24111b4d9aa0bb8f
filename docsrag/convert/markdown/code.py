"""Code is set aside while the text around it is rewritten, so that nothing can touch it."""

import re
from itertools import groupby

from markdown_it import MarkdownIt

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.markdown.parser import has_indented_code
from docsrag.core.syntax import CODE_SPAN, FENCE, FenceTracker

_MAX_INFO = 500
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "text_join"])
# Where any of these is used, indentation nests their bodies and does not make code.
_NESTS = re.compile(
    r"^ {0,3}(</[A-Z][\w.]*>|</(div|details|table)>|!!!|\?\?\?|=== |:::|\{%|\[\^\w+\]:|: )", re.M
)
_SPAN = re.compile(rf"<pre\b(?:(?!<pre).)*?</pre>|{CODE_SPAN}", re.S)
_INDENTED = re.compile(r"^[> ]*( {4}|\t)", re.M)
_MARK = re.compile("\ue000([0-9]+)\ue001")
_TABLE_ROW = re.compile(r"^[> ]*\|.*", re.M)
# A code component whose child is a template literal.
_JSX_CODE = re.compile(
    r"^(?P<margin> *)<(?P<tag>Code\w*|Pre|SyntaxHighlighter)\b(?P<props>[^<>]*)>\s*"
    r"\{\s*`(?P<code>(?:[^`\\]|\\.)*+)`\s*\}\s*</(?P=tag)>",
    re.M | re.S,
)
_JSX_CODE_END = re.compile("</(?:Code|Pre|SyntaxHighlighter)")  # far quicker to find
_MATHS = re.compile(
    r"(?<![\\$])\$\$(?:[^$\n]|\n(?!\s*\n)){1,4000}\$\$"
    r"|(?<![\\$\w])\$(?=[^$\n]*[\\^_])[^\s$\ue000{(][^$\n\ue000]{0,400}(?<![\s\\/:])\$(?![\w{(])"
)
_TITLE = re.compile(
    r"""\b(?:title|filename|file|name|label|tab)=(?:"([^"]*)"|'([^']*)'|(\S+))|(?<!\S)\[(.+)\]"""
)
_OPTION = re.compile(
    r"""\S+=(?:"[^"]*"|'[^']*'|\{[^{}]*\}|\S*)|\{[^{}]*\}|"[^"]*"|/\S+/(?!\S)|\b(?:wrap|lines
    |expandable|twoslash|showLineNumbers|copy|npm2yarn|live|noInline|nocopy|linenums|tab|diff
    |ignore|editable|no_run)\b(?![.\w])""",
    re.X,
)


class CodeStore:
    def __init__(self) -> None:
        self._blocks: list[tuple[str, str]] = []  # info string, code
        self._spans: list[str] = []

    def set_aside(self, text: str) -> str:
        """The text with a mark in place of each block, span and formula."""
        text = self._without_fences(text)
        if _JSX_CODE_END.search(text):
            text = _JSX_CODE.sub(self._keep_jsx_code, text)
        if has_indented_code(text) and _INDENTED.search(text) and not _NESTS.search(text):
            text = self._without_indented(text)
        text = _SPAN.sub(
            lambda span: span[0] if "data-code=" in span[0] else self._keep(span[0]), text
        )
        for row in _TABLE_ROW.findall(text) if "|" in text else ():
            # To the letter of GFM, a pipe within code ends the cell, and the last cell is lost.
            for number in map(int, _MARK.findall(row)):
                if number < len(self._spans) and self._spans[number].startswith("`"):
                    self._spans[number] = re.sub(r"(?<!\\)\|", r"\|", self._spans[number])
        return _MATHS.sub(self._keep_formula, text) if "$" in text else text

    def with_spans(self, text: str) -> str:
        return _MARK.sub(self._span, text)

    def put_back(self, root: Element) -> None:
        for pre in root.findall(".//pre[@data-code]"):
            number = pre.get("data-code", "")
            if number.isdecimal() and int(number) < len(self._blocks):
                info, code = self._blocks[int(number)]
                language, title = _read_info(info)
                dom.become(pre, "pre", code, **{"data-language": language, "data-title": title})

    def _span(self, mark: re.Match[str]) -> str:
        return self._spans[int(mark[1])] if int(mark[1]) < len(self._spans) else ""

    def _keep(self, span: str) -> str:
        self._spans.append(span)
        return f"\ue000{len(self._spans) - 1}\ue001"

    def _keep_formula(self, formula: re.Match[str]) -> str:
        inert = re.sub(r"[^\w ]|_", lambda char: f"&#{ord(char[0])};", self.with_spans(formula[0]))
        return self._keep(f'<span class="math">{inert}</span>')

    def _keep_jsx_code(self, found: re.Match[str]) -> str:
        language = re.search(r"""\b(?:lang|language)=["']([\w+#-]+)""", found["props"])
        title = _TITLE.search(found["props"][:_MAX_INFO])
        info = f"{language[1] if language else ''} {title[0] if title else ''}"
        code = re.sub(r"\\([\\`$])|\\n", lambda escape: escape[1] or "\n", found["code"])
        return self._mark(found["margin"], info, code.strip("\n"))

    def _mark(self, prefix: str, info: str, code: str) -> str:
        self._blocks.append((info, code))
        return f'{prefix}<pre data-code="{len(self._blocks) - 1}"></pre>'

    def _without_fences(self, text: str) -> str:
        fences = FenceTracker()
        lines: list[str] = []
        for number, run in groupby(
            text.split("\n"), lambda line: fences.is_code(line) and fences.count
        ):
            if not number:
                lines += run
                continue
            opening, *code = run
            found = FENCE.match(opening)
            assert found
            prefix, fence, info = found.groups()
            if code and code[-1].strip(" \t>").startswith(fence) and not code[-1].strip(" \t>`~"):
                code.pop()
            indent = prefix.rpartition(">")[2]
            margin = re.compile(rf"(?:[ \t]*>){{{prefix.count('>')}}}[ \t]{{0,{len(indent)}}}")
            code = [line[m.end() :] if (m := margin.match(line)) else line for line in code]
            if info.strip() == "mdx-code-block":
                lines += code
            else:
                lines.append(self._mark(prefix, info.strip(), "\n".join(code)))
        return "\n".join(lines)

    def _without_indented(self, text: str) -> str:
        lines: list[str | None] = list(text.split("\n"))
        for token in _BLOCKS.parse(text):
            if token.type == "code_block" and token.map and "<pre data-code=" not in token.content:
                start, end = token.map
                opening = lines[start] or ""
                prefix = opening[: len(opening) - len(token.content.partition("\n")[0])]
                lines[start:end] = [
                    self._mark(prefix, "", token.content),
                    *[None] * (end - start - 1),
                ]
        return "\n".join(line for line in lines if line is not None)


def _read_info(info: str) -> tuple[str, str]:
    """The language and the title that a fence's first line gives."""
    info = info[:_MAX_INFO]
    found = re.match(r"(?:\{\s*\.?|)([\w+#.-]*)(?![\w=])(\S*)(.*)", info)
    language, attached, rest = found.groups() if found else ("", "", info)
    if titled := _TITLE.search(attached + " " + rest if attached[:1] == "[" else info):
        return language, titled[titled.lastindex or 0]
    if named := re.fullmatch(r":([\w./-]+\.\w+)", attached):
        return language, named[1]
    # Mintlify and Fern take the words after the language as a title.
    plain = not info.startswith("{") and not attached
    return language, " ".join(_OPTION.sub("", rest).split()) if plain else ""
