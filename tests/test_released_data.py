"""What earlier releases stored opens in this version.

Each archive in `fixtures/released/` is an output folder, named after the commit that wrote it: the
state is in format 1 at e20d746, and in format 3 at 63d0c8d. That commit crawled `PAGES` twice, with
the first text of /setup and then this one, and ran `docsrag index` with the mock embedder.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from tests.crawling import replayed
from tests.servers import Reply, page

ORIGIN = "http://docs.test"
PAGES = {
    "/": page("Lantern", None, "/setup", "/wicks", "/copy"),
    "/setup": page("Setup", "<h2 id=windows>Windows</h2><p>Run the installer twice.</p>"),
    "/wicks": page("Wicks", "<p>Trim the wick before you light it.</p>"),
    "/copy": page("Wicks", "<p>Trim the wick before you light it.</p>"),
}


def serve_at_origin(pages, serve, crawl):
    """As a proxy, since the stored addresses cannot name a port that is free today."""
    proxy = serve({"*": lambda request: pages.get(urlsplit(request.path).path, Reply(status=404))})
    crawl.variables |= {"http_proxy": proxy.origin, "FAKE_DNS": '{"docs.test": [["127.0.0.1"]]}'}
    crawl.variables |= {"DOCSRAG_PRIVATE_HOSTS": "docs.test", "no_proxy": "127.0.0.1"}
    crawl.variables["DOCSRAG_TRUST_PROXY"] = "true"
    return proxy


@pytest.fixture(autouse=True, params=["e20d746", "63d0c8d"])
def released(request, crawl):
    archive = Path(__file__).parent / f"fixtures/released/{request.param}.tar.gz"
    shutil.unpack_archive(archive, crawl.output)
    return crawl.look()


def test_it_is_listed_compared_and_searched(crawl, models):
    (listed,) = crawl.json("list")
    assert (listed["name"], listed["pages"], listed["status"]) == ("site", 3, "complete")
    assert "-Run the installer.\n+Run the installer twice." in crawl.docsrag("diff", "site").stdout
    for mode in ("keyword", "dense", "hybrid"):
        assert crawl.search("trim the wick", "--mode", mode)[0] == "/wicks"
    indexed = crawl.json("index")
    assert (indexed["keywords"], indexed["embedded"], indexed["written"]) == (0, 0, 0)
    assert crawl.search("trim the wick", "--mode", "dense")[0] == "/wicks"
    assert (
        crawl.json("index", "--rebuild")["embedded"] == 1
    )  # only a trial, as the cache has the rest


def test_its_files_are_written_again_from_its_state(crawl):
    def files():
        kinds = ("*.jsonl", "*.md", "run.json")
        return {path: path.read_bytes() for kind in kinds for path in crawl.folder.rglob(kind)}

    before = files()
    for path in before:
        path.unlink()
    crawl.json("export", "site")
    assert files() == before


def test_it_is_refreshed(released, serve, crawl, models):
    site = serve_at_origin(PAGES | {"/wicks": Reply(status=410)}, serve, crawl)
    result = crawl()
    assert result.code == 0 and result.stored == ["/", "/copy", "/setup"]
    assert not site.paths(200)
    assert replayed(result) == result.chunks
    assert crawl.json("index")["embedded"] == 0
    assert crawl.search("trim the wick", "--mode", "dense")[0] == "/copy"


@pytest.mark.parametrize("released", ["e20d746"], indirect=True)
def test_a_page_whose_address_has_ref_keeps_its_rows(released, serve, crawl):
    with closing(sqlite3.connect(crawl.folder / "state.sqlite")) as state, state:
        # As that commit stored such a page: under a key without the parameter.
        state.execute("UPDATE docsrag_pages SET url = url || '?ref=beta' WHERE url LIKE '%/setup'")
    serve_at_origin(PAGES | {"/setup": Reply(status=500)}, serve, crawl)
    crawl(RETRY_TIMES=0)
    with Corpus.open(StateLocation(crawl.output), "site") as corpus:
        assert "installer twice" in corpus.record(f"{ORIGIN}/setup?ref=beta").text
        assert not corpus.record(f"{ORIGIN}/setup")


def test_a_filter_is_refused_until_it_is_refreshed(serve, crawl):
    words = ["search", "wick", "--mode", "keyword", "--where", "keywords!=x"]
    assert "until it is refreshed" in crawl.docsrag(*words).stderr
    described = page("Wicks", "<p>A wick.</p>", head="<meta name=keywords content=a>")
    serve_at_origin(PAGES | {"/wicks": described}, serve, crawl)
    crawl()
    assert "A wick." in crawl.docsrag(*words).stdout
