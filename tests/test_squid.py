"""Behind a company's proxy: Debian's Squid, which may connect to loopback alone."""

import json
import os
import shutil
import ssl
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme

from tests.crawling import wait_until
from tests.servers import Site, free_port, is_listening, page

pytestmark = pytest.mark.service

RESOLVED = {"FAKE_DNS": json.dumps({"docs.test": [["127.0.0.1"]], "cdn.test": [["127.0.0.1"]]})}
ALLOW_LIST = "acl names dstdomain -n docs.test cdn.test\nhttp_access deny !names"
NO_PLAIN_TUNNELS = "acl tls port 443\nhttp_access deny CONNECT !tls"  # Squid's default


@pytest.fixture
def squid(crawl):
    """Starts one with more rules, and gives a function that reads its log."""
    program = shutil.which("squid", path=f"{os.environ['PATH']}:/usr/sbin")

    def start(rules=""):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o777)  # started by root, it becomes another user
        port = free_port()
        (folder / "hosts").write_text("127.0.0.1 docs.test cdn.test\n")
        (folder / "squid.conf").write_text(
            f"http_port 127.0.0.1:{port}\nhosts_file {folder}/hosts\ndns_nameservers 127.0.0.1\n"
            f"access_log stdio:{folder}/log\ncache_log {folder}/notes\npid_filename none\n"
            "visible_hostname squid\npinger_enable off\nnetdb_filename none\ncache deny all\n"
            f"acl here dst 127.0.0.0/8\nhttp_access deny !here\n{rules}\nhttp_access allow all\n"
        )
        command = [program or pytest.fail("squid is not installed"), "-N", "-n", f"t{port}"]
        process = stack.enter_context(subprocess.Popen([*command, "-f", folder / "squid.conf"]))
        stack.callback(process.kill)
        wait_until(lambda: is_listening(port))
        crawl.variables |= dict.fromkeys(["http_proxy", "https_proxy"], f"http://127.0.0.1:{port}")
        return (folder / "log").read_text

    with ExitStack() as stack:
        yield start


@pytest.fixture(params=["http", "https"])
def url(request, servers, crawl, tmp_path):
    """That of a site which shares its address with another."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("docs.test").configure_cert(context)
    pages = {"/": lambda r: page("Docs" if r.headers["Host"].startswith("docs.test") else "Shop")}
    servers.append(site := Site(pages, tls=context if request.param == "https" else None))
    host = f"docs.test:{site.server_port}"
    crawl.variables |= {"DOCSRAG_PRIVATE_HOSTS": host, "SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    return f"{request.param}://{host}/"


def test_the_checked_address_is_reached_through_a_tunnel(squid, url, crawl):
    log = squid()
    assert "All about Docs" in crawl(url, env=RESOLVED).text("/")
    wait_until(lambda: "CONNECT 127.0.0.1" in log())


@pytest.mark.parametrize(("rules", "env"), [(ALLOW_LIST, RESOLVED), ("", {})])
def test_a_proxy_that_needs_the_name_gets_it_once_it_is_trusted(squid, url, crawl, rules, env):
    squid(rules)
    refused = crawl(url, env=env)
    assert refused.code == 1 and not refused.pages and "DOCSRAG_TRUST_PROXY" in refused.errors["/"]
    assert "All about Docs" in crawl(url, env=env, DOCSRAG_TRUST_PROXY=True).text("/")


@pytest.mark.parametrize("url", ["http"], indirect=True)
def test_another_virtual_hosts_answer_is_never_taken(squid, url, crawl):
    squid(NO_PLAIN_TUNNELS)
    refused = crawl(url, env=RESOLVED)
    assert not refused.pages and "DOCSRAG_TRUST_PROXY" in refused.errors["/"]
    assert "All about Docs" in crawl(url, DOCSRAG_TRUST_PROXY=True).text("/")


def test_a_trusted_proxy_is_asked_for_nothing_that_the_url_gives_away(squid, crawl, listener):
    log = squid()
    hosts = [listener.host, f"docs.test:{listener.server_port}", "0x7f.1", "localhost", "cdn.test"]
    urls = " ".join(f"http://{host}/{n}" for n, host in enumerate(hosts))
    result = crawl(urls, mode="single", DOCSRAG_TRUST_PROXY=True, DOCSRAG_DENY_HOSTS="cdn.test")
    codes = [error.split()[0] for _, error in sorted(result.errors.items())]
    assert codes == ["ADDRESS_REFUSED"] * 4 + ["HOST_DENIED"]
    assert "http:" not in log() and "CONNECT" not in log() and not listener.connections


@pytest.mark.parametrize("trusted", [False, True])
def test_the_browser_takes_the_proxy_to_other_origins(squid, serve, crawl, trusted):
    log = squid()
    cdn = serve({"/app.js": "app.innerHTML = '<h1>Guide</h1><p>Written by a script.</p>'"})
    other = f"cdn.test:{cdn.server_port}"
    site = serve({"/": f"<div id=app></div><script src=http://{other}/app.js></script>"})
    options = {"DOCSRAG_PRIVATE_HOSTS": f"{site.host},{other}", "DOCSRAG_TRUST_PROXY": trusted}
    assert "by a script" in crawl(site.origin, env=RESOLVED, mode="single", **options).text("/")
    wait_until(lambda: (other if trusted else cdn.host) in log())
