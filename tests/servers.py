"""Loopback servers: a documentation site, a tunnelling proxy, and a listener that only counts."""

import hashlib
import select
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

TYPES = {
    "md": "text/markdown",
    "txt": "text/plain",
    "xml": "application/xml",
    "js": "text/javascript",
    "json": "application/json",
    "yaml": "application/yaml",
    "ipynb": "application/octet-stream",
    "rst": "text/plain",
}


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    path: str
    headers: dict
    status: int = 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def page(title, body=None, *links, head="", lang="en"):
    body = f"<p>All about {title}.</p>" if body is None else body
    menu = "".join(f'<a href="{link}">link</a>' for link in links)
    return (
        f'<!doctype html><html lang="{lang}"><head><title>{title}</title>{head}</head>'
        f"<body><nav>{menu}</nav><main><h1>{title}</h1>{body}</main></body></html>"
    )


def sitemap(*paths, index=False, lastmod=""):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    date = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    urls = (path if "://" in path else "ORIGIN" + path for path in paths)
    entries = "".join(f"<{inner}><loc>{url}</loc>{date}</{inner}>" for url in urls)
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'<?xml version="1.0"?><{outer} xmlns="{namespace}">{entries}</{outer}>'


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler, address="127.0.0.1", port=0, tls=None):
        super().__init__((address, port), handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.host = f"{address}:{self.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.hits = []
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def handle_error(self, request, client_address):
        """A client that hangs up is no fault of the server's."""

    def stop(self):
        self.shutdown()
        self.server_close()


class Site(Server):
    """`pages` maps a path to text, a Reply, or a function of the request; "*" answers the rest."""

    def __init__(self, pages=None, **options):
        self.pages = {} if pages is None else pages
        super().__init__(SiteHandler, **options)

    def paths(self, status=None):
        return [hit.path for hit in self.hits if status in (None, hit.status)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def begin(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *_):
        pass


class SiteHandler(Handler):
    def do_GET(self):
        site = self.server
        hit = Hit(self.path, dict(self.headers))
        site.hits.append(hit)
        reply = site.pages.get(self.path, site.pages.get("*", Reply(status=404)))
        if callable(reply) and (reply := reply(self)) is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body
        body = body.replace("ORIGIN", site.origin).encode() if isinstance(body, str) else body
        headers = {"Content-Type": TYPES.get(self.path.rpartition(".")[2], "text/html")}
        hit.status = reply.status
        if reply.status == 200 and "Last-Modified" not in reply.headers:
            headers["ETag"] = f'"{hashlib.md5(body).hexdigest()}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                hit.status, body = 304, b""
        self.begin(hit.status, **{"Content-Length": str(len(body))} | headers | reply.headers)
        self.wfile.write(body)

    do_POST = do_PUT = do_DELETE = do_GET


class Proxy(Server):
    """It connects to loopback addresses alone, and from `source`, so that a site can tell."""

    def __init__(self, source="127.0.0.1"):
        self.source = source
        super().__init__(ProxyHandler)


class ProxyHandler(Handler):
    def do_CONNECT(self):
        with self.connect(self.path) as upstream:
            self.begin()
            self.relay(upstream)

    def do_GET(self):
        url = urlsplit(self.path)
        with self.connect(url.netloc) as upstream:
            skipped = ("proxy-authorization", "connection")
            lines = [f"{k}: {v}" for k, v in self.headers.items() if k.lower() not in skipped]
            head = [f"GET {url.path} HTTP/1.1", *lines, "Connection: close", "", ""]
            upstream.sendall("\r\n".join(head).encode())
            status, _, rest = b"".join(iter(lambda: upstream.recv(65536), b"")).partition(b"\r\n")
            self.wfile.write(status + b"\r\nConnection: close\r\n" + rest)
            self.close_connection = True

    def connect(self, target):
        self.server.hits.append(Hit(self.path, dict(self.headers)))
        host, _, port = target.rpartition(":")
        assert host.startswith("127."), host
        return socket.create_connection((host, int(port)), source_address=(self.server.source, 0))

    def relay(self, upstream):
        self.close_connection = True
        ends = {self.connection: upstream, upstream: self.connection}
        while ready := select.select(list(ends), [], [], 10)[0]:
            for end in ready:
                if not (data := end.recv(65536)):
                    return
                ends[end].sendall(data)
