"""Finding an author's sentences, in any language. Menus and controls have none."""

import re
from collections.abc import Iterator

from docsrag.convert import dom
from docsrag.convert.dom import Element

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_FULL_STOPS = tuple(".!?:。！？：؟।")
_SHORTEST_SENTENCE = 5
_SHORTEST_WITHOUT_FULL_STOP = 12
_FEWEST_UNLINKED_WORDS = 3


def word_count(text: str) -> int:
    """Two characters count as a word in a script without spaces."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return len(text.split()) + unspaced // 2


def is_sentence(text: str) -> bool:
    words = word_count(text)
    if words >= _SHORTEST_WITHOUT_FULL_STOP:
        return True
    return words >= _SHORTEST_SENTENCE and text.rstrip().rstrip("\"'”’)）」").endswith(_FULL_STOPS)


def find_sentences(root: Element) -> dict[Element, str]:
    """Each block whose own text reads as a sentence, with that text."""
    found = {}
    for block, text, links in _own_texts(root):
        if block.tag in dom.HEADINGS or block.tag == "pre" or not is_sentence(text):
            continue
        if links:
            # Separators between links are no words.
            unlinked = re.sub(r"[\W\d]+", " ", _without(text, map(dom.raw_text, links)))
            if word_count(unlinked) < _FEWEST_UNLINKED_WORDS:
                continue
        found[block] = text
    for outer in root.iter("a", "pre"):
        if len(outer) and (outer.tag == "pre" or outer.get("href")):
            for inner in outer.iterdescendants("div", "p", "li"):
                found.pop(inner, None)
    return found


def with_ancestors(elements: Iterator[Element]) -> set[Element]:
    found: set[Element] = set()
    for element in elements:
        outer: Element | None = element
        while outer is not None and outer not in found:
            found.add(outer)
            outer = outer.getparent()
    return found


def _own_texts(root: Element) -> Iterator[tuple[Element, str, list[Element]]]:
    """Each block, with the text and the links that are not in a block within it."""
    blocks = list(root.iter(*dom.BLOCKS))
    holders = with_ancestors(next(block.iterancestors()) for block in blocks if block is not root)
    for block in blocks:
        if block not in holders:
            yield block, dom.raw_text(block), _links([block]) if len(block) else []
    for holder in holders.difference(root.iterancestors()):
        texts, inline = [holder.text or ""], []
        for child in holder:
            if child.tag not in dom.BLOCKS and child not in holders:
                inline.append(child)
                texts.append(dom.raw_text(child))
            texts.append(child.tail or "")
        yield holder, "".join(texts), _links(inline)


def _links(elements: list[Element]) -> list[Element]:
    return [link for element in elements for link in element.iter("a") if link.get("href")]


def _without(text: str, parts: Iterator[str]) -> str:
    """The text without these parts of it, which come in order."""
    kept, position = [], 0
    for part in parts:
        if (start := text.find(part, position)) >= 0:
            kept.append(text[position:start])
            position = start + len(part)
    return " ".join([*kept, text[position:]])
