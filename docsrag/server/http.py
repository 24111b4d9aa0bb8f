"""`docsrag serve`: MCP, JSON and the search page, in one process."""

import gc
import socket
import sys

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.server.access import MAX_BODY_BYTES, Access, AccessMiddleware, is_loopback
from docsrag.server.connections import ImpatientProtocol
from docsrag.server.json_api import json_routes
from docsrag.server.mcp import make_server
from docsrag.server.tools import Tools
from docsrag.server.web.views import Views

_MOST_CONNECTIONS = 1000


def serve(tools: Tools, host: str, port: int, token: str, public_names: list[str]) -> None:
    if not token and (public_names or not is_loopback(host)):
        raise UsageProblem("To serve beyond this machine, set DOCSRAG_TOKEN to a long secret.")
    if not (token.isascii() and token.isprintable()):
        raise UsageProblem("DOCSRAG_TOKEN should be in ASCII, since it goes into a header.")
    names = [name.lower().rpartition("//")[2].strip("/").partition(":")[0] for name in public_names]
    app = make_app(tools, Access(token, is_loopback(host), names))
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise StorageProblem(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Each connection takes this from the listener. Without it, a reply's body waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"The search page is at {url}/ and MCP is at {url}/mcp", file=sys.stderr, flush=True)
    config = uvicorn.Config(
        app,
        http=ImpatientProtocol,  # on h11, which limits the size of headers
        ws="none",
        log_level="warning",
        access_log=False,  # queries are private, and a client may put its token in one
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=3,
    )
    # A search makes many objects and no cycles, and no thread runs while cycles are looked for.
    gc.set_threshold(50_000)
    uvicorn.Server(config).run([listener])


def make_app(tools: Tools, access: Access) -> ASGIApp:
    app = make_server(tools).streamable_http_app(
        # With no sessions, clients outlive a restart, and leave nothing behind.
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_BODY_BYTES,
        # The middleware checks Host and Origin, for every path.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    routes = [*json_routes(tools), *Views(tools, access).routes(), Route("/health", _health)]
    app.router.routes += routes
    app.router.redirect_slashes = False
    return AccessMiddleware(app, access)


async def _health(request: Request) -> Response:
    return PlainTextResponse("ok")
