"""Finding an author's sentences, in any language. Menus and controls have none."""

import re
from collections.abc import Iterator
from itertools import chain

from docsrag.convert import dom
from docsrag.convert.dom import Element

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_FULL_STOPS = tuple(".!?:。！？：؟।")
_THREE_WORDS = re.compile(r"[a-z]\s[a-z]{1,20}\s[a-z]")
_NO_LETTERS = re.compile(r"[\W\d]+")
_NEVER_SENTENCES = {"pre", *dom.HEADINGS}
_SHORTEST_SENTENCE = 5
_SHORTEST_WITHOUT_FULL_STOP = 12
_FEWEST_UNLINKED_WORDS = 3


def word_count(text: str) -> int:
    """Two characters count as a word in a script without spaces."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return len(text.split()) + unspaced // 2


def is_sentence(text: str) -> bool:
    if len(text.split(None, _SHORTEST_WITHOUT_FULL_STOP)) >= _SHORTEST_WITHOUT_FULL_STOP:
        return True
    ends = text.rstrip().rstrip("\"'”’)）」").endswith(_FULL_STOPS)
    return word_count(text) >= (_SHORTEST_SENTENCE if ends else _SHORTEST_WITHOUT_FULL_STOP)


def find_sentences(root: Element) -> dict[Element, str]:
    """Each block whose own text reads as a sentence, with that text."""
    blocks = list(root.iterdescendants(*dom.BLOCKS))
    holders = dom.with_ancestors(block.getparent() for block in blocks)
    holders.difference_update(root.iterancestors())
    blocks_and_holders = holders.union(blocks)
    found = {}
    for block in (root, *blocks, *(h for h in holders if h.tag not in dom.BLOCKS)):
        if block in holders:
            inline = [child for child in block if child not in blocks_and_holders]
            text = _own_text(block, set(inline))
        elif block.tag not in _NEVER_SENTENCES:
            inline, text = [block], dom.raw_text(block)
        else:
            continue
        if len(text) > 5 and is_sentence(text) and not _is_only_links(block, text, inline):
            found[block] = text
    for outer in holders:
        if outer.tag == "pre" or (outer.tag == "a" and outer.get("href")):
            for inner in outer.iter():
                found.pop(inner, None)
    return found


def _own_text(holder: Element, inline: set[Element]) -> str:
    texts = [holder.text or ""]
    for child in holder:
        if child in inline:
            texts.append(dom.raw_text(child))
        texts.append(child.tail or "")
    return "".join(texts)


def _is_only_links(block: Element, text: str, inline: list[Element]) -> bool:
    """Separators and numbers between links are no words."""
    if any(_THREE_WORDS.search(own or "") for own in chain([block.text], (c.tail for c in block))):
        return False
    links = [link for part in inline for link in part.iter("a") if link.get("href")]
    if not links:
        return False
    unlinked = _NO_LETTERS.sub(" ", _without(text, map(dom.raw_text, links))[:500])
    return word_count(unlinked) < _FEWEST_UNLINKED_WORDS


def _without(text: str, parts: Iterator[str]) -> str:
    """The text without these parts of it, which come in order."""
    kept, position = [], 0
    for part in parts:
        if (start := text.find(part, position)) >= 0:
            kept.append(text[position:start])
            position = start + len(part)
    return " ".join([*kept, text[position:]])
