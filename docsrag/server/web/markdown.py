"""A corpus's Markdown as HTML in which a site's text can only be text."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from html import escape
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_LONGEST_HIGHLIGHTED = 20_000  # characters; some lexers are slow


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # `as_html` decides where each may lead


def parse(markdown: str) -> list[Token]:
    return _PARSER.parse(markdown)


def as_html(tokens: list[Token], href_of: Callable[[str], str]) -> Markup:
    """`href_of` gives where a link may lead, or nothing. An image becomes a link to it."""
    in_cell = False
    for token in tokens:
        if token.children:
            token.children = [new for old in token.children for new in _safe(old, href_of, in_cell)]
        in_cell = token.type in ("td_open", "th_open")
        token.attrs.pop("style", None)
        if token.type == "table_open":
            token.attrSet("tabindex", "0")  # so that the keyboard can scroll it
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def text_in(token: Token) -> str:
    """What a reader sees of a block of code, or of a line of text."""
    if token.children is None:
        return token.content
    spaces = ("softbreak", "hardbreak", "own_link")
    return "".join(" " if child.type in spaces else child.content for child in token.children)


def highlighting_styles() -> str:
    formatters: list[Any] = [HtmlFormatter(style=style) for style in ("xcode", "github-dark")]
    light, dark = ("\n".join(formatter.get_token_style_defs("pre")) for formatter in formatters)
    return "".join(
        f"@media (prefers-color-scheme: {scheme}) {{\n{rules}\n}}\n"
        for scheme, rules in (("light", light), ("dark", dark))
    )


def _safe(token: Token, href_of: Callable[[str], str], in_cell: bool) -> Iterator[Token]:
    if token.type == "image":
        yield _link(href_of(str(token.attrs["src"])))
        yield Token("text", "", 0, content=f"[{token.content or 'image'}]")
        yield Token("link_close", "a", -1)
    elif token.type == "link_open":
        yield _link(href_of(str(token.attrs["href"])))
    elif token.type == "text" and in_cell:
        for number, line in enumerate(token.content.split("<br>")):
            if number:
                yield Token("hardbreak", "br", 0)
            yield Token("text", "", 0, content=line)
    else:
        yield token


def _link(href: str) -> Token:
    return Token("link_open", "a", 1, attrs={"href": href} if href else {})


def _code(token: Token) -> str:
    html, language = escape(token.content), re.split(r"[\s+]\b", token.info)[0]
    if len(token.content) <= _LONGEST_HIGHLIGHTED:
        with suppress(ClassNotFound):
            lexer = get_lexer_by_name(language, stripnl=False)
            html = highlight(token.content, lexer, HtmlFormatter(nowrap=True))
    return f'<pre tabindex="0"><code>{html}</code></pre>\n'


def _formula(token: Token) -> str:
    return f'<code class="formula">{escape(token.markup + token.content + token.markup)}</code>'


def _footnote_mark(token: Token) -> str:
    label = escape(token.meta["label"])
    return f'<sup><a href="#footnote-{label}">{label}</a></sup>'


def _footnote(token: Token) -> str:
    label = escape(token.meta["label"])
    return f'<aside class="footnote" id="footnote-{label}"><sup>{label}</sup><div>'


_WRITERS: dict[str, Callable[[Token], str]] = {
    "fence": _code,
    "math_inline": _formula,
    "math_inline_double": _formula,
    "math_block": lambda token: f"<p>{_formula(token)}</p>\n",
    "footnote_ref": _footnote_mark,
    "footnote_reference_open": _footnote,
    "footnote_reference_close": lambda token: "</div></aside>\n",
    "own_link": lambda token: (
        f' <a class="own" href="#{quote(token.content)}" aria-label="Link to this section"></a>'
    ),
    "anchor": lambda token: f'<span id="{escape(token.content)}"></span>',
}


def _rule(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    html = _WRITERS[tokens[at].type](tokens[at])
    place = tokens[at].attrs.get("id") if tokens[at].block and not tokens[at].nesting else ""
    return f'<div id="{escape(str(place))}">{html}</div>' if place else html


_PARSER = _Parser("js-default")  # with tables, and with no raw HTML
_PARSER.use(
    dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
)
_PARSER.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
for _name in _WRITERS:
    _PARSER.add_render_rule(_name, _rule)
