"""A page's blocks of text: its paragraphs, headings, items, cells and code."""

import re
from dataclasses import dataclass, field

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.sentences import FULL_STOPS, is_sentence, word_count

_NEVER_SENTENCES = {"pre", *dom.HEADINGS}
_KINDS = {"li": "list", "td": "table", "th": "table"}
_NO_WORDS = re.compile(r"\b\w++ ?[:：]|[\W\d]")
_FEWEST_UNLINKED_WORDS = 3


@dataclass(slots=True)
class Block:
    """The text of a block, without that of the blocks within it."""

    pieces: list[str] = field(default_factory=list)  # split wherever a tag stands
    kind: str = ""  # "list", "table" or "fence", if it is a part of one
    unlinked: list[str] = field(default_factory=list)  # the pieces that are in no link

    @property
    def text(self) -> str:
        return " ".join("".join(self.pieces).split())

    @property
    def is_sentence(self) -> bool:
        """Separators, numbers and labels such as "Next:" between links are no words."""
        text = "".join(self.pieces).rstrip()
        if not (text.endswith(FULL_STOPS) or is_sentence(text)):
            return False
        if len(self.unlinked) == len(self.pieces):
            return word_count(text) >= _FEWEST_UNLINKED_WORDS
        unlinked = " ".join(self.unlinked).strip()
        # The opening nearly always decides. Its last word may be a label that lost its colon.
        if len(_NO_WORDS.sub(" ", unlinked[:50]).split()) > _FEWEST_UNLINKED_WORDS:
            return True
        return word_count(_NO_WORDS.sub(" ", unlinked[:500])) >= _FEWEST_UNLINKED_WORDS


def read_blocks(root: Element) -> dict[Element, Block]:
    """Each block that has text of its own. A `pre` is one block, whatever it holds."""
    blocks = {root: Block()}
    _read_into(blocks[root], root, blocks, in_link=root.tag == "a" and "href" in root.attrib)
    return {element: block for element, block in blocks.items() if "".join(block.pieces).strip()}


def sentences_among(blocks: dict[Element, Block]) -> dict[Element, str]:
    return {
        element: block.text
        for element, block in blocks.items()
        if element.tag not in _NEVER_SENTENCES and block.is_sentence
    }


def _read_into(block: Block, element: Element, blocks: dict[Element, Block], in_link: bool) -> None:
    if text := element.text:
        block.pieces.append(text)
        if not in_link:
            block.unlinked.append(text)
    for child in element:
        tag = child.tag
        if tag == "pre":
            blocks[child] = Block(dom.pieces(child), "fence")
        elif tag in dom.BLOCKS:
            blocks[child] = Block(kind=_KINDS.get(str(tag), block.kind))
            _read_into(blocks[child], child, blocks, in_link)
        else:
            _read_into(block, child, blocks, in_link or (tag == "a" and "href" in child.attrib))
        if tail := child.tail:
            block.pieces.append(tail)
            if not in_link:
                block.unlinked.append(tail)
