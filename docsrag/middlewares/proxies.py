"""Direct first; after a refusal, through each configured proxy in turn."""

from collections import Counter

from scrapy import Request
from scrapy.http import Response

from docsrag.core.errors import Code, PageError
from docsrag.core.urls import origin, web_url
from docsrag.middlewares.backoff import REFUSALS, RETRIES
from docsrag.middlewares.fetching import KIND, is_robots
from docsrag.middlewares.tunnels import machine_proxy
from docsrag.run import Component, Run

# 0 is the direct route, or the proxy that a request came with, and 1 the first of our own.
_ROUTE, _TRIED = "docsrag_route", "docsrag_tried"
_GIVEN, _SET_HERE = "docsrag_given_proxy", "docsrag_own_proxy"
# After this many requests in a row that needed a proxy, a host's go straight to it.
_HABIT = 3


class ProxyFallbackMiddleware(Component):
    def __init__(self, run: Run) -> None:
        self._stats, self._config = run.crawler.stats, run.config
        self._proxies = self._config.proxies
        self._usual: dict[str, int] = {}
        self._fallbacks: Counter[str] = Counter()
        self._served: set[str] = set()

    def process_request(self, request: Request) -> None:
        home, meta = origin(request.url), request.meta
        if "proxy" in meta and meta["proxy"] != meta.get(_SET_HERE, ""):
            meta[_GIVEN] = meta["proxy"]  # by another component
        route = meta.get(_ROUTE, self._usual.get(home, 0)) if self._may_detour(request) else 0
        meta[_TRIED] = route
        proxy = self._proxies[route - 1] if route else meta.get(_GIVEN, machine_proxy(request.url))
        meta.pop("proxy", None)
        if proxy:
            meta["proxy"] = meta[_SET_HERE] = proxy

    def process_response(self, request: Request, response: Response) -> Request | Response:
        home, route = origin(request.url), request.meta.get(_TRIED, 0)
        if response.status in REFUSALS or (route and response.status == 407):
            # A host that serves pages and asks for a slower pace gets one, before any proxy.
            throttled = response.status == 429 and home in self._served and not route
            if throttled and request.meta.get(RETRIES, 0) < 2:
                return response
            return self._next(request) or response
        if not route and response.status == 200 and not is_robots(request.url):
            self._served.add(home)
        if self._may_detour(request):
            self._fallbacks[home] = self._fallbacks[home] + 1 if route else 0
            if self._fallbacks[home] >= _HABIT:
                self._usual[home] = route
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        broken = (Code.PROXY_ERROR, Code.PROXY_NEEDS_NAME, Code.CONNECTION_ERROR, Code.TIMEOUT)
        if (
            isinstance(exception, PageError)
            and exception.code in broken
            and request.meta.get(_TRIED)
        ):
            return self._next(request)
        return None

    def _next(self, request: Request) -> Request | None:
        route = request.meta.get(_TRIED, 0) + 1
        if route > len(self._proxies) or not self._may_detour(request):
            return None
        self._stats.inc_value("docsrag/proxy_fallbacks")
        meta = request.meta | {_ROUTE: route}
        return request.replace(meta=meta, dont_filter=True, priority=request.priority + 1)

    def _may_detour(self, request: Request) -> bool:
        has_credentials = origin(web_url(request.url)) in self._config.headers
        return request.meta.get(KIND) != "llms" and not has_credentials
