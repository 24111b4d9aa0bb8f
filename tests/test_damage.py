"""Files that are damaged, lost or someone else's cost no page, and give no traceback."""

import json
import sqlite3
import threading
from base64 import b64encode
from contextlib import closing

import pytest

from tests.crawling import replayed, wait_until
from tests.servers import Reply, page, sitemap

PATHS = [f"/p{n}" for n in range(6)]


@pytest.fixture
def site(serve, crawl):
    pages = {path: page(path, f"<p>Ask jo@example.org about {path}.</p>") for path in PATHS}
    site = serve(pages | {"/": page("Home", None, *PATHS)})
    site.first = crawl(site.origin, redact="email")
    return site


def published(crawl):
    paths = [crawl.folder / "chunks.jsonl", *crawl.folder.glob("pages/*")]
    return {path.name: path.read_bytes() for path in paths}


def spoil(path, start):
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xa5" * (len(data) - start))


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_state_is_made_again_from_the_rows(site, crawl, lose):
    before, good = published(crawl), site.pages
    lose(crawl.folder / "state.sqlite")
    for command in ("export", "prune", "diff"):
        done = crawl.docsrag(command, "site")
        assert done.returncode == 1 and "missing or empty" in done.stderr
    site.pages = {"*": Reply(status=500)}
    assert crawl(site.origin, RETRY_TIMES=0).code == 1 and published(crawl) == before
    site.pages = good
    result = crawl()
    assert result.code == 0 and not result.changes and published(crawl) == before
    assert replayed(result) == result.chunks


@pytest.mark.parametrize("start", [0, 4096 * 12])
def test_a_damaged_state_is_told_in_a_sentence_and_can_be_removed(site, crawl, start):
    before = published(crawl)
    spoil(crawl.folder / "state.sqlite", start)
    for command in ("export", "prune", "diff", "refresh", "reprocess"):
        done = crawl.docsrag(command, "site")
        assert done.returncode == 1 and "is damaged" in done.stderr, command
    assert "is damaged" in crawl.docsrag("list").stdout and published(crawl) == before
    assert crawl.docsrag("remove", "site").returncode == 0 and not crawl.folder.exists()


@pytest.mark.parametrize(
    ("pattern", "start"),
    [
        ("index.sqlite", 0),
        ("index.sqlite", 8192),
        ("vectors/**/*.manifest", 0),
        ("vectors/*/data/*", 0),
    ],
)
def test_index_makes_damaged_indexes_again(site, crawl, models, pattern, start):
    crawl.json("index")
    for path in crawl.folder.glob(pattern):
        spoil(path, start)
    assert crawl.docsrag("search", "p3").returncode == 1
    assert crawl.json("index")["embedded"] == 0
    assert [crawl.search("p3", "--mode", mode)[0] for mode in ("keyword", "dense")] == ["/p3"] * 2


@pytest.mark.parametrize("name", ["chunks.jsonl", "report.html", "index.sqlite"])
def test_a_users_own_file_is_not_overwritten(serve, crawl, name):
    crawl.folder.mkdir(parents=True)
    (crawl.folder / name).write_text('{"text": "mine"}')
    result = crawl.docsrag("crawl", serve({"/": page("Home")}).origin, "--name", "site")
    assert result.returncode == 2 and name in result.stderr
    assert crawl.docsrag("remove", "site").returncode == 2
    assert [path.read_text() for path in crawl.folder.iterdir()] == ['{"text": "mine"}']


def test_a_users_own_database_is_not_written_into(serve, crawl):
    crawl.folder.mkdir(parents=True)
    with closing(sqlite3.connect(own := crawl.folder / "state.sqlite")) as database:
        database.execute("CREATE TABLE mine (note)")
    before = own.read_bytes()
    assert crawl(serve({"/": page("Home")}).origin).code == 2
    assert crawl.docsrag("remove", "site").returncode == 2 and own.read_bytes() == before


def test_a_damaged_embedding_cache_is_begun_again(site, crawl, models):
    (crawl.output / "embeddings.sqlite").write_text("no database" * 100)
    assert crawl.json("index")["embedded"] > 0


def test_remove_leaves_a_users_own_files(site, crawl, models):
    own = ["runs/mine/log.txt", "state.sqlite.bak", "vectors/mine.npy"]
    for name in own:
        (crawl.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (crawl.folder / name).write_text("mine")
    crawl.json("index")
    crawl.json("remove", "site")
    left = (path for path in crawl.folder.rglob("*") if path.is_file())
    assert sorted(path.relative_to(crawl.folder).as_posix() for path in left) == own


def test_prune_after_a_kill_keeps_the_change_feed_in_order(site, crawl):
    released = threading.Event()
    site.pages |= {"/p0": Reply(status=401), "/p1": page("/p1", "<p>Ask about /p1 again.</p>")}
    site.pages |= {"/p5": lambda _: released.wait(60) and None, "/sitemap.xml": sitemap(*PATHS)}
    process = crawl.start(site.origin, DOWNLOAD_TIMEOUT=100)
    wait_until(lambda: "again" in crawl.docsrag("diff", "site").stdout, every=1)
    process.kill()
    process.communicate()
    released.set()
    assert crawl.json("prune", "site", "--days", 0, "--allow-shrink")["counts"]["removed"]
    result = crawl.look()
    assert len(result.runs) == 3 and replayed(result) == result.chunks


def test_a_first_crawl_that_fails_makes_no_corpus(site, serve, crawl):
    failed = crawl(serve({}).origin, name="typo")
    assert failed.code == 1 and not (crawl.output / "typo/chunks.jsonl").exists()
    assert "report.html" in failed.output and "chunks.jsonl" not in failed.output
    (run,) = crawl.output.glob("typo/runs/*/run.json")
    assert json.loads(run.read_text())["status"] == "failed"
    assert [corpus["name"] for corpus in crawl.json("list")] == ["site"]
    assert crawl.docsrag("refresh", "--all").returncode == 0
    assert crawl.search("p3")[0] == "/p3"


PASSWORDS = ["sesame%zzopen", "sesame open", "sesame/open", "sesame?open#,x", "sesame@open"]


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_start_urls_password_works_as_it_is_typed(serve, crawl, password):
    site = serve({"/": page("Home")})
    result = crawl(f"http://me:{password}@{site.host}/")
    expected = f"Basic {b64encode(f'me:{password}'.encode()).decode()}"
    assert result.pages == ["/"] and site.hits[-1].headers["Authorization"] == expected
    assert "sesame" not in result.output


@pytest.mark.parametrize(
    "url",
    ["http://me:123/sesame@a.test/", "ftp://me:sesame/x@a.test/", "ftp://me:sesame x@a.test/"],
)
def test_a_refused_start_url_is_shown_without_its_password(crawl, url):
    result = crawl(url)
    assert result.code == 2 and "sesame" not in result.output


@pytest.mark.parametrize("password", ["sesame%zzopen", "sesame open", "123/sesame", "sesame"])
def test_a_stores_error_has_no_piece_of_its_password(crawl, listener, password):
    store = f"postgresql://127.0.0.1:{password}@{listener.host}/docs?host=127.0.0.1&port=1"
    done = crawl.docsrag("search", "wick", "--store", store)
    assert done.returncode == 1 and "127.0.0.1" in done.stderr and "sesame" not in done.stderr
