import shutil
import subprocess

import pytest

from docsrag.search.text import WINDOW, passages
from tests.crawling import BIN
from tests.servers import Reply, page, sitemap


def sections(*texts):
    return "".join(f"<h2>S{n}</h2><p>{text}</p>" for n, text in enumerate(texts))


def counts(result):
    return result["embedded"], result["written"], result["deleted"]


@pytest.fixture
def site(serve):
    paths = [f"/p{n}" for n in range(24)]
    pages = {path: page(path, f"<p>Topic word{n}x.</p>") for n, path in enumerate(paths)}
    return serve(pages | {"/": page("Home", sections(*"abcde")), "/sitemap.xml": sitemap(*paths)})


def urls_in(pinecone):
    return {
        r["metadata"].get("url", "manifest")
        for held in pinecone.namespaces.values()
        for r in held.values()
    } - {"manifest"}


def test_only_what_changed_is_embedded_and_written(site, crawl, models, pinecone):
    crawl(site.origin)
    assert counts(crawl.json("index", "--store", pinecone.url)) == (29, 29, 0)
    writes = pinecone.writes
    assert counts(crawl.json("index")) == (0, 0, 0) and pinecone.writes == writes
    site.pages |= {"/": page("Home", sections(*"abXde")), "/p23": Reply(status=404)}
    crawl(site.origin)
    assert counts(crawl.json("index")) == (1, 1, 1) and models.embedded[-1] == "Home > S2\nS2\nX"
    assert len(urls_in(pinecone)) == 24 and len(models.embedded) == len(set(models.embedded))


def test_a_stores_error_fails_the_run_and_the_next_repairs_it(site, crawl, models, pinecone):
    crawl(site.origin)
    pinecone.upsert_faults = [False] + [True] * 20
    failed = crawl.docsrag("index", "--store", pinecone.url)
    assert failed.returncode == 1 and "failed" in failed.stderr and not urls_in(pinecone)
    assert crawl.search("word3x")[0] == "/p3"  # by keywords
    pinecone.upsert_faults = []
    assert counts(crawl.json("index")) == (0, 29, 0)
    held = next(held for held in pinecone.namespaces.values() if held)
    del held[min(held)]
    assert counts(crawl.json("index")) == (0, 1, 0)


def test_batches_shrink_to_what_the_endpoint_takes_and_rate_limits_are_retried(
    serve, crawl, models
):
    texts = (
        " ".join(f"w{n}x{m}" for m in range(150)) + ' <a href="/secret-target">link</a>'
        for n in range(50)
    )
    crawl(serve({"/": page("Long", sections(*texts))}).origin, mode="single")
    models.max_characters, models.faults = 10_000, [429, 429, 0, 503]
    result = crawl.json("index")
    assert result["chunks"] == 50 and result["written"] == len(models.embedded) > 50
    assert not any("secret" in text for text in models.embedded)
    assert crawl.search("secret-target", "--mode", "keyword") == []


def test_an_interrupted_run_resumes(serve, crawl, models):
    crawl(serve({"/": page("Many", sections(*range(100)))}).origin)
    models.faults = [0, 401]
    assert crawl.docsrag("index").returncode == 1
    assert crawl.json("index")["embedded"] == 36 and len(models.embedded) == 100


def test_a_change_of_model_is_refused_before_any_write(site, crawl, models):
    crawl(site.origin)
    crawl.json("index", "--embedder", "openai:a-8")
    for other in ("openai:b-16", "openai:c-8"):
        refused = crawl.docsrag("index", "--embedder", other)
        assert refused.returncode == 2 and f"--embedder {other} --rebuild" in refused.stderr
    assert len(models.embedded) == 29
    assert crawl.json("index", "--embedder", "openai:b-16", "--rebuild")["written"] == 29


def test_a_capped_run_from_an_empty_folder_erases_nothing(site, crawl, models, pinecone):
    crawl(site.origin)
    crawl.json("index", "--store", pinecone.url)
    shutil.rmtree(crawl.output)
    crawl(site.origin, max_pages=2)
    assert crawl.json("index", "--store", pinecone.url)["embedded"] == 0
    assert len(urls_in(pinecone)) == 25


def test_the_crawl_syncs_and_refreshes_through_the_store_alone(site, crawl, models, pinecone):
    first = crawl(site.origin, DOCSRAG_STORE=pinecone.url)
    assert first.code == 0 and len(urls_in(pinecone)) == 25 and crawl.search("word3x")[0] == "/p3"
    shutil.rmtree(crawl.output)
    site.pages |= {"/p1": page("New"), "/p2": Reply(status=404), "/sitemap.xml": sitemap("/p1")}
    figures = crawl(site.origin, DOCSRAG_STORE=pinecone.url).run["counts"]
    assert (figures["embedded"], figures["removed"], len(urls_in(pinecone))) == (1, 1, 24)
    site.pages["/p3"], pinecone.upsert_faults = page("Newer"), [True] * 20
    failed = crawl(site.origin, DOCSRAG_STORE=pinecone.url)
    assert (failed.code, failed.run["status"]) == (1, "failed")


def test_a_shared_section_is_still_found_when_one_of_its_pages_goes(serve, crawl, models):
    shared = "<h2>Auth</h2><p>Use a token.</p>"
    site = serve(
        {"/": page("Home", None, "/a", "/b"), "/a": page("A", shared), "/b": page("B", shared)}
    )
    crawl(site.origin)
    crawl.json("index")
    del site.pages["/a"]
    crawl(site.origin)
    crawl.json("index")
    assert crawl.search("token", "--mode", "dense", "-k", 1) == ["/b"]


def test_passages_cover_a_long_chunk():
    words = [f"word{chr(97 + n % 26)}" for n in range(1000)]
    found = passages(
        {"sectionBreadcrumb": "A > B", "markdownChunk": "Section: A > B\n\n" + " ".join(words)}
    )
    assert [word for text in found for word in text.split()[3:]] == words
    assert all(text.startswith("A > B\n") and len(text.split()) <= WINDOW + 3 for text in found)


def test_a_missing_extra_gives_the_install_command(site, crawl, tmp_path):
    crawl(site.origin)
    (tmp_path / "lancedb.py").write_text("raise ImportError")
    env = {"PYTHONPATH": f"{tmp_path}:{crawl.environment()['PYTHONPATH']}"}
    options = {"env": crawl.environment(**env), "capture_output": True, "text": True}
    refused = subprocess.run([BIN / "docsrag", "index"], **options)
    assert refused.returncode == 2 and 'pip install ".[vectors]"' in refused.stderr
    assert subprocess.run([BIN / "docsrag", "index", "--no-vectors"], **options).returncode == 0


@pytest.mark.service
def test_the_real_models(serve, crawl, real_models):
    log = "\n".join(f"x{n} = compute({n})" for n in range(400))
    site = serve({
        "/": page("Inhalt", None, "/a", "/b", "/c", lang="de"),
        "/a": page("Billing", "<p>Invoices are sent monthly.</p>", lang="de"),
        "/b": page("Sample", f"<pre>{log}\n# Feed the kitten twice a day and give it fresh water.</pre>", lang="de"),
        "/c": page("Weather", "<p>Storms are common in autumn.</p>", lang="de"),
    })  # fmt: skip
    crawl(site.origin)
    assert "multilingual" in crawl.docsrag("index").stderr
    assert crawl.search("caring for a cat", "--mode", "dense")[0] == "/b"
    assert crawl.search("when do I have to pay", "--rerank")[0] == "/a"


def test_a_corpus_leaves_a_store_only_when_asked(site, crawl, models, tmp_path):
    crawl(site.origin)
    crawl.json("index", "--store", store := f"lancedb://{tmp_path}/store")
    assert f"remove site --store {store}" in crawl.docsrag("remove", "site").stderr
    assert crawl.docsrag("search", "home", "--store", store).returncode == 0
    crawl.json("remove", "site", "--store", store)
    assert crawl.docsrag("search", "home", "--store", store).returncode == 2
