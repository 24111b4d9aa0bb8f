"""Markdown, with its code set aside, to HTML.

cmark-gfm is twenty times as fast as markdown-it-py. But it takes indented text for code, and
components indent their bodies, so a text in which indentation matters goes to markdown-it-py.
"""

import re

from cmarkgfm import Options, markdown_to_html_with_extensions
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

_OPTIONS = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE
# In cmark's HTML: the start of a block, which it has run into a paragraph for being indented.
_BLOCK_AS_TEXT = re.compile(
    r"\n(?:[-*+=_#|]|&gt;|\d+[.)]\s|(?<!>\n)<(?!/|[uo]l\b|a |code>|em>|strong>))"
)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # a refused link would stay behind as text, payload and all


_PARSER = (
    _Parser("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"]).disable("code")
)
# Each open bracket costs as much as the nesting allowed, which only blocks need so much of.
_INLINE_PARSER = _Parser("commonmark", {"maxNesting": 10}).enable("strikethrough")


def _parse_inline(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline":
            token.children = _INLINE_PARSER.inline.parse(
                token.content, _INLINE_PARSER, state.env, []
            )


_PARSER.core.ruler.at("inline", _parse_inline)


def to_html(markdown: str) -> str:
    html = _by_cmark(markdown)
    is_misread = is_indented(markdown) and ("<pre><code" in html or _BLOCK_AS_TEXT.search(html))
    # It also takes a rule for text, right after a link's definition.
    return str(_PARSER.render(markdown)) if is_misread or "<p>---" in html else html


def is_indented(markdown: str) -> bool:
    return "    " in markdown or "\t" in markdown


def has_indented_code(markdown: str) -> bool:
    return is_indented(markdown) and "<pre><code" in _by_cmark(markdown)


def _by_cmark(markdown: str) -> str:
    return str(markdown_to_html_with_extensions(markdown, _OPTIONS, ["table", "strikethrough"]))
