"""Hebrew and Arabic, which a PDF holds in the order drawn, put into the order read."""

import re
import unicodedata
from collections.abc import Callable
from itertools import groupby
from typing import TypeVar

_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Numbers and Latin words run left to right within such a word too.
_LEFT_TO_RIGHT_RUN = re.compile(r"[A-Za-z\d]++(?:[.,:/_-][A-Za-z\d]++)*+|.", re.S)
_MIRRORED = str.maketrans("()[]{}<>", ")(][}{><")

T = TypeVar("T")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))


def word_as_read(drawn: str) -> str:
    if not has_right_to_left(drawn):
        return drawn
    turned = "".join(reversed(_LEFT_TO_RIGHT_RUN.findall(drawn))).translate(_MIRRORED)
    # Arabic is drawn with a form of each letter for its place in the word.
    return unicodedata.normalize("NFKC", turned)


def line_as_read(words: list[T], text_of: Callable[[T], str]) -> list[T]:
    """`words` stand from left to right. The line runs the way that most of its letters do."""
    text = "".join(map(text_of, words))
    leftwards = 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))

    def runs_leftwards(word: T) -> bool:
        has_letters = any(map(str.isalpha, text_of(word)))
        return has_right_to_left(text_of(word)) if has_letters else leftwards

    runs = [list(run)[:: -1 if turned else 1] for turned, run in groupby(words, runs_leftwards)]
    return [word for run in (runs[::-1] if leftwards else runs) for word in run]


def text_as_read(drawn: str) -> str:
    if not has_right_to_left(drawn):
        return drawn
    lines = (line_as_read(line.split(), str) for line in drawn.split("\n"))
    return " ".join(word_as_read(word) for line in lines for word in line)
