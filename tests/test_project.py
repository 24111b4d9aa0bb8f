"""The project file, `docsrag sync`, and versions."""

import json
import threading

import pytest

from docsrag.core.errors import UsageProblem
from docsrag.core.versions import highest_match, highest_of_each
from docsrag.options.project import read_project
from tests.crawling import ROOT, json_lines, path_of, write_files
from tests.servers import Reply, page


def sync(crawl, text, *words):
    (crawl.output.parent / "docsrag.toml").write_text(text)
    done = crawl.docsrag("sync", "--no-vectors", "--json", *words)
    return done.returncode, {result["name"]: result for result in json.loads(done.stdout)}


def test_docsrags_own_manual(crawl):
    done = crawl.docsrag("sync", "--project", ROOT / "docsrag.toml", "--no-vectors")
    assert done.returncode == 0 and done.stdout.split("\n")[1].split()[:2] == [
        "docsrag",
        "complete",
    ]
    assert crawl.search("which addresses does the guard refuse")[0].endswith("/docs/safety.md")
    assert crawl.json("list")[0]["description"] == "The manual of docsrag"


def test_corpora_run_at_once_and_one_that_fails_stops_no_other(serve, crawl, tmp_path):
    both = threading.Barrier(2, timeout=60)

    def answer(request):
        both.wait()
        return Reply(page("Home"))

    one, two = serve({"/": answer}), serve({"/": answer})
    write_files(tmp_path, {"old/a.md": "# A\n\nText."})
    crawl(path=tmp_path / "old", name="old")
    code, results = sync(
        crawl,
        f'[corpora.lost]\npath = "nowhere"\n[corpora.one]\nurls = ["{one.origin}"]\n[corpora.two]\nurls = "{two.origin}"',
    )
    statuses = {name: result["status"] for name, result in results.items()}
    assert statuses == {
        "lost": "failed",
        "one": "complete",
        "two": "complete",
        "old": "not in the file",
    }
    assert code == 1 and (crawl.output / "one/index.sqlite").exists()
    assert json_lines(crawl.output / "old/chunks.jsonl")


def test_the_corpus_follows_the_file(serve, crawl, tmp_path):
    site = serve(
        {"/a/": page("A", None, "1", "2"), **{p: page(p) for p in ("/a/1", "/a/2", "/b/")}}
    )
    a, b = f'"{site.origin}/a/"', f'"{site.origin}/b/"'

    def stored(keys, *words):
        assert sync(crawl, f"[corpora.site]\n{keys}", *words)[0] == 0
        return crawl.look().stored

    assert stored(f'urls = [{a}, {b}]\nexclude = ["/a/2"]\nmax_tokens = 100') == [
        "/a/",
        "/a/1",
        "/b/",
    ]
    assert stored(f"urls = [{a}]") == ["/a/", "/a/1", "/a/2"]
    assert crawl.look().run["options"]["max_tokens"] == 500
    assert stored(f'urls = [{a}]\ninclude = ["/a/?"]') == ["/a/1", "/a/2"]
    assert crawl.json("refresh", "site")["counts"]["corpus_pages"] == 2
    write_files(tmp_path, {"docs/x.md": "# X\n\nText."})
    assert stored('path = "docs"\nbase_url = "https://d.test/"') == ["/x.md"]
    assert stored(f"urls = [{b}]") == ["/b/"]


def test_a_start_url_that_fails_keeps_the_page_that_it_led_to(serve, crawl):
    site = serve(
        {
            "/a": Reply(status=301, headers={"Location": "/moved"}),
            **{f"/{p}": page(p) for p in ("moved", *"bcdefg")},
        }
    )

    def run(names):
        urls = json.dumps([f"{site.origin}/{name}" for name in names])
        sync(crawl, f'[corpora.site]\nmode = "single"\nurls = {urls}')
        return set(crawl.look().stored)

    assert "/moved" in run("abcdefg")
    redirect, site.pages["/a"] = site.pages["/a"], Reply(status=400)
    assert "/moved" in run("abcdef")
    site.pages["/a"] = redirect
    assert run("abcdef") == {"/moved", "/b", "/c", "/d", "/e", "/f"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[corpora.a]\npath = "d"\nbase-url = "x"',
            "corpus 'a': unknown key 'base-url'; did you mean 'base_url'?",
        ),
        (
            '[corpora.a]\nurls = "a.test"\nmode = "sitmap"',
            "corpus 'a': bad key 'mode': 'sitmap' is not one of",
        ),
        ('[corpora.a]\nurls = "a.test"\nref = "v1"', "the key 'ref' does not go with 'urls'"),
        ('[corpora.a]\nurls = "a.test"\npath = "d"', "each need their own corpus"),
        ('[corpora.a]\ndescription = "d"', "one of the keys urls, path and repo"),
        ('[corpora.a]\npath = "d"\nDOCSRAG_STORE = "x"', "belongs in the environment"),
        ('[corpora.a]\nrepo = "https://me:hunter2@a.test/x"', "has a secret in it"),
        ('[corpora.a@2]\npath = "d"', "needs quotes"),
        ('[corpora.python3.11]\npath = "d"', "needs quotes"),
        ('[corpora."../a"]\npath = "d"', "must be at most 100 letters"),
        ('[corpus.a]\npath = "d"', "did you mean 'corpora'?"),
        ("", "has no corpus"),
    ],
)
def test_a_mistake_gets_one_sentence(tmp_path, text, message):
    with pytest.raises(UsageProblem) as raised:
        read_project(write_files(tmp_path, {"docsrag.toml": text}) / "docsrag.toml")
    assert message in str(raised.value) and "hunter2" not in str(raised.value)


def test_paths_are_relative_to_the_file_however_it_was_saved(tmp_path):
    text = "\ufeff[corpora.a]\r\npath = 'docs\\en'\r\n".encode("utf-16")
    file = write_files(tmp_path, {"docsrag.toml": text[2:]}) / "docsrag.toml"
    assert read_project(file) == {"a": {"path": str(tmp_path / "docs/en")}}


def test_which_version_a_name_means():
    names = [
        "w@1.9",
        "w@1.10",
        "w@v2.0",
        "w@2.1.0",
        "w@2.1.0rc1",
        "w@20",
        "w@main",
        "wx",
        "x@1",
        "x",
    ]
    asked = {
        "w": "w@20",
        "w@1": "w@1.10",
        "w@2": "w@2.1.0",
        "w@2.0": "w@v2.0",
        "w@1.x": "w@1.10",
        "w@3": "",
        "x": "x",
    }
    assert {name: highest_match(name, names) for name in asked} == asked
    assert highest_of_each(names) == ["w@20", "wx", "x", "x@1"]


def test_versions_share_their_vectors_and_search_takes_the_highest(crawl, models, tmp_path):
    for version in ("1.9", "1.10"):
        write_files(
            tmp_path / version,
            {
                "same.md": "# Setup\n\nInstall it.",
                "own.md": f"---\nversion: own\n---\n# News\n\nNow {version}.",
            },
        )
    (tmp_path / "docsrag.toml").write_text(
        "".join(f'[corpora."w@{v}"]\npath = "{v}"\n' for v in ("1.9", "1.10"))
    )
    assert [result["counts"]["embedded"] for result in crawl.json("sync")] == [2, 1]

    def versions(*words):
        return {
            (hit["corpus"], hit["docsVersion"])
            for hit in crawl.json("search", "install", *words)["hits"]
        }

    assert versions("--all") == versions("--name", "w") == {("w@1.10", "1.10"), ("w@1.10", "own")}
    assert ("w@1.9", "1.9") in versions("--name", "w@1.9")


def test_two_versions_in_one_corpus_each_keep_their_pages(serve, crawl):
    pages = {
        f"/en/{v}/{name}": page(name or "Home", None, "a", "copy")
        for v in ("1.0", "2.0")
        for name in ("", "a")
    }
    site = serve(pages | {"/en/1.0/copy": pages["/en/1.0/a"], "/en/2.0/copy": pages["/en/1.0/a"]})
    result = crawl(f"{site.origin}/en/1.0/ {site.origin}/en/2.0/", dedupe="chunks")
    assert sorted(path_of(row["sourceUrl"]) for row in result.rows) == result.stored == list(pages)


def test_a_corpus_that_the_file_has_dropped_is_searched_only_by_its_exact_name(crawl, tmp_path):
    def sync(version):
        files = {f"{version}/a.md": f"# A\n\nRotate, as in {version}."}
        write_files(
            tmp_path, files | {"docsrag.toml": f'[corpora."lib@{version}"]\npath = "{version}"'}
        )
        crawl.json("sync", "--no-vectors")

    def answering(*names):
        return [hit["corpus"] for hit in crawl.json("search", "rotate", *names)["hits"]]

    sync(2)
    sync(1)
    assert answering() == answering("--all") == answering("--name", "lib") == ["lib@1"]
    assert answering("--name", "lib@2") == ["lib@2"]
    sync(2)
    assert answering() == ["lib@2"]
