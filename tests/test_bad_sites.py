import gzip
import json
import os
import resource
import signal
import socket
import struct
import time
from collections import deque
from itertools import pairwise

import pytest

from tests.crawling import children, wait_until
from tests.servers import Proxy, Reply, page, sitemap

PARAGRAPHS = "".join(f"<p>Paragraph {n} of a long page.</p>" for n in range(1000))


def many(count):
    paths = [f"/p{n}" for n in range(count)]
    return {"/": page("Home", None, *paths)} | {path: page(path) for path in paths}


def streamed(start, then):
    def answer(request):
        request.begin(Content_Type="text/html", Content_Length=str(10**10))
        request.wfile.write(start.encode())
        then(request)

    return answer


def flood(request):
    while True:
        request.wfile.write(b"<!-- more -->" * 5000)


def drip(request):
    while True:
        request.wfile.write(b" ")
        time.sleep(0.2)


def reset(request):
    time.sleep(0.3)
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(request.connection.detach())


def test_every_good_page_arrives_and_every_bad_one_has_its_row(serve, crawl):
    zipped = {"Content-Encoding": "gzip"}
    bad = {
        "/bomb": Reply(gzip.compress(b"\0" * 10**7) * 30, headers=zipped),
        "/corrupt": Reply(b"not gzip", headers=zipped),
        "/loop": Reply(status=302, headers={"Location": "/loop"}),
        "/deep": "<div>" * 100_000 + "deep",
        "/wide": "<i>x</i>" * 300_000,
        "/binary": Reply(bytes(range(256)) * 50),
        "/reset": streamed("<h1>Hi", reset),
        "/drip": streamed("<h1>Hi", drip),
    }
    cut = {
        f"/cut-{then.__name__}": streamed(f"<h1>{then.__name__}</h1>{PARAGRAPHS}", then)
        for then in (flood, drip, reset)
    }
    site = serve(many(10) | bad | cut | {"/sitemap.xml": sitemap(*bad, *cut)})
    result = crawl(site.origin, DOWNLOAD_TIMEOUT=3, DOCSRAG_WORKERS=1)
    assert {path: error.split()[0] for path, error in result.errors.items()} == {
        "/bomb": "PAGE_TOO_LARGE",
        "/corrupt": "BAD_ENCODING",
        "/loop": "TOO_MANY_REDIRECTS",
        "/deep": "HTML_TOO_DEEP",
        "/wide": "TOO_MANY_ELEMENTS",
        "/binary": "NOT_A_DOCUMENT",
        "/reset": "CONNECTION_ERROR",
        "/drip": "TIMEOUT",
    }
    assert result.pages == sorted([*many(10), *cut])
    assert all(("truncated" in row["flags"]) == ("/cut" in row["sourceUrl"]) for row in result.rows)
    assert all("Paragraph 999 " in result.text(path) for path in cut)
    assert (
        "Only a part of 3 pages arrived" in result.output and result.run["counts"]["truncated"] == 3
    )


def test_no_page_holds_a_worker_beyond_the_time_limit(serve, crawl):
    site = serve({"/": page("Slow", "<ul>" + "<li><b>a</b> <i>b</i>" * 80_000)})
    result = crawl(site.origin, mode="single", DOCSRAG_WORKERS=1, DOCSRAG_CONVERT_TIMEOUT=0.05)
    assert result.errors == {"/": "CONVERSION_TIMEOUT (over 0.05 s)"}


def test_a_cut_full_file_loses_no_page(serve, crawl):
    entries = "".join(
        f"# P\nSource: ORIGIN/p{n}\n\nAll about /p{n}.\n\nEntry{'.' * 450}\n\n" for n in range(5)
    )
    site = serve(many(5) | {"/llms-full.txt": entries})
    result = crawl(site.origin, DOCSRAG_MAX_LLMS_BYTES=1300)
    assert result.pages == sorted(many(5)) and "LLMS_TOO_LARGE" in result.output
    assert "Entry" in result.text("/p1") and "Entry" not in result.text("/p2")


def test_a_sitemap_over_its_limit_is_refused_with_a_warning(serve, crawl):
    site = serve(many(1) | {"/sitemap.xml": sitemap(*["/x"] * 100)})
    result = crawl(site.origin, DOCSRAG_MAX_XML_BYTES=500)
    assert result.pages == ["/", "/p0"] and "XML_TOO_LARGE" in result.run["warnings"][0]


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "1"}])
def test_a_site_that_allows_five_requests_a_second_is_crawled_whole(serve, servers, crawl, headers):
    pages, recent = many(30), deque([0.0] * 5, maxlen=5)

    def answer(request):
        if time.monotonic() - recent[0] < 1:
            return Reply(status=429, headers=headers)
        recent.append(time.monotonic())
        return pages.get(request.path, Reply(status=404))

    site = serve({"*": answer})
    result = crawl(site.origin)
    assert result.pages == sorted(pages) and not result.errors and site.paths(429)


def test_retry_after_and_crawl_delay_are_honoured(serve, crawl):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return (
            Reply(status=503, headers={"Retry-After": "2"})
            if len(times) == 1
            else page(request.path)
        )

    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.5", "*": answer})
    assert len(crawl(" ".join(f"{site.origin}/{n}" for n in range(4)), mode="single").pages) == 4
    assert times[1] - times[0] >= 2 and times[-1] - times[1] >= 1
    assert all(after > before for before, after in pairwise(times))


def test_only_what_is_transient_is_retried(serve, crawl):
    answers = [page("At last"), Reply(status=502), Reply(status=500)]
    site = serve(
        {"/flaky": lambda _: answers.pop(), "/401": Reply(status=401), "/500": Reply(status=500)}
    )
    result = crawl(" ".join(site.origin + path for path in [*site.pages, "/404"]), mode="single")
    assert result.pages == ["/flaky"]
    assert [site.paths().count(path) for path in ("/401", "/404", "/500")] == [1, 1, 3]


@pytest.mark.parametrize("status", [403, 429, 503])
def test_a_host_that_only_refuses_is_given_up(serve, servers, crawl, status):
    site = serve({"*": Reply(status=status), "/robots.txt": ""})
    servers.append(proxy := Proxy())
    urls = " ".join(f"{site.origin}/{n}" for n in range(300))
    result = crawl(urls, mode="single", DOCSRAG_PROXIES=proxy.origin)
    assert len(result.errors) == 300 and result.errors["/299"] == "BLOCKED" and result.code == 1
    assert len(site.hits) < 80 and proxy.hits


def test_a_start_page_that_robots_txt_forbids(serve, crawl):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /", "/": page("Home")})
    assert crawl(site.origin).errors == {"/": "ROBOTS_DISALLOWED"} and site.paths() == [
        "/robots.txt"
    ]


def test_robots_txt_binds_all_the_requests_that_waited_for_it(serve, crawl):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /", "*": page("Home")})
    crawl(" ".join(f"{site.origin}/{n}" for n in range(8)), mode="single")
    assert site.paths() == ["/robots.txt"]


@pytest.fixture
def picky(serve, servers):
    """A site that answers only the second of two proxies."""
    pages = many(40)
    site = serve(
        {
            "*": lambda r: (
                pages.get(r.path, Reply(status=404))
                if r.client_address[0] == "127.0.0.3"
                else Reply(status=403)
            )
        }
    )
    site.proxies = [Proxy("127.0.0.2"), Proxy("127.0.0.3")]
    servers += site.proxies
    return site


def test_proxies_are_tried_in_order_and_the_one_that_works_is_kept(picky, crawl):
    first, second = picky.proxies
    result = crawl(
        picky.origin, "-LDEBUG", DOCSRAG_PROXIES=f"{first.origin},http://me:hunter2@{second.host}"
    )
    assert len(result.pages) == 41 and "hunter2" not in result.output
    assert 0 < len(first.hits) < 10 and len(picky.paths(403)) < 20
    assert not any("llms" in hit.path for hit in first.hits + second.hits)


def test_requests_with_credentials_stay_direct(picky, crawl):
    headers = json.dumps({picky.origin: {"Cookie": "a=b"}})
    result = crawl(picky.origin, DOCSRAG_PROXIES=picky.proxies[1].origin, DOCSRAG_HEADERS=headers)
    assert result.errors == {"/": "HTTP_ERROR (HTTP 403)"} and not picky.proxies[1].hits


@pytest.mark.parametrize("custom", [True, False])
def test_apify_proxy_is_used_only_when_asked_for_and_custom_urls_win(picky, crawl, custom):
    apify, own = picky.proxies if custom else reversed(picky.proxies)
    wanted = {
        "useApifyProxy": True,
        "apifyProxyGroups": ["A", "B"],
        "proxyUrls": [own.origin] * custom,
    }
    env = {
        "APIFY_PROXY_PASSWORD": "pw",
        "APIFY_PROXY_HOSTNAME": "127.0.0.1",
        "APIFY_PROXY_PORT": str(apify.server_port),
    }
    result = crawl(
        input=json.dumps({"docsUrls": [picky.origin], "proxyConfiguration": wanted}), env=env
    )
    assert result.pages == ["/"]
    logins = {hit.headers["Proxy-Authorization"] for hit in apify.hits}
    assert logins == (set() if custom else {"Basic Z3JvdXBzLUErQjpwdw=="})  # groups-A+B:pw


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_is_finished(serve, crawl, tmp_path, send, number):
    site = serve(many(60) | {f"/p{n}": streamed("", drip) for n in range(20, 60)})
    process = crawl.start(
        site.origin, f"-O{tmp_path}/rows.json", DOCSRAG_WORKERS=2, DOWNLOAD_TIMEOUT=600
    )
    wait_until(lambda: "/p29" in site.paths())
    workers = children(process.pid)
    send(process.pid, number)
    result = crawl.finish(process)
    assert (result.code, result.run["status"]) == (128 + number, "interrupted")
    assert result.pages == result.stored == sorted(many(20)) and not result.errors
    assert json.loads((tmp_path / "rows.json").read_text()) == result.rows
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_an_unwritable_folder_gives_one_message(serve, crawl):
    result = crawl(serve(many(1)).origin, DOCSRAG_OUTPUT_DIR="/dev/null/output")
    assert (result.code, result.output) == (
        1,
        "Cannot write /dev/null/output/site: Not a directory.\n",
    )


def test_a_full_disk_gives_one_message_and_the_next_run_finishes(serve, crawl):

    site = serve(
        many(60) | {f"/p{n}": page(f"P{n}", os.urandom(9000).hex(" ", 4)) for n in range(60)}
    )
    process = crawl.start(site.origin, max_items=10**6, DOCSRAG_WORKERS=0)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (600_000, 600_000))
    result = crawl.finish(process)
    assert result.code == 1 and result.output.count("Cannot ") == 1
    assert len(crawl(site.origin).stored) == 61
