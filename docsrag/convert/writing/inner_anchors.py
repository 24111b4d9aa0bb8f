"""Which section holds each of a page's anchors, so that any link into the page can be followed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.core.document import Section

_FIRST_WORDS = 30  # characters
_MOST_STEPS = 8


class InnerAnchors:
    """Made before the rules run, since the rules drop most anchors and some of their holders."""

    def __init__(self, content: Content) -> None:
        self._holders: dict[str, list[Element]] = {}
        self._words: dict[str, str] = {}
        for element in content.anchored():
            holder = anchors.first_text_after(element)
            holder = element if holder is None else holder
            for name in (element.get("id"), element.tag == "a" and element.get("name")):
                if name and name not in self._words:
                    self._holders[name] = list(_places_of(element, holder))
                    self._words[name] = (holder.text or "").strip()[:_FIRST_WORDS]

    def add_to(self, sections: list[Section], places: dict[Element, int]) -> list[Section]:
        """`places` has the number of the section in which each rendered element begins."""
        own = {section.anchor for section in sections}
        held = defaultdict(list)
        for name, holders in self._holders.items():
            if name not in own:
                rendered = (e for holder in holders for e in (holder, *holder.iterancestors()))
                place = next((places[element] for element in rendered if element in places), 0)
                held[min(place, len(sections) - 1)].append((name, self._words[name]))
        return [
            replace(section, inner_anchors=tuple(held[at])) if at in held else section
            for at, section in enumerate(sections)
        ]


def _places_of(anchor: Element, holder: Element) -> Iterator[Element]:
    """The elements that tell where an anchor is, best first. Any of them may be replaced."""
    if holder is not anchor and dom.contains(holder, anchor):  # the text is loose, after it
        yield anchor
    block = holder if holder.tag in dom.BLOCKS else dom.block_around(holder)
    yield holder
    yield block
    if block.tag == "dt":  # a term's section goes on with the definition
        yield from islice(block.itersiblings("dd"), 1)
    yield from islice(block.iterancestors(), _MOST_STEPS)
