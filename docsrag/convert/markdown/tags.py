"""JSX and HTML tags within Markdown, rewritten as HTML that a Markdown parser lets through."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape, unescape

from docsrag.convert.markdown.code import CodeStore

_START = re.compile(r"<(?:(?<!\\<)(?<!\]\(<)(/?)([A-Za-z][\w.-]*)(?=[\s/>])|/?>)")
_ATTRIBUTE = re.compile(
    r"""\s*(?:([^\s"'<>={}/]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s"'<>{]+|(?=\{)))?|(?=\{))"""
)
_END = re.compile(r"\s*(/?)>")
_BRACE = re.compile(r'(?<!\\)"(?:\\.|[^"\\\n])*+"|[{}]')
_MAX_TAG = 20_000
_MAX_BRACES = 30
_NEEDS_NO_END = {"br", "hr", "img", "wbr", "source", "p", "li", "td", "th", "tr", "dt", "dd"}
_WRAPPERS = {"div", "details", "section", "center", "aside", "page", "doc"}
_INLINE = {"Tooltip", "Badge", "Icon", "Kbd", "Link", "Highlight", "Term"}


@dataclass
class Tag:
    start: int
    end: int
    name: str
    attributes: dict[str, str]
    closes: bool
    empty: bool


def to_html(text: str, code: CodeStore) -> str:
    closed = set(re.findall(r"</([\w.-]+)\s*>", text))
    parts: list[str] = []
    opened: list[tuple[str, str | None]] = []  # name, and the margin if it is a block
    position = 0
    for tag in _tags(text):
        before = text[position : tag.start]
        if tag.name and not (tag.empty or tag.name in closed or tag.name in _NEEDS_NO_END):
            # `List<String>` and `<your-key>` are words.
            parts.append(f"{before}&lt;{text[tag.start + 1 : tag.end]}")
        else:
            parts += before, _html(tag, text, opened, code)
        position = tag.end
    return "".join(parts) + text[position:]


def _html(tag: Tag, text: str, opened: list[tuple[str, str | None]], code: CodeStore) -> str:
    if not tag.name:
        return ""
    component = tag.name[0].isupper() and not tag.name.isupper()
    if tag.closes:
        depth = next((n for n in reversed(range(len(opened))) if opened[n][0] == tag.name), None)
        margin = None if depth is None else opened.pop(depth)[1]
    else:
        margin = _margin(text, tag) if component or tag.name in _WRAPPERS else None
        if not tag.empty and (component or tag.name in _WRAPPERS):
            opened.append((tag.name, margin))
    name = ("span" if margin is None else "div") if component else tag.name
    attributes = {
        f"data-{key}" if component else key.replace("classname", "class"): value
        for key, value in tag.attributes.items()
        if re.fullmatch(r"[a-z][a-z-]*", key)
    }
    if component:
        attributes["data-component"] = tag.name
    written = "".join(
        f' {key}="{escape(code.with_spans(value)).replace(chr(10), "&#10;")}"'
        for key, value in attributes.items()
    )
    ending = f"</{name}>" if tag.empty and name not in ("br", "hr", "img") else ""
    html = f"</{name}>" if tag.closes else f"<{name}{written}>{ending}"
    # Markdown is read again only after a blank line.
    if margin is not None:
        gap = f"\n{margin.rstrip()}\n{margin}"
        return (gap if tag.closes else "") + html + gap
    return html + "\n\n" if tag.closes and name == "summary" else html


def _margin(text: str, tag: Tag) -> str | None:
    """What indents the lines of a tag that stands as a block."""
    line = text[text.rfind("\n", max(tag.start - 2000, 0), tag.start) + 1 : tag.start][-2000:]
    found = re.fullmatch(r"((?:[ \t>]|[-*+] |\d+\. )*+)(<.*>\s*)?", line)
    if not found or tag.name in _INLINE:
        return None
    return re.sub(r"[^>\t]", " ", found[1])


def _tags(text: str) -> Iterator[Tag]:
    position = 0
    while start := _START.search(text, position):
        position = start.end()
        if not start[2]:
            if not text[text.rfind("\n", 0, start.start()) + 1 : start.start()].strip():
                yield Tag(start.start(), position, "", {}, closes=False, empty=True)
        elif tag := _read_tag(text, start):
            position = tag.end
            yield tag


def _read_tag(text: str, start: re.Match[str]) -> Tag | None:
    position, limit = start.end(), start.end() + _MAX_TAG
    attributes: dict[str, str] = {}
    while not (end := _END.match(text, position, limit)):
        found = _ATTRIBUTE.match(text, position, limit)
        if not found or len(attributes) > 40:
            return None
        position, value = found.end(), found[2]
        if not value and text.startswith("{", position):
            opening, position = position, _after_braces(text, position, limit)
            if not position:
                return None
            value = text[opening + 1 : position - 1].strip()
        if value and value[0] in "\"'" and value[-1] == value[0]:
            value = unescape(value[1:-1])
        attributes[(found[1] or str(position)).lower()] = "true" if value is None else value
    return Tag(start.start(), end.end(), start[2], attributes, bool(start[1]), bool(end[1]))


def _after_braces(text: str, position: int, limit: int) -> int:
    depth = 0
    for mark in _BRACE.finditer(text, position, limit):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
        if depth > _MAX_BRACES:
            break
    return 0
