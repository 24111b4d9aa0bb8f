"""Each model is used as its makers say, and each service is called as it documents."""

import json
import re
from contextlib import suppress

import pytest

from docsrag.chunking import estimate_tokens
from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.search.chat import Chat
from docsrag.search.rerank import DEFAULT_RERANKER, LocalReranker
from docsrag.search.vectors.collection import Collection, Manifest
from docsrag.search.vectors.embedders import RemoteEmbedder, makers_usage
from docsrag.search.vectors.usage import Usage, repository_usage
from tests.servers import Reply, page
from tests.services import Models, read, reply, toy_vector

TEXTS = [f"text {n}" for n in range(70)]


class TextEmbeddingsInference(Models):
    def embeddings(self, body):
        too_many = {"message": "batch size > maximum allowed batch size 32"}
        return reply(too_many, 422) if len(body["input"]) > 32 else super().embeddings(body)


class Gemini(Models):
    def embeddings(self, body):
        answer = super().embeddings(body)
        return Reply(answer.body.replace('"index": 0, ', ""), headers=answer.headers)


class Azure(Models):
    def has_key(self, request):
        is_versioned = request.path.endswith("/embeddings?api-version=2024-10-21")
        return is_versioned and request.headers["api-key"] == "sk-test"


@pytest.fixture
def service(serve, monkeypatch):
    def start(answer, query=""):
        site = serve({"*": answer})
        for purpose in ("EMBED", "CHAT"):
            monkeypatch.setenv(f"DOCSRAG_{purpose}_URL", f"{site.origin}/v1{query}")
            monkeypatch.setenv(f"DOCSRAG_{purpose}_KEY", "sk-test")
        return site

    return start


@pytest.mark.parametrize(
    ("server", "query"),
    [(TextEmbeddingsInference, ""), (Gemini, ""), (Azure, "?api-version=2024-10-21")],
)
def test_embedding_servers(service, server, query):
    service(server(), query)
    assert RemoteEmbedder("openai:toy-8", Usage()).embed(TEXTS) == [toy_vector(t, 8) for t in TEXTS]


def test_an_account_with_no_credit_is_asked_once(service):
    site = service(lambda r: read(r) and reply({"error": {"code": "insufficient_quota"}}, 429))
    with pytest.raises(ServiceProblem, match="insufficient_quota"):
        RemoteEmbedder("openai:toy-8", Usage()).embed_query("a")
    assert len(site.hits) == 1


def stream(*choices):
    events = (json.dumps({"choices": choice}, ensure_ascii=False) for choice in choices)
    return lambda request: read(request) and Reply("".join(f"data: {e}\r\n\r\n" for e in events))


def said(text, reason=None):
    return [{"delta": {"content": text}, "finish_reason": reason}]


def unstreamed(request):
    if read(request).get("stream"):
        return reply({"error": {"message": "Verify your organization", "param": "stream"}}, 400)
    return reply({"choices": [{"message": {"content": "A\u2028B"}, "finish_reason": "stop"}]})


@pytest.mark.parametrize(
    "answer",
    [
        stream([], said("A\u2028"), said("B", "stop"), [{"delta": None, "finish_reason": None}]),
        stream(said("<th"), said("ink>Hm [1]</thi"), said("nk>\n\nA\u2028"), said("B", "stop")),
        unstreamed,
    ],
    ids=["Azure's filters", "thoughts", "a model that is not streamed"],
)
def test_chat_servers(service, answer):
    service(answer)
    assert "".join(Chat("m").stream("", "")) == "A\u2028B"


@pytest.mark.parametrize(
    ("answer", "cause"), [(stream(said("", "length")), "limit"), (stream(said("A")), "broke off")]
)
def test_an_answer_that_is_missing_or_broken_is_an_error(service, answer, cause):
    service(answer)
    with pytest.raises(ServiceProblem, match=cause):
        list(Chat("m").stream("", ""))


def test_ask_keeps_within_a_small_context(serve, crawl, models):
    long = "".join(f"<p>Sentence {n} is about something else.</p>" for n in range(40))
    pages = {f"/{n}": page(f"P{n}", f"{long}<p>Rotate key {n} monthly.</p>") for n in range(9)}
    crawl(serve(pages | {"/": page("Home", None, *pages)}).origin)
    for more, most in (([], 2900), (["--budget", 300], 700)):
        crawl.json("ask", "rotate monthly", "--model", "m", "--mode", "keyword", *more)
        prompt = models.prompts[-1][1]["content"]
        assert estimate_tokens(prompt) < most and prompt.count("monthly.") >= 3


def test_prefixes_are_used_and_recorded_and_an_older_collection_keeps_its_way(serve, crawl, models):
    crawl(serve({"/": page("Home")}).origin)
    crawl.variables["DOCSRAG_EMBEDDER"] = model = "openai:e5-small-8"
    collection = Collection(f"lancedb://{crawl.folder}/vectors", "site")
    collection.create(Manifest("site", model, 8))  # format 1
    for more, passage, query in (
        ([], "Home", "lamp"),
        (["--rebuild"], "passage: Home", "query: lamp"),
    ):
        assert ("--rebuild" in crawl.docsrag("index", *more).stderr) == (not more)
        assert models.embedded[-1].startswith(passage)
        crawl.search("lamp")
        assert models.embedded[-1] == query


def test_fastembeds_models_get_what_their_cards_ask_for():
    from fastembed import TextEmbedding

    for model in TextEmbedding.list_supported_models():
        needs_prefix = re.search("documents: (necessary|`)", model["description"])
        with suppress(UsageProblem):
            assert not needs_prefix or makers_usage(model["model"]).query_prefix
    with pytest.raises(UsageProblem, match="stella"):
        makers_usage("Qdrant/stella-en-400M-v5-doc-onnx")


def usage_of_downloaded(files, cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    folder, commit = cache / "models--acme--lamp", "a" * 40
    contents = {f"snapshots/{commit}/{name}": json.dumps(value) for name, value in files.items()}
    for name, text in (contents | {"refs/main": commit}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return repository_usage("acme/lamp", cache)


def test_a_repositorys_own_files_say_how_to_use_it(tmp_path, monkeypatch):
    files = {
        "1_Pooling/config.json": {
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "config_sentence_transformers.json": {"prompts": {"query": "Q: ", "document": "D: "}},
        "onnx/model.onnx_data": "",
    }
    usage = usage_of_downloaded(files, tmp_path, monkeypatch)
    assert usage == Usage("Q: ", "D: ", "CLS", "onnx/model.onnx_data")


@pytest.mark.parametrize(
    "files",
    [
        {"config.json": {}},
        {"1_Pooling/config.json": {"pooling_mode_max_tokens": True}},
        {"1_Pooling/config.json": {"pooling_mode": "mean"}, "modules.json": [{"type": "a.Dense"}]},
    ],
)
def test_a_model_that_cannot_be_used_so_is_refused_by_name(tmp_path, monkeypatch, files):
    with pytest.raises(UsageProblem, match="acme/lamp"):
        usage_of_downloaded(files, tmp_path, monkeypatch)


@pytest.mark.service
def test_a_reranker_that_gives_probabilities_does_not_sort_by_length(real_models, tmp_path):
    from sentence_transformers import CrossEncoder
    from torch.nn import Sigmoid

    CrossEncoder(DEFAULT_RERANKER, activation_fn=Sigmoid()).save(str(tmp_path))
    texts = ["Cats purr.", "Some other matter. " * 100 + "Keys are rotated every month."]
    hits = [{"sectionBreadcrumb": "Guide", "markdownChunk": text} for text in texts]
    short, long = LocalReranker(str(tmp_path)).scores("how often are keys rotated", hits)
    assert long > short
