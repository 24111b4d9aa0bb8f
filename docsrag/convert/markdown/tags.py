"""JSX, HTML and GitBook tags in Markdown: which of them are markup, and their plain HTML."""

import re
from collections import defaultdict
from dataclasses import dataclass
from html import escape, unescape

from docsrag.convert import dom
from docsrag.convert.markdown.constants import unescaped

JSX_STRING = re.compile(r"""\{(["'])(\s*|[^\w\s"']+)\1\}""")  # such as {" "}

_START = re.compile(r"<(/?)([A-Za-z][\w.-]*(?=[\s/>])|(?=>))")
_START_OR_CODE = re.compile(r"`[^`\n]*+`|" + _START.pattern)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->|\{/\*(?:(?!\{/\*).)*?\*/\}", re.S)
_ATTRIBUTE = re.compile(
    r"""\s*(?:([^\s"'<>={}/%]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s"'<>{]+|(?=\{)))?|(?=\{))"""
)
_END = re.compile(r"\s*(/?)>")
_BRACE = re.compile(r'(?<!\\)"(?:\\.|[^"\\\n])*+"|[{}]')
_TEMPLATE_CHILD = re.compile(r"\s*\{\s*`((?:[^`\\]|\\.)*+)`\s*\}\s*</[\w.]+>", re.S)
_GITBOOK_START, _GITBOOK_END = re.compile(r"\{%-?\s*+(end)?([\w-]++)"), re.compile(r"\s*()-?%\}")
_GITBOOK_NAMES = {
    "hint": "Callout", "tabs": "Tabs", "tab": "Tab", "stepper": "Steps", "step": "Step",
    "code": "Titled", "content-ref": "Group", "columns": "Group", "column": "Group",
    "updates": "Group", "update": "Update", "embed": "Embed", "file": "Embed", "raw": "Group",
}  # fmt: skip
_VOID = {"img", "source", "input", "col", "link", "meta", "track", "embed"}
_BREAKS = {"br", "hr", "wbr"}
_END_IS_OPTIONAL = {"p", "li", "td", "th", "tr", "dt", "dd"}
_LONGEST_TAG, _MOST_ATTRIBUTES, _MOST_BRACES = 20_000, 40, 30


@dataclass
class Tag:
    name: str  # empty for a comment or a JSX fragment
    attributes: dict[str, str]
    start: int = 0
    end: int = 0
    closes: bool = False
    is_empty: bool = False  # the tag closes itself

    @property
    def is_component(self) -> bool:
        return self.name[:1].isupper() and not self.name.isupper()

    def as_html(self, *, is_block: bool = False) -> str:
        """A component is an element of its own name, which `components.resolve` rewrites."""
        name = f"x-{self.name}" if self.is_component else self.name
        if self.closes or not name:
            return name and f"</{name}>"
        attributes = {
            f"data-{key}" if self.is_component else key.replace("classname", "class"): value
            for key, value in self.attributes.items()
            if re.fullmatch(r"[a-z][a-z-]*", key)
        }
        if self.is_component:
            attributes |= {"data-component": self.name, "as": "div" if is_block else "span"}
        written = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
        ends = self.is_empty and name not in _VOID | _BREAKS
        return f"<{name}{written}>" + (f"</{name}>" if ends else "")


class Tags:
    """The tags of one text. `List<String>` and `git clone <source>` have words, and no markup."""

    def __init__(self, text: str, *, is_html: bool = False) -> None:
        self._text, self._is_html = text, is_html
        self.ends: dict[int, int] = {}  # where each tag is closed, by where it starts
        opened: dict[str, list[int]] = defaultdict(list)
        for found in _START_OR_CODE.finditer(text):
            if found[1] == "":
                opened[found[2].lower()].append(found.start())
            elif found[1] and opened[found[2].lower()]:
                self.ends[opened[found[2].lower()].pop()] = found.start()

    def at(self, position: int) -> Tag | None:
        """The markup that starts there."""
        if found := _COMMENT.match(self._text, position):
            return Tag("", {}, position, found.end())
        if found := _GITBOOK_START.match(self._text, position):
            return self._gitbook_tag(found)
        if not (found := _START.match(self._text, position)):
            return None
        tag = self._read(found, found[2], _END)
        if tag and tag.is_component and (code := _TEMPLATE_CHILD.match(self._text, tag.end)):
            tag.attributes["code"] = unescaped(code[1])
            tag.end, tag.is_empty = code.end(), True
        return tag if tag and self._is_markup(tag) else None

    def _is_markup(self, tag: Tag) -> bool:
        name = tag.name.lower()
        if tag.closes or tag.is_empty or tag.start in self.ends or name in _BREAKS:
            return True
        if self._is_html and name in dom.BLOCKS:  # the end tag may be in a later block
            return True
        if "=" in self._text[tag.start : tag.end]:  # the end tag may be in another paragraph
            return tag.is_component or name in _VOID or name in dom.BLOCKS or name == "a"
        before, after = self._text[tag.start - 1 : tag.start], self._text[tag.end : tag.end + 1]
        is_spaced_like_a_word = not before.strip() and after in tuple(" .,;:)")
        return name in _END_IS_OPTIONAL and not is_spaced_like_a_word

    def _gitbook_tag(self, start: re.Match[str]) -> Tag | None:
        name = _GITBOOK_NAMES.get(start[2])
        if not name or not (tag := self._read(start, name, _GITBOOK_END)):
            return None
        tag.is_empty = name == "Embed"  # Embed's end tag is optional
        return tag

    def _read(self, start: re.Match[str], name: str, ending: re.Pattern[str]) -> Tag | None:
        text, position, limit = self._text, start.end(), start.end() + _LONGEST_TAG
        attributes: dict[str, str] = {}
        while not (end := ending.match(text, position, limit)):
            found = _ATTRIBUTE.match(text, position, limit)
            if not found or len(attributes) > _MOST_ATTRIBUTES:
                return None
            position, value = found.end(), found[2]
            if not value and text.startswith("{", position):
                opening, position = position, _after_braces(text, position, limit)
                if not position:
                    return None
                value = text[opening + 1 : position - 1].strip()
                is_name = value.isidentifier() and value not in ("true", "false")
                value = f"{{{value}}}" if is_name else value  # for `constants.put_in`
            if value and value[0] in "\"'" and value[-1] == value[0]:
                value = unescape(value[1:-1])
            attributes[(found[1] or str(position)).lower()] = "true" if value is None else value
        return Tag(name, attributes, start.start(), end.end(), bool(start[1]), bool(end[1]))


def with_plain_tags(html: str) -> str:
    """A block of HTML, in which a component or a placeholder may stand too."""
    html = _COMMENT.sub("", html)
    tags, done = Tags(html, is_html=True), 0
    parts: list[str] = []
    for found in _START.finditer(html):
        if found.start() >= done:
            tag = tags.at(found.start())
            parts += html[done : found.start()], tag.as_html() if tag else "&lt;"
            done = tag.end if tag else found.start() + 1
    return JSX_STRING.sub(r"\2", "".join(parts) + html[done:])


def _after_braces(text: str, position: int, limit: int) -> int:
    depth = 0
    for mark in _BRACE.finditer(text, position, limit):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if not depth:
            return mark.end()
        if depth > _MOST_BRACES:
            break
    return 0
