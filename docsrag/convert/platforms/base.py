"""What there is to know about one documentation platform."""

from collections.abc import Callable
from dataclasses import dataclass

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.platforms import slugs


@dataclass(frozen=True)
class Platform:
    name: str
    # It is recognised by the start of a generator meta tag, or else by any of these in its HTML.
    generators: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    # CSS selectors. The first of `content` that matches is used, with all that it matches.
    content: tuple[str, ...] = ()
    furniture: str = ""
    title: str = ""
    signatures: str = ""  # each becomes a code block
    # Rewrites markup that no shared rule could know by its shape.
    prepare: Callable[[Element], None] | None = None
    # Its Markdown is recognised by any of these regular expressions, which search a text that
    # has a line break before it. One that begins with plain characters is the quickest.
    markdown_marks: tuple[str, ...] = ()
    # The anchor that it gives a heading.
    slug: Callable[[str], str] = slugs.github

    def find_content(self, body: Element) -> list[Element]:
        return next(filter(None, (dom.select(body, selector) for selector in self.content)), [])
