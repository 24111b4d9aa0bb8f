"""The part of a page that is being turned into plain semantic HTML."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast
from urllib.parse import unquote

from lxml import etree

from docsrag.convert import dom, roles
from docsrag.convert.checking.account import Account, Removal
from docsrag.convert.checking.blocks import read_blocks, sentences_among
from docsrag.convert.checking.ownership import is_authors
from docsrag.convert.dom import Element
from docsrag.convert.platforms import GENERIC, Platform
from docsrag.core.addresses import Addresses
from docsrag.core.urls import page_key, resolve

_ANCHORED = etree.XPath(".//@id/.. | .//a/@name/..")


@dataclass
class Content:
    root: Element
    url: str
    base: str  # what its links are relative to
    title: Element | None = None  # the element that shows the page's title
    declared_title: str = ""  # what `<title>` says
    keep_links: bool = True
    # Markdown has no furniture, and hides nothing.
    authored: bool = False
    typesets: bool = False  # the page's scripts look for formulas in the text
    guessed: bool = False  # the root may have side columns and footers around the text
    platform: Platform = GENERIC
    addresses: Addresses | None = None  # of its folder, if the page is a file
    account: Account = field(default_factory=Account)
    removed_prose: list[str] = field(default_factory=list)  # what a guess took that is no menu
    reasons: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Or lxml would make each element's Python object anew for every rule that looks at it.
        self._kept_alive = list(self.root.iter())
        self._blocks = read_blocks(self.root)
        self.account.blocks += self._blocks.values()

    @cached_property
    def sentences(self) -> dict[Element, str]:
        """The blocks that were sentences before any rule ran, with their text."""
        lines = set(self._index.get("line", ()))  # of code
        found = {} if self.authored else sentences_among(self._blocks)
        return {block: text for block, text in found.items() if block not in lines}

    def has_sentences(self, element: Element) -> bool:
        return element in self._with_sentences

    @cached_property
    def _with_sentences(self) -> set[Element]:
        return dom.with_ancestors(self.sentences)

    def holds_title(self, element: Element) -> bool:
        return self.title is not None and dom.contains(element, self.title)

    def remove(self, element: Element, reason: str, *, is_certain: bool = False) -> bool:
        """The one way for text to leave a page. Tells whether the element is gone.

        The title, and an author's sentences, code and tables, stay. `is_certain` is for what is no
        guess: an element that the platform names, or whose text is kept in another form.
        """
        if not dom.has_text(element):
            dom.drop(element)
            return True
        text = dom.spaced_line(element)
        if self.holds_title(element) or (not is_certain and is_authors(element)):
            self.account.refusals.append(Removal(reason, text))
            return False
        self.account.record(reason, text)
        if not is_certain and dom.link_density(element) < 0.5:
            self.removed_prose.append(dom.text(element))
        if element.tag == "a":
            _strip_separators(element)
        dom.drop(element)
        return True

    def replace(self, element: Element, rewritten: Element, reason: str) -> None:
        """For what Markdown has to say in other words, such as a formula."""
        element.addprevious(rewritten)
        self.account.note([dom.spaced_text(rewritten)])
        self.remove(element, reason, is_certain=True)

    def remove_all(
        self, elements: Iterable[Element], reason: str, *, is_certain: bool = False
    ) -> None:
        for element in filter(self.holds, list(elements)):
            self.remove(element, reason, is_certain=is_certain)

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

    @cached_property
    def above_title(self) -> dict[Element, None]:
        """The outermost elements that come before the title, nearest first."""
        way = () if self.title is None else (self.title, *self.ancestors(self.title))
        return dict.fromkeys(other for inner in way for other in inner.itersiblings(preceding=True))

    def named(self, *hints: str) -> Iterator[Element]:
        """Like `find`, but by their ids too."""
        yield from self.find(*hints)
        for element in self.find("@id"):
            if element.tag != "span" and not roles.all_roles(element).isdisjoint(hints):
                yield element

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


def _strip_separators(link: Element) -> None:
    """Take out the signs that parted a link from the rest of its line, or enclosed it."""
    before, after = dom.text_before(link), link.tail or ""
    if before.endswith(("[", "(")) and after.startswith(("]", ")")):
        before, after = before[:-1], after[1:]
    if not dom.inside(link, "pre"):
        dom.set_text_before(link, re.sub(r"[·|•]\s?$", "", before))
        link.tail = after
