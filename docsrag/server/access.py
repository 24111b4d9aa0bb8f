"""Who may ask the server, and how much at once."""

import hmac
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_URL_BYTES, MAX_BODY_BYTES = 8192, 65536

# The search page shows only its form for the token to someone who has not given that.
_OPEN_PATHS = ("/", "/read", "/browse", "/sign-in", "/sign-out", "/style.css", "/health")
_HOW_TO_SIGN_IN = (
    "Ask whoever runs the server for its DOCSRAG_TOKEN, and have your client send the header "
    "Authorization: Bearer TOKEN."
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True, repr=False)
class Access:
    token: str
    listens_on_loopback: bool
    public_names: list[str]

    @cached_property
    def session(self) -> str:
        """What a browser keeps, in place of the token."""
        return hmac.new(_as_bytes(self.token), b"docsrag session", "sha256").hexdigest()

    @cached_property
    def cookie(self) -> str:
        """The cookie's name. A browser sends a host's cookies to all of its ports."""
        digest = hmac.new(_as_bytes(self.token), b"docsrag cookie", "sha256").hexdigest()
        return f"docsrag_{digest[:12]}"

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(_as_bytes(given.strip()), _as_bytes(self.token))

    def is_signed_in(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        cookie = (
            "" if request.scope["path"].startswith("/mcp") else request.cookies.get(self.cookie, "")
        )
        return (
            not self.token
            or (scheme.lower() == "bearer" and self.is_token(given))
            or hmac.compare_digest(_as_bytes(cookie), _as_bytes(self.session))
        )

    def refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        scope, headers = request.scope, request.headers
        host = headers.get("host", "").lower()
        if len(scope["raw_path"]) + len(scope["query_string"]) > MAX_URL_BYTES:
            return 414, f"An address may have {MAX_URL_BYTES} bytes."
        if not self._answers_to(host):
            return 421, "The server does not answer to this name; see its option --public-name."
        if (origin := headers.get("origin")) and origin.lower().partition("://")[2] != host:
            return 403, "Another site's page may not use this server."
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign and headers.get("sec-fetch-dest") != "document":
            return 403, "Another site's page may not use this server."
        # After a 401, an MCP client looks here for OAuth, and shows its user the last answer.
        if scope["path"].startswith("/.well-known/") or scope["path"] == "/register":
            return 404, f"This server has no OAuth. {_HOW_TO_SIGN_IN}"
        has_form = scope["path"] in _OPEN_PATHS or scope["path"].startswith("/reports/")
        if not has_form and not self.is_signed_in(request):
            return 401, f"The token is missing or wrong. {_HOW_TO_SIGN_IN}"
        return None

    def _answers_to(self, host: str) -> bool:
        """A web page can point a name of its own at this machine, and so pass for the same site."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        is_any_name = not self.listens_on_loopback and not self.public_names  # the token guards it
        return is_any_name or is_loopback(name) or name in self.public_names


class AccessMiddleware:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope.get("path") == "/mcp/":  # a redirect would lose the proxy's https
            scope = {**scope, "path": "/mcp"}
        if scope["type"] == "http" and (refusal := self._access.refusal(HTTPConnection(scope))):
            status, reason = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
            app = JSONResponse({"error": reason}, status, challenge)
        with suppress(ClientDisconnect):  # its request never came whole
            await app(scope, receive, send_with_headers)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")
