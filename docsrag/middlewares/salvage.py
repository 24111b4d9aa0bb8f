"""What to make of a body that stops early."""

from scrapy import Request
from scrapy.http import Response

from docsrag.core.bodies import kind_of
from docsrag.middlewares.fetching import CUT, KIND, FetchError, body_of

_ENOUGH_HTML = 16 * 1024


def is_usable(request: Request, response: Response) -> bool:
    """Whether a cut body is worth reading as far as it goes."""
    if request.meta.get(KIND) == "llms":
        return bool(response.body)
    if request.meta.get(KIND) == "whole":
        return False
    kind = kind_of(body_of(response.replace(status=200, request=request)))
    # A body that is no document is let through, for the spider to skip without an error.
    return not kind or (kind == "html" and len(response.body) >= _ENOUGH_HTML)


class SalvageMiddleware:
    def process_response(self, request: Request, response: Response) -> Response:
        if (cut := request.meta.get(CUT)) and not is_usable(request, response):
            raise FetchError(cut.code, cut.detail)
        return response
