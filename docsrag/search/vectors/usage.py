"""How each embedding model is meant to be used. Used otherwise, it gives poor vectors silently."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docsrag.core.errors import ServiceProblem, UsageProblem


@dataclass(frozen=True)
class Usage:
    """The defaults are those of the default model."""

    query_prefix: str = ""
    passage_prefix: str = ""
    pooling: str = "MEAN"  # for a model that fastembed does not list
    weights: str = ""  # the file beside the model's, if its weights are kept apart


_SEARCH = "Represent this sentence for searching relevant passages: "
_TASK = "Instruct: Given a web search query, retrieve relevant passages that answer the query\n"
_CODE_TASK = "Instruct: Given a question, retrieve code or text that answers it\n"
# From the makers' model cards. The first that matches a model's name counts.
_FAMILIES = {
    r"\be5\b.*instruct": Usage(f"{_TASK}Query: "),
    r"\be5-(small|base|large)": Usage("query: ", "passage: "),
    r"qwen3-embedding": Usage(f"{_TASK}Query:", pooling="LAST_TOKEN"),
    r"papr-embed-code": Usage(f"{_CODE_TASK}Query:", pooling="LAST_TOKEN"),
    r"nomic-embed-text|modernbert-embed": Usage("search_query: ", "search_document: "),
    r"arctic-embed(2|.*v2)": Usage("query: ", pooling="CLS"),
    r"arctic-embed|mxbai-embed-large|\bbge-\w+-en": Usage(_SEARCH, pooling="CLS"),
    r"\bbge-\w+-zh": Usage("为这个句子生成表示以用于检索相关文章：", pooling="CLS"),
    r"\bbge-m3": Usage(pooling="CLS"),
    r"embeddinggemma": Usage("task: search result | query: ", "title: none | text: "),
    r"\b(all|paraphrase)-.*(minilm|mpnet)|\bgte-(small|base|large)$": Usage(),
}
# Made for pictures, or only one half of a pair of models.
_UNFIT = re.compile(r"clip-vit|siglip|stella-.*-doc|constella")
_POOLINGS = {"mean": "MEAN", "cls": "CLS", "lasttoken": "LAST_TOKEN"}
_IN_THE_GRAPH = ("Transformer", "Pooling", "Normalize")


def family_usage(name: str) -> Usage | None:
    if _UNFIT.search(name.lower()):
        raise UsageProblem(f"The model {name} is not made to search text by itself.")
    return next((usage for key, usage in _FAMILIES.items() if re.search(key, name.lower())), None)


def repository_usage(name: str, cache: Path) -> Usage:
    """What a Hugging Face repository's own files say, and else what its family is known for."""
    family = family_usage(name)
    files = _Repository(name, cache)
    steps = [step["type"].rpartition(".")[2] for step in files.read("modules.json") or ()]
    pooling = _pooling(files.read("1_Pooling/config.json")) or (family.pooling if family else "")
    if pooling not in _POOLINGS.values() or not set(steps) <= set(_IN_THE_GRAPH):
        raise UsageProblem(
            f"docsrag cannot tell how to use the model {name}, or cannot use it as its makers "
            "say. Choose another, or serve it and give its name after openai:."
        )
    prompts = (files.read("config_sentence_transformers.json") or {}).get("prompts") or {}
    known = family or Usage()
    return Usage(
        prompts.get("query") or known.query_prefix,
        prompts.get("document") or prompts.get("passage") or known.passage_prefix,
        pooling,
        next((f for f in files.names if re.fullmatch(r"onnx/model\.onnx[._]data", f)), ""),
    )


def _pooling(config: dict[str, Any] | None) -> str:
    if not config:
        return ""
    modes = [key.split("_")[2] for key, on in config.items() if "pooling_mode_" in key and on]
    return _POOLINGS.get(str(config.get("pooling_mode") or "+".join(modes)), "another")


class _Repository:
    def __init__(self, name: str, cache: Path) -> None:
        import huggingface_hub

        self._hub, self._name, self._cache = huggingface_hub, name, cache
        try:
            self.names = huggingface_hub.list_repo_files(name)
        except Exception as error:
            # With no network, a model that was downloaded before still works.
            folder = cache / f"models--{name.replace('/', '--')}"
            if not (held := list(folder.glob("snapshots/*/**/*"))):
                raise ServiceProblem(f"Cannot load the model {name}: {error}") from error
            self.names = ["/".join(file.relative_to(folder).parts[2:]) for file in held]

    def read(self, file: str) -> Any:
        if file not in self.names:
            return None
        try:
            path = self._hub.hf_hub_download(self._name, file, cache_dir=self._cache)
            return json.loads(Path(path).read_bytes())
        except Exception as error:
            raise ServiceProblem(f"Cannot load the model {self._name}: {error}") from error
