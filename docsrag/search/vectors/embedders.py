"""Text to vectors, locally or through an OpenAI-compatible endpoint."""

import math
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from operator import mul
from pathlib import Path
from typing import Any, Protocol

from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.core.extras import require
from docsrag.options.machine import usable_cores
from docsrag.search.services import Refused, Service
from docsrag.search.vectors.usage import Usage, family_usage, repository_usage

Vector = list[float]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

BATCH_TEXTS = 64
# How long to wait for Hugging Face. A search can do without the model, and indexing cannot.
_SECONDS_IN_A_SEARCH, _SECONDS_IN_INDEXING = 3, 60

_local: dict[tuple[str, Usage], "LocalEmbedder"] = {}
_loading = threading.Lock()


class Embedder(Protocol):
    name: str
    usage: Usage

    def embed(self, texts: Sequence[str]) -> list[Vector]: ...

    def embed_query(self, query: str) -> Vector: ...


def cosine(one: Vector, other: Vector) -> float:
    return sum(map(mul, one, other)) / (math.hypot(*one) * math.hypot(*other) or 1)


def model_name(typed: str) -> str:
    return (
        DEFAULT_MODEL
        if typed.lower().rpartition("/")[2] in ("", "all-minilm-l6-v2") and ":" not in typed
        else typed
    )


def is_hosted(name: str) -> bool:
    return name.startswith("openai:")


def makers_usage(name: str) -> Usage:
    if name == DEFAULT_MODEL or is_hosted(name) or _is_listed(name):
        # The server or fastembed does the pooling.
        return replace(family_usage(name) or Usage(), pooling=Usage.pooling)
    return repository_usage(name, models_folder())


def is_misused(name: str) -> bool:
    """Whether the default usage, which is all that 0.1.0 knew, is wrong for a model."""
    try:
        return makers_usage(name) != Usage()
    except (UsageProblem, ServiceProblem):
        return False


def make_embedder(name: str, usage: Usage) -> Embedder:
    """A local model is loaded once for all corpora and threads."""
    if is_hosted(name):
        return RemoteEmbedder(name, usage)
    return _local.setdefault((name, usage), LocalEmbedder(name, usage))


def _is_listed(name: str) -> bool:
    models = require("fastembed", "vectors").TextEmbedding.list_supported_models()
    return name.lower() in (known["model"].lower() for known in models)


def models_folder() -> Path:
    """fastembed's own default is a folder that the system empties."""
    return Path(os.environ.get("FASTEMBED_CACHE_PATH") or Path.home() / ".cache/docsrag/models")


class LocalEmbedder:
    def __init__(self, name: str, usage: Usage) -> None:
        self.name, self.usage = name, usage
        self._loaded: Any = None

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        model = self._model(_SECONDS_IN_INDEXING)

        # A quantised model scales by its whole batch: one at a time, a text has one vector.
        def embed_one(text: str) -> Vector:
            return list(
                next(iter(model.passage_embed([self.usage.passage_prefix + text]))).tolist()
            )

        # Texts this short keep the cores busier side by side than one after another.
        with ThreadPoolExecutor(usable_cores()) as threads:
            return list(threads.map(embed_one, texts))

    def embed_query(self, query: str) -> Vector:
        model = self._model(_SECONDS_IN_A_SEARCH)
        return list(next(iter(model.query_embed(self.usage.query_prefix + query))).tolist())

    def _model(self, seconds: float) -> Any:
        if not self._loaded:
            with _loading:
                self._loaded = self._loaded or self._load(seconds)
        return self._loaded

    def _load(self, seconds: float) -> Any:
        models = require("fastembed", "vectors").TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        # Two corpora may use one repository in two ways.
        name = self.name if _is_listed(self.name) else f"{self.name} {self.usage.pooling}"
        if not _is_listed(name):
            models.add_custom_model(
                name,
                PoolingType[self.usage.pooling],
                normalization=True,
                sources=ModelSource(hf=self.name),
                dim=0,
                model_file=f"onnx/model{'_quantized' if self.name == DEFAULT_MODEL else ''}.onnx",
                additional_files=[self.usage.weights] if self.usage.weights else [],
            )
        options = {"cache_dir": str(models_folder()), "threads": 1}
        # fastembed would log each failure, and try for over half a minute with no network.
        require("loguru", "vectors").logger.disable("fastembed")
        with suppress(Exception):
            return models(name, local_files_only=True, **options)
        try:
            if name != self.name:
                from huggingface_hub import model_info

                model_info(self.name, timeout=seconds)
            return models(name, **options)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ServiceProblem(f"Cannot load the model {self.name}: {cause}") from error


class RemoteEmbedder:
    def __init__(self, name: str, usage: Usage) -> None:
        self.name, self.usage = name, usage
        self._service = Service.openai("EMBED")
        self._most = BATCH_TEXTS

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        vectors: list[Vector] = []
        while len(vectors) < len(texts):
            batch = texts[len(vectors) : len(vectors) + self._most]
            try:
                vectors += self._ask([self.usage.passage_prefix + text for text in batch])
            except Refused:
                if len(batch) == 1:
                    raise
                self._most = len(batch) // 2
        return vectors

    def embed_query(self, query: str) -> Vector:
        return self._ask([self.usage.query_prefix + query])[0]

    def _ask(self, texts: Sequence[str]) -> list[Vector]:
        reply = self._service.call(
            "/embeddings", {"model": self.name.partition(":")[2], "input": list(texts)}
        )
        try:
            # Gemini leaves out an index of 0.
            by_index = {
                item.get("index", 0): list(map(float, item["embedding"])) for item in reply["data"]
            }
            return [by_index[index] for index in range(len(texts))]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise self._service.problem("did not answer with a vector for each text") from None
