"""The elements that could show a page's title, and what speaks for and against each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.html.titles.declared import Declared, words_of
from docsrag.convert.phrases import CAPTION
from docsrag.convert.roles import all_roles, is_hidden

MAX_CANDIDATES = 40

_HOME = re.compile(r"(https?://[^/]+)?[./]*(index\.\w+)?")
_NAMED_AS_TITLES = etree.XPath(
    "(.//@class | .//@id)[contains(., 'itle') or contains(., 'aption') or contains(., 'eading')]/.."
)
_LOOK_ALIKE_TAGS = ("div", "p", "span", "td", "font", "b", "strong", "big", "center", "header")
_NEVER_SHOWN = ("template", "noscript", "dialog", "svg")


@dataclass(frozen=True)
class Candidate:
    element: Element
    tag: str
    part: str  # the part of `<title>` that it agrees with, if any
    in_address: bool  # the text agrees with the page's file name
    in_frame: bool  # the element stands where sites put their name

    @property
    def is_heading(self) -> bool:
        return self.tag in dom.HEADINGS


@dataclass(frozen=True)
class Finder:
    body: Element
    content: list[Element]
    declared: Declared

    def headings(self, *tags: str) -> Iterator[Candidate]:
        return self._candidates(self.body.iter(*tags))

    def named_as_titles(self) -> Iterator[Candidate]:
        return self._candidates(filter(self._says_title, _NAMED_AS_TITLES(self.body)))

    def plain_lines(self) -> Iterator[Candidate]:
        first = islice(self.body.iter(*_LOOK_ALIKE_TAGS), 10 * MAX_CANDIDATES)
        return self._candidates(filter(self._says_title, first))

    def names_of_home(self) -> Iterator[str]:
        """The parts of `<title>` that the page's first links give to the home page."""
        for link in islice(self.body.iter("a"), 5):
            if dom.has_text(link) and dom.inside(link, "header", "nav") and _leads_home(link):
                yield self.declared.part_like(dom.text(link))

    def _candidates(self, elements: Iterable[Element]) -> Iterator[Candidate]:
        for element in islice(filter(_is_shown, elements), MAX_CANDIDATES):
            text, tag = label_of(element), str(element.tag)
            if not (words := words_of(text)):
                continue
            if CAPTION.fullmatch(text) and dom.first(self.body, *dom.HEADINGS) is not element:
                continue  # "Index" heads a menu, unless the page opens with it
            part = self.declared.part_like(text)
            if not part and (tag == "h1" or dom.first(self.body, "h1", "h2") is element):
                part = self.declared.part_within(words)
            elif not part and tag not in dom.HEADINGS:
                part = self.declared.part_around(words)
            in_address = self.declared.is_in_address(words)
            yield Candidate(element, tag, part, in_address, self._is_in_frame(element))

    def _says_title(self, element: Element) -> bool:
        """The element is no heading, but a line of its own that says a part of `<title>`."""
        if element.tag not in _LOOK_ALIKE_TAGS or len(element) > 8:
            return False
        if dom.has(element, *dom.HEADINGS):
            return False
        if dom.inside(element, "a", "li", "dl", "pre", "button", *dom.HEADINGS):
            return False
        if dom.link_density(element) > 0.5 and not has_subtitle(element):
            return False
        has_text_beside = (element.tail or "").strip() or not dom.is_first(element)
        if element.tag not in dom.BLOCKS and has_text_beside:
            return False
        if "title" in all_roles(element):
            return bool(self.declared.part_around(words_of(label_of(element))))
        return self.declared.is_part(label_of(element))

    def _is_in_frame(self, element: Element) -> bool:
        if _leads_home(element):
            return True
        for outer in (element, *element.iterancestors()):
            if outer.tag == "body":
                break
            if outer in self.content or outer.tag in ("main", "article"):
                return False
            if is_beside_content(outer) or "brand" in all_roles(outer):
                return True
            if outer.tag == "header" or outer.get("role") == "banner":
                return not dom.inside(outer, "main", "article", "section")
        # Outside the content, only an h1 may be in a band of the page's own.
        return element.tag != "h1" and not any(dom.contains(p, element) for p in self.content)


def is_beside_content(element: Element) -> bool:
    is_menu = "menu" in all_roles(element) and dom.link_density(element) > 0.7
    return is_menu or element.tag in ("nav", "aside", "footer")


def label_of(element: Element) -> str:
    return " ".join((element.text or "").split()) if has_subtitle(element) else dom.text(element)


def has_subtitle(element: Element) -> bool:
    """Whether its own text is followed by a block, such as the groups that the page is in."""
    if len(element) != 1 or element.tag in dom.HEADINGS or not (element.text or "").strip():
        return False
    return element[0].tag in dom.BLOCKS and not (element[0].tail or "").strip()


def _is_shown(element: Element) -> bool:
    around = (element, *element.iterancestors())
    return not any(outer.tag in _NEVER_SHOWN or is_hidden(outer) for outer in around)


def _leads_home(element: Element) -> bool:
    if dom.link_density(element) < 1 and not dom.inside(element, "a"):
        return False
    targets = (link.get("href") for link in (*element.iter("a"), *element.iterancestors("a")))
    return any(target and _HOME.fullmatch(target) for target in targets)
