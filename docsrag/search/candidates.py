"""The chunks that may answer a query, each with all that speaks for it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING

from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.keywords.definitions import likeness_of_style, lookup_key, name_in
from docsrag.search.keywords.phrases import CORRECTION, Phrases
from docsrag.search.keywords.reader import Entry, KeywordIndex
from docsrag.search.query import Query

if TYPE_CHECKING:
    from docsrag.search.vectors.meaning import Meaning, Model

_DEPTH, _GREATEST_DEPTH = 200, 1_000_000
# More chunks than are candidates get their keyword score, for those that only meaning finds.
_SCORED_PER_CANDIDATE = 5
_ON_DEMAND = 80


@dataclass(eq=False)
class Candidate:
    corpus: IndexedCorpus
    index: KeywordIndex
    entry: Entry
    keyword: float  # from 0 to 1, as are the next two
    definition: float  # how sure it is that the chunk defines the name that was asked for
    is_sole_match: bool  # no other chunk of its corpus has all the query's words
    has_quoted: bool  # the phrases that the query has in quotes
    cosines: dict[int, float] = field(default_factory=dict)  # of its passages, where known
    other_cosine: float | None = None  # for its other passages; None with no vectors to be had
    floor: float = 0  # the cosine of unrelated texts

    @property
    def meaning(self) -> float | None:
        if self.other_cosine is None:
            return None
        return self._scaled(max(self.cosines.values(), default=self.other_cosine))

    def nearness(self, passages: int) -> list[float]:
        """Of each passage to the query, on the scale of `meaning`."""
        other = self.other_cosine or 0
        return [self._scaled(self.cosines.get(number, other)) for number in range(passages)]

    def _scaled(self, cosine: float) -> float:
        return (cosine - self.floor) / (1 - self.floor)


@dataclass
class Candidates:
    query: Query
    phrases: Phrases
    found: list[Candidate] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _unembedded: dict["Model", list[Candidate]] = field(default_factory=dict)

    def gather(self, indexes: dict[IndexedCorpus, KeywordIndex]) -> None:
        if self.query.mode == "keyword":
            for corpus, index in indexes.items():
                self.found += self._in_corpus(corpus, index, ())
            return
        from docsrag.search.vectors.meaning import Meaning

        meaning = Meaning(self.phrases.text)
        for corpus, index in indexes.items():
            self._add_with_meaning(corpus, index, meaning)
        for model, candidates in self._unembedded.items():
            self._embed_on_demand(candidates, model, meaning)

    @property
    def _depth(self) -> int:
        return min(max(self.query.top_k, _DEPTH), _GREATEST_DEPTH)

    def _in_corpus(
        self, corpus: IndexedCorpus, index: KeywordIndex, near: Iterable[str]
    ) -> list[Candidate]:
        """The chunks that keywords or a name find, and the chunks that are given."""
        prefix = index.full_prefix(self.query.url_prefix)
        scores: dict[str, float] = {}
        defining, complete, quoted = {}, [], []
        if self.query.mode != "dense":
            scored = _SCORED_PER_CANDIDATE * self._depth
            scores = index.search(self.phrases.weights, scored, prefix)
            complete = index.having_all(self.phrases.single, prefix, 2)
            quoted = index.having_all(list(self.phrases.quoted.values()), prefix, scored)
            name = name_in(self.phrases.text)
            certainty = 1 if self.phrases.text == self.query.text else CORRECTION
            for id, written, weight in index.definitions(lookup_key(name), prefix):
                defining[id] = certainty * weight * likeness_of_style(written, name)
        ids = {*list(scores)[: self._depth], *defining, *near, *complete, *quoted}
        return [
            Candidate(
                corpus,
                index,
                entry,
                scores.get(entry.id, 0),
                defining.get(entry.id, 0),
                complete == [entry.id],
                entry.id in quoted,
            )
            for entry in index.entries(ids)  # the vectors may know chunks that are gone
            if entry.url.startswith(prefix)
        ]

    def _add_with_meaning(
        self, corpus: IndexedCorpus, index: KeywordIndex, meaning: "Meaning"
    ) -> None:
        from docsrag.search.vectors.meaning import floor_of, local_model

        near: dict[str, dict[int, float]] = {}
        floor = 0.0
        lacking: frozenset[str] = frozenset()
        if manifest := corpus.manifest():
            prefix, collection = index.full_prefix(self.query.url_prefix), corpus.collection
            floor = floor_of(collection, manifest, index)
            urls = index.urls(prefix) if prefix or self.query.where else None
            near = meaning.in_store(collection, manifest, self._depth, urls)
            if lacking := frozenset(
                e.id for e in index.entries(corpus.unembedded(manifest, index))
            ):
                self.notices.append(
                    f"The vectors of {corpus.name} are behind, for {len(lacking):,} of its chunks; "
                    "docsrag index brings them up to date."
                )
        elif self.query.mode == "dense":
            raise UsageProblem(f"{corpus.name} has no vectors yet; run docsrag index.")
        elif corpus.store_url != corpus.default_store:
            self.notices.append(
                f"The store of {corpus.name} is missing, or has no vectors of it yet."
            )
        # A few are all embedded, so that they are found by meaning alone too.
        also = lacking if len(lacking) <= _ON_DEMAND else ()
        candidates, model = self._in_corpus(corpus, index, [*near, *also]), local_model(manifest)
        furthest = min((max(cosines.values()) for cosines in near.values()), default=None)
        for candidate in candidates:
            if manifest and candidate.entry.id not in lacking:
                candidate.cosines, candidate.other_cosine = (
                    near.get(candidate.entry.id, {}),
                    furthest,
                )
                candidate.floor = floor
            else:
                candidate.floor = floor if manifest and manifest.model == model[0] else 0
                self._unembedded.setdefault(model, []).append(candidate)
        self.found += candidates

    def _embed_on_demand(
        self, candidates: list[Candidate], model: "Model", meaning: "Meaning"
    ) -> None:
        """The best by keywords, of all the corpora together."""
        ranked = sorted(
            candidates, key=lambda c: -c.keyword - c.definition - c.is_sole_match - c.has_quoted
        )
        rows = (candidate.index.row(candidate.entry.id) for candidate in ranked[:_ON_DEMAND])
        try:
            nearness = meaning.on_demand(rows, model, ranked[0].corpus.folder.parent)
        except ServiceProblem as problem:
            self.notices.append(
                f"Where there are no vectors, only keywords were searched. {problem}"
            )
            return
        furthest = min(max(cosines.values()) for cosines in nearness)
        for candidate, cosines in zip_longest(ranked, nearness):
            candidate.cosines, candidate.other_cosine = cosines or {}, furthest
