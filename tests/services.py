"""Stand-ins for paid services, on loopback, that enforce the limits their makers document."""

import json
import math
import re
import zlib
from urllib.parse import parse_qs, urlsplit

from tests.servers import Reply


def reply(value, status=200, **headers):
    return Reply(json.dumps(value), status, {"Content-Type": "application/json", **headers})


def read(request):
    request.raw = request.rfile.read(int(request.headers.get("Content-Length", 0)))
    return json.loads(request.raw or b"{}")


def toy_vector(text, dimensions):
    """Texts that share words are near each other."""
    vector = [0.001] * dimensions
    for word in set(re.findall(r"\w+", text.lower())):
        vector[zlib.crc32(word.encode()) % dimensions] += 1 + zlib.adler32(word.encode()) % 97 / 997
    return vector


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


class Models:
    """OpenAI's embeddings and chat, and Cohere's rerank. A model `name-N` has N dimensions."""

    def __init__(self):
        self.embedded, self.prompts, self.faults = [], [], []
        self.max_characters = 300_000
        self.answer = "Nothing."

    def __call__(self, request):
        body = read(request)
        if not self.has_key(request):
            return reply({"error": {"message": "bad key"}}, 401)
        if self.faults and (status := self.faults.pop(0)):
            return reply({"error": {"message": "later"}}, status, **{"Retry-After": "0"})
        return getattr(self, urlsplit(request.path).path.rpartition("/")[2])(body)

    def has_key(self, request):
        return request.headers["Authorization"] == "Bearer sk-test"

    def embeddings(self, body):
        texts = body["input"]
        if not all(texts) or len(texts) > 2048 or sum(map(len, texts)) > self.max_characters:
            return reply({"error": {"message": "too much"}}, 400)
        self.embedded += texts
        size = int(body["model"].rpartition("-")[2])
        offset = 0.3 * ("narrow" in body["model"])  # as with e5, any two texts are then alike
        vectors = ([number + offset for number in toy_vector(text, size)] for text in texts)
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return reply({"data": data[::-1]})

    def completions(self, body):
        self.prompts.append(body["messages"])
        text = "CORRECT" if "grade" in body["messages"][0]["content"] else self.answer
        events = (json.dumps({"choices": [{"delta": {"content": char}}]}) for char in text)
        return Reply("".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]))

    def rerank(self, body):
        scores = (float("favoured" in text) for text in body["documents"])
        return reply(
            {"results": [{"index": n, "relevance_score": s} for n, s in enumerate(scores)]}
        )


class PineconeIndex:
    def __init__(self, dimension=64, page_size=10):
        self.dimension, self.page_size = dimension, page_size
        self.namespaces, self.upsert_faults, self.writes = {}, [], 0
        self.metric, self.fetched = "cosine", []

    def __call__(self, request):
        url = urlsplit(request.path)
        query = parse_qs(url.query)
        body = read(request) or {k: v if k == "ids" else v[0] for k, v in query.items()}
        if request.headers["Api-Key"] != "pc-test":
            return reply({"message": "bad key"}, 401)
        try:
            assert len(request.raw) <= 2 * 1024 * 1024 and len(body.get("ids", ())) <= 1000
            held = self.namespaces.setdefault(body.get("namespace", ""), {})
            return getattr(self, url.path.rpartition("/")[2])(body, held)
        except AssertionError:
            return reply({"code": 3, "message": "over a limit"}, 400)

    def describe_index_stats(self, *_):
        counts = {
            name: {"vectorCount": len(held)} for name, held in self.namespaces.items() if held
        }
        return reply(
            {
                "namespaces": counts,
                "dimension": self.dimension,
                "metric": self.metric,
                "totalVectorCount": 0,
            }
        )

    def upsert(self, body, held):
        if self.upsert_faults and self.upsert_faults.pop(0):
            return reply({"message": "internal"}, 500)
        assert 0 < len(body["vectors"]) <= 1000
        for record in body["vectors"]:
            assert len(record["values"]) == self.dimension and any(record["values"])
            assert len(record["id"]) <= 512 and record["id"].isascii()
            assert (
                len(json.dumps(record["metadata"])) <= 40 * 1024
                and None not in record["metadata"].values()
            )
        held.update({record["id"]: record for record in body["vectors"]})
        self.writes += 1
        return reply({"upsertedCount": len(body["vectors"])})

    def fetch(self, body, held):
        self.fetched += body["ids"]
        return reply(
            {
                "vectors": {id: held[id] for id in body["ids"] if id in held},
                "namespace": body["namespace"],
            }
        )

    def list(self, body, held):
        later = [
            id
            for id in sorted(held)
            if id > body.get("paginationToken", "") and id.startswith(body.get("prefix", ""))
        ]
        page = later[: self.page_size]
        more = {"pagination": {"next": page[-1]}} if later[self.page_size :] else {}
        return reply(
            {"vectors": [{"id": id} for id in page], "namespace": body["namespace"]} | more
        )

    def delete(self, body, held):
        for id in [*held] if body.get("deleteAll") else body["ids"]:
            held.pop(id, None)
        self.writes += 1
        return reply({})

    def query(self, body, held):
        urls = body["filter"]["url"].get("$in")
        assert body["topK"] <= 10_000 and len(urls or ()) <= 10_000

        among = (
            r for r in held.values() if (url := r["metadata"].get("url")) and url in (urls or [url])
        )
        matches = sorted(
            ({"id": r["id"], "score": cosine(r["values"], body["vector"])} for r in among),
            key=lambda m: -m["score"],
        )
        return reply({"matches": matches[: body["topK"]], "namespace": body["namespace"]})
