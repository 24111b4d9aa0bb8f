"""The form for the token, and the cookie that a browser keeps in its place."""

import re
from urllib.parse import parse_qs, quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from docsrag.server.access import MAX_BODY_BYTES, Access
from docsrag.server.json_api import Parameters
from docsrag.server.web.templating import rendered

_SECONDS_SIGNED_IN = 30 * 86400
_OWN_PAGE = re.compile(r"/(read|browse|reports/[^?\\]+)?(\?\S*)?")


def token_form(request: Request, status: int = 200) -> Response:
    """In the place of the page that was asked for, to which the form then leads."""
    # A client may have put its token into the address, which must not be repeated.
    known = [
        pair for pair in request.query_params.multi_items() if pair[0] in Parameters.model_fields
    ]
    return _form(f"{quote(request.scope['path'])}?{urlencode(known)}".rstrip("?"), status)


def is_secure(request: Request) -> bool:
    """TLS ends at a proxy, which says so."""
    return request.headers.get("x-forwarded-proto", request.scope["scheme"]) == "https"


def routes(access: Access) -> list[Route]:
    async def sign_in(request: Request) -> Response:
        target = request.query_params.get("next", "")
        response = RedirectResponse(target if _OWN_PAGE.fullmatch(target) else "/", 303)
        if request.method != "POST":
            return response
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not access.is_token("".join(form.get("token", []))):
            return _form(target, 403)
        secure = is_secure(request)
        response.set_cookie(
            access.cookie, access.session, _SECONDS_SIGNED_IN, secure=secure, httponly=True
        )
        return response

    async def sign_out(request: Request) -> Response:
        response = RedirectResponse("/", 303)
        if request.method == "POST":
            response.delete_cookie(access.cookie, secure=is_secure(request), httponly=True)
        return response

    return [
        Route("/sign-in", sign_in, methods=["GET", "POST"], max_body_size=MAX_BODY_BYTES),
        Route("/sign-out", sign_out, methods=["GET", "POST"]),
    ]


def _form(target: str, status: int) -> Response:
    action = f"/sign-in?{urlencode({'next': target})}"
    return rendered("sign_in", status, action=action, is_wrong=status == 403)
