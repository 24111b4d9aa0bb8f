"""Each dialect's containers, rewritten as the component tags that MDX would use."""

import re
from html import escape

from docsrag.convert.roles import KINDS

# What publishers tell language models before, after and within a page.
_PREAMBLE = re.compile(
    r"""\A\s*(?: <SYSTEM>.*?</SYSTEM>
               | (?=(?:>[^\n]*\n){0,5}?>[^\n]*(?:llms(?:-full)?\.txt|clean\ Markdown))
                 (?:>[^\n]*(?:\n|\Z))+
               | (?:Fetch\ the\ complete\ documentation\ index|For\ AI\ agents:)
                 (?=[^\n]*llms\.txt)[^\n]* )""",
    re.X | re.S,
)
_NOISE = re.compile(
    r"""^(?:---\s*\n)?\#\ Agent\ Instructions\b(?s:(?=.*\?ask=).*)
      | ^>\ \#\#\ Documentation\ Index\n(?:>.*\n)+
      | ^\[Section\ titled\ .*\]\(\#.*\)$
      | ^(?:\\?\[){1,2}(?:toc|TOC)\]{1,2}$
      | ^\*\*\*\n\n\#\#\ title:\ .*$
      | ^import\ (?:[\w*\ ,]*(?:\{[^{}]*\}\s*)?from\ )?['"][^'"\n]+['"];?[ \t]*$
      | ^export\ (?:const|let|var|default|(?:async\ )?function)\b.*
            (?:\n+(?:[ \t\])}].*|export\ .*))*
      | \{/\*(?s:(?!\{/\*).)*?\*/\} | <!--(?s:(?!<!--).)*?-->
      | ^[ \t]*\{:[^{}\n]*\}[ \t]*$ | (?<=[)\]])\{:?\ ?(?:[.\#]|\w+=)[^{}\n]*\}
    """,
    re.X | re.M,
)
# Each kind of noise has one of these, which are found far more quickly.
_MARKS_OF_NOISE = (
    "# Agent Instructions", "> ## Documentation Index", "[Section titled", "[toc]", "[TOC]",
    "## title: ", "import ", "export ", "{/*", "<!--", "{:", "){", "]{",
)  # fmt: skip
_LITERAL = re.compile(r"""\{(["'])(\s*|[^\w\s"']+)\1\}""")
_FOOTNOTE = re.compile(r"\[\^\w+\]")
_COLONS = re.compile(r"([ \t>]*):{3,}[ \t]*(?:\{?([\w-]+)\}?(.*))?")
_INDENTED = re.compile(r"""([ \t]*+)(!!!|\?\?\?\+?|===[+!]*+)[ \t]++([\w -]*+)\t*+(?:"(.*)")?""")
_SLASHES = re.compile(r"([ \t]*+)(/{3,}+) *+(?:([\w-]++) *+(?:\|(.*))?)?")
_OPTION = re.compile(r" {4,}+[\w-]++: ")
_FOLDS = ("details", "dropdown")
_LEGACY_CALLOUT = re.compile(r"^([!?])> (.*(?:\n.+)*)", re.M)
_GITBOOK = re.compile(r"\{%-?\s*+(end)?([\w-]++)((?:(?!\{%).)*?)-?%\}")
_GITBOOK_TAGS = {
    "hint": "Callout", "tabs": "Tabs", "tab": "Tab", "stepper": "Steps", "step": "Step",
    "code": "Titled", "content-ref": "Group", "columns": "Group", "column": "Group",
    "updates": "Group", "update": "Update", "embed": "Embed", "file": "Embed", "raw": "Group",
}  # fmt: skip


def without_preamble(text: str) -> str:
    while preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :]
    return text


def to_tags(text: str) -> str:
    text = without_preamble(text)
    if any(mark in text for mark in _MARKS_OF_NOISE):
        text = _NOISE.sub("", text)
    text = _LITERAL.sub(r"\2", text)
    text = _FOOTNOTE.sub(lambda mark: f"<span>&#91;{mark[0][1:]}</span>", text)
    text = _GITBOOK.sub(_gitbook_tag, text)
    if "!> " in text or "?> " in text:
        text = _LEGACY_CALLOUT.sub(_legacy_callout, text)
    lines = text.split("\n")
    if ":::" in text:
        lines = _close_by_colons(lines)
    if "///" in text:
        lines = _close_by_slashes(lines)
    if "!!!" in text or "???" in text or "===" in text:
        lines = _close_by_indent(lines)
    return "\n".join(lines)


def _opening(name: str, kind: str, title: str) -> str:
    return f'<{name} type="{escape(kind)}" title="{escape(title.strip())}">'


def _legacy_callout(found: re.Match[str]) -> str:
    kind = "important" if found[1] == "!" else "tip"
    return f"{_opening('Callout', kind, '')}\n{found[2]}\n</Callout>"


def _gitbook_tag(tag: re.Match[str]) -> str:
    end, name, attributes = tag.groups()
    if name not in _GITBOOK_TAGS:
        return tag[0]
    if _GITBOOK_TAGS[name] == "Embed":  # its end tag is optional
        return "" if end else f"<Embed {attributes} />"
    return f"</{_GITBOOK_TAGS[name]}>" if end else f"<{_GITBOOK_TAGS[name]} {attributes}>"


def _close_by_colons(lines: list[str]) -> list[str]:
    names: list[str] = []
    for number, line in enumerate(lines):
        if ":::" not in line or not (found := _COLONS.fullmatch(line.rstrip())):
            continue
        indent, kind, rest = found.groups()
        if not kind:
            lines[number] = f"{indent}</{names.pop()}>" if names else ""
            continue
        if rest.startswith("."):
            continue  # `::: package.module` asks for an API reference
        titled = re.match(r"""\[(.*)\]|\{.*title=["'](.*?)["']|\s+([^{]*)""", rest)
        title = titled[titled.lastindex or 0] if titled else ""
        folds = kind in _FOLDS
        names.append(_component(kind))
        lines[number] = indent + _opening(names[-1], kind, title or ("Details" if folds else ""))
    return lines + [f"</{name}>" for name in reversed(names)]


def _close_by_slashes(lines: list[str]) -> list[str]:
    """PyMdown's blocks: `/// tip | Title`, any options, the body, and as many slashes again."""
    opened: list[tuple[str, str]] = []
    closing = {line.strip() for line in lines if "///" in line}
    in_options = False
    for number, line in enumerate(lines):
        found = _SLASHES.fullmatch(line.rstrip()) if "///" in line else None
        if in_options and _OPTION.match(line):
            lines[number] = ""
            continue
        in_options = False
        if not found:
            continue
        indent, slashes, kind, title = found.groups()
        if kind and slashes in closing:
            opened.append((slashes, _component(kind)))
            title = "" if kind == "html" else title or ("Details" if kind == "details" else "")
            lines[number], in_options = indent + _opening(opened[-1][1], kind, title), True
        elif not kind and opened and opened[-1][0] == slashes:
            lines[number] = f"{indent}</{opened.pop()[1]}>"
    return lines + [f"</{name}>" for _, name in reversed(opened)]


def _component(kind: str) -> str:
    if kind.lower() in (*KINDS, "admonition"):
        return "Callout"
    return "Accordion" if kind in _FOLDS else "Tab" if kind in ("tab", "tab-item") else "Group"


def _close_by_indent(lines: list[str]) -> list[str]:
    result: list[str] = []
    opened: list[tuple[str, str]] = []
    for line in [*lines, "."]:
        depth = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        while opened and line.strip() and depth <= len(opened[-1][0].expandtabs(4)):
            result.append("{}</{}>".format(*opened.pop()))
        found = _INDENTED.fullmatch(line.rstrip())
        if found and (found[3] or found[4]):
            indent, mark, kind, title = found.groups()
            opened.append((indent, "Tab" if mark.startswith("=") else "Callout"))
            line = indent + _opening(opened[-1][1], kind.strip(), title or "")
        result.append(line)
    return result[:-1]
