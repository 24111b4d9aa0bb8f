"""Names resolve through a fake resolver here, and no connection can leave loopback."""

import asyncio
import json
import socket
import ssl
from ipaddress import ip_address

import pytest
import trustme

from docsrag.core.errors import Code, PageError
from docsrag.core.tls import tls_context
from docsrag.middlewares.guard import AddressGuard, is_public
from docsrag.options.config import Config
from tests.servers import Proxy, Reply, Site, page, redirect, sitemap
from tests.services import Models

PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.1.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1
100.100.100.200 168.63.129.16 192.0.0.192 192.0.2.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 fe80::1 fec0::1 fc00::1 fd00:ec2::254 ff02::1 ff0e::1 ::ffff:127.0.0.1 ::127.0.0.1
::ffff:0:10.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 2600::5efe:a00:1"""
PUBLIC = "93.184.216.34"


@pytest.mark.parametrize("address", PRIVATE.split())
def test_addresses_that_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize(
    "address", [PUBLIC, "2606:4700::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]
)
def test_public_addresses(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize(
    ("url", "settings", "refusal"),
    [
        ("https://public.test/", {}, None),
        ("https://mixed.test/", {}, Code.ADDRESS_REFUSED),
        ("https://public.test:8443/", {}, Code.ADDRESS_REFUSED),
        ("https://public.test:80/", {}, Code.ADDRESS_REFUSED),
        ("ftp://public.test/", {}, Code.ADDRESS_REFUSED),
        ("https://mixed.test/", {"PRIVATE_HOSTS": "Mixed.test"}, None),
        ("https://mixed.test:81/", {"PRIVATE_HOSTS": "mixed.test"}, Code.ADDRESS_REFUSED),
        ("https://mixed.test/", {"PRIVATE_HOSTS": "mixed.test:81"}, Code.ADDRESS_REFUSED),
        ("https://a.public.test./", {"DENY_HOSTS": "public.test"}, Code.HOST_DENIED),
        ("https://public.test/", {"DENY_HOSTS": PUBLIC}, Code.HOST_DENIED),
        ("https://public.test/", {"ALLOW_HOSTS": "other.test"}, Code.HOST_DENIED),
        ("https://a.public.test/", {"ALLOW_HOSTS": "*.public.test"}, None),
        ("https://mixed.test/", {"ALLOW_HOSTS": "mixed.test"}, Code.ADDRESS_REFUSED),
    ],
)
def test_the_guard_decides_without_connecting(monkeypatch, url, settings, refusal):
    def resolve(name, *_, **__):
        return [(0, 0, 0, "", (address, 0)) for address in [PUBLIC, *["::1"] * ("mixed" in name)]]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    guard = AddressGuard(Config.read({f"DOCSRAG_{k}": v for k, v in settings.items()}), 5)
    if refusal is None:
        assert PUBLIC in asyncio.run(guard.check(url))
    else:
        with pytest.raises(PageError) as error:
            asyncio.run(guard.check(url))
        assert error.value.code is refusal


def test_no_spelling_of_loopback_is_reached(crawl, listener):
    hosts = "127.0.0.1 localhost localhost. 2130706433 0x7f.1 0177.0.0.1 127.1 [::ffff:7f00:1] inside.test"
    ports = ("", f":{listener.server_port}")
    urls = [
        f"http://{host}{port}/{n}{port}" for n, host in enumerate(hosts.split()) for port in ports
    ]
    result = crawl(" ".join(urls), env={"FAKE_DNS": json.dumps({"inside.test": [["127.0.0.1"]]})})
    assert len(result.errors) == len(urls) and listener.connections == 0
    assert all(
        "ADDRESS_REFUSED" in e and "DOCSRAG_PRIVATE_HOSTS" in e for e in result.errors.values()
    )
    assert result.code == 1


def test_no_hop_probe_or_listing_leads_to_a_private_host(serve, crawl, listener):
    secret = f"{listener.origin}/secret"
    site = serve({
        "/robots.txt": redirect(secret),
        "/llms-full.txt": redirect(secret),
        "/sitemap.xml": sitemap(secret, "/s", index=True),
        "/": page("Home", None, secret, head=f'<link rel="alternate" type="text/markdown" href="{secret}">'),
        "/hop": redirect(secret),
        "/meta": f'<meta http-equiv="refresh" content="0; url={secret}">',
        "/file": redirect("file:///etc/passwd"),
    })  # fmt: skip
    result = crawl(" ".join(site.origin + path for path in ("/", "/hop", "/meta", "/file")))
    assert result.pages == ["/"] and listener.connections == 0
    assert {path: error.split()[0] for path, error in result.errors.items()} == dict.fromkeys(
        ["/hop", "/meta", "/file"], "ADDRESS_REFUSED"
    )


def test_a_denied_host_is_not_contacted_even_if_trusted(serve, crawl):
    site = serve({"/": page("Home")})
    assert crawl(site.origin, DOCSRAG_DENY_HOSTS="127.0.0.1").errors == {"/": "HOST_DENIED"}
    assert crawl(site.origin, DOCSRAG_ALLOW_HOSTS="a.test").errors == {"/": "HOST_DENIED"}
    assert site.connections == 0


def test_ten_redirects_and_no_more(serve, crawl):
    site = serve({f"/{n}": redirect(f"/{n - 1}") for n in range(1, 12)} | {"/0": page("End")})
    result = crawl(f"{site.origin}/10 {site.origin}/11", mode="single")
    assert result.pages == ["/0"] and result.errors == {"/11": "TOO_MANY_REDIRECTS"}


@pytest.fixture
def secure(tmp_path, servers):
    """docs.test over TLS, and the environment in which a crawl finds and trusts it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("docs.test").configure_cert(context)
    servers.append(site := Site({"/": page("Home", None, "/a"), "/a": page("A")}, tls=context))
    site.names = []
    context.sni_callback = lambda _, name, __: site.names.append(name)
    site.name = f"docs.test:{site.server_port}"
    answers = {"docs.test": [["127.0.0.1"], ["127.0.0.2"]], "other.test": [["127.0.0.1"]]}
    site.env = {
        "FAKE_DNS": json.dumps(answers),
        "SSL_CERT_FILE": str(tmp_path / "ca.pem"),
        "DOCSRAG_PRIVATE_HOSTS": f"{site.name},other.test:{site.server_port}",
    }
    return site


@pytest.mark.parametrize("tunnelled", [False, True])
def test_the_connection_goes_to_the_address_that_was_checked(secure, servers, crawl, tunnelled):
    servers += [second := Site(address="127.0.0.2", port=secure.server_port), proxy := Proxy()]
    env = secure.env | ({"https_proxy": f"http://me:hunter2@{proxy.host}"} if tunnelled else {})
    result = crawl(f"https://{secure.name}/", "-LDEBUG", env=env)
    assert result.pages == ["/", "/a"] and second.connections == 0
    assert set(secure.names) == {"docs.test"}
    assert {hit.headers["Host"] for hit in secure.hits} == {secure.name}
    assert {hit.path for hit in proxy.hits} == ({secure.host} if tunnelled else set())
    assert all("Proxy-Authorization" in hit.headers for hit in proxy.hits)
    assert not any("Proxy-Authorization" in hit.headers for hit in secure.hits)
    assert "hunter2" not in result.output


def test_certificates_are_verified(secure, crawl):
    wrong_name = crawl(f"https://other.test:{secure.server_port}/", env=secure.env)
    untrusted = crawl(f"https://{secure.name}/", env=secure.env | {"SSL_CERT_FILE": "/dev/null"})
    assert wrong_name.errors == {"/": "TLS_ERROR (hostname mismatch)"} and not secure.hits
    assert untrusted.errors == {"/": "TLS_ERROR (unable to get local issuer certificate)"}


def test_the_strictness_of_newer_pythons_is_turned_off_and_no_more(monkeypatch):
    strict = ssl.create_default_context()
    strict.verify_flags |= ssl.VERIFY_X509_STRICT  # as from Python 3.13
    monkeypatch.setattr(ssl, "create_default_context", lambda: strict)
    context = tls_context.__wrapped__()
    assert not context.verify_flags & ssl.VERIFY_X509_STRICT
    assert context.verify_mode == ssl.CERT_REQUIRED and context.check_hostname


def test_a_model_service_is_trusted_like_a_site(secure, crawl):
    secure.pages["/v1/embeddings"] = Models()
    crawl.variables |= secure.env | {"FAKE_DNS": '{"docs.test": [["127.0.0.1"]]}'}
    crawl.variables |= {
        "DOCSRAG_EMBED_URL": f"https://{secure.name}/v1",
        "DOCSRAG_EMBED_KEY": "sk-test",
    }
    crawl(f"https://{secure.name}/")
    index = ["index", "--embedder", "openai:toy-8"]
    assert "issuer" in crawl.docsrag(*index, env={"SSL_CERT_FILE": "/dev/null"}).stderr
    assert crawl.json(*index)["embedded"] == 2


def test_credentials_go_to_their_own_origin_alone_and_are_never_stored(serve, crawl):
    other = serve({"/b": page("B")})
    site = serve({"/": page("Home"), "/away": redirect(f"{other.origin}/b")})
    basic = serve(
        {
            "/": lambda r: (
                page("In")
                if r.headers["Authorization"] == "Basic dTpodW50ZXIy"
                else Reply(status=401)
            )
        }
    )
    secrets = {"Authorization": "Bearer hunter2", "Cookie": "id=hunter2", "X-Key": "hunter2"}
    urls = f"{site.origin}/ {site.origin}/away http://u:hunter2@{basic.host}/"
    result = crawl(urls, "-LDEBUG", DOCSRAG_HEADERS=json.dumps({site.origin: secrets}))
    assert result.pages == ["/", "/", "/b"]
    assert all(secrets.items() <= hit.headers.items() for hit in site.hits)
    assert "hunter2" not in str(other.hits) + result.output + str(result.rows)
    stored = b"".join(path.read_bytes() for path in crawl.output.rglob("*") if path.is_file())
    assert b"hunter2" not in stored and b"dTpodW50ZXIy" not in stored


def test_the_crawler_listens_on_no_port(serve, crawl):
    output = crawl(serve({"/": page("Home")}).origin, "-LDEBUG").output.lower()
    assert (
        "enabled extensions" in output
        and "telnetconsole'" not in output
        and "remotecontrol'" not in output
    )
