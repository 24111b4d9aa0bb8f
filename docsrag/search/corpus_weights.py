"""Which of several corpora a question is about.

BM25 counts a word for little in the corpus that is all about that word, as "test" is in a test
runner's manual. So by its chunks' scores alone, that corpus would lose to the others.
"""

import math
from collections.abc import Mapping
from statistics import fmean

from docsrag.core.text import words_in
from docsrag.core.versions import library_of
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.phrases import Phrases
from docsrag.search.keywords.reader import KeywordIndex

_LEAST_WEIGHT = 0.7
_FOR_RARER_WORDS = 0.6  # what a corpus loses where the question's words are e times as rare
_NOT_NAMED = 0.2  # the least that it loses where the question names another
_USUAL_CHUNKS = 500  # are added to each corpus, so that a small one does not stand out by chance


def weights_of(
    phrases: Phrases, indexes: Mapping[IndexedCorpus, KeywordIndex]
) -> dict[IndexedCorpus, float]:
    """1 for the likeliest corpus, and less for the others."""
    if len(indexes) < 2 or len(phrases.words) <= 2:
        return dict.fromkeys(indexes, 1)
    asked = f" {' '.join(words_in(phrases.text))} "
    # A library's own pages seldom say its name.
    named = [c for c in indexes if f" {' '.join(words_in(library_of(c.name)))} " in asked]
    sizes = {corpus: index.count() for corpus, index in indexes.items()}
    commonness: dict[IndexedCorpus, list[float]] = {corpus: [] for corpus in indexes}
    for phrase in phrases.single:
        counts = {corpus: index.count_of(phrase) for corpus, index in indexes.items()}
        usual = _USUAL_CHUNKS * (sum(counts.values()) + 1) / sum(sizes.values())
        for corpus, count in counts.items():
            commonness[corpus].append(math.log((count + usual) / (sizes[corpus] + _USUAL_CHUNKS)))
    means = {corpus: fmean(logs) for corpus, logs in commonness.items()}
    losses = {corpus: _FOR_RARER_WORDS * (max(means.values()) - means[corpus]) for corpus in means}
    if named:
        losses = {
            corpus: 0 if corpus in named else max(losses[corpus], _NOT_NAMED) for corpus in means
        }
    return {corpus: max(1 - loss, _LEAST_WEIGHT) for corpus, loss in losses.items()}
