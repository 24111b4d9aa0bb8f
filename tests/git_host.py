"""git's own HTTP server, on loopback and over TLS."""

import base64
import gzip
import os
import ssl
import subprocess

import trustme

from tests.servers import Handler, Server


class GitHost(Server):
    """Serves the repositories in a folder. With a `login`, only to that `user:password`."""

    def __init__(self, folder):
        self.folder, self.login, self.packs, self.bytes_sent = folder, "", 0, 0
        authority, self.authority_file = trustme.CA(), folder / "authority.pem"
        authority.cert_pem.write_to_path(self.authority_file)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        super().__init__(GitHandler, tls=tls)


class GitHandler(Handler):
    def do_GET(self):
        host = self.server
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        expected = f"Basic {base64.b64encode(host.login.encode()).decode()}"
        if host.login and self.headers.get("Authorization") != expected:
            return self.begin(401, WWW_Authenticate='Basic realm="git"', Content_Length="0")
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(host.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        data = gzip.decompress(data) if self.headers.get("Content-Encoding") else data
        done = subprocess.run(
            ["git", "http-backend"], input=data, env=variables, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        host.packs += b"packfile" in body
        host.bytes_sent += len(body)
        self.begin(int(headers.pop("Status", "200")[:3]), **headers, Content_Length=str(len(body)))
        return self.wfile.write(body)

    do_POST = do_GET
