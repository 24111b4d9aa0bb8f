"""The blocks that stand around one page's own text, and may be the frame."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.frame.blocks import kind_of
from docsrag.convert.frame.model import Place
from docsrag.convert.roles import all_roles, is_declared_furniture
from docsrag.convert.sentences import word_count

NEAREST = 6  # of the siblings of one kind, only so many from each end can be the frame
_LAYOUT = (
    "div", "header", "footer", "aside", "center", "form", "span", "table", "tbody", "tr", "td",
)  # fmt: skip
_AUTHORS_TAGS = ("p", "ul", "ol", "dl", "table", "blockquote", "section", "article", "figure")
_DECLARED_CONTENT = "ancestor::*[self::main or self::article or @role='main']"
_DEPTH = 4
_FEWEST_WORDS = 4
_LONGEST_NOTICE = 700  # in characters outside links


@dataclass(frozen=True)
class Candidate:
    element: Element
    place: Place
    is_apart: bool  # it is outside the box that holds the text, or a rule or its name parts it
    numbers_may_vary: bool  # among the author's text, a number that varies is a fact
    looks_authored: bool  # it is of a kind that authors write, so only a pager can be the frame


class Surroundings:
    def __init__(
        self, body: Element, own: list[Element], title: Element | None, names: frozenset[str]
    ) -> None:
        """`own` are the sentences and code that only this page has, in order."""
        self._body, self._title, self._names = body, title, names
        self._first, self._last = own[0] if title is None else title, own[-1]
        outer = dom.with_ancestors([self._first.getparent()])
        self._box = next(
            a for a in (self._last, *self._last.iterancestors()) if a in outer or a is body
        )
        within = dom.with_ancestors(own) - dom.with_ancestors([self._box])
        self.authored_paths = set(map(self._path_of, within))

    def candidates(self, authored_paths: set[tuple[str, ...]]) -> Iterator[Candidate]:
        """`authored_paths` are where any page of the sample has text of its own."""
        for at_end, node in ((False, self._first), (True, self._last)):
            is_outside = not at_end and self._title is not None
            while node is not self._body:
                is_outside |= node is self._box
                yield from self._beside(node, at_end, is_outside, authored_paths)
                node = next(node.iterancestors())

    def _beside(
        self, node: Element, at_end: bool, is_outside: bool, authored_paths: set[tuple[str, ...]]
    ) -> Iterator[Candidate]:
        """The siblings on one side of the text, from the text outwards."""
        places = dict(self._places(next(node.iterancestors()), at_end))
        past_rule = in_section = False
        for other in node.itersiblings(preceding=not at_end):
            past_rule |= other.tag == "hr"
            in_section = at_end and (
                other.tag in dom.HEADINGS or (in_section and other.tag != "hr")
            )
            if not (place := places.get(other)):
                continue
            is_named = "footer" in all_roles(other) or other.tag in ("nav", "footer", "header")
            is_copyright = at_end and "©" in dom.raw_text(other) and not self._is_in_a_part(other)
            if self._is_site_heading(other, at_end):
                authored = False
            elif is_outside or is_named:
                authored = self._is_text(other, at_end) or (at_end and self._is_like(other, node))
            elif past_rule or is_copyright:
                authored = (
                    in_section or dom.has(other, *dom.HEADINGS) or self._is_text(other, at_end)
                )
            else:
                authored = in_section or self._is_in_a_part(other) or place.path in authored_paths
                authored = authored or _is_label(other) or _has_authors_form(other, place)
            is_apart = is_outside or past_rule or is_named or is_copyright
            may_vary = is_named or (is_apart and not other.xpath(_DECLARED_CONTENT))
            yield Candidate(other, place, is_apart, may_vary, authored)
            if is_outside and not authored:
                yield from self._within(other, at_end, _DEPTH)

    def _within(self, outer: Element, at_end: bool, depth: int) -> Iterator[Candidate]:
        """A column may have a part that is always the same, and another that is not."""
        if not depth or outer.tag not in _LAYOUT or (at_end and dom.has(outer, *dom.HEADINGS)):
            return
        if outer.tag == "table" and dom.has(outer, "th"):
            return
        for inner, place in self._places(outer, at_end):
            if (inner.tag in dom.BLOCKS or dom.has(inner, "img")) and not _is_label(inner):
                yield Candidate(inner, place, True, not inner.xpath(_DECLARED_CONTENT), False)
                yield from self._within(inner, at_end, depth - 1)

    def _is_site_heading(self, element: Element, at_end: bool) -> bool:
        """A page's only h1 is no section's, so if all pages have the same, it names the site."""
        mains = self._body.findall(".//h1")
        return (
            not at_end
            and len(mains) == 1
            and dom.contains(element, mains[0])
            and not dom.has(element, "pre")
        )

    def _is_text(self, element: Element, at_end: bool) -> bool:
        """Authors repeat sections, examples and long passages too."""
        if is_declared_furniture(element) or dom.link_density(element) > 0.6:
            return element.tag in dom.HEADINGS and at_end
        is_section = at_end and dom.has(element, "h1", "h2", "h3")
        return (
            is_section or dom.has(element, "pre") or dom.unlinked_length(element) > _LONGEST_NOTICE
        )

    def _is_like(self, element: Element, text: Element) -> bool:
        """Whether it is another box of the kind that holds the text, as the next section is."""
        kind = kind_of(element, self._names)
        return kind == kind_of(text, self._names) and kind not in ("div", "table", "tr", "td")

    def _is_in_a_part(self, element: Element) -> bool:
        """Whether it is within a list, a table or a section of the text."""
        between = takewhile(lambda outer: outer is not self._box, element.iterancestors())
        return any(outer.tag not in ("div", "main", "article") for outer in between)

    def _places(self, parent: Element, at_end: bool) -> Iterator[tuple[Element, Place]]:
        path, ranks = self._path_of(parent), Counter[str]()
        for child in parent.iterchildren(reversed=at_end):
            kind = kind_of(child, self._names)
            if ranks[kind] < NEAREST:
                yield child, Place(at_end, (*path, kind), ranks[kind])
            ranks[kind] += 1

    def _path_of(self, element: Element) -> tuple[str, ...]:
        way = [element, *element.iterancestors()]
        return tuple(kind_of(step, self._names) for step in reversed(way[: way.index(self._body)]))


def _is_label(element: Element) -> bool:
    """A few words, such as "Description", belong to what they stand beside."""
    return not dom.has(element, "a", "img") and word_count(dom.text(element)) < _FEWEST_WORDS


def _has_authors_form(element: Element, place: Place) -> bool:
    is_bare = place.path[-1] == element.tag
    if element.tag not in dom.BLOCKS or (is_bare and element.tag in _AUTHORS_TAGS):
        return True
    has_parts = dom.has(element, "pre", "th", "dl", "dt", "dd", *dom.HEADINGS)
    is_note = element.tag == "aside" or "callout" in all_roles(element)
    return has_parts or is_note or _opens_with_bold_label(element)


def _opens_with_bold_label(element: Element) -> bool:
    """As "Warning:" does, in any language."""
    label = next(element.iter("b", "strong"), None)
    if label is None or not dom.text(element).startswith(dom.text(label)):
        return False
    return word_count(dom.text(label)) < _FEWEST_WORDS and dom.link_density(element) < 0.5
