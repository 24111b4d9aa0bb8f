"""A corpus's Markdown as HTML in which a site's text can only be text."""

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # `as_html` decides where each may lead


_PARSER = _Parser("js-default")  # with tables, and with no raw HTML
_HEADINGS_ABOVE = 2  # the page has levels 1 and 2


def as_html(markdown: str, href_of: Callable[[str], str]) -> Markup:
    """`href_of` gives where a link may lead, or nothing. An image becomes a link to it."""
    tokens = _PARSER.parse(markdown)
    in_cell = False
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADINGS_ABOVE, 6)}"
        if token.children:
            token.children = [new for old in token.children for new in _safe(old, href_of, in_cell)]
        in_cell = token.type in ("td_open", "th_open")
        token.attrs.pop("style", None)
    html = _PARSER.renderer.render(tokens, _PARSER.options, {})
    # So that the keyboard can scroll them.
    return Markup(re.sub("<(pre|table)>", r'<\1 tabindex="0">', html))


def _safe(token: Token, href_of: Callable[[str], str], in_cell: bool) -> Iterator[Token]:
    if token.type == "image":
        yield _link(href_of(str(token.attrs["src"])))
        yield Token("text", "", 0, content=f"[{token.content or 'image'}]")
        yield Token("link_close", "a", -1)
    elif token.type == "link_open":
        yield _link(href_of(str(token.attrs["href"])))
    elif token.type == "text" and in_cell:
        for number, line in enumerate(token.content.split("<br>")):
            yield from [Token("hardbreak", "br", 0)] * bool(number)
            yield Token("text", "", 0, content=line)
    else:
        yield token


def _link(href: str) -> Token:
    return Token("link_open", "a", 1, attrs={"href": href} if href else {})
