"""A query as the weighted phrases that a keyword index is asked for.

They hold only letters and digits, so no text can be read as FTS5's syntax.
"""

import re
from difflib import get_close_matches
from itertools import pairwise

from docsrag.search.keywords.reader import KeywordIndex
from docsrag.search.keywords.terms import Word, indexed_text, symbols_of, unmarked, words_of

_MOST_WORDS, _MOST_PARTS, _MOST_PHRASES = 64, 8, 200
_SHORTEST_TYPO, _MOST_TYPOS = 5, 3
_PAIR, CORRECTION, _SYMBOL = 0.5, 0.7, 2.0
_QUOTED, _MOST_QUOTED = re.compile(r'["“„«]([^"“”«»]{1,300})["”“»]'), 5
_ENDING = re.compile(r"(?<=\w{3})(ing|ion|ed|es|e|s|ies|y)s?$")
STOP_WORDS = frozenset(
    """a an and are as at be by can do does for from get how i if in is it me my of on or should
    so that the there this to was what when where which who why will with you your""".split()  # noqa: SIM905
)


class Phrases:
    def __init__(self, query: str) -> None:
        self.text = query  # with its typos corrected, if it is a name or two
        spoken = words_of(query)[:_MOST_WORDS]
        self.words = [word for word in spoken if not _is_stop_word(word)] or spoken
        # A symbol by itself counts as it does in a code span, unless it is a sentence's dash.
        tokens = (f"`{token}`" if len(spoken) < 3 else token for token in unmarked(query).split())
        symbols = [f'"{symbol}"' for token in tokens for symbol in symbols_of(token)]
        self.single = [*(phrase for word in self.words for phrase in _parts_of(word)), *symbols]
        self.single = list(dict.fromkeys(self.single))[:_MOST_PHRASES]
        # An identifier, or a pair of words, counts again where it stands whole.
        wholes = [f'"{whole}"' for word in self.words for whole in (*word.whole, *word.inner)]
        pairs = [
            f'"{first.parts[0]} {second.parts[0]}"'
            for first, second in pairwise(spoken)
            if all(len(w.parts) == 1 and not _is_stop_word(w) for w in (first, second))
        ]
        self.weights = dict.fromkeys(pairs, _PAIR) | dict.fromkeys([*wholes, *self.single], 1.0)
        self.weights |= dict.fromkeys(symbols[:_MOST_WORDS], _SYMBOL)
        # Words in quotes, as the terms that must follow each other, by how they were typed.
        quoted = ((text, indexed_text(text)) for text in _QUOTED.findall(query)[:_MOST_QUOTED])
        self.quoted = {text: f'"{terms}"' for text, terms in quoted if len(words_of(text)) > 1}
        self.is_all_quoted = bool(self.quoted) and not words_of(_QUOTED.sub("", query))

    @staticmethod
    def of_name(name: str) -> str:
        return f'"{"".join(words_of(name)[0].whole) or name.lower()}"'

    def correct_typos(self, indexes: list[KeywordIndex]) -> None:
        """Ask also for the likeliest spelling of a word that none of the indexes has."""
        terms = (term for word in self.words for term in (*word.whole, *word.parts))
        unknown = [
            term
            for term in dict.fromkeys(terms)
            if len(term) >= _SHORTEST_TYPO and term.isalpha()
            if not any(index.count_of(f'"{term}"') for index in indexes)
        ]
        for typo in unknown[:_MOST_TYPOS]:
            near = [word for index in indexes for word in index.spellings_like(typo)]
            for word in get_close_matches(typo, near, n=1):
                self.weights[f'"{typo}"'] = 1 - CORRECTION
                self.weights.setdefault(f'"{word}"', CORRECTION)
                if len(self.words) <= 2:
                    self.text = re.sub(typo, word, self.text, flags=re.I)

    def unknown_names(self, indexes: list[KeywordIndex]) -> list[str]:
        """The identifiers in the query that none of the indexes has, nor has corrected."""
        names = re.findall(
            r"\b(?=\w*(?:_|[a-z][A-Z]|[a-z]{3}\d))[A-Za-z]\w{3,60}\b", self.text, re.A
        )
        phrases = {name: self.of_name(name) for name in names}
        return [
            name
            for name, phrase in phrases.items()
            if self.weights.get(phrase) == 1
            and not any(index.count_of(phrase) for index in indexes)
        ]

    def is_unknown_name_in(self, index: KeywordIndex) -> bool:
        """Whether the query is one identifier, which the index has neither whole nor corrected."""
        wholes = self.words[0].whole if len(self.words) == 1 else []
        return any(self.weights[f'"{w}"'] == 1 and not index.count_of(f'"{w}"') for w in wholes)


def stems_in(text: str) -> set[str]:
    """Roughly as the index stems, to tell which part of a hit has the query's words."""
    terms = (term for term in indexed_text(text).split() if term not in STOP_WORDS)
    return {_ENDING.sub("", term)[:6] if term.isalpha() else term for term in terms}


def _is_stop_word(word: Word) -> bool:
    return len(word.parts) == 1 and word.parts[0] in STOP_WORDS


def _parts_of(word: Word) -> list[str]:
    if not word.is_unspaced:
        return [f'"{part}"' for part in word.parts[:_MOST_PARTS]]
    return [f'"{pair}"' for pair in word.parts[:-1]] or [f'"{word.parts[0]}"*']
