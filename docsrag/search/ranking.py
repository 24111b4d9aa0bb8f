"""One query against one or more corpora: the same ranking whatever the store."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from docsrag.core.errors import UsageProblem
from docsrag.search.keywords import query_words
from docsrag.search.library import IndexedCorpus
from docsrag.search.text import RowFields

if TYPE_CHECKING:
    from docsrag.search.rerank import Reranker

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


@dataclass
class Searcher:
    corpora: list[IndexedCorpus]
    mode: str = "hybrid"
    url_prefix: str = ""
    rerank: bool = False
    # The corpora that a hybrid search found no vectors for.
    without_vectors: set[str] = field(default_factory=set)

    def search(self, query: str, top_k: int) -> list[RowFields]:
        """The best rows, each with its `corpus` and `score`."""
        query = query.strip()[:_MAX_QUERY]
        wanted = max(top_k, _RERANKED if self.rerank else 0)
        hits = [
            hit for indexed in self.corpora if query for hit in self._hits(indexed, query, wanted)
        ]
        hits = sorted(hits, key=lambda hit: -hit["score"])[:wanted]
        return (self._reranked(query, hits) if self.rerank and hits else hits)[:top_k]

    def _hits(self, indexed: IndexedCorpus, query: str, wanted: int) -> list[RowFields]:
        indexed.catch_up()
        depth, prefix = max(wanted, _CANDIDATES), indexed.full_prefix(self.url_prefix)
        keyword = indexed.keywords.search(query, depth, prefix) if self.mode != "dense" else {}
        dense = self._dense(indexed, query, depth, prefix) if self.mode != "keyword" else {}
        ranking = keyword or dense
        if self.mode == "hybrid":
            words = query_words(query)
            is_name = len(words) <= 2 or not all(
                part.isascii() for parts in words for part in parts
            )
            share = _FOR_NAMES if is_name else _FOR_SENTENCES
            sole = dict.fromkeys(indexed.keywords.sole_match(query, prefix), 1.0)
            ranking = fused((share, keyword), (1 - share, dense), (_SOLE_MATCH, sole))
        # The vectors may be older than the rows, and know chunks that are gone.
        rows = indexed.keywords.rows(ranking, wanted)
        return [
            row | {"corpus": indexed.name, "score": round(ranking[id], 4)}
            for id, row in rows.items()
        ]

    def _dense(self, indexed: IndexedCorpus, query: str, depth: int, prefix: str) -> Ranking:
        if not (manifest := indexed.manifest()):
            if self.mode == "dense":
                raise UsageProblem(f"{indexed.name} has no vectors yet; run docsrag index.")
            self.without_vectors.add(indexed.name)
            return {}
        urls = indexed.keywords.urls(prefix) if prefix else None
        return indexed.collection.nearest(
            indexed.embedder(manifest.model).embed_query(query), depth, urls
        )

    def _reranked(self, query: str, hits: list[RowFields]) -> list[RowFields]:
        """A cross-encoder's order alone is worse on some sites, so it is fused with the first."""
        best = hits[:_RERANKED]
        first = {str(place): hit["score"] for place, hit in enumerate(best)}
        second = dict(zip(first, self._reranker.scores(query, best), strict=True))
        ranking = fused((1 - _RERANKER_SHARE, first), (_RERANKER_SHARE, second))
        # Those that were not reranked stay below, with their scores.
        floor = best[-1]["score"]
        return [best[int(p)] | {"score": round(floor + s, 4)} for p, s in ranking.items()] + hits[
            _RERANKED:
        ]

    @cached_property
    def _reranker(self) -> "Reranker":
        from docsrag.search.rerank import make_reranker

        return make_reranker()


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
