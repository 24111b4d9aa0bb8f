"""Markdown to HTML, by markdown-it-py with the rules of the dialects."""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from docsrag.convert.checking.account import Account
from docsrag.convert.markdown.block_rules import MAX_NESTING, State, dialects, paragraph
from docsrag.convert.markdown.tags import JSX_STRING, Tags
from docsrag.convert.options import ConvertOptions
from docsrag.convert.sphinx_roles import Roles
from docsrag.core.syntax import CODE_SPAN

_INTERRUPTS: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}
_MARKUP = re.compile(r"[\\`*_~\[<&${]|  \n")
_MATHS = re.compile(
    r"\$\$[^$]{1,4000}\$\$"
    r"|(?<![$\w])\$(?=[^$\n]*[\\^_])[^\s$`{(][^$\n`]{0,400}(?<![\s\\/:])\$(?![\w{(])"
)
_DISPLAYED_MATHS = re.compile(r"\$\$(?:[^$\n]|\n(?!\s*\n)){1,4000}\$\$[ \t]*$", re.M)
_FOOTNOTE_MARK = re.compile(r"\[\^([\w-]{1,80})\](?![(\[])")
_ATTRIBUTES_OF_LINK = re.compile(r"(?<=[)\]])\{:? ?(?:[.#]|\w+=)[^{}\n]*\}")
_PAGE_REFERENCE = re.compile(
    r"""(?<=\]\()(?:\{\{[<%]\s*(?:rel)?ref\s+"([^"\s]+)"\s*[>%]\}\}|\{%\s*link\s+(\S+)\s*%\})"""
)
# In a heading, which is all that ends with one.
_ID_IN_COMMENT = re.compile(r"(?:\{/\*|<!--) *+#([\w.:-]+?) *+(?:\*/\}|-->)$")
_ROLE = re.compile(r"\{([a-z][\w:+-]{0,40})\}(`++)([^`]{1,500}+)\2")
_AUTOREF = re.compile(r"(`?)\]\[([\w.-]{1,200}+)\]|\[(`?[\w.]{1,200}+`?)\]\[\]")
_CELL = re.compile(rf"(?:\\.|{CODE_SPAN}|[^|])*+")


def to_html(markdown: str, account: Account, options: ConvertOptions) -> str:
    """What is source code of the page, and no text, is set aside in the account."""
    slashes = set(re.findall(r"(?m)^[ \t]*+(///++) *+$", markdown)) if "///" in markdown else ()
    env = {"account": account, "bare slashes": slashes, "options": options}
    return str(_PARSER.render(markdown, env))


def _read_blocks(core: StateCore) -> None:
    state = State(core.src, core.md, core.env, core.tokens)
    core.md.block.tokenize(state, 0, state.lineMax)


def _add_autorefs(core: StateCore) -> None:
    """To MkDocs, `[text][package.name]` links to an object, and needs no definition."""
    project = core.env["options"].project
    known = core.env.setdefault("references", {})
    for tick, full, short in _AUTOREF.findall(core.src) if project.generator == "mkdocs" else ():
        link = project.links.get(f"obj:{full or short.strip('`')}")
        if link or short or "." in full or tick:
            target = {"href": link.url if link else "", "title": ""}
            known.setdefault(normalizeReference(full or short), target)


def _read_lines(core: StateCore) -> None:
    _add_autorefs(core)
    for token in core.tokens:
        if token.type != "inline":
            continue
        if not _MARKUP.search(token.content):  # most are plain, and this saves much time
            token.children = [Token("text", "", 0, content=token.content)]
            continue
        text = _PAGE_REFERENCE.sub(lambda m: m[1] or f"/{m[2].lstrip('/')}", token.content)
        token.children = _INLINE_PARSER.inline.parse(text, _INLINE_PARSER, core.env, [])


def _table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """To the letter of GFM, a pipe within code ends its cell, and surplus cells are lost."""
    first = len(state.tokens)
    if not table(state, line, end, silent):
        return False
    rows: dict[int, list[Token]] = {}
    for token in state.tokens[first:]:
        if token.type == "inline" and token.map:
            rows.setdefault(token.map[0], []).append(token)
    for number, cells in rows.items():
        row = state.getLines(number, number + 1, 0, False).strip().removeprefix("|")
        if row.removesuffix("|").count("|") >= len(cells):
            texts = _cells_of(row)
            texts[len(cells) - 1 :] = [" | ".join(filter(None, texts[len(cells) - 1 :]))]
            for cell, text in zip(cells, texts + [""] * len(cells), strict=False):
                cell.content = text
    return True


def _cells_of(row: str) -> list[str]:
    cells, position = [], 0
    while position < len(row) and (cell := _CELL.match(row, position)):
        cells.append(cell[0].strip().replace("\\|", "|"))
        position = cell.end() + 1
    return cells


def _displayed_maths(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A line of a formula may begin as an item or a heading does."""
    found = _DISPLAYED_MATHS.match(state.src, state.bMarks[line] + state.tShift[line])
    if not found or state.is_code_block(line):
        return False
    state.line = min(line + found[0].count("\n") + 1, end)
    tex = state.getLines(line, state.line, state.blkIndent, False)
    state.push("html_block", "", 0).content = f'<div class="math">{escape(tex)}</div>'
    return True


def _inline_dialects(state: StateInline, silent: bool) -> bool:
    """Tags, formulas, footnotes' marks, and what shows nothing."""
    text, position = state.src, state.pos
    if text[position] not in "<{$[":
        return False
    if found := _ATTRIBUTES_OF_LINK.match(text, position):
        html, end = "", found.end()
    elif found := _ID_IN_COMMENT.match(text, position):
        html, end = f"{{#{escape(found[1])}}}", found.end()
    elif found := _ROLE.match(text, position):
        html, end = Roles(state.env["options"]).as_html(found[1], found[3]), found.end()
    elif found := JSX_STRING.match(text, position):
        html, end = escape(found[2]), found.end()
    elif found := _MATHS.match(text, position):
        html, end = f'<span class="math">{escape(found[0])}</span>', found.end()
    elif found := _FOOTNOTE_MARK.match(text, position):
        html, end = f"<verbatim>{found[0]}</verbatim>", found.end()
    elif text[position] in "<{" and (tag := _tags_of(state).at(position)):
        html, end = tag.as_html(), tag.end
    else:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = html
    state.pos = end
    return True


def _tags_of(state: StateInline) -> Tags:
    known = state.env.get("tags")
    if not known or known[0] is not state.src:
        known = state.env["tags"] = state.src, Tags(state.src)
    tags: Tags = known[1]
    return tags


def _open_footnote(_: Any, tokens: list[Token], index: int, *others: Any) -> str:
    return f'<div class="footnote-text" data-name="{escape(tokens[index].meta["label"])}">'


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # a refused link would stay behind as text, payload and all


_PARSER = _Parser("commonmark", {"maxNesting": 2 * MAX_NESTING}).enable("table")
_PARSER.use(footnote_plugin, inline=False, move_to_end=False).use(deflist_plugin)
_PARSER.disable(["fence", "html_block", "normalize"])
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
_PARSER.block.ruler.before("table", "dialects", dialects, _INTERRUPTS)  # type: ignore[arg-type]
_PARSER.block.ruler.at("paragraph", paragraph)  # type: ignore[arg-type]
_PARSER.block.ruler.after("code", "maths", _displayed_maths)
_PARSER.core.ruler.at("block", _read_blocks)
_PARSER.core.ruler.at("inline", _read_lines)
_PARSER.add_render_rule("footnote_reference_open", _open_footnote)
_PARSER.add_render_rule("footnote_reference_close", lambda *_: "</div>")

# Each open bracket costs as much as the nesting allowed, which only blocks need so much of.
_INLINE_PARSER = _Parser("commonmark", {"maxNesting": 10}).enable("strikethrough")
_INLINE_PARSER.inline.ruler.at("html_inline", _inline_dialects)
