"""The contract that every store keeps."""

import re

import pytest

from docsrag import api
from docsrag.core.errors import UsageProblem
from docsrag.search.stores import open_store, without_secrets
from docsrag.search.stores.base import Record
from tests.servers import page
from tests.services import toy_vector

AWKWARD = "https://a.org/it's\"%20;--\\"


def record(id, url, text, row="{}"):
    return Record(id, url, f"digest of {text}", row, toy_vector(text, 64))


def test_the_contract(store_url):
    store = open_store(store_url)
    for name in ("docsrag_one", "docsrag_two"):
        store.create(name, 64)
    fillers = [record(f"f{n}", f"https://a.org/{n}", f"apple pie {n}") for n in range(25)]
    long = record("long", AWKWARD, "pear", '漢\\"' * 40_000)
    store.upsert("docsrag_one", [*fillers, long, record("a", "https://a.org/a", "old")])
    store.upsert("docsrag_one", [record("a", "https://a.org/a", "apple")])
    store.upsert("docsrag_two", [record("a", "https://a.org/a", "other")])
    store.tidy("docsrag_one")
    assert {"docsrag_one", "docsrag_two"} <= set(store.collections())
    entries = {entry.id: entry for entry in store.scan("docsrag_one")}
    assert len(entries) == 27 and entries["a"] == ("a", "https://a.org/a", "digest of apple")
    (fetched,) = store.fetch("docsrag_one", ["long", "absent"])
    assert fetched[:-1] == long[:-1] and len(fetched.vector) == 64

    query = toy_vector("apple", 64)
    nearest = store.nearest("docsrag_one", query, 3, None)
    assert len(store.nearest("docsrag_one", query, 2000, None)) == 27
    assert len(nearest) == 3 and max(nearest, key=nearest.get) == "a"
    assert nearest["a"] == pytest.approx(1, abs=1e-4)
    assert list(store.nearest("docsrag_one", query, 1, [AWKWARD])) == ["long"]

    store.delete("docsrag_one", ["a", "long", "absent"])
    assert len(list(store.scan("docsrag_one"))) == 25
    store.drop("docsrag_one")
    assert "docsrag_one" not in store.collections()
    assert [entry.digest for entry in store.scan("docsrag_two")] == ["digest of other"]


def test_a_machine_with_only_the_url_searches_as_the_default_store_does(
    serve, crawl, models, store_url, tmp_path
):
    texts = {
        "/": "welcome",
        "/a/cats": "cats purr",
        "/a/dogs": "dogs bark at cats",
        "/b/cats": "big cats roar loudly",
    }
    crawl(
        serve({path: page(path, f"<p>{text}</p>", *texts) for path, text in texts.items()}).origin
    )
    crawl.json("index")
    assert crawl.json("index", "--store", store_url)["embedded"] == 0
    elsewhere = ["--store", store_url, "--output-dir", tmp_path / "elsewhere"]
    default = ["--store", f"lancedb://{crawl.folder}/vectors"]
    queries = ["cats purr", "--url-prefix", "/a/", "--top-k", 2]
    assert crawl.json("search", *queries, *elsewhere) == crawl.json("search", *queries, *default)
    assert crawl.search(*queries) == ["/a/cats", "/a/dogs"]


@pytest.mark.parametrize("kind", ["chroma", "qdrant"])
def test_a_reader_that_stays_lets_writers_in_and_sees_their_vectors(
    serve, crawl, models, monkeypatch, tmp_path, kind
):
    site = serve({"/": page("Home", None, "/a"), "/a": page("A", "<p>cats purr</p>")})
    crawl.variables["DOCSRAG_STORE"] = f"{kind}://{tmp_path}/store"
    for name, value in crawl.variables.items():
        monkeypatch.setenv(name, value)
    for text in ("cats purr", "zebras gallop"):
        site.pages["/a"] = page("A", f"<p>{text}</p>")
        assert crawl(site.origin).code == 0
        assert text in api.search(text, mode="dense", output_dir=crawl.output)[0].text


@pytest.mark.service
def test_postgres_is_reached_again_after_it_has_ended_the_connection(postgres, postgres_server):
    store = open_store(postgres)
    store.create("docsrag_one", 64)
    name = re.search(r"test_\w{32}", postgres)[0]
    postgres_server.psql(
        f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}';"
    )
    assert store.collections() == ["docsrag_one"]


def test_a_sync_reads_pinecones_digests_without_its_vectors(serve, crawl, models, pinecone):
    paths = [f"/p{n}" for n in range(30)]
    site = serve({"/": page("Home", None, *paths)} | {path: page(path) for path in paths})
    crawl(site.origin)
    crawl.json("index", "--store", pinecone.url)
    (held,) = filter(None, pinecone.namespaces.values())
    del held[crawl.look().chunks[3]["chunkId"]]
    for written in (1, 0):
        pinecone.fetched.clear()
        assert crawl.json("index")["written"] == written and len(set(pinecone.fetched)) <= 3
    for id in [id for id in held if id.startswith("~")]:  # as 0.1.0 left it
        del held[id]
    assert crawl.json("index")["written"] == 0 and any(id.startswith("~") for id in held)


def test_a_pinecone_index_of_another_kind_is_refused(pinecone):
    pinecone.metric = "euclidean"
    with pytest.raises(UsageProblem, match="cosine"):
        open_store(pinecone.url).create("docsrag_one", 64)


def test_a_password_is_not_repeated():
    for url in ("postgresql://me:hunter2@db/x", "postgresql://db/x?password=hunter2"):
        assert "hunter2" not in without_secrets(url) and "db/x" in without_secrets(url)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://u:a:b@c@host:5432/db", "postgresql://u@host:5432/db"),
        ("postgresql://u:pw@host/db?name=a@b", "postgresql://u@host/db?name=a@b"),
        ("postgresql://host:5432/db?password=x&name=a@b", "postgresql://host:5432/db?name=a@b"),
        ("qdrant+https://host?api_key=x", "qdrant+https://host"),
    ],
)
def test_a_stores_url_is_shown_without_its_secrets(url, shown):
    assert without_secrets(url) == shown


def test_lancedb_lists_more_than_a_hundred_collections(tmp_path):
    store = open_store(f"lancedb://{tmp_path}")
    for number in range(101):
        store.create(f"c{number}", 2)
    assert len(store.collections()) == 101
