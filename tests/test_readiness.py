"""Search needs no index, no write access and no turn, and is never stale."""

import os
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from filelock import FileLock

from docsrag import api
from docsrag.search.stores import open_store
from docsrag.search.stores.base import Record
from tests.crawling import BIN
from tests.servers import page

TEXTS = {
    "/feeding": "A pet like this kitten needs fresh water.",
    "/cars": "For a pet project, mend a pet engine.",
    "/bills": "Invoices are sent monthly.",
}


@pytest.fixture
def site(serve, crawl):
    pages = {path: page("Notes", f"<p>{text}</p>") for path, text in TEXTS.items()}
    site = serve(pages | {"/": page("Home", None, *pages, "/new")})
    crawl(site.origin)
    return site


@pytest.mark.service
def test_meaning_counts_before_any_index_and_a_refresh_keeps_vectors_current(
    site, crawl, real_models
):
    assert crawl.search("my pet cat is thirsty", "--mode", "keyword")[0] == "/cars"
    assert (
        crawl.search("my pet cat is thirsty")[0] == "/feeding"
        and not (crawl.folder / "vectors").exists()
    )
    assert crawl.json("index")["embedded"] == 2  # the other two are in the cache
    site.pages["/new"] = page("Weather", "<p>Storms are common in autumn.</p>")
    assert crawl(site.origin, DOCSRAG_WORKERS=1).run["counts"]["embedded"] == 1
    found = crawl.json("search", "hurricane season", "--mode", "dense")
    assert found["hits"][0]["pageTitle"] == "Weather" and not found["notices"]


@pytest.mark.service
def test_a_paid_embedder_is_not_called_by_a_refresh_and_search_makes_up_for_it(
    site, crawl, models, real_models
):
    crawl.json("index")
    site.pages["/bills"] = page("Weather", "<p>Storms are common in autumn.</p>")
    models.embedded.clear()
    crawl(site.origin)
    found = crawl.json("search", "hurricane season")
    assert found["hits"][0]["pageTitle"] == "Weather" and "behind" in found["notices"][0]
    assert models.embedded == ["hurricane season"]
    crawl.json("index")
    assert not crawl.json("search", "storms in autumn")["notices"]


def test_without_its_model_search_falls_back_on_keywords_in_one_line(site, crawl, tmp_path):
    nowhere = {"FASTEMBED_CACHE_PATH": str(tmp_path / "empty")}
    done = crawl.docsrag("search", "-", "--json", env=nowhere, input="invoices\ninvoices sent\n")
    assert done.returncode == 0 and done.stdout.count("Invoices are sent") == 4
    (line,) = done.stderr.splitlines()
    assert "only keywords" in line


def test_a_store_that_has_gone_is_told_and_not_made_again(site, crawl, models, tmp_path):
    crawl.json("index", "--store", f"lancedb://{tmp_path}/store")
    (tmp_path / "store").rename(tmp_path / "elsewhere")
    found = crawl.json("search", "invoices")
    assert found["hits"] and "missing" in found["notices"][0] and not (tmp_path / "store").exists()


def test_a_model_that_finds_everything_alike_does_not_win_over_another(site, serve, crawl, models):
    crawl.json("index")
    others = {f"/{word}": page(word, f"<p>Only {word} here.</p>") for word in "abcdef"}
    crawl(serve(others | {"/": page("Other", None, *others)}).origin, name="other")
    crawl.json("index", "other", "--embedder", "openai:narrow-256")
    hits = crawl.json("search", "invoices sent monthly", "--all", "--mode", "dense")["hits"]
    assert hits[0]["sourceUrl"].endswith("/bills")


@pytest.mark.parametrize("indexed", [False, True])
def test_a_read_only_copy_is_searched_listed_and_compared(site, crawl, models, tmp_path, indexed):
    site.pages["/bills"] = page("Notes", "<p>Invoices are sent weekly.</p>")
    crawl(site.origin)
    assert not indexed or crawl.json("index")
    copy = tmp_path / "copy"
    subprocess.run(["sh", "-c", f"cp -r {crawl.output} {copy} && chmod -R a-w {copy}"], check=True)
    before = sorted(copy.rglob("*"))
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    for words, shown in [
        (["search", "invoices"], "weekly"),
        (["list"], "site"),
        (["diff", "site"], "+Invoices"),
    ]:
        command = [*as_a_user, BIN / "docsrag", *words, "--output-dir", copy]
        done = subprocess.run(command, env=crawl.environment(), capture_output=True, text=True)
        assert done.returncode == 0 and shown in done.stdout, done.stderr
    assert sorted(copy.rglob("*")) == before


def test_queries_wait_for_no_other_query_and_no_writer(site, serve, crawl, models, monkeypatch):
    crawl.json("index")
    together = threading.Barrier(4, timeout=30)  # passed only if all four are under way at once
    service = serve({"*": lambda request: (together.wait(), models(request))[1]})
    monkeypatch.setenv("DOCSRAG_EMBED_URL", service.origin)
    monkeypatch.setenv("DOCSRAG_EMBED_KEY", "sk-test")
    rows = crawl.folder / "chunks.jsonl"
    rows.write_bytes(rows.read_bytes().replace(b"engine", b"motor"))
    with FileLock(crawl.folder / ".index.sqlite.lock"), ThreadPoolExecutor(4) as threads:
        found = threads.map(partial(api.search, output_dir=crawl.output), ["invoices"] * 4)
        assert all("Invoices" in hits[0].text for hits in found)


@pytest.mark.parametrize(
    "store_url", ["lancedb", pytest.param("postgres", marks=pytest.mark.service)], indirect=True
)
def test_a_large_collection_is_searched_through_an_approximate_index(store_url, monkeypatch):
    store = open_store(store_url)
    monkeypatch.setattr(f"{type(store).__module__}.APPROXIMATE_FROM", 500)
    store.create("docsrag_one", 16)
    vectors = [[random.Random(f"{n} {d}").gauss(0, 1) for d in range(16)] for n in range(600)]
    store.upsert(
        "docsrag_one", [Record(f"r{n}", f"u{n}", "", "", v) for n, v in enumerate(vectors)]
    )
    store.tidy("docsrag_one")
    nearest = store.nearest("docsrag_one", vectors[7], 100, None)
    assert len(nearest) == 100 and nearest["r7"] == pytest.approx(1, abs=1e-3)
    assert list(store.nearest("docsrag_one", vectors[7], 5, ["u9"])) == ["r9"]
