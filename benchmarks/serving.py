"""Pages on loopback, with ETags and a sitemap, as a static host would serve them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote
from zlib import crc32

Pages = dict[str, bytes]  # by path

_TYPES = {".xml": "application/xml", ".md": "text/markdown"}
_GENERATED = ("genindex", "py-modindex", "search.html", "404.html")


def pages_in(folder: Path, pattern: str = "*.html") -> Pages:
    files = (file for file in sorted(folder.rglob(pattern)) if file.is_file())
    return {
        f"/{file.relative_to(folder)}": file.read_bytes()
        for file in files
        if not file.name.startswith(_GENERATED)
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving(pages: Pages, latency: float = 0) -> Iterator[str]:
    """Gives the origin. A change to `pages` shows at once, though not in the sitemap."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(latency)
            path = unquote(self.path)
            body = listing.get(path) or pages.get(path) or pages.get(f"{path}index.html", b"")
            etag = f'"{crc32(body)}"'
            status = 304 if self.headers["If-None-Match"] == etag else 200 if body else 404
            kind = _TYPES.get(Path(path).suffix, "text/html") + "; charset=utf-8"
            self.send_response(status)
            self.send_header("ETag", etag)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body) * (status == 200)))
            self.end_headers()
            self.wfile.write(body * (status == 200))

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        origin = f"http://127.0.0.1:{server.server_port}"
        entries = "".join(f"<url><loc>{origin}{quote(path)}</loc></url>" for path in pages)
        listing = {"/sitemap.xml": f"<urlset>{entries}</urlset>".encode()}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield origin
        finally:
            server.shutdown()
