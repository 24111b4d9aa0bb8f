"""Taking the frame off a page, and telling which of the page's sentences are its own."""

from collections.abc import Callable, Iterator
from itertools import islice

from docsrag.convert import dom, phrases
from docsrag.convert.dom import Element
from docsrag.convert.frame.blocks import (
    Saying,
    is_date_line,
    is_instance,
    kind_of,
    sentence_key,
)
from docsrag.convert.frame.model import Block, Frame
from docsrag.convert.frame.surroundings import NEAREST
from docsrag.convert.roles import all_roles, is_hidden

# With so many words of its own, a block is known also where another has pushed it from its rank.
_TELLING_WORDS = 4
_NEVER_OWN = {"extra", "consent", "popup", "message"}


def find_frame(
    body: Element, title: str, frames: tuple[Frame, ...], matters: Callable[[Element], bool]
) -> dict[Element, Block]:
    """The page's outermost blocks of the frame. None, if the page has nothing else.

    Only the elements that `matters` accepts are read.
    """
    found = {
        element: block
        for frame in frames
        for block in frame.blocks
        for element in _instances(body, title, block, frame, matters)
    }
    outermost = {
        e: block for e, block in found.items() if found.keys().isdisjoint(e.iterancestors())
    }
    has_more = _has_text_outside(body, set(outermost), dom.with_ancestors(outermost))
    return outermost if has_more else {}


def names_the_site(title: Element, found: dict[Element, Block]) -> bool:
    """Whether what looks like the title is in the frame, and reads the same on most pages."""
    blocks = (found[outer] for outer in (title, *title.iterancestors()) if outer in found)
    saying = Saying.of(title, "")
    return any(block.words.issuperset([*saying.words, *saying.numbers]) for block in blocks)


def without_site_name(title: str, frames: tuple[Frame, ...]) -> str:
    for frame in frames:
        title = title.removesuffix(frame.title_end).removeprefix(frame.title_start) or title
    return title


def is_own_sentence(block: Element, text: str, frames: tuple[Frame, ...]) -> bool:
    """Whether no page of the sample shares it, so that it is no furniture, wherever it stands."""
    if not frames or not text.rstrip().endswith((".", "。", "।")) or is_date_line(text):
        return False
    if dom.link_density(block) > 0.5:
        return False
    if any(sentence_key(text) in frame.repeated for frame in frames):
        return False
    around = (block, *block.iterancestors())
    is_apart = any(
        part.tag in ("nav", "dialog", "template", "noscript")
        or is_hidden(part)
        or all_roles(part) & _NEVER_OWN
        for part in around
        if part.tag not in ("body", "html")
    )
    return not is_apart and not phrases.FURNITURE.fullmatch(" ".join(text.split()))


def _instances(
    body: Element, title: str, block: Block, frame: Frame, matters: Callable[[Element], bool]
) -> Iterator[Element]:
    at_end, path, rank = block.place

    def children(parent: Element, kind: str) -> list[Element]:
        tag = kind.partition(".")[0].partition("#")[0]
        alike = (
            c
            for c in parent.iterchildren(reversed=at_end)
            if c.tag == tag and kind_of(c, frame.names) == kind
        )
        return list(islice(alike, NEAREST))

    parents = [body]
    for kind in path[:-1]:
        parents = [child for parent in parents for child in children(parent, kind)][:NEAREST]
    is_telling = len(block.words) >= _TELLING_WORDS and not block.is_pager
    for parent in parents:
        alike = children(parent, path[-1])
        for element in alike if is_telling else alike[rank : rank + 1]:
            if not matters(element) or not _may_be(element, block):
                continue
            if is_instance(element, Saying.of(element, title), block, frame.repeated):
                yield element
                return


def _may_be(element: Element, block: Block) -> bool:
    """A quick test, which spares reading the page's whole text as if it could be the block."""
    return dom.length(element) < 2000 + 100 * len(block.words)


def _has_text_outside(element: Element, dropped: set[Element], holders: set[Element]) -> bool:
    if element not in holders:
        return dom.has_text(element)
    return element not in dropped and (
        dom.has_own_text(element) or any(_has_text_outside(c, dropped, holders) for c in element)
    )
