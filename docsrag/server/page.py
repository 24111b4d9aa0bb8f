"""The search page, which is made on the server and has no script, and the corpora's reports."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from urllib.parse import parse_qs, urlencode

from jinja2 import Environment
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from docsrag.api.places import as_list
from docsrag.core.counts import counted
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.syntax import HEADING_LINE, without_section_line
from docsrag.corpus.files.layout import REPORT_FILE
from docsrag.options.validation import is_plain_file_in
from docsrag.server.access import COOKIE, MAX_BODY_BYTES, Access
from docsrag.server.json_api import Parameters, status_of
from docsrag.server.markdown import as_html
from docsrag.server.threads import in_thread
from docsrag.server.tools import LARGEST_BUDGET, Fields, Tools

_HITS = 10
_SECONDS_SIGNED_IN = 30 * 86400
_IN_A_REPORT = re.compile(rf"{re.escape(REPORT_FILE)}|(pages|runs/[^/]+/quarantine)/.+\.md")
# A report has a script of its own, so it is shown as if it were from another site.
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; frame-ancestors 'none'"
)


class SearchPage:
    def __init__(self, tools: Tools, access: Access) -> None:
        self._tools, self._access = tools, access
        environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        environment.filters |= {"markdown": _rendered, "address": _href, "age": _age}
        environment.globals |= {"reading": _reading, "body_of": _body_of}
        self._template = environment.from_string(_own_file("page.html"))

    def routes(self) -> list[Route]:
        style = _own_file("style.css")

        async def stylesheet(request: Request) -> Response:
            return Response(style, media_type="text/css")

        return [
            Route("/", self._search),
            Route("/read", self._read),
            Route("/style.css", stylesheet),
            Route("/sign-in", self._sign_in, methods=["POST"], max_body_size=MAX_BODY_BYTES),
            Route("/reports/{corpus}/{path:path}", self._report),
        ]

    async def _search(self, request: Request) -> Response:
        def find(asked: Parameters) -> Fields:
            if not asked.q.strip():
                return {}
            options = asked.model_dump(include={"url_prefix", "where", "mode"})
            return {
                "hits": self._tools.search(
                    asked.q, asked.corpus, asked.version, top_k=_HITS, **options
                )
            }

        return await in_thread(partial(self._shown, request, find))

    async def _read(self, request: Request) -> Response:
        def find(asked: Parameters) -> Fields:
            place = asked.url, asked.corpus, asked.version, asked.start
            return {"passage": self._tools.read(*place, LARGEST_BUDGET)}

        return await in_thread(partial(self._shown, request, find))

    def _shown(self, request: Request, find: Callable[[Parameters], Fields]) -> Response:
        if not self._access.is_signed_in(request):
            return self._token_form(request, 200)
        scheme = "https" if _is_secure(request) else "http"
        values: Fields = {
            "asked": Parameters(),
            "mcp_url": f"{scheme}://{request.headers.get('host')}/mcp",
            "needs_token": bool(self._access.token),
        }
        status = 200
        try:
            values["corpora"] = self._tools.corpora()
            values["asked"] = asked = Parameters.of(request, ignore_others=True)
            values["chosen"] = as_list(asked.corpus)
            values |= find(asked)
        except (UsageProblem, StorageProblem) as problem:
            values["problem"], status = str(problem), status_of(problem)
        return HTMLResponse(self._template.render(values), status)

    def _token_form(self, request: Request, status: int) -> Response:
        query = _search_in(request)
        return HTMLResponse(
            self._template.render(sign_in=f"/sign-in?{query}", is_wrong=status != 200), status
        )

    async def _sign_in(self, request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not self._access.is_token("".join(form.get("token", []))):
            return self._token_form(request, 403)
        page = "/read" if "url" in request.query_params else "/"
        response = RedirectResponse(f"{page}?{_search_in(request)}".rstrip("?"), 303)
        response.set_cookie(
            COOKIE,
            self._access.session,
            _SECONDS_SIGNED_IN,
            secure=_is_secure(request),
            httponly=True,
        )
        return response

    async def _report(self, request: Request) -> Response:
        """A corpus's report, and the files that it links to."""
        corpus, path = request.path_params["corpus"], request.path_params["path"]
        folder = self._tools.output_dir / corpus
        is_shown = corpus in await in_thread(self._tools.visible) and _IN_A_REPORT.fullmatch(path)
        # A report quotes any of the pages, so a server with a filter gives none.
        if not is_shown or self._tools.scope.where or not is_plain_file_in(folder, path):
            return PlainTextResponse("There is no such report.", 404)
        media = "text/html" if path == REPORT_FILE else "text/plain"
        return FileResponse(
            folder / path, headers={"Content-Security-Policy": _REPORT_POLICY}, media_type=media
        )


def _own_file(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _is_secure(request: Request) -> bool:
    """TLS ends at a proxy, which says so."""
    return request.headers.get("x-forwarded-proto", request.scope["scheme"]) == "https"


def _search_in(request: Request) -> str:
    pairs = request.query_params.multi_items()
    return urlencode([(name, value) for name, value in pairs if name in Parameters.model_fields])


def _reading(url: str, corpus: str, query: str = "", start: int | None = None) -> str:
    given = {"url": url, "corpus": corpus, "q": query, "start": start}
    return "/read?" + urlencode(
        {name: value for name, value in given.items() if value not in ("", None)}
    )


def _href(url: str, corpus: str) -> str:
    """A browser does not open a file from a web page, so that is read here."""
    if url.startswith("file:"):
        return _reading(url, corpus)
    return url if url.lower().startswith(("http://", "https://", "mailto:")) else ""


def _rendered(markdown: str, corpus: str) -> str:
    return as_html(markdown, partial(_href, corpus=corpus))


def _body_of(chunk: str) -> str:
    """Without the headings that its breadcrumb has too."""
    body = without_section_line(chunk)
    while (heading := HEADING_LINE.match(body)) and body[heading.end() :].strip():
        body = body[heading.end() :].lstrip("\n")
    return body


def _age(moment: str) -> str:
    minutes = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds() // 60
    for unit, length in (("day", 1440), ("hour", 60), ("minute", 1)):
        if minutes >= length:
            return f"{counted(int(minutes // length), unit)} ago"
    return "just now"
