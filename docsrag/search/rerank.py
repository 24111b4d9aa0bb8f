"""A second opinion on the best hits: a local cross-encoder, or a Cohere-compatible endpoint."""

import math
import os
from typing import Protocol

from docsrag.core.errors import ServiceProblem
from docsrag.core.extras import require
from docsrag.search.services import Service
from docsrag.search.text import RowFields, body_of, passages

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_PASSAGES = 8


class Reranker(Protocol):
    def scores(self, query: str, hits: list[RowFields]) -> list[float]: ...


def make_reranker(name: str = "") -> Reranker:
    name = name or os.environ.get("DOCSRAG_RERANKER") or DEFAULT_RERANKER
    return (
        RemoteReranker(name.partition(":")[2])
        if name.startswith("cohere:")
        else LocalReranker(name)
    )


class LocalReranker(Reranker):
    def __init__(self, name: str) -> None:
        encoder = require("sentence_transformers", "rerank").CrossEncoder
        require("transformers", "rerank").logging.disable_progress_bar()
        try:
            # Most models would squeeze their scores between 0 and 1, where length would decide.
            self._model = encoder(name, max_length=512, activation_fn=lambda logits: logits)
        except Exception as error:
            raise ServiceProblem(f"Cannot load the model {name}: {error}") from error

    def scores(self, query: str, hits: list[RowFields]) -> list[float]:
        """A chunk is as good as its best passage, which is what such a model was trained on."""
        texts = [passages(hit)[:_MAX_PASSAGES] for hit in hits]
        pairs = [(query, text) for own in texts for text in own]
        scores = iter(self._model.predict(pairs, batch_size=8, show_progress_bar=False).tolist())
        # The best of many passages is higher by chance alone, and costs the reader more.
        return [max(next(scores) for _ in own) - 2 * math.log(len(own)) for own in texts]


class RemoteReranker(Reranker):
    def __init__(self, model: str) -> None:
        self._model = model
        self._service = Service.configured(
            "RERANK", "COHERE", "https://api.cohere.com/v2", "CO_API_KEY"
        )

    def scores(self, query: str, hits: list[RowFields]) -> list[float]:
        documents = [f"{hit['sectionBreadcrumb']}\n{body_of(hit)}" for hit in hits]
        reply = self._service.call(
            "/rerank", {"model": self._model, "query": query, "documents": documents}
        )
        try:
            by_index = {item["index"]: float(item["relevance_score"]) for item in reply["results"]}
            return [by_index[index] for index in range(len(hits))]
        except (KeyError, TypeError, ValueError):
            raise self._service.problem("did not answer with a score for each document") from None
