"""Converted Markdown as plain words, for comparing one page with another."""

import re
from collections.abc import Set

from docsrag.core.syntax import LINK_TARGET

# In a script without spaces, each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_NOT_LETTERS = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d")


def without_targets(markdown: str) -> str:
    return LINK_TARGET.sub("", markdown)


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def masked_words(text: str) -> list[str]:
    """With `#` for each word that has a digit, as a date, a count or an id has."""
    return [word if word.isalpha() or not _NUMBER.search(word) else "#" for word in words_in(text)]


def letters_in(text: str) -> str:
    """The text's letters and digits, which no markup or line break changes."""
    return _NOT_LETTERS.sub("", text.lower())


def likeness(one: Set[str], other: Set[str]) -> float:
    """The share of all their words that both have."""
    return len(one & other) / len(one | other) if one or other else 1.0
