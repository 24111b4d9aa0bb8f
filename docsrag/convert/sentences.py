"""Telling a sentence from a label, in any language."""

import re

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
FULL_STOPS = tuple(".!。！।")
_ENDINGS = (*FULL_STOPS, *"?:？：؟")
_SHORTEST_SENTENCE = 5
_SHORTEST_WITHOUT_FULL_STOP = 12


def word_count(text: str) -> int:
    """Two characters count as a word in a script without spaces."""
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return len(text.split()) + unspaced // 2


def is_sentence(text: str) -> bool:
    if len(text.split(None, _SHORTEST_WITHOUT_FULL_STOP)) >= _SHORTEST_WITHOUT_FULL_STOP:
        return True
    ends = text.rstrip().rstrip("\"'”’)）」").endswith(_ENDINGS)
    return word_count(text) >= (_SHORTEST_SENTENCE if ends else _SHORTEST_WITHOUT_FULL_STOP)
