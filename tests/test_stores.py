"""The contract that every store keeps."""

import pytest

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
