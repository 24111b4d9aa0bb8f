"""The account of one page: each of its blocks reaches the Markdown, or is recorded as removed.

Words are counted, so the check does not depend on how the rules move or rebuild elements.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from string import punctuation
from typing import NamedTuple

from docsrag.convert import dom
from docsrag.convert.checking.blocks import Block
from docsrag.core.text import without_targets

_SIGNS_TO_SPACES = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))
# In a script without spaces each character counts, and so does a sign such as a tick.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+|[\u2600-\u27bf]")
_BROKEN_AT_HYPHEN = re.compile(r"[-‐][\s\0]+")
_BESIDE_SPLIT = re.compile(r"\b\w++(?=\0++[^\s\0])|(?<=[^\s\0]\0)\w++")  # \0 marks a split
_MOST_SEARCHES = 2000
_MOST_LOST_BLOCKS = 50


class Removal(NamedTuple):
    reason: str
    text: str


class Balance(NamedTuple):
    coverage: float  # the share of the noted words that are written or recorded
    lost: list[Block]  # the blocks that have the other words


@dataclass
class Account:
    blocks: list[Block] = field(default_factory=list)  # as the page had them
    removals: list[Removal] = field(default_factory=list)
    refusals: list[Removal] = field(default_factory=list)  # asked for by a rule, and kept

    def note(self, texts: Iterable[str]) -> None:
        """Further text that has to reach the Markdown."""
        self.blocks += (Block([text]) for text in texts)

    def record(self, reason: str, text: str) -> None:
        if line := " ".join(text.split()):
            self.removals.append(Removal(reason, line))

    def set_aside(self, reason: str, text: str) -> None:
        """For what a format's reader leaves out of the tree."""
        self.note([text])
        self.record(reason, text)

    def balance(self, written: str) -> Balance:
        """`written` is the Markdown, without its links' targets."""
        # Code may look like a link, whose target `written` then lacks.
        noted = _rough_words(without_targets("\n".join(" ".join(b.pieces) for b in self.blocks)))
        found = _rough_words(" ".join([written, *(removal.text for removal in self.removals)]))
        if not (unmatched := noted - found):
            return Balance(1.0, [])
        missing, spare = _words(unmatched), _words(found - noted)
        lost = missing - spare
        if lost:
            lost -= self._rejoined(lost, spare - missing)
        if not lost:
            return Balance(1.0, [])
        return Balance(1 - lost.total() / _words(noted).total(), self._blocks_with(lost))

    def _rejoined(self, missing: Counter[str], spare: Counter[str]) -> Counter[str]:
        """The parts of words that a tag or a line's end split, and that are written whole."""
        text = _BROKEN_AT_HYPHEN.sub("\0", "\n".join("\0".join(b.pieces) for b in self.blocks))
        parts = _words(_rough_words(" ".join(_BESIDE_SPLIT.findall(text)))) & missing
        if len(parts) > _MOST_SEARCHES:
            return parts
        written = " ".join(spare)
        return Counter({part: count for part, count in parts.items() if part in written})

    def _blocks_with(self, lost: Counter[str]) -> list[Block]:
        """Many blocks may have a lost word. The one with the largest share of them is to blame."""
        worded = ((block, _words(_rough_words(" ".join(block.pieces)))) for block in self.blocks)
        suspects = [(block, words) for block, words in worded if not words.keys().isdisjoint(lost)]
        suspects.sort(key=lambda pair: -(pair[1] & lost).total() / pair[1].total())
        blamed: list[Block] = []
        for block, words in suspects:
            if words & lost and len(blamed) < _MOST_LOST_BLOCKS:
                blamed.append(block)
                lost = lost - words
        return blamed


def _rough_words(text: str) -> Counter[bytes]:
    """Cut only at ASCII's spaces and signs, which is far quicker than finding true words."""
    return Counter(text.encode(errors="replace").translate(_SIGNS_TO_SPACES).split())


def _words(rough_words: Counter[bytes]) -> Counter[str]:
    words: Counter[str] = Counter()
    for rough, count in rough_words.items():
        for word in _WORD.findall(dom.visible(rough.decode()).lower()):
            words[word] += count
    return words
