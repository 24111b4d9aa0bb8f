"""The tools as JSON, under /api/."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from docsrag.core.errors import NotFound, StorageProblem, UsageProblem
from docsrag.options.validation import validated
from docsrag.server import replies
from docsrag.server.threads import in_thread
from docsrag.server.tools import DEFAULT_BUDGET, Budget, Fields, Tools


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = ""
    url: str = ""
    corpus: str = ""
    version: str = ""
    url_prefix: str = ""
    where: list[str] = []
    mode: Literal["hybrid", "keyword", "dense"] = "hybrid"
    top_k: int = Field(default=5, ge=1)
    depth: int = Field(default=0, ge=0)
    start: int | None = Field(default=None, ge=0, le=10**9)
    budget: Budget = DEFAULT_BUDGET
    # Only the reader takes these.
    chunk: str = ""
    part: int | None = Field(default=None, ge=1, le=10**9)

    @classmethod
    def of(cls, request: Request, *, ignore_others: bool = False) -> "Parameters":
        given: Fields = {name: value for name, value in request.query_params.items() if value}
        if ignore_others:
            given = {name: value for name, value in given.items() if name in cls.model_fields}
        given["corpus"] = ",".join(request.query_params.getlist("corpus"))
        given["where"] = list(filter(None, request.query_params.getlist("where")))
        return validated(cls, given, "parameter")


def status_of(problem: UsageProblem | StorageProblem) -> int:
    return (
        404 if isinstance(problem, NotFound) else 400 if isinstance(problem, UsageProblem) else 503
    )


def json_routes(tools: Tools) -> list[Route]:
    def corpora(asked: Parameters) -> Fields:
        return {"corpora": tools.corpora()}

    def search(asked: Parameters) -> Fields:
        if not asked.q.strip():
            raise UsageProblem("Give the query as the parameter q.")
        options = asked.model_dump(include={"url_prefix", "where", "mode", "top_k"})
        hits = tools.search(asked.q, asked.corpus, asked.version, **options)
        found, notice = replies.hits_within(
            hits, asked.q, asked.budget - replies.tokens_of(asked.q)
        )
        return {"query": asked.q, "hits": found, "notice": notice}

    def read(asked: Parameters) -> Fields:
        if not asked.url:
            raise UsageProblem("Give the page's address as the parameter url.")
        place = asked.url, asked.corpus, asked.version, asked.start
        return vars(tools.read(*place, asked.budget, asked.where))

    def outline(asked: Parameters) -> Fields:
        place = asked.corpus, asked.version, asked.url
        shown, next_start = replies.outline_within(
            tools,
            *place,
            asked.start or 0,
            asked.budget,
            lambda e: replies.tokens_of(vars(e)),
            url_prefix=asked.url_prefix,
            depth=asked.depth,
            where=asked.where,
        )
        return {"entries": list(map(vars, shown)), "next_start": next_start}

    return [Route(f"/api/{f.__name__}", _as_endpoint(f)) for f in (corpora, search, read, outline)]


def _as_endpoint(
    function: Callable[[Parameters], Fields],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return JSONResponse(await in_thread(partial(function, Parameters.of(request))))
        except (UsageProblem, StorageProblem) as problem:
            return JSONResponse({"error": str(problem)}, status_of(problem))

    return endpoint
