"""A `remove_css` to suggest for a line that many pages repeat."""

import re
from contextlib import suppress

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.html.parsing import parse
from docsrag.convert.options import ConvertOptions
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import PageError
from docsrag.core.text import letters_in

_LARGEST_PAGE = 1_000_000  # bytes
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.A)
_LONGEST_BOX = 500  # characters, of what holds the line and is removed with it


def parsed(body: Body | None) -> Element | None:
    if body and body.data and kind_of(body) == "html" and len(body.data) < _LARGEST_PAGE:
        with suppress(PageError):
            return parse(text_of(body), ConvertOptions()).find("body")
    return None


def selector_for(examples: list[tuple[str, Element]]) -> str:
    """A `remove_css` that finds a line on each of these pages, and little else."""
    letters = letters_in(examples[0][0]) if examples else ""
    blocks = examples[0][1].iterdescendants(*dom.BLOCKS) if letters else ()
    small = (block for block in blocks if not dom.is_longer(block, _LONGEST_BOX))
    holders = [block for block in small if letters in letters_in(dom.raw_text(block))]
    for selector in (selector for holder in reversed(holders) for selector in _selectors(holder)):
        if all(_is_only(line, dom.select(page, selector)) for line, page in examples):
            return selector
    return ""


def _is_only(line: str, found: list[Element]) -> bool:
    if len(found) != 1 or dom.has(found[0], "pre", *dom.HEADINGS):
        return False
    is_small = not dom.is_longer(found[0], _LONGEST_BOX)
    return is_small and letters_in(line) in letters_in(dom.raw_text(found[0]))


def _selectors(element: Element) -> list[str]:
    """By the element's own name, or else by its place in its parent."""
    parent, tag = next(element.iterancestors()), str(element.tag)
    places = [f"{tag}:first-of-type"] if element is parent.find(tag) else []
    places += [f"{tag}:last-of-type"] if element is parent.findall(tag)[-1] else []
    return [*_names(element), *(f"{name} > {place}" for name in _names(parent) for place in places)]


def _names(element: Element) -> list[str]:
    names = [f"#{name}" for name in [element.get("id", "")] if _PLAIN_NAME.fullmatch(name)]
    names += (f"{element.tag!s}.{c}" for c in dom.classes(element) if _PLAIN_NAME.fullmatch(c))
    if element.tag in ("body", "main", "article", "footer"):
        names.append(str(element.tag))
    return names
