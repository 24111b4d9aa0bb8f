"""The blocks that dialects add to Markdown, as rules for markdown-it-py.

A container is written as the component that MDX would use.
"""

import re
from collections.abc import Callable
from functools import cached_property
from html import escape
from textwrap import dedent

from markdown_it.rules_block import StateBlock, fence

from docsrag.convert import dom
from docsrag.convert.markdown import fences
from docsrag.convert.markdown.tags import Tag, Tags, with_plain_tags
from docsrag.convert.roles import KINDS
from docsrag.convert.rules.api_objects.objects import DOCSTRING, OBJECT
from docsrag.convert.writing.render import SCOPE
from docsrag.core.errors import Code, PageError

MAX_NESTING = 100

_COLONS = re.compile(r":{3,}+[ \t]*+(?:\{?([\w-]++)\}?(?!\.)(.*))?")
_SLASHES = re.compile(r"(/{3,}+) *+(?:([\w-]++) *+(?:\|(.*))?)?")
_INDENTED = re.compile(r"""(!!!|\?\?\?\+?|===[+!]*+)[ \t]++([\w -]*+)\t*+(?:"(.*)")?""")
_TITLE = re.compile(r"""\[(.*)\]|\{.*title=["'](.*?)["']|\s+([^{]*)""")
_OPTION = re.compile(r":?[\w-]++:( |$)")
_HIGHLIGHT = re.compile(r"""(?:\{\{<|\{%-?)\s*+highlight\s++"?([\w+#-]++).*\}""")
_END_OF_HIGHLIGHT = re.compile(r"(?:\{\{<\s*+/|\{%-?\s*+end)highlight.*")
_SHORTCODE = re.compile(r"\{\{([<%]) *+(/?) *+([\w-]++)([^{}]*?)(?<!/)[>%]\}\}")
_PARAMETER = re.compile(r"""(?:([\w-]++)=)?(?:"([^"]*+)"|([^\s"]++))""")
_SHORTCODES = {
    **dict.fromkeys(("alert", "notice", "hint", "callout", "admonition", "pageinfo"), "Callout"),
    **dict.fromkeys(("tabs", "tabpane"), "Group"),
    "tab": "Tab",
    "details": "Accordion",
}
_SCRIPT = re.compile(
    r"""import\ (?:[\w*\ ,]*+(?:\{[^{}]*+\}\s*+from\ )?)['"][^'"\n]++['"];?[ \t]*$
      | export\ (?:(?:const|let|var)\ [^=\n]++= | (?:default\ )?(?:async\ )?function\b[\w\ ]*+[(<]
                  | default\ (?:[({\[]|[\w.]++(?:\(|;?$)))""",
    re.X | re.M,
)
_MARK = re.compile(r"\(([\w.:-]++)\)=|\{:[^{}]*+\}")
_FOLDS = ("details", "dropdown")
# Markdown goes on within these, and within a component that is none of the words of a line.
_WRAPPERS = {"", "div", "details", "summary", "section", "center", "aside", "page", "doc"}
_INLINE_COMPONENTS = {"Tooltip", "Badge", "Icon", "Kbd", "Link", "Highlight", "Term"}
_RAW = {"pre", "script", "style", "textarea"}


class State(StateBlock):
    """What is open at the line that is being read."""

    markup_end = 0  # up to here, indentation lays out HTML or components, and makes no code

    @cached_property
    def tags(self) -> Tags:
        return Tags(self.src)

    @cached_property
    def containers(self) -> list[tuple[str, str, bool]]:
        """For each, its closing mark, its component, and whether its body is indented."""
        return []

    def is_code_block(self, line: int) -> bool:
        if self.sCount[line] - self.blkIndent < 4 or self.bMarks[line] <= self.markup_end:
            return False
        return not any(is_indented for *_, is_indented in self.containers[-3:])

    def start_of(self, line: int) -> int:
        return self.bMarks[line] + self.tShift[line]

    def text_of(self, line: int) -> str:
        return self.src[self.start_of(line) : self.eMarks[line]].rstrip()

    def write(self, html: str) -> None:
        self.push("html_block", "", 0).content = html

    def read_nested(self, markdown: str) -> None:
        nested = State(markdown, self.md, self.env, self.tokens)
        nested.level = self.level + 5  # each costs several of Python's frames
        self.md.block.tokenize(nested, 0, nested.lineMax)

    def set_aside(self, reason: str, start: int, end: int) -> None:
        self.env["account"].set_aside(reason, self.getLines(start, end, 0, False))
        self.line = end


_Rule = Callable[[State, int, int, bool], bool]


def dialects(state: State, line: int, end: int, silent: bool) -> bool:
    """The first rule for every block. With `silent`, it only tells if a paragraph ends here."""
    if state.level >= MAX_NESTING:  # the parser would skip the rest of the text
        raise PageError(Code.TOO_COMPLEX, "too many levels")
    start = state.start_of(line)
    rules = _BY_FIRST_CHARACTER.get(state.src[start : start + 1], ())
    return (
        bool(rules)
        and not state.is_code_block(line)
        and any(rule(state, line, end, silent) for rule in rules)
    )


def paragraph(state: State, line: int, end: int, silent: bool) -> bool:
    """The parser's own rule lets no indented block end a paragraph, even within a component."""
    outer = state.parentType, state.listIndent
    state.parentType, state.listIndent = "paragraph", -1
    others = state.md.block.ruler.getRules("paragraph")
    last = line + 1
    while last < state.lineMax and not state.isEmpty(last):
        may_end = state.sCount[last] >= 0 and not state.is_code_block(last)
        if may_end and any(rule(state, last, state.lineMax, True) for rule in others):
            break
        last += 1
    state.push("paragraph_open", "p", 1)
    state.push("inline", "", 0).content = state.getLines(line, last, state.blkIndent, False).strip()
    state.push("paragraph_close", "p", -1)
    (state.parentType, state.listIndent), state.line = outer, last
    return True


def _tag_lines(state: State, line: int, end: int, silent: bool) -> bool:
    tag = state.tags.at(state.start_of(line))
    if not tag or not _is_block(tag):
        return False
    if silent:
        return True
    while tag and _wraps_markdown(tag):
        state.write(tag.as_html(is_block=True))
        state.markup_end = max(state.markup_end, state.tags.ends.get(tag.start, 0))
        while state.eMarks[line] < tag.end:
            line += 1
        rest = state.src[tag.end : state.eMarks[line]]
        state.bMarks[line], state.tShift[line] = tag.end, len(rest) - len(rest.lstrip())
        tag = state.tags.at(state.start_of(line)) if rest.strip() else None
    if tag and _is_block(tag):
        _html_lines(state, tag, line, end)
    elif state.text_of(line):
        state.md.block.tokenize(state, line, line + 1)
    else:
        state.line = line + 1
    return True


def _wraps_markdown(tag: Tag) -> bool:
    is_own_element = tag.is_component or "-" in tag.name or "markdown" in tag.attributes
    return tag.name in _WRAPPERS or (is_own_element and tag.name not in _INLINE_COMPONENTS)


def _is_block(tag: Tag) -> bool:
    if tag.name.lower() in dom.BLOCKS | _RAW and not tag.is_component:
        return True
    return _wraps_markdown(tag)


def _html_lines(state: State, tag: Tag, line: int, end: int) -> None:
    """HTML goes on up to a blank line or a fence, and a `pre` in it up to its end."""
    state.markup_end = max(state.markup_end, state.tags.ends.get(tag.start, 0))
    last, raw_end = line, tag.end
    while last < end:
        text = state.text_of(last)
        is_over = (
            not text or text.startswith(("```", "~~~")) or state.sCount[last] < state.blkIndent
        )
        if is_over and state.bMarks[last] >= raw_end:
            break
        for raw in re.finditer(r"<(?:pre|script|style|textarea)\b", text):
            raw_end = max(raw_end, state.tags.ends.get(state.start_of(last) + raw.start(), 0))
        last += 1
    state.write(with_plain_tags(state.getLines(line, last, state.blkIndent, True)))
    state.line = last


def _colons(state: State, line: int, end: int, silent: bool) -> bool:
    found = _COLONS.fullmatch(state.text_of(line))  # `::: package.module` is no container
    if not found or silent:
        return bool(found)
    kind, rest = found.groups()
    if kind in fences.DIRECTIVES_OF_CODE:
        last = _line_that_matches(state, re.compile(":{3,}"), line, end)
        code = state.getLines(line + 1, last, state.sCount[line], False)
        state.write(fences.as_html(f"{{{kind}}}{rest}", code))
        state.line = min(last + 1, end)
    elif kind:
        titled = _TITLE.match(rest)
        _open(state, line, ":::", kind, titled[titled.lastindex or 0] if titled else "")
    else:
        _close(state, line)
    return True


def _slashes(state: State, line: int, end: int, silent: bool) -> bool:
    """PyMdown's blocks: `/// tip | Title`, any options, the body, and as many slashes again."""
    if not (found := _SLASHES.fullmatch(state.text_of(line))):
        return False
    slashes, kind, title = found.groups()
    is_open = bool(state.containers) and state.containers[-1][0] == slashes
    if not (slashes in state.env["bare slashes"] if kind else is_open):
        return False
    if kind and not silent:
        _open(state, line, slashes, kind, "" if kind == "html" else title or "")
    elif not silent:
        _close(state, line)
    return True


def _open(state: State, line: int, closing: str, kind: str, title: str) -> None:
    name = "Accordion" if kind in _FOLDS else "Tab" if kind in ("tab", "tab-item") else "Group"
    name = "Callout" if kind.lower() in (*KINDS, "admonition") else name
    title = title.strip() or ("Details" if kind in _FOLDS else "")
    state.write(Tag(name, {"type": kind, "title": title}).as_html(is_block=True))
    body = line + 1
    while body < state.lineMax and _OPTION.match(text := state.text_of(body)):
        if not text.startswith(":") and state.sCount[body] < state.sCount[line] + 4:
            break
        body += 1
    state.set_aside("an option of a container", line + 1, body)
    is_indented = state.sCount[state.skipEmptyLines(body)] > state.sCount[line]
    state.containers.append((closing, name, is_indented))


def _close(state: State, line: int) -> None:
    if state.containers:
        state.write(Tag(state.containers.pop()[1], {}, closes=True).as_html())
    state.line = line + 1


def _indented(state: State, line: int, end: int, silent: bool) -> bool:
    """MkDocs' `!!! note "Title"` and `=== "Tab"` hold what is indented under them."""
    found = _INDENTED.fullmatch(state.text_of(line))
    if not found or not (found[2] or found[3]):
        return False
    if not silent:
        name = "Tab" if found[1].startswith("=") else "Callout"
        attributes = {"type": found[2].strip(), "title": found[3] or ""}
        state.write(Tag(name, attributes).as_html(is_block=True))
        state.read_nested(_indented_body(state, line, end))
        state.write(Tag(name, {}, closes=True).as_html())
    return True


def _lone_definition(state: State, line: int, end: int, silent: bool) -> bool:
    """One whose term is a comment or a macro, and so is unknown to the rule for definitions."""
    if silent or not state.text_of(line).startswith(":   "):
        return False
    state.read_nested(f"{state.text_of(line)[4:]}\n{_indented_body(state, line, end)}")
    return True


def _indented_body(state: State, line: int, end: int) -> str:
    """The lines that are indented under this one, which the parser then leaves behind."""
    indent, state.line = state.sCount[line], line + 1
    while state.line < end and (state.isEmpty(state.line) or state.sCount[state.line] > indent):
        state.line += 1
    first = min(state.skipEmptyLines(line + 1), state.line)
    return state.getLines(line + 1, state.line, min(state.sCount[first], indent + 4), True)


def _fence(state: State, line: int, end: int, silent: bool) -> bool:
    """MyST and Docusaurus also write Markdown in a fence."""
    if not fence(state, line, end, silent):
        return False
    if not silent:
        token = state.tokens.pop()
        info, content = token.info.strip(), token.content
        if name := escape(fences.object_in(info)):
            marks = f'{OBJECT}="true" {DOCSTRING}="true" {SCOPE}="nested"'
            state.write(f'<div {marks}><h6 id="{name}">{name}</h6>')
            state.read_nested(content)
            state.write("</div>")
        elif (rst := fences.rst_in(info, content)) is not None:
            from docsrag.convert.rst import rst_to_html  # docutils is slow to import

            state.write(rst_to_html(rst, state.env["options"]))
        elif (markdown := fences.markdown_in(info, content)) is not None:
            state.read_nested(markdown)
        else:
            state.write(fences.as_html(info, content))
    return True


def _highlight(state: State, line: int, end: int, silent: bool) -> bool:
    """Hugo's and Jekyll's tags around code."""
    found = _HIGHLIGHT.fullmatch(state.text_of(line))
    if found and not silent:
        last = _line_that_matches(state, _END_OF_HIGHLIGHT, line, end)
        code = state.getLines(line + 1, last, state.sCount[line], False)
        state.write(fences.as_html(found[1], code))
        state.line = min(last + 1, end)
    return bool(found)


def _shortcode(state: State, line: int, end: int, silent: bool) -> bool:
    """Hugo's shortcodes for code, tabs and callouts. Any other stays as it was typed."""
    if not (found := _SHORTCODE.fullmatch(state.text_of(line))):
        return False
    bracket, closes, name, rest = found.groups()
    values = {key: quoted or bare for key, quoted, bare in _PARAMETER.findall(rest)}
    title = next(filter(None, map(values.get, ("title", "header", "name", "file", ""))), "")
    language = next(filter(None, map(values.get, ("lang", "language", "codelang"))), "")
    is_in_pane = any(mark == "tabpane" for mark, *_ in state.containers[-1:])
    is_code = language or re.match("code(?!-?tabs)", name) or (name == "tab" and is_in_pane)
    component = _SHORTCODES.get(name, "Callout" if name in KINDS else "")
    if is_code and bracket == "<" and name != "tabpane" and not closes and "text" not in values:
        closing = re.compile(rf"\{{\{{< *+/ *+{name} *+>\}}\}}")
        if (last := _line_that_matches(state, closing, line, end)) == end:
            return False
        if not silent:
            code = state.getLines(line + 1, last, state.sCount[line], False)
            state.write(fences.as_html(f'{language or "text"} title="{title}"', dedent(code)))
            state.line = last + 1
        return True
    if component and not silent and closes:
        _close(state, line)
    elif component and not silent:
        kind = name if name in KINDS else values.get("color") or values.get("type", "")
        state.write(Tag(component, {"type": kind, "title": title}).as_html(is_block=True))
        state.containers.append(("" if "text" in values else name, component, True))
        state.line = line + 1
    return bool(component)


def _line_that_matches(state: State, pattern: re.Pattern[str], line: int, end: int) -> int:
    return next((n for n in range(line + 1, end) if pattern.fullmatch(state.text_of(n))), end)


def _script(state: State, line: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports open a block, which goes on while its lines are indented."""
    if silent or state.level or not _SCRIPT.match(state.src, state.start_of(line)):
        return False
    last = line + 1
    while last < end:
        following = state.skipEmptyLines(last)
        text = state.text_of(following)
        goes_on = state.sCount[following] or text[:1] in "})]`"
        if following >= end or not goes_on or text.startswith("```"):
            break
        last = following + 1
    state.set_aside("an import or export of MDX", line, last)
    return True


def _marks(state: State, line: int, end: int, silent: bool) -> bool:
    """MyST's `(label)=`, and kramdown's `{: .attributes}`."""
    found = _MARK.fullmatch(state.text_of(line))
    if found and not silent:
        state.write(f'<a id="{found[1]}"></a>' if found[1] else "")
        state.line = line + 1
    return bool(found)


_BY_FIRST_CHARACTER: dict[str, tuple[_Rule, ...]] = {
    "<": (_tag_lines,),
    "{": (_tag_lines, _highlight, _shortcode, _marks),
    ":": (_colons, _lone_definition),
    "/": (_slashes,),
    "(": (_marks,),
    **dict.fromkeys("!?=", (_indented,)),
    **dict.fromkeys("`~", (_fence,)),
    **dict.fromkeys("ie", (_script,)),
}
