"""What a corpus keeps when its start page, or the file that supplies it, changes or fails."""

from tests.servers import Reply, page, redirect, sitemap


def versions(default):
    paths = [f"/{version}/{name}" for version in ("v1", "v2") for name in ("", "a")]
    listed = {"/": redirect(f"/{default}/", 302), "/sitemap.xml": sitemap(*paths)}
    return {path: page(path) for path in paths} | listed


def test_a_failing_start_page_keeps_its_scope(serve, crawl):
    site = serve(versions("v2"))
    crawl(site.origin)
    site.pages["/"] = Reply(status=500)
    assert crawl(site.origin, RETRY_TIMES=0).stored == ["/v2/", "/v2/a"]


def test_a_failing_start_page_keeps_its_language(serve, crawl):
    pages = {"/a": page("A"), "/b": page("B", lang="de"), "/sitemap.xml": sitemap("/a", "/b")}
    site = serve(pages | {"/": page("Home")})
    crawl(site.origin)
    site.pages["/"] = Reply(status=500)
    assert crawl(site.origin, RETRY_TIMES=0).stored == ["/", "/a"]


def test_the_corpus_follows_the_default_version(serve, crawl):
    site = serve(versions("v1"))
    crawl(site.origin)
    site.pages = versions("v2")
    assert crawl(site.origin).stored == ["/v2/", "/v2/a"]


def test_a_page_that_a_redirect_brought_in_is_still_checked(serve, crawl):
    site = serve({"/docs/": redirect("/status/", 302), "/status/": page("Maintenance")})
    assert crawl(f"{site.origin}/docs/").stored == ["/status/"]
    site.pages = {"/docs/": page("Docs")}
    assert crawl(f"{site.origin}/docs/").stored == ["/docs/"]


def test_refresh_starts_from_every_url_that_the_corpus_was_given(serve, crawl):
    site = serve({"/docs/": page("Docs"), "/api/": page("API")})
    crawl(f"{site.origin}/docs/")
    assert crawl(f"{site.origin}/api/").pages == ["/api/"]
    site.pages |= {"/docs/": page("Docs", None, "new"), "/docs/new": page("New")}
    assert crawl().pages == ["/api/", "/docs/", "/docs/new"]


def test_pages_wait_for_a_full_file_that_fails(serve, crawl):
    full = "# Home\nSource: ORIGIN/\n\nAll about Home.\n"
    site = serve({"/": page("Home"), "/llms-full.txt": full})
    first = crawl(site.origin)
    site.pages["/llms-full.txt"] = Reply(status=500)
    second = crawl(site.origin, RETRY_TIMES=0)
    assert second.rows == first.rows and "llms-full.txt failed" in second.output
    site.pages["/"] = Reply(status=500)
    assert crawl(site.origin, RETRY_TIMES=0).code == 1


def test_a_full_file_tells_which_language_is_ours(serve, crawl):
    pages = {
        "/de/a": page("Ah", lang="de"),
        "/a": page("A"),
        "/sitemap.xml": sitemap("/de/a", "/a"),
    }
    site = serve(pages | {"/llms-full.txt": "# Home\nSource: ORIGIN/\n\nFrom the file.\n"})
    assert crawl(site.origin).pages == ["/", "/a"]


def test_pages_whose_names_look_like_something_else(serve, crawl):
    paths = ["/Array.map", "/Default.html", "/Index.html", "/linalg.inv"]
    head = '<link rel="alternate" type="text/markdown" href="/llms-full.txt">'
    site = serve({path: page(path, head=head) for path in ["/", *paths]})
    site.pages |= {"/sitemap.xml": sitemap(*paths), "/llms-full.txt": "# All\n\n" + "Words. " * 50}
    assert crawl(site.origin).pages == ["/", *paths]
