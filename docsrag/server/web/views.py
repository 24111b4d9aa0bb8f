"""The search page, the reader, the list of a corpus's pages, and the reports."""

import re
from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from docsrag.api.places import as_list
from docsrag.core.errors import NotFound, StorageProblem, UsageProblem
from docsrag.corpus.files.layout import REPORT_FILE
from docsrag.options.validation import is_plain_file_in
from docsrag.server.access import Access
from docsrag.server.json_api import Parameters, status_of
from docsrag.server.threads import in_thread
from docsrag.server.tools import Fields, Tools
from docsrag.server.web import signing_in
from docsrag.server.web.links import Links
from docsrag.server.web.markdown import highlighting_styles
from docsrag.server.web.matches import Matcher
from docsrag.server.web.reader import Reader
from docsrag.server.web.templating import rendered

_HITS, _PAGES_LISTED = 10, 100
_IN_A_REPORT = re.compile(rf"{re.escape(REPORT_FILE)}|(pages|runs/[^/]+/quarantine)/.+\.md")
# A report has a script of its own, so it is shown as if it were from another site.
_REPORT_POLICY = {
    "Content-Security-Policy": "sandbox allow-scripts; default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'"
}
_GONE = "This page is not here. It may have been moved or removed since the link was made."

# Gives the name of a template, and its values.
View = Callable[[Request, Links], tuple[str, Fields]]


class Views:
    def __init__(self, tools: Tools, access: Access) -> None:
        self._tools, self._access = tools, access

    def routes(self) -> list[Route]:
        style = (files(__package__) / "style.css").read_text("utf-8") + highlighting_styles()

        async def stylesheet(request: Request) -> Response:
            return Response(style, media_type="text/css")

        views = {"/": self._search, "/read": self._read, "/browse": self._browse}
        return [
            *(Route(path, self._as_endpoint(view)) for path, view in views.items()),
            Route("/style.css", stylesheet),
            Route("/reports/{corpus}/{path:path}", self._report),
            *signing_in.routes(self._access),
        ]

    def _search(self, request: Request, links: Links) -> tuple[str, Fields]:
        asked, tools = links.asked, self._tools
        is_narrowed = as_list(asked.corpus) or asked.version
        searched = (
            tools.chosen(asked.corpus, asked.version) if is_narrowed or asked.q.strip() else []
        )
        links.only = searched if is_narrowed else []
        if not asked.q.strip():
            scheme = "https" if signing_in.is_secure(request) else "http"
            mcp_url = f"{scheme}://{request.headers.get('host')}/mcp"
            return "home", {"corpora": tools.corpora(), "mcp_url": mcp_url}
        options = asked.model_dump(include={"url_prefix", "where", "mode"})
        hits = tools.search(asked.q, searched, top_k=_HITS, **options)
        behind = {hit.corpus: tools.why_behind(hit.corpus) for hit in hits}
        return "results", {"hits": hits, "behind": behind, "matcher": Matcher(asked.q)}

    def _read(self, request: Request, links: Links) -> tuple[str, Fields]:
        asked = links.asked
        try:
            page = self._tools.page(asked.url, asked.corpus, asked.version, asked.chunk)
        except NotFound:
            raise NotFound(_GONE) from None
        source = (
            page.rows[page.at]["anchorUrl"] if page.at is not None else page.rows[0]["sourceUrl"]
        )
        reader, behind = Reader(page, asked.part), self._tools.why_behind(page.corpus)
        text = reader.html(asked.q, links.within(page.corpus))
        return "reader", {
            "page": page,
            "reader": reader,
            "text": text,
            "source": source,
            "behind": behind,
        }

    def _browse(self, request: Request, links: Links) -> tuple[str, Fields]:
        asked, start = links.asked, links.asked.start or 0
        entries = self._tools.outline(asked.corpus, "", "", start=start, count=_PAGES_LISTED + 1)
        (corpus,) = self._tools.chosen(asked.corpus, "")
        return "browse", {
            "corpus": corpus,
            "entries": entries,
            "start": start,
            "count": _PAGES_LISTED,
        }

    def _as_endpoint(self, view: View) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            if not self._access.is_signed_in(request):
                return signing_in.token_form(request)
            return await in_thread(lambda: self._shown(request, view))

        return endpoint

    def _shown(self, request: Request, view: View) -> Response:
        links, names, status = Links(self._tools, Parameters(), []), [], 200
        try:
            names = self._tools.visible()
            links.asked = Parameters.of(request, ignore_others=True)
            links.only = [name for name in request.query_params.getlist("only") if name in names]
            template, values = view(request, links)
        except (UsageProblem, StorageProblem) as problem:
            template, values, status = "problem", {"problem": str(problem)}, status_of(problem)
        values |= {"needs_token": bool(self._access.token), "has_reports": self._has_reports}
        return rendered(template, status, links=links, asked=links.asked, names=names, **values)

    @property
    def _has_reports(self) -> bool:
        """A report quotes any of the pages, so a server with a filter gives none."""
        return not self._tools.scope.where

    async def _report(self, request: Request) -> Response:
        """A corpus's report, and the files that it links to."""
        if not self._access.is_signed_in(request):
            return signing_in.token_form(request, 401)
        corpus, path = request.path_params["corpus"], request.path_params["path"]
        folder = self._tools.output_dir / corpus
        is_known = self._has_reports and await in_thread(lambda: self._tools.may_tell_of(corpus))
        if not (is_known and _IN_A_REPORT.fullmatch(path) and is_plain_file_in(folder, path)):
            return rendered("problem", 404, problem="There is no such report.")
        if path != REPORT_FILE:
            return FileResponse(folder / path, headers=_REPORT_POLICY, media_type="text/plain")
        back = '<p><a href="/">← Search</a></p><h1>'
        return HTMLResponse(
            (folder / path).read_text("utf-8").replace("<h1>", back, 1), headers=_REPORT_POLICY
        )
