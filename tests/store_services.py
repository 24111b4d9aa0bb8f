"""Stand-ins for Weaviate, made from its OpenAPI specification, and for Chroma Cloud."""

import json
import re
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID

import httpx

from tests.servers import Reply
from tests.services import cosine, read, reply

GRAPHQL = re.compile(
    r"\{Get \{(\w+)\(nearVector: \{vector: (\[.*?\])\}, limit: (\d+)"
    r'(?:, where: \{path: \["url"\], operator: ContainsAny, valueText: (\[.*\])\})?\) '
    r"\{recordId _additional \{distance\}\}\}\}"
)


class Weaviate:
    """A new server searches by REST, and an old one by GraphQL."""

    def __init__(self, is_old):
        self.is_old, self.classes, self.objects = is_old, {}, {}

    def __call__(self, request):
        url, body = urlsplit(request.path), read(request)
        if request.headers["Authorization"] != "Bearer wv-test":
            return reply({"message": "unauthorized"}, 401)
        try:
            return self.answer(
                request.command, url.path.split("/")[2:], body or dict(parse_qsl(url.query))
            )
        except (AssertionError, KeyError, ValueError) as error:
            return reply({"error": [{"message": repr(error)}]}, 422)

    def answer(self, method, path, body):
        match method, *path:
            case "GET", "schema":
                return reply({"classes": list(self.classes.values())})
            case "POST", "schema":
                return self.create(body)
            case "DELETE", "schema", name:
                del self.classes[name], self.objects[name]
                return Reply()
            case "GET", "objects":
                held = self.objects[body["class"]]
                ids = [id for id in sorted(held) if id > body.get("after", "")]
                page = ids[: min(int(body["limit"]), 10)]
                return reply({"objects": [held[id] | {"vector": None} for id in page]})
            case "GET", "objects", name, id if id in self.objects[name]:
                return reply(
                    self.objects[name][id]
                    | ({} if body["include"] == "vector" else {"vector": None})
                )
            case "POST", "batch", "objects":
                return reply([{"result": self.put(one)} for one in body["objects"]])
            case "DELETE", "batch", "objects":
                for one in self.matching(body["match"]["class"], body["match"]["where"]):
                    del self.objects[one["class"]][one["id"]]
                return reply({"results": {"failed": 0}})
            case "POST", "search", name, "near-vector" if not self.is_old:
                assert body["returnMetadata"] == ["distance"]
                found = self.nearest(name, body["vector"], body.get("limit", 10), body.get("where"))
                results = [
                    {
                        "properties": {key: p[key] for key in body["returnProperties"]},
                        "metadata": {"distance": d},
                    }
                    for d, p in found
                ]
                return reply({"results": results})
            case "POST", "graphql" if self.is_old:
                name, vector, limit, urls = GRAPHQL.fullmatch(body["query"]).groups()
                where = urls and {
                    "path": ["url"],
                    "operator": "ContainsAny",
                    "valueTextArray": json.loads(urls),
                }
                found = self.nearest(name, json.loads(vector), int(limit), where)
                hits = [
                    {"recordId": p["recordId"], "_additional": {"distance": d}} for d, p in found
                ]
                return reply({"data": {"Get": {name: hits}}})
        return Reply(status=404)

    def create(self, body):
        name = body["class"]
        assert re.fullmatch(r"[A-Z]\w{0,254}", name) and name not in self.classes
        assert not {p["name"] for p in body["properties"]} & {"id", "_id", "_additional"}
        self.classes[name], self.objects[name] = body, {}
        return reply(body)

    def put(self, one):
        held = self.objects[one["class"]]
        UUID(one["id"])
        if any(len(other["vector"]) != len(one["vector"]) for other in held.values()):
            return {"errors": {"error": [{"message": "vector lengths do not match"}]}}
        held[one["id"]] = one
        return {"status": "SUCCESS"}

    def matching(self, name, where):
        held = list(self.objects[name].values())
        if not where:
            return held
        (key,) = where["path"]
        (declared,) = (p for p in self.classes[name]["properties"] if p["name"] == key)
        assert where["operator"] == "ContainsAny" and declared["indexFilterable"]
        assert declared["tokenization"] == "field"
        return [one for one in held if one["properties"][key] in where["valueTextArray"]]

    def nearest(self, name, vector, limit, where):
        assert limit <= 10_000
        found = [
            (1 - cosine(o["vector"], vector), o["properties"]) for o in self.matching(name, where)
        ]
        return sorted(found, key=lambda pair: pair[0])[:limit]


class ChromaCloud:
    """A real Chroma behind the Cloud's key, tenant and documented limits."""

    def __init__(self, origin):
        self.client = httpx.Client(
            base_url=origin,
            trust_env=False,
            timeout=60,
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def __call__(self, request):
        body, path = read(request), request.path
        if request.headers["X-Chroma-Token"] != "ck-test":
            return reply({"error": "AuthError", "message": "no key"}, 401)
        if path.endswith("/auth/identity"):
            return reply({"user_id": "me", "tenant": "acme", "databases": ["docs"]})
        if "/default_" in path:
            return reply({"error": "ChromaError", "message": "Permission denied."}, 403)
        limit = body.get("n_results") or body.get("limit") or len(body.get("ids") or ())
        longest = max((len(text.encode()) for text in body.get("documents") or ()), default=0)
        if limit > 300 or longest > 16_384:
            return reply({"error": "ChromaError", "message": "Quota exceeded"}, 422)
        path = path.replace("/acme", "/default_tenant").replace(
            "/databases/docs", "/databases/default_database"
        )
        answer = self.client.request(request.command, path, json=body if request.raw else None)
        text = answer.text.replace("default_tenant", "acme").replace("default_database", "docs")
        return Reply(text, answer.status_code, {"Content-Type": "application/json"})
