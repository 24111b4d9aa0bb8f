"""What sites and their hosts ask of a crawler, and how their makers lay them out."""

import json
import subprocess
import time

import pytest

from tests.crawling import BIN
from tests.servers import Proxy, Reply, page

RULES = "User-agent: *\nDisallow: /private"


def test_while_robots_txt_fails_its_last_copy_holds_or_nothing_is_fetched(serve, crawl):
    site = serve({"/": page("Home", None, "/private"), "/private": page("P")})
    site.pages["/robots.txt"] = Reply(status=500)
    result = crawl(site.origin, RETRY_TIMES=0)
    assert result.code == 1 and result.errors == {"/": "ROBOTS_UNREACHABLE (HTTP 500)"}
    assert set(site.paths()) == {"/robots.txt"}
    for answer in (RULES, Reply(status=500), Reply(status=429, headers={"Retry-After": "0"})):
        site.pages["/robots.txt"] = answer
        assert crawl(site.origin, RETRY_TIMES=0).pages == ["/"]
    site.pages["/robots.txt"] = Reply(RULES, status=404)
    assert crawl(site.origin).pages == ["/", "/private"]


def test_the_group_for_docsrag_beats_one_for_any_crawler(serve, crawl):
    rules = "User-agent: Crawler\nDisallow: /\n\nUser-agent: docsrag\nAllow: /"
    assert crawl(serve({"/": page("Home"), "/robots.txt": rules}).origin).pages == ["/"]


def test_x_robots_tag_counts_as_the_tag_does_on_html(serve, crawl):
    said = {
        "/all": "NoIndex",
        "/ours": "googlebot: nofollow, docsrag: noarchive, noindex",
        "/none": "unavailable_after: Friday, 25-Jun-10 15:00:00 PST, none",
        "/theirs": "googlebot: nofollow, noindex",
        "/value": "max-image-preview: none",
    }
    pages = {path: Reply(page(path), headers={"X-Robots-Tag": tag}) for path, tag in said.items()}
    pages["/file.md"] = Reply("# File\n\nText.", headers={"X-Robots-Tag": "noindex"})
    site = serve(pages | {"/": page("Home", None, *pages)})
    for _ in range(2):
        assert crawl(site.origin).stored == ["/", "/file.md", "/theirs", "/value"]
    site.pages["/all"] = page("/all")
    assert "/all" in crawl(site.origin).stored
    site.pages["/"] = Reply(site.pages["/"], headers={"X-Robots-Tag": "noindex"})
    assert len(crawl(site.origin, name="staging").pages) == 7


def test_read_the_docs_is_paced_and_given_a_contact(serve, crawl):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return Reply(page(request.path, None, *"abcdef"), headers={"X-RTD-Project": "lantern"})

    site = serve({f"/{name}": answer for name in ["", *"abcdef"]})
    assert "DOCSRAG_CONTACT" in crawl(site.origin).output
    assert times[-1] - times[1] > 5 / 4  # a lower bound, which a slow machine cannot break
    site.hits.clear()
    assert "DOCSRAG_CONTACT" not in crawl(site.origin, DOCSRAG_CONTACT="me@a.test").output
    assert all("me@a.test" in hit.headers["User-Agent"] for hit in site.hits)


def test_mintlifys_nested_indexes_are_listings_and_no_pages(serve, crawl):
    site = serve({
        "/": page("Home"), "/a": page("A"), "/b": page("B"),
        "/llms.txt": "# Lantern\n\n- [One](ORIGIN/_llms/one.md)\n- [Two](ORIGIN/_llms/x/two.txt)",
        "/_llms/one.md": "# One\n\n- [A](ORIGIN/a)",
        "/_llms/x/two.txt": "# Two\n\n- [B](ORIGIN/b)",
    })  # fmt: skip
    assert crawl(site.origin).pages == ["/", "/a", "/b"]


def test_of_ferns_indexes_the_default_versions_is_read(serve, crawl):
    site = serve({
        "/": page("Home"), "/new/a": page("A"), "/old/a": page("Old"),
        "/llms.txt": "# L\n\n- [New](ORIGIN/new/llms.txt) (default)\n- [Old](ORIGIN/old/llms.txt)\n",
        "/new/llms.txt": "# New\n\n- [A](ORIGIN/new/a)",
        "/old/llms.txt": "# Old\n\n- [A](ORIGIN/old/a)",
    })  # fmt: skip
    assert crawl(site.origin).pages == ["/", "/new/a"]


def test_a_twins_pointer_to_llms_txt_is_not_its_text(serve, crawl):
    pointer = "Fetch the complete documentation index at: ORIGIN/llms.txt. Use it first."
    site = serve({"/a.md": f"{pointer}\n\n# Jobs\n\nA job runs once."})
    assert (
        crawl(f"{site.origin}/a.md", mode="single")
        .text("/a.md")
        .endswith("Jobs\n\n# Jobs\n\nA job runs once.")
    )


def test_docsify_with_aliases_in_a_file_of_its_own(serve, crawl):
    aliases = "{'/.*/_sidebar.md': '/_sidebar.md', '/old/(.*)': '/guide/$1'}"
    site = serve({
        "/": '<div id="app"></div><script src="config.js"></script><script src="docsify.min.js"></script>',
        "/config.js": f"window.$docsify = {{loadSidebar: true, basePath: '/text/', alias: {aliases}}}",
        "/text/_sidebar.md": "- [A](/old/a)",
        "/text/README.md": "# Home\n\nWelcome.",
        "/text/guide/a.md": "# A\n\nBy another name.",
    })  # fmt: skip
    rows = crawl(site.origin, render="never").chunks
    assert [row["sourceUrl"].partition("#")[2] for row in rows] == ["/", "/old/a"]
    assert "By another name." in rows[1]["markdownChunk"]


def test_a_file_that_docsify_includes_keeps_its_text_through_an_outage(serve, crawl):
    site = serve({
        "/": '<div id="app"></div><script>window.$docsify = {}</script><script src="docsify.min.js"></script>',
        "/README.md": "# Home\n\nWelcome.\n\n[part](part.md ':include')",
        "/part.md": "Switch it off first.",
    })  # fmt: skip
    before = crawl(site.origin, render="never").chunks
    assert "Switch it off first." in before[0]["markdownChunk"]
    site.pages["/part.md"] = Reply(status=500)
    result = crawl(site.origin, render="never", RETRY_TIMES=0)
    assert result.chunks == before and list(result.errors.values()) == ["HTTP_ERROR (HTTP 500)"]


def test_use_apify_proxy_false_means_direct(serve, servers, crawl):
    site = serve({"*": Reply(status=403)})
    servers.append(proxy := Proxy())
    given = json.dumps({"proxyConfiguration": {"useApifyProxy": False}})
    crawl(site.origin, input=given, mode="single", DOCSRAG_PROXIES=proxy.origin)
    assert site.hits and not proxy.connections


@pytest.mark.parametrize("way", ["PYTHONIOENCODING=ascii {}", "{} >&-", "{} | true"])
def test_output_that_is_not_utf_8_or_is_closed_gives_no_traceback(serve, crawl, way):
    site = serve({"/": page("設定", "<p>Ein Büro für 設定.</p>")})
    for command in (f"crawl {site.origin} --name site", "search 設定", "list"):
        line = way.format(f"{BIN}/docsrag {command}")
        done = subprocess.run(["sh", "-c", line], env=crawl.environment(), capture_output=True)
        assert b"Traceback" not in done.stderr and b"Exception" not in done.stderr
    assert crawl.look().stored == ["/"]
