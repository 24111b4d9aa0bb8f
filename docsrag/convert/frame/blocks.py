"""What a block of a page says, and whether that makes it a block of the frame."""

import re
from collections.abc import Set
from dataclasses import dataclass
from typing import Self
from zlib import crc32

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.frame.model import Block
from docsrag.convert.sentences import find_sentences, word_count
from docsrag.core.text import masked_words, words_in

MOST_PAGER_LINKS = 8
_MOST_PAGER_WORDS = 80
_MOSTLY = 0.6
_WORDS_OF_A_DATE_LINE, _VARYING_IN_A_DATE_LINE = 30, 6
_LONGEST_LABEL = 20  # in words
_FULL_STOPS = (".", "!", ":", "。", "！", "：", "।")
_DATE = re.compile(r"(?<![\d.])(19|20)\d\d(?!\d)|\d\d?[./-]\d\d?[./-]\d\d\b")


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def sentence_key(text: str) -> int:
    """The same for sentences that differ only in their numbers."""
    return checksum(" ".join(masked_words(text)))


def is_date_line(text: str) -> bool:
    return bool(_DATE.search(text)) and word_count(text) <= _WORDS_OF_A_DATE_LINE


def is_prose(sentence: str) -> bool:
    """A pager's label may be as long as a sentence, but has no full stop."""
    ends = sentence.rstrip().rstrip("\"'”’)）」").endswith(_FULL_STOPS)
    return ends or word_count(sentence) > _LONGEST_LABEL


def prose_in(root: Element) -> dict[Element, str]:
    """Each block that is a sentence or code, with its text."""
    found = {block: text for block, text in find_sentences(root).items() if is_prose(text)}
    for block in root.iter("p", "pre"):
        if block not in found and (text := dom.raw_text(block)).strip():
            is_short_sentence = is_prose(text) and text.rstrip()[-1] != ":" and word_count(text) > 1
            if block.tag == "pre" or (is_short_sentence and dom.link_density(block) < 0.5):
                found[block] = text
    return found


def names_of(element: Element) -> list[str]:
    names = [f".{name}" for name in dom.classes(element)]
    return [*names, f"#{element.get('id')}"] if element.get("id") else names


def kind_of(element: Element, common_names: frozenset[str]) -> str:
    """Its tag, with those of its classes and id that are the theme's and not the page's."""
    return str(element.tag) + "".join(sorted(common_names.intersection(names_of(element))))


@dataclass(frozen=True)
class Saying:
    """What one block on one page says."""

    text: str
    words: list[int]  # with numbers masked, and a word for each picture
    numbers: frozenset[int]
    unlinked: frozenset[int]  # the words outside its links, but for those of the page's title
    links: list[Element]

    @classmethod
    def of(cls, element: Element, title: str) -> Self:
        text = dom.spaced_line(element)
        words = masked_words(text)
        links = [link for link in element.iter("a") if link.get("href")]
        linked = masked_words(" ".join(map(dom.spaced_text, links)))
        pictures = (image.get("src", "").rpartition("/")[2] for image in element.iter("img"))
        numbers = set(words_in(text)).difference(words) if "#" in words else ()
        return cls(
            text,
            list(map(checksum, [*words, *pictures])),
            frozenset(map(checksum, numbers)),
            frozenset(map(checksum, set(words).difference(linked, masked_words(title), "#"))),
            links,
        )


def is_instance(element: Element, saying: Saying, block: Block, repeated: Set[int]) -> bool:
    """Whether what stands in the block's place is that block."""
    shared = block.words.intersection([*saying.words, *saying.numbers])
    if not saying.words or 3 * len(shared) < len(block.words):
        return False
    fits = is_like_pager(element, saying) if block.is_pager else _is_mostly(saying, block)
    return fits and not any(
        sentence_key(text) not in repeated and not is_date_line(text)
        for part, text in prose_in(element).items()
        if not (block.is_pager and part.tag in ("td", "th"))
    )


def is_like_pager(element: Element, saying: Saying) -> bool:
    is_small = 0 < len(saying.links) <= MOST_PAGER_LINKS and len(saying.words) <= _MOST_PAGER_WORDS
    return is_small and not dom.has(element, "pre", *dom.HEADINGS)


def _is_mostly(saying: Saying, block: Block) -> bool:
    """Only its links, the page's title, a date or a number may differ from the other pages'."""
    is_dated = is_date_line(saying.text) or (bool(_DATE.search(saying.text)) and block.numbers_vary)
    if len(saying.unlinked - block.words) > (_VARYING_IN_A_DATE_LINE if is_dated else 0):
        return False
    if not (block.numbers_vary or is_dated or saying.numbers <= block.words):
        return False
    fixed = sum(word in block.words for word in saying.words)
    return fixed >= (_MOSTLY / 2 if is_dated else _MOSTLY) * len(saying.words)
