"""One query against one or more corpora.

A chunk's score, from 0 to 1, is on one scale in every corpus. So corpora can be merged, and a low
score means a weak match.
"""

import os
import re
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from docsrag.corpus.files.runs import why_behind
from docsrag.search.candidates import Candidate, Candidates
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.phrases import Phrases
from docsrag.search.query import Hit, Hits, Query
from docsrag.search.reading.budget import fitted, text_of
from docsrag.search.reading.pages import is_part_of_section
from docsrag.search.text import RowFields

if TYPE_CHECKING:
    from docsrag.search.rerank import Reranker

_MAX_QUERY = 2000
# The share of keywords in a score. A sentence is best understood by its meaning; a name, or words
# in a script that the model may not know, by their letters.
_FOR_SENTENCES, _FOR_NAMES = 0.5, 0.65
# Each of these takes a score this share of the way to 1.
_DEFINITION = 0.8
_SOLE_MATCH = 0.15  # as for an error message
_OWN_SHARE = 0.15  # a definition starts from near its corpus's best score
# A page's best chunk gains this share of what its second has beyond most of the best score.
_SECOND_ON_PAGE, _MOST = 0.15, 0.7
_UNKNOWN_NAME = 0.6  # for a corpus that has only the parts of the name that was asked for
_NEWS = 0.88
_ASKS_FOR_NEWS = re.compile(
    r"\d\.\d|\bv\d|\b(new|news|added|chang|deprecat|remov|introduc|releas|version\b|since|upgrad"
    r"|migrat|announc|blog)",
    re.I,
)
WEAK = 0.27
_RERANKED, _RERANKER_SHARE = 20, 0.65


def search(corpora: list[IndexedCorpus], query: Query) -> Hits:
    query = replace(
        query, text=_valid(query.text.strip()[:_MAX_QUERY]), url_prefix=_valid(query.url_prefix)
    )
    if not query.text:
        return Hits()
    candidates = Candidates(query, Phrases(query.text))
    with ExitStack() as stack:
        indexes = {corpus: stack.enter_context(corpus.keywords()) for corpus in corpora}
        candidates.phrases.correct_typos(list(indexes.values()))
        candidates.gather(indexes)
        scores = scores_of(candidates)
        best = sorted(scores, key=lambda candidate: -round(scores[candidate], 4))
        rows: list[RowFields] = [
            found.index.row(found.entry.id)
            | {"corpus": found.corpus.name, "score": round(max(scores[found], 0), 4)}
            for found in best[: max(query.top_k, _RERANKED if query.rerank else 0)]
        ]
        unknown = candidates.phrases.unknown_names(list(indexes.values()))
        by_name = {corpus.name: index for corpus, index in indexes.items()}
        for row in rows:
            row["is_part"] = is_part_of_section(row, by_name[row["corpus"]])
    answering = {row["corpus"] for row in rows[: query.top_k]}
    told = (corpus for corpus in corpora if corpus.name in answering or not rows)
    notices = [*filter(None, (why_behind(corpus.folder) for corpus in told)), *candidates.notices]
    if candidates.phrases.text != query.text:
        notices.append(f"Searched also for {candidates.phrases.text!r}.")
    if rows and rows[0]["score"] < WEAK:
        notices.append("Nothing matches well; these are only the nearest.")
    if unknown:
        notices.append(f"No page has {', '.join(unknown[:3])}.")
    if query.rerank and rows:
        rows = _reranked(query.text, rows)
    hits = [Hit(**row, text=text_of(row)) for row in rows[: query.top_k]]
    return Hits(fitted(hits, query.text, query.budget) if query.budget else hits, notices)


def _valid(text: str) -> str:
    """A command's argument that is not UTF-8 arrives with lone surrogates."""
    return text.encode(errors="replace").decode()


def scores_of(candidates: Candidates) -> dict[Candidate, float]:
    words = candidates.phrases.words
    is_name = len(words) <= 2 or not all(part.isascii() for word in words for part in word.parts)
    share = 0 if candidates.query.mode == "dense" else _FOR_NAMES if is_name else _FOR_SENTENCES
    scores = _with_their_pages({found: _match(found, share) for found in candidates.found})
    wants_news = _ASKS_FOR_NEWS.search(candidates.query.text)
    best = {found.corpus: scores[found] for found in sorted(scores, key=scores.__getitem__)}
    for found, score in scores.items():
        definition = found.definition / 2 if found.entry.is_news else found.definition
        if definition:  # a definition has the name once, where a mention may have it often
            score = _OWN_SHARE * score + (1 - _OWN_SHARE) * best[found.corpus]
        if candidates.phrases.is_unknown_name_in(found.index):
            score *= _UNKNOWN_NAME
        lift = max(_DEFINITION * definition, _SOLE_MATCH * found.is_sole_match)
        scores[found] = score + (1 - score) * lift
        if found.entry.is_news and not wants_news:
            scores[found] *= _NEWS
    return scores


def _match(found: Candidate, keyword_share: float) -> float:
    if found.meaning is None:
        return found.keyword
    # Squared, keywords decide where the query has the text's own words, and else meaning does.
    return keyword_share * found.keyword**2 + (1 - keyword_share) * found.meaning


def _with_their_pages(scores: dict[Candidate, float]) -> dict[Candidate, float]:
    """Several good chunks on one page speak for each other."""
    ranked = sorted(scores, key=lambda found: -scores[found])
    best_of_corpus: dict[str, float] = {}
    pages: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
    for found in ranked:
        best_of_corpus.setdefault(found.corpus.name, scores[found])
        pages[found.corpus.name, found.entry.url].append(found)
    gains = {
        on_page[0]: _SECOND_ON_PAGE * max(scores[on_page[1]] - _MOST * best_of_corpus[corpus], 0)
        for (corpus, _), on_page in pages.items()
        if len(on_page) > 1
    }
    return {found: min(score + gains.get(found, 0), 1) for found, score in scores.items()}


def _reranked(text: str, rows: list[RowFields]) -> list[RowFields]:
    """A cross-encoder's order alone is worse on some sites, so it is fused with the first."""
    best, rest = rows[:_RERANKED], rows[_RERANKED:]
    scores = [row["score"] for row in best]
    second = _spread(_reranker(os.environ.get("DOCSRAG_RERANKER", "")).scores(text, best))
    fused = [
        (1 - _RERANKER_SHARE) * first + _RERANKER_SHARE * other
        for first, other in zip(_spread(scores), second, strict=True)
    ]
    order = sorted(range(len(best)), key=lambda place: -fused[place])
    # Each place keeps its score, which thus still tells how well the query is matched.
    return [
        best[place] | {"score": score} for place, score in zip(order, scores, strict=True)
    ] + rest


def _spread(scores: list[float]) -> list[float]:
    low, high = min(scores), max(scores)
    return [(score - low) / (high - low) if high > low else 1 for score in scores]


@cache
def _reranker(name: str) -> "Reranker":
    from docsrag.search.rerank import make_reranker

    return make_reranker(name)
