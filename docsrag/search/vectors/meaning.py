"""How near chunks are to a query in meaning, on one scale whatever the model and the store."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from time import monotonic

from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.search.keywords.reader import KeywordIndex
from docsrag.search.text import RowFields, passages
from docsrag.search.vectors.collection import Collection, Manifest
from docsrag.search.vectors.embedders import DEFAULT_MODEL, Vector, cosine, is_hosted, make_embedder
from docsrag.search.vectors.embedding_cache import CachedEmbedder
from docsrag.search.vectors.usage import Usage

Model = tuple[str, Usage]

_MOST_PASSAGES = 150  # embedded on demand for one query
_MOST_OF_A_CHUNK = 8
_SAMPLE = 12
_HIGHEST_FLOOR = 0.9
_SECONDS_UNTIL_RETRY = 300

_failures: dict[Model, tuple[float, str]] = {}  # of loading: when, and why


@dataclass
class Meaning:
    """Of one query."""

    text: str
    _vectors: dict[Model, Vector] = field(default_factory=dict)

    def _vector(self, model: Model) -> Vector:
        if model not in self._vectors:
            self._vectors[model] = make_embedder(*model).embed_query(self.text)
        return self._vectors[model]

    def in_store(
        self, collection: Collection, manifest: Manifest, limit: int, urls: list[str] | None
    ) -> dict[str, dict[int, float]]:
        """The nearest chunks' ids, each with the cosines of its nearest passages."""
        return collection.nearest(self._vector((manifest.model, manifest.usage)), limit, urls)

    def on_demand(
        self, rows: Iterable[RowFields], model: Model, output_dir: Path
    ) -> list[dict[int, float]]:
        """The same, for as many of the first rows as can be embedded in about a second."""
        failed_at, why = _failures.get(model, (0, ""))
        if why and monotonic() < failed_at + _SECONDS_UNTIL_RETRY:
            raise ServiceProblem(why)
        try:
            query = self._vector(model)
        except (ServiceProblem, UsageProblem) as problem:
            _failures[model] = monotonic(), str(problem)
            raise ServiceProblem(str(problem)) from None
        chunks: list[list[str]] = []
        for row in rows:
            if sum(map(len, chunks)) >= _MOST_PASSAGES:
                break
            chunks.append(passages(row)[:_MOST_OF_A_CHUNK])
        cache = CachedEmbedder(make_embedder(*model), output_dir, is_optional=True)
        vectors = iter(cache.embed([text for texts in chunks for text in texts]))
        return [{n: cosine(query, next(vectors)) for n in range(len(texts))} for texts in chunks]


def local_model(manifest: Manifest | None) -> Model:
    """The one to embed with on demand, which costs nothing and sends nothing anywhere."""
    if manifest and not is_hosted(manifest.model):
        return manifest.model, manifest.usage
    return DEFAULT_MODEL, Usage()


def floor_of(collection: Collection, manifest: Manifest, index: KeywordIndex) -> float:
    """What a model gives unrelated texts: about 0 for the default, and 0.7 for some."""
    if manifest.model == DEFAULT_MODEL:
        return 0
    if (floor := collection.floors.get(manifest.stamp)) is None:
        vectors = [record.vector for record in collection.fetch(index.some_ids(_SAMPLE))]
        cosines = [cosine(*pair) for pair in combinations(vectors, 2)]
        floor = min(max(min(cosines, default=0), 0), _HIGHEST_FLOOR)
        collection.floors = {manifest.stamp: floor}
    return floor
