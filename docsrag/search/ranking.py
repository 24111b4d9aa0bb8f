"""One query against one or more corpora.

A chunk's score, from 0 to 1, is on one scale in every corpus. So corpora can be merged, and a low
score means a weak match.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from docsrag.core.errors import StorageProblem
from docsrag.corpus.files.runs import why_behind
from docsrag.search.candidates import Candidate, Candidates
from docsrag.search.corpus_weights import weights_of
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.phrases import Phrases
from docsrag.search.notices import about_unknown_names
from docsrag.search.query import Hit, Hits, Query
from docsrag.search.reading.budget import fitted, text_of
from docsrag.search.reading.pages import is_part_of_section
from docsrag.search.text import RowFields, count_of_passages

if TYPE_CHECKING:
    from docsrag.search.rerank import Reranker

Scores = dict[Candidate, float]

_MAX_QUERY = 2000
# The share of keywords in a score. A sentence is best understood by its meaning; a name, or words
# in a script that the model may not know, by their letters.
_FOR_SENTENCES, _FOR_NAMES = 0.4, 0.65
_SHORT_CHUNK, _FOR_LENGTH = 400, 0.02  # bytes, and what a longer one loses for each e-fold
_QUOTED, _NOT_QUOTED = 0.4, 0.4  # the lift of a chunk that has the phrase; the factor for others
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
# Below these, nine in ten of the questions are about another manual: with meaning, and without.
_WEAK, _WEAK_BY_KEYWORDS = 0.3, 0.14
_RERANKED, _RERANKER_SHARE = 20, 0.65


def search(
    corpora: list[IndexedCorpus],
    query: Query,
    visible: Callable[[], list[IndexedCorpus]] = list,
) -> Hits:
    """`visible` gives all the corpora that the asker could have searched."""
    query = replace(
        query, text=_valid(query.text.strip()[:_MAX_QUERY]), url_prefix=_valid(query.url_prefix)
    )
    if not query.text:
        return Hits()
    try:
        return _search(corpora, query, visible)
    except StorageProblem:
        problems = {corpus: _problem_of(corpus, query) for corpus in corpora if corpora[1:]}
        if all(problems.values()):
            raise
    hits = _search([corpus for corpus in corpora if not problems[corpus]], query, visible)
    hits.notices[:0] = filter(None, problems.values())
    return hits


def _problem_of(corpus: IndexedCorpus, query: Query) -> str:
    try:
        _search([corpus], replace(query, rerank=False), list)
    except StorageProblem as problem:
        return f"{corpus.name} could not be searched. {problem}"
    return ""


def _search(
    corpora: list[IndexedCorpus], query: Query, visible: Callable[[], list[IndexedCorpus]]
) -> Hits:
    candidates = Candidates(query, Phrases(query.text))
    with ExitStack() as stack:
        indexes = {corpus: stack.enter_context(corpus.keywords(query.where)) for corpus in corpora}
        candidates.phrases.correct_typos(list(indexes.values()))
        candidates.gather(indexes)
        hits = _best_of(candidates)
        unknown = candidates.phrases.unknown_names(list(indexes.values()))
    answering = {hit.corpus for hit in hits}
    for corpus in (corpus for corpus in corpora if corpus.name in answering or not hits):
        hits.notices += filter(None, [why_behind(corpus.folder, may_name_pages=not query.where)])
    hits.notices += _about_the_query(candidates, hits)
    if unknown := [name for name in unknown if not any(name in hit.text for hit in hits)]:
        hits.notices.append(about_unknown_names(unknown, corpora, visible(), query.where))
    if query.budget:
        hits[:] = fitted(hits, query.text, query.budget)
    return hits


def _best_of(candidates: Candidates) -> Hits:
    query, scores, hits = candidates.query, scores_of(candidates), Hits()
    best = sorted(scores, key=lambda candidate: -round(scores[candidate], 4))
    rows: list[RowFields] = []
    for found in best[: max(query.top_k, _RERANKED if query.rerank else 0)]:
        row = found.index.row(found.entry.id)
        row["is_part"] = is_part_of_section(row, found.index)
        rows.append(row | {"corpus": found.corpus.name, "score": round(max(scores[found], 0), 4)})
        if found.cosines:
            hits.nearness[found.corpus.name, found.entry.id] = found.nearness(
                count_of_passages(row)
            )
    has_meaning = any(found.meaning is not None for found in best[:1])
    hits.are_weak = not rows or rows[0]["score"] < (_WEAK if has_meaning else _WEAK_BY_KEYWORDS)
    rows = _reranked(query.text, rows) if query.rerank and rows else rows
    hits += (Hit(**row, text=text_of(row)) for row in rows[: query.top_k])
    return hits


def _about_the_query(candidates: Candidates, hits: Hits) -> Iterator[str]:
    phrases = candidates.phrases
    yield from candidates.notices
    if phrases.text != candidates.query.text:
        yield f"Searched also for {phrases.text!r}."
    is_missed = phrases.is_all_quoted and not any(found.has_quoted for found in candidates.found)
    if hits and is_missed and candidates.query.mode != "dense":
        yield "No hit has the very words in quotes."
    if hits and hits.are_weak:
        yield "Nothing matches well; these are only the nearest."


def _valid(text: str) -> str:
    """A command's argument that is not UTF-8 arrives with lone surrogates."""
    return text.encode(errors="replace").decode()


def scores_of(candidates: Candidates) -> Scores:
    words = candidates.phrases.words
    is_name = len(words) <= 2 or not all(part.isascii() for word in words for part in word.parts)
    share = 0 if candidates.query.mode == "dense" else _FOR_NAMES if is_name else _FOR_SENTENCES
    matches = {found: _match(found, share, is_name=is_name) for found in candidates.found}
    scores = _with_their_pages(matches)
    wants_news = _ASKS_FOR_NEWS.search(candidates.query.text)
    best = {found.corpus: 0.0 for found in scores}
    for found, score in scores.items():
        best[found.corpus] = max(best[found.corpus], score)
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
    weights = weights_of(candidates.phrases, {found.corpus: found.index for found in scores})
    scores = {found: score * weights[found.corpus] for found, score in scores.items()}
    return _with_quoted_first(scores, candidates)


def _match(found: Candidate, keyword_share: float, *, is_name: bool) -> float:
    if (meaning := found.meaning) is None:
        return found.keyword
    if is_name:  # squared, keywords decide where the query has the text's own words
        return keyword_share * found.keyword**2 + (1 - keyword_share) * meaning
    # A long chunk has more chances to match, and takes more of a reader's room.
    length = _FOR_LENGTH * math.log(max(found.entry.size / _SHORT_CHUNK, 1))
    return keyword_share * found.keyword + (1 - keyword_share) * meaning - length


def _with_quoted_first(scores: Scores, candidates: Candidates) -> Scores:
    first = {
        found: score + (1 - score) * _QUOTED for found, score in scores.items() if found.has_quoted
    }
    if not first or candidates.phrases.is_all_quoted:
        return first or scores
    return {found: score * _NOT_QUOTED for found, score in scores.items()} | first


def _with_their_pages(scores: Scores) -> Scores:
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
