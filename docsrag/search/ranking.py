"""One query against one or more corpora: the same ranking whatever the store."""

import logging
import os
from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING

from docsrag.core.errors import UsageProblem
from docsrag.search.budget import fitted, text_of
from docsrag.search.keywords import query_words
from docsrag.search.library import IndexedCorpus
from docsrag.search.query import Hit, Query
from docsrag.search.text import RowFields

if TYPE_CHECKING:
    from docsrag.search.rerank import Reranker

logger = logging.getLogger(__name__)

Ranking = dict[str, float]  # chunk ids with their scores, best first

_CANDIDATES = 100
_RERANKED = 20
_MAX_QUERY = 2000
# The share of keywords in the fusion. A sentence is best understood by its meaning; a name, or
# words in a script that the model may not know, by their letters.
_FOR_SENTENCES, _FOR_NAMES = 0.25, 0.55
# For the one chunk that has every word of the query, such as an error message.
_SOLE_MATCH = 0.5
_RERANKER_SHARE = 0.65


def search(corpora: list[IndexedCorpus], query: Query) -> list[Hit]:
    text = query.text.strip()[:_MAX_QUERY]
    wanted = max(query.top_k, _RERANKED if query.rerank else 0)
    hits = [hit for corpus in corpora if text for hit in _hits(corpus, query, text, wanted)]
    hits = sorted(hits, key=lambda hit: -hit["score"])[:wanted]
    if query.rerank and hits:
        hits = _reranked(text, hits)
    found = [Hit(**hit, text=text_of(hit)) for hit in hits[: query.top_k]]
    return fitted(found, text, query.budget) if query.budget else found


def _hits(corpus: IndexedCorpus, query: Query, text: str, wanted: int) -> list[RowFields]:
    corpus.catch_up()
    depth, prefix = max(wanted, _CANDIDATES), corpus.full_prefix(query.url_prefix)
    keyword = corpus.keywords.search(text, depth, prefix) if query.mode != "dense" else {}
    dense = _dense(corpus, query.mode, text, depth, prefix) if query.mode != "keyword" else {}
    ranking = keyword or dense
    if query.mode == "hybrid":
        words = query_words(text)
        is_name = len(words) <= 2 or not all(part.isascii() for parts in words for part in parts)
        share = _FOR_NAMES if is_name else _FOR_SENTENCES
        sole = dict.fromkeys(corpus.keywords.sole_match(text, prefix), 1.0)
        ranking = fused((share, keyword), (1 - share, dense), (_SOLE_MATCH, sole))
    # The vectors may be older than the rows, and know chunks that are gone.
    rows = corpus.keywords.rows(ranking, wanted)
    return [
        row | {"corpus": corpus.name, "score": round(ranking[id], 4)} for id, row in rows.items()
    ]


def _dense(corpus: IndexedCorpus, mode: str, text: str, depth: int, prefix: str) -> Ranking:
    if not (manifest := corpus.manifest()):
        if mode == "dense":
            raise UsageProblem(f"{corpus.name} has no vectors yet; run docsrag index.")
        _warn_once(f"{corpus.name}: keywords only, until docsrag index has made the vectors.")
        return {}
    urls = corpus.keywords.urls(prefix) if prefix else None
    return corpus.collection.nearest(corpus.embedder(manifest).embed_query(text), depth, urls)


@cache
def _warn_once(message: str) -> None:
    logger.warning("%s", message)


def _reranked(text: str, hits: list[RowFields]) -> list[RowFields]:
    """A cross-encoder's order alone is worse on some sites, so it is fused with the first."""
    best, rest = hits[:_RERANKED], hits[_RERANKED:]
    first = {str(place): hit["score"] for place, hit in enumerate(best)}
    reranker = _reranker(os.environ.get("DOCSRAG_RERANKER", ""))
    second = dict(zip(first, reranker.scores(text, best), strict=True))
    ranking = fused((1 - _RERANKER_SHARE, first), (_RERANKER_SHARE, second))
    # Those that were not reranked stay below, with their scores.
    floor = best[-1]["score"]
    return [best[int(at)] | {"score": round(floor + s, 4)} for at, s in ranking.items()] + rest


@cache
def _reranker(name: str) -> "Reranker":
    from docsrag.search.rerank import make_reranker

    return make_reranker(name)


def fused(*rankings: tuple[float, Ranking]) -> Ranking:
    """Each ranking's scores, spread from 0 to its weight, added up.

    Fusing by rank alone would forget how far ahead a hit is, and finds fewer answers.
    """
    total: Ranking = defaultdict(float)
    for weight, ranking in filter(lambda pair: pair[1], rankings):
        low, high = min(ranking.values()), max(ranking.values())
        for id, score in ranking.items():
            total[id] += weight * ((score - low) / (high - low) if high > low else 1)
    return dict(sorted(total.items(), key=lambda item: -round(item[1], 4)))
