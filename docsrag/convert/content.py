"""The part of a page that is being turned into plain semantic HTML."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast
from urllib.parse import unquote

from lxml import etree

from docsrag.convert import dom, roles
from docsrag.convert.dom import Element
from docsrag.convert.sentences import find_sentences
from docsrag.core.addresses import Addresses
from docsrag.core.urls import page_key, resolve

_ANCHORED = etree.XPath(".//@id/.. | .//a/@name/..")


@dataclass
class Content:
    root: Element
    url: str
    base: str  # what its links are relative to
    title: Element | None = None  # the element that shows the page's title
    keep_links: bool = True
    # Markdown has no furniture, and hides nothing.
    authored: bool = False
    typesets: bool = False  # its scripts look for formulas in the text
    guessed: bool = False  # the root may have the site's frame around the text
    cautious: bool = False  # only what the page marks as furniture may lose a sentence
    addresses: Addresses | None = None  # of its folder, if the page is a file
    dropped: list[str] = field(default_factory=list)  # the larger blocks of text that have gone
    reasons: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Or lxml would make each element's Python object anew for every rule that looks at it.
        self._kept_alive = list(self.root.iter())
        # Found before any rule runs, so that the gate can tell which ones the rules removed.
        found = {} if self.authored else find_sentences(self.root)
        self.sentences = {b: text for b, text in found.items() if "line" not in roles.roles_of(b)}
        self._with_sentences = dom.with_ancestors(self.sentences)
        self.with_controls = dom.with_ancestors(self.root.iter("button", "form", "input"))

    def has_sentences(self, element: Element) -> bool:
        return element in self._with_sentences

    def holds_title(self, element: Element) -> bool:
        return self.title is not None and dom.contains(element, self.title)

    def drop(self, element: Element) -> None:
        """Remove furniture, which the title never is."""
        if self.holds_title(element):
            return
        if self.cautious and self.has_sentences(element):
            blocks = (block for block in element.iter() if block in self.sentences)
            if not all(map(roles.is_declared_furniture, blocks)):
                return
        if self.has_sentences(element) or dom.link_density(element) < 0.5:
            self.dropped.append(dom.text(element))
        dom.drop(element)

    @cached_property
    def _index(self) -> dict[str, list[Element]]:
        return roles.index(self.root)

    @cached_property
    def ids(self) -> dict[str, Element]:
        """The first element that each anchor names."""
        elements = reversed(self.anchored())
        return {name: e for e in elements for name in (e.get("name"), e.get("id")) if name}

    def anchored(self) -> list[Element]:
        return cast("list[Element]", _ANCHORED(self.root))

    def find(self, *hints: str) -> Iterator[Element]:
        """The elements with any of these roles that earlier rules have left in place."""
        found = dict.fromkeys(element for hint in hints for element in self._index.get(hint, ()))
        return filter(self.holds, found)

    def tags(self, *tags: str) -> Iterator[Element]:
        return filter(self.holds, list(self.root.iterdescendants(*tags)))

    def fragment(self, link: Element) -> str:
        """The id that a link within this page leads to."""
        target, _, fragment = link.get("href", "").partition("#")
        here = not target or page_key(resolve(self.base, target)) == page_key(self.url)
        return unquote(fragment) if here else ""

    def holds(self, element: Element) -> bool:
        return element is not self.root and dom.contains(self.root, element)

    def ancestors(self, element: Element) -> Iterator[Element]:
        """From the parent up to, but without, the root."""
        for ancestor in element.iterancestors():
            if ancestor is self.root:
                return
            yield ancestor
