"""What the sources of Hugo, Jekyll and MyST sites have in the place of plain Markdown."""

import re
from itertools import groupby

from docsrag.convert.roles import KINDS
from docsrag.core.syntax import FENCE, FenceTracker, fenced

_HIGHLIGHT = re.compile(
    r"""^[ \t]*(?:\{\{<|\{%-?)\s*highlight\s+"?(?P<language>[\w+#-]+)[^\n]*\}[ \t]*\n
        (?P<code>(?:(?![^\n]*highlight[ \t]*-?[>%]\}|[ \t]*\{[{%][<-]?\s*highlight)[^\n]*\n)*+)
        [ \t]*(?:\{\{<\s*/|\{%-?\s*end)highlight[^\n]*""",
    re.X | re.M,
)
_PAGE_REFERENCE = re.compile(
    r"""(?<=\]\()(?:\{\{[<%]\s*(?:rel)?ref\s+"([^"\s]+)"\s*[>%]\}\}|\{%\s*link\s+(\S+)\s*%\})"""
)
_LABEL = re.compile(r"^\(([\w.:-]+)\)=[ \t]*$", re.M)
_DIRECTIVE = re.compile(r"\{([\w-]+)\}[ \t]*(.*)")
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*)|$)")
_OF_CODE = ("code", "code-block", "code-cell", "sourcecode")
_OF_PROSE = (*KINDS, "admonition", "dropdown", "tab-set", "tab-item", "margin", "topic")
_MARKS = re.compile(r"highlight\b[^\n]*[>%]\}|\]\(\{[{%]|```\{|\)=[ \t]*\n")
_MOST_LEVELS = 10


def as_markdown(text: str, level: int = 0) -> str:
    """What stands in a code block stays as it is."""
    if level > _MOST_LEVELS or not _MARKS.search(text):
        return text
    fences, parts = FenceTracker(), []
    for number, run in groupby(
        text.split("\n"), lambda line: fences.is_code(line) and fences.count
    ):
        lines = list(run)
        parts.append(_directive(lines, level) if number else _shortcodes("\n".join(lines)))
    return "\n".join(parts)


def _shortcodes(prose: str) -> str:
    prose = _PAGE_REFERENCE.sub(lambda found: found[1] or f"/{found[2].lstrip('/')}", prose)
    prose = _LABEL.sub(r'<a id="\1"></a>\n', prose)
    return _HIGHLIGHT.sub(
        lambda found: fenced(found["code"].rstrip("\n"), found["language"]), prose
    )


def _directive(lines: list[str], level: int) -> str:
    """MyST writes one as a fence, whose language is its name in braces."""
    opening = FENCE.match(lines[0])
    directive = opening and _DIRECTIVE.fullmatch(opening[3].strip())
    if not opening or not directive or directive[1] not in (*_OF_CODE, *_OF_PROSE):
        return "\n".join(lines)
    margin, fence, (name, argument) = opening[1], opening[2], directive.groups()
    body = lines[1:-1] if lines[1:] and lines[-1].strip().startswith(fence) else lines[1:]
    options = {}
    while body and (option := _OPTION.fullmatch(body[0])):
        options[option[1]], body = option[2], body[1:]
    if name in _OF_CODE:
        title = f' title="{options["caption"]}"' if options.get("caption") else ""
        return "\n".join([f"{margin}{fence}{argument}{title}", *body, lines[-1]])
    inside = as_markdown("\n".join(body), level + 1)
    return f"{margin}:::{name} {argument}\n{inside}\n{' ' * len(margin)}:::"
