"""A user's own Scrapy components and settings."""

import json
import threading

import pytest

from tests.crawling import ROOT, json_lines, wait_until
from tests.processes import Forked
from tests.servers import Proxy, Reply, page, redirect, sitemap

SECRET = "<p>Use hunter2.</p><h2 id=key-hunter2>Key hunter2</h2><pre>key = hunter2</pre>"
TWO_SECTIONS = "<p>One.</p><h2>Two</h2><p>Three.</p>"
ALL = ["/", "/a", "/b", "/c"]


@pytest.fixture
def site(serve, crawl):
    crawl.variables["PYTHONPATH"] = f"{ROOT}:{crawl.environment()['PYTHONPATH']}"
    pages = {path: page(path, TWO_SECTIONS) for path in ALL[1:]}
    return serve(pages | {"/": page("Home", None, *pages)})


def using(name, place):
    return json.dumps({f"tests.components.{name}": place})


def scrapy(crawl, *words, cwd=ROOT, **env):
    return Forked(["scrapy", *words], cwd, crawl.environment(**env)).finished(timeout=90)


def written(crawl):
    files = (path for path in crawl.folder.rglob("*") if path.suffix in (".md", ".jsonl", ".html"))
    return "".join(path.read_text() for path in files)


def test_what_a_pipeline_scrubs_is_in_no_file_feed_or_index(site, crawl):
    prose = "".join(f"Sentence {n} is here. " for n in range(200)).strip()
    site.pages["/b"] = page("About hunter2", f"{SECRET}<h2 id=long>Long</h2><p>{prose}</p>")
    result = crawl(site.origin, ITEM_PIPELINES=using("Scrub", 250))
    assert "key = [secret]" in result.text("/b") and result.rows == result.chunks
    assert "hunter2" not in written(crawl) and prose in (crawl.folder / "pages/b.md").read_text()
    assert not crawl.search("hunter2") and crawl.search("secret")[0] == "/b"
    (*_, last) = (row for row in result.rows if row["sourceUrl"].endswith("/b"))
    assert last["sectionBreadcrumb"] == "About [secret] > Long"
    assert last["anchorUrl"].endswith("#long")
    assert not crawl(site.origin, ITEM_PIPELINES=using("Scrub", 250)).changes


def test_a_run_without_the_corpuss_pipeline_is_refused(site, crawl):
    crawl(site.origin, ITEM_PIPELINES=using("Scrub", 250))
    site.pages["/b"] = page("B", SECRET)
    project = f'[corpora.site]\nurls = ["{site.origin}"]\n'
    (crawl.output.parent / "docsrag.toml").write_text(project)
    synced = crawl.docsrag("sync", "--no-vectors")
    assert synced.returncode == 1 and "components.Scrub" in synced.stdout + synced.stderr
    for spider in ("docs", "reprocess"):
        result = crawl(spider=spider)
        assert result.code == 2 and "tests.components.Scrub" in result.output
    (crawl.folder / "state.sqlite").unlink()
    assert crawl(site.origin).code == 2 and "hunter2" not in written(crawl)
    assert "hunter2" in crawl(site.origin, redefine="true").text("/b") and crawl().code == 0


@pytest.mark.parametrize("keeps_bodies", [True, False])
def test_reprocess_brings_a_new_pipeline_to_unchanged_pages(site, crawl, keeps_bodies):
    site.pages["/b"] = page("B", SECRET)
    crawl(site.origin, DOCSRAG_KEEP_BODIES=keeps_bodies)
    pipelines = using("Scrub", 250)
    assert not crawl(site.origin, ITEM_PIPELINES=pipelines).changes
    crawl.docsrag("reprocess", "site", "-s", f"ITEM_PIPELINES={pipelines}")
    if not keeps_bodies:
        assert "NO_STORED_BODY" in crawl.look().run["errors"]
        crawl(site.origin, ITEM_PIPELINES=pipelines)
    assert "[secret]" in str(crawl.look().chunks) and "hunter2" not in str(crawl.look().chunks)


def test_an_edit_holds_at_any_place_and_may_run_the_section_line_into_the_text(site, crawl):
    result = crawl(site.origin, ITEM_PIPELINES=using("OneLine", 350))
    assert result.stored == ALL and result.rows[-1]["sectionBreadcrumb"] == "/c > Two"
    assert result.chunks[-1]["markdownChunk"] == "Section: /c > Two ## Two Three."
    assert "Three." in (crawl.folder / "pages/c.md").read_text() and crawl.search("three")


def test_a_token_that_a_middleware_adds_is_not_stored(site, crawl):
    site.pages = {f"{path}?token=hunter2": html for path, html in site.pages.items()}
    result = crawl(site.origin, DOWNLOADER_MIDDLEWARES=using("AddToken", 50), ROBOTSTXT_OBEY=False)
    assert result.stored == ALL and "hunter2" not in written(crawl)


def test_a_signal_while_the_spider_closes_leaves_whole_feeds(site, crawl, tmp_path):
    feed = tmp_path / "rows.json"
    result = crawl(site.origin, f"-O{feed}", ITEM_PIPELINES=using("SignalWhileClosing", 900))
    assert result.code == 0 and json.loads(feed.read_text()) == result.chunks


def test_a_subclass_has_start_urls_and_its_own_arguments(site, crawl):
    words = "crawl", "team", "-sSPIDER_MODULES=tests.components", "-ateam=us", "-aname=site"
    assert "For us" in scrapy(crawl, *words, TEAM_URL=site.origin).stdout
    assert crawl.look().stored == ALL


def test_added_chunks_get_ids_of_their_own(site, crawl):
    rows = crawl(site.origin, ITEM_PIPELINES=using("Repeat", 250)).chunks
    assert len({row["chunkId"] for row in rows}) == len(rows) == 12


@pytest.mark.parametrize("place", [50, 250, 450])
def test_a_dropped_page_leaves_the_corpus(site, crawl, place):
    crawl(site.origin)
    site.pages["/b"] = page("Edited")
    result = crawl(site.origin, ITEM_PIPELINES=using("DropB", place))
    assert result.code == 0 and result.pages == result.stored == ["/", "/a", "/c"]
    assert result.run["left_out"] == {"dropped by a pipeline": 1} and not result.errors


def test_a_pipeline_never_takes_an_unchanged_page_for_an_empty_one(site, crawl):
    for _ in range(2):
        assert crawl(site.origin, ITEM_PIPELINES=using("DropEmpty", 250)).stored == ALL


@pytest.mark.parametrize(
    ("name", "place"), [("RaiseOnB", 250), ("RaiseOnB", 450), ("ForgetB", 250)]
)
def test_a_broken_pipeline_keeps_the_last_good_rows(site, crawl, name, place):
    first = crawl(site.origin)
    site.pages["/b"] = page("Edited")
    result = crawl.finish(crawl.start(site.origin, ITEM_PIPELINES=using(name, place)), faults=True)
    assert result.errors == {"/b": "PIPELINE_ERROR"} and "Traceback" in result.output
    assert result.chunks == first.chunks and result.pages == ALL
    assert "Edited" in crawl(site.origin, redefine="true").text("/b")


def test_only_rows_count_as_items(site, crawl, tmp_path):
    env = {"STATS_FILE": str(stats := tmp_path / "stats")}
    rows = crawl(site.origin, EXTENSIONS=using("WriteStats", 0), env=env).rows
    assert stats.read_text() == repr({"item_scraped_count": len(rows)})


def test_a_row_that_is_dropped_stays_in_the_corpus(site, crawl):
    result = crawl(site.origin, ITEM_PIPELINES=using("DropFirstRows", 900))
    assert [row["chunkIndex"] for row in result.rows] == [1] * 3 and len(result.chunks) == 7


@pytest.mark.parametrize(
    "setting",
    [
        {"SPIDER_MIDDLEWARES": using("FilterRequest", 500)},
        {"SPIDER_MIDDLEWARES": using("FilterItem", 500)},
        {"DOWNLOADER_MIDDLEWARES": using("IgnoreB", 500)},
    ],
)
def test_a_filtered_page_is_left_out_and_not_removed(site, crawl, setting):
    result = crawl(site.origin, **setting)
    assert (result.code, result.pages, result.errors) == (0, ["/", "/a", "/c"], {})
    assert result.run["left_out"] == {"filtered by a Scrapy component": 1}
    crawl(site.origin)
    assert crawl(site.origin, **setting).stored == ALL


def test_an_exception_in_a_spider_middleware_fails_that_page(site, crawl):
    crawl(site.origin)
    process = crawl.start(site.origin, SPIDER_MIDDLEWARES=using("RaiseOnOutput", 500))
    result = crawl.finish(process, faults=True)
    assert result.pages == ALL and result.errors == {"/b": "INTERNAL_ERROR"}


def test_a_request_that_is_held_up_is_not_taken_for_a_filtered_one(site, crawl):
    assert crawl(site.origin, SPIDER_MIDDLEWARES=using("Delay", 500)).pages == ALL


def test_a_requests_own_proxy_is_used(site, servers, crawl):
    servers.append(proxy := Proxy())
    middlewares = using("UseProxy", 50)
    result = crawl(site.origin, DOWNLOADER_MIDDLEWARES=middlewares, env={"MY_PROXY": proxy.origin})
    assert result.pages == ALL and len(proxy.hits) == len(site.hits)


def test_download_signals_and_the_size_limit(site, crawl):
    site.pages["/c"] = page("C", "<p>Much to say.</p>" * 100_000)
    result = crawl(site.origin, EXTENSIONS=using("Listener", 0))
    assert result.pages == ["/", "/a", "/c"] and "truncated" in result.rows[-1]["flags"]
    errors = crawl(site.origin, name="small", DOWNLOAD_MAXSIZE=100_000).errors
    assert errors == {"/c": "PAGE_TOO_LARGE (over DOWNLOAD_MAXSIZE, 100000 bytes)"}


def test_a_job_directory_resumes_and_can_be_used_again(site, crawl, tmp_path):
    paths = [f"/p{n}" for n in range(60)]
    site.pages = {"/sitemap.xml": sitemap(*paths)} | {path: page(path) for path in paths}
    process = crawl.start(site.origin, JOBDIR=tmp_path / "job", DOWNLOAD_DELAY=0.05)
    wait_until(lambda: "/p3" in site.paths())
    process.terminate()
    assert crawl.finish(process).code == 143
    for _ in range(2):
        result = crawl(site.origin, JOBDIR=tmp_path / "job")
        assert result.code == 0 and result.pages == sorted(paths)


def test_the_http_cache_serves_another_corpus_and_holds_no_cut_page(site, crawl, tmp_path):
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path / "cache"}
    site.pages["/c"] = page("C", "<p>Much to say.</p>" * 3000 + "<p>The end.</p>")
    crawl(site.origin)
    crawl(site.origin, DOCSRAG_MAX_PAGE_BYTES=30_000, **cache)
    site.hits.clear()
    result = crawl(site.origin, name="other", **cache)
    assert result.pages == ALL and site.paths() == ["/c"] and "The end." in result.text("/c")


@pytest.mark.parametrize("cap", ["ITEMCOUNT=5", "PAGECOUNT=1", "PAGECOUNT=20", "TIMEOUT=1"])
def test_closespider_is_a_cap(site, crawl, cap):
    paths = [f"/p{n}" for n in range(100)]
    site.pages |= {"/sitemap.xml": sitemap(*paths)} | {p: page(p, TWO_SECTIONS) for p in paths}
    result = crawl(site.origin, f"-sCLOSESPIDER_{cap}", DOWNLOAD_DELAY=0.02)
    assert (result.code, result.run["status"]) == (0, "capped") and len(result.stored) < 100
    assert sorted(map(str, result.rows)) == sorted(map(str, result.chunks))


def test_closespider_does_not_wait_for_a_full_downloader(site, crawl):
    site.pages |= dict.fromkeys(ALL[1:], Reply(status=429, headers={"Retry-After": "110"}))
    assert crawl(site.origin, CLOSESPIDER_TIMEOUT=2, CONCURRENT_REQUESTS=2).pages == ["/"]


def test_depth_limit(site, crawl):
    site.pages["/a"] = page("A", None, "/deep")
    result = crawl(site.origin, DEPTH_LIMIT=1)
    assert result.pages == ALL and result.run["left_out"] == {"beyond DEPTH_LIMIT": 1}


def test_a_slow_page_changes_neither_the_winner_nor_what_a_cap_cuts(site, crawl):
    answer = threading.Event()
    site.pages = {
        "/": page("Home", None, "/slow", "/copy", "/old", "/quick"),
        "/slow": lambda _: answer.wait(60) and page("Same", None, "/from-slow"),
        "/copy": page("Same", None, "/from-copy"),
        "/old": redirect("/from-slow"),
        "/quick": page("Quick", None, "/from-quick"),
        "*": lambda request: page(request.path) if "from" in request.path else page("Not found"),
    }
    process = crawl.start(site.origin, max_pages=5, mode="links", DOWNLOAD_TIMEOUT=60)
    wait_until(lambda: {"/quick", "/from-slow"} <= set(site.paths(200)))
    threading.Timer(2, answer.set).start()
    late = crawl.finish(process)
    assert late.stored == ["/", "/from-slow", "/quick", "/slow"]
    assert crawl(site.origin, name="other", max_pages=5, mode="links").pages == late.pages


def test_fetch_shell_and_another_spider_work_under_the_guard(site, crawl, listener, tmp_path):
    assert "<h1>Home</h1>" in scrapy(crawl, "fetch", site.origin).stdout
    assert scrapy(crawl, "shell", site.origin, "-c", "response.status").stdout == "200\n"
    feed = tmp_path / "titles.jsonl"
    scrapy(
        crawl,
        "crawl",
        "titles",
        "-sSPIDER_MODULES=tests.components",
        f"-aurl={site.origin}",
        "-O",
        feed,
    )
    assert json_lines(feed) == [{"title": "Home"}] and not crawl.output.exists()
    refused = scrapy(crawl, "fetch", listener.origin)
    assert "ADDRESS_REFUSED" in refused.stderr and not listener.connections


def test_the_spider_runs_guarded_in_another_project(site, crawl, listener, tmp_path):
    (tmp_path / "theirs.py").write_text(
        'SPIDER_MODULES = ["docsrag.spiders", "tests.components"]\n'
        'ITEM_PIPELINES = {"tests.components.DropB": 250}\n'
        'DOWNLOAD_HANDLERS = {"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}\n'
        "TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False\n"
    )
    env = {"SCRAPY_SETTINGS_MODULE": "theirs"}
    env["PYTHONPATH"] = f"{tmp_path}:{crawl.environment()['PYTHONPATH']}"
    urls = f"-aurls={site.origin} {listener.origin}"
    scrapy(crawl, "crawl", "docs", urls, "-aname=site", cwd=tmp_path, **env)
    assert crawl.look().stored == ["/", "/a", "/c"] and not listener.connections
    own = scrapy(crawl, "crawl", "titles", f"-aurl={listener.origin}", cwd=tmp_path, **env)
    assert listener.connections and "docsrag.middlewares" not in own.stderr


def test_without_its_guard_the_spider_fetches_nothing(site, crawl):
    off = json.dumps({"docsrag.middlewares.guard.AddressGuardMiddleware": None})
    assert crawl(site.origin, DOWNLOADER_MIDDLEWARES=off).code == 1 and not site.connections
