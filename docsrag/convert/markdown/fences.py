"""What a fence's first line says: a language, a title, or a directive of MyST's."""

import re
from html import escape
from textwrap import indent

from docsrag.convert.roles import KINDS

DIRECTIVES_OF_CODE = ("code", "code-block", "code-cell", "sourcecode")
# docsrag's own, for an object whose docstring has been put into a page. Its argument is the name.
OBJECT_DIRECTIVE = "docsrag-object"

_OF_PROSE = (
    *KINDS, "admonition", "dropdown", "tab-set", "tab-item", "margin", "topic", "sidebar", "card",
    "grid", "grid-item", "grid-item-card", "glossary", "epigraph", "table", "tabs", "tab",
    "group-tab",
)  # fmt: skip
# Sphinx's directives whose content is not Markdown, or is read as well by docutils.
_OF_SPHINX = (
    "toctree", "doctest", "testcode", "testoutput", "testsetup", "testcleanup", "image", "contents",
    "index", "raw", "module", "currentmodule",
)  # fmt: skip
_TITLES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also",
}
_DIRECTIVE = re.compile(r"\{([\w-]++)\}[ \t]*+(.*)")
_DIRECTIVES_OPTIONS = re.compile(r"(?:[ \t]*+:[\w-]++:(?:[ \t].*)?\n)*+")
_LONGEST_INFO = 500
_TITLE = re.compile(
    r"""\b(?:title|filename|file|name|label|tab)=(?:"([^"]*)"|'([^']*)'|(\S+))
      | (?<!\S)\[(?![\[\d"'])(.+)\]""",
    re.X,
)
_OPTION = re.compile(
    r"""\S+=(?:"[^"]*"|'[^']*'|\{[^{}]*\}|\S*)|\{[^{}]*\}|\[.*\]|"[^"]*"|/\S+/(?!\S)|\b(?:wrap|lines
    |expandable|twoslash|showLineNumbers|copy|npm2yarn|live|noInline|nocopy|linenums|tab|diff
    |ignore|editable|no_run)\b(?![.\w])""",
    re.X,
)


def markdown_in(info: str, content: str) -> str | None:
    """Nothing, if the fence holds code."""
    if info == "mdx-code-block":
        return content
    directive = _DIRECTIVE.fullmatch(info)
    if directive and (title := _TITLES.get(directive[1])):
        return f":::{{admonition}} {title} {directive[2]}\n{content}\n:::"
    is_prose = directive and directive[1] in _OF_PROSE
    return f":::{info}\n{content}\n:::" if is_prose else None


def rst_in(info: str, content: str) -> str | None:
    """Nothing, if the fence holds no reStructuredText."""
    directive = _DIRECTIVE.fullmatch(info)
    if directive and directive[1] in _OF_SPHINX:
        options = _DIRECTIVES_OPTIONS.match(content)
        assert options
        body = indent(f"{options[0]}\n{content[options.end() :]}", "   ")
        return f".. {directive[1]}:: {directive[2]}\n{body}"
    return content if directive and directive[1] == "eval-rst" else None


def object_in(info: str) -> str:
    """The name of the API object that the fence holds, if it holds one."""
    directive = _DIRECTIVE.fullmatch(info)
    return directive[2] if directive and directive[1] == OBJECT_DIRECTIVE else ""


def as_html(info: str, code: str) -> str:
    directive = _DIRECTIVE.fullmatch(info)
    if directive and directive[1] in DIRECTIVES_OF_CODE:
        options = _DIRECTIVES_OPTIONS.match(code)
        assert options
        caption = re.search(r":caption: (.*)", options[0])
        language, title, code = directive[2], caption[1] if caption else "", code[options.end() :]
    elif directive and directive[2]:
        language, title = directive.groups()
    else:
        language, title = _read_info(info[:_LONGEST_INFO])
    attributes = f'data-language="{escape(language)}" data-title="{escape(title)}"'
    return f"<pre {attributes}>{escape(code, quote=False)}</pre>"


def _read_info(info: str) -> tuple[str, str]:
    """The language and the title."""
    found = re.match(r"(?:\{\s*\.?|)([\w+#.-]*)(?![\w=])(\S*)(.*)", info)
    language, attached, rest = found.groups() if found else ("", "", info)
    if titled := _TITLE.search(attached + " " + rest if attached[:1] == "[" else info):
        return language, titled[titled.lastindex or 0]
    if named := re.fullmatch(r":([\w./-]+\.\w+)", attached):
        return language, named[1]
    # Mintlify and Fern take the words after the language as a title.
    plain = not info.startswith("{") and not attached
    return language, " ".join(_OPTION.sub("", rest).split()) if plain else ""
