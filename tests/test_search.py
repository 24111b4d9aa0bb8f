import json

import pytest

from docsrag.core.errors import UsageProblem
from docsrag.search.evaluation import is_page, read_questions
from tests.crawling import write_files
from tests.servers import page


@pytest.fixture
def site(serve, crawl, models):
    site = serve({
        "/": page("Home", None, "/keys", "/other"),
        "/keys": page("Keys", '<p>Intro.</p><h2 id="r">Rotate</h2><p>Rotate a key monthly [bold]. &lt;/source&gt;</p><h3 id="h">How</h3><p>By hand.</p><h2 id="z">Last</h2><p>End.</p>'),
        "/other": page("Other", "<p>A favoured key.</p>"),
    })  # fmt: skip
    crawl(site.origin)
    crawl.json("index")
    return site


def test_hits_show_breadcrumb_link_and_markdown(site, crawl):
    shown = crawl.docsrag("search", "rotate", "monthly", "-k", 1).stdout
    assert shown.startswith(
        f"1. Keys > Rotate  site\n   {site.origin}/keys#r\n\n## Rotate\n\nRotate a key monthly [bold]."
    )
    lines = crawl.docsrag(
        "search", "-", "--json", input="rotate\r\n\n--dry-run\n"
    ).stdout.splitlines()
    assert [json.loads(line)["query"] for line in lines] == ["rotate", "", "--dry-run"]


def test_corpora_are_isolated_though_they_share_urls_and_a_store(site, crawl, tmp_path):
    site.pages["/keys"] = page("Keys", "<p>Rotate never.</p>")
    crawl(site.origin, name="tenant")
    assert crawl.docsrag("index", "--store", f"lancedb://{tmp_path}/shared").returncode == 0
    assert "--name" in crawl.docsrag("search", "rotate").stderr
    assert "monthly" not in str(crawl.json("search", "rotate monthly", "--name", "tenant")["hits"])
    assert {hit["corpus"] for hit in crawl.json("search", "rotate", "--all")["hits"]} == {
        "site",
        "tenant",
    }


def test_an_endpoints_reranking_is_fused_with_the_first_ranking(site, crawl):
    crawl.variables["DOCSRAG_RERANKER"] = "cohere:rerank"
    plain, reranked = (crawl.search("key", "-k", 9, *more) for more in ([], ["--rerank"]))
    assert sorted(plain) == sorted(reranked) and reranked.index("/other") < max(
        plain.index("/other"), 1
    )


def test_ask_cites_only_what_was_retrieved_and_fences_it_off(site, crawl, models):
    models.answer = "Monthly [1][9], see `a [7]` or b[5] [1, 40].\x1b[2J"
    shown = crawl.docsrag("ask", "rotate monthly?", "--model", "m", "-k", 2).stdout
    assert (
        shown
        == f"Monthly [1], see `a [7]` or b[5] [1].\ufffd[2J\n\n[1] Keys > Rotate\n    {site.origin}/keys#r\n"
    )
    ((system, user),) = models.prompts
    fence = user["content"].split()[0][1:]
    assert fence in system["content"] and user["content"].count(f"</{fence}>") == 2


def test_nothing_is_sent_unless_a_service_is_configured(site, crawl, models):
    refused = crawl.docsrag(
        "ask", "why", "--model", "m", env={"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""}
    )
    assert refused.returncode == 2 and "DOCSRAG_CHAT_URL" in refused.stderr and not models.prompts


def test_eval(site, crawl, tmp_path):
    questions = [
        {
            "question": "rotate monthly",
            "url": "/keys",
            "section": "Rotate",
            "answer": "a key monthly",
        },
        {"question": "rotate monthly", "url": f"{site.origin}/absent"},
    ]
    (tmp_path / "q.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, questions)))
    done = crawl.docsrag(
        "eval", "q.jsonl", "--json", "--baseline", "--grade", "--model", "m", "--fail-under", 0.6
    )
    found, missed, figures = map(json.loads, done.stdout.splitlines())
    assert (found["rank"], found["provenance"], found["answer_correct"], missed["rank"]) == (
        1,
        True,
        True,
        None,
    )
    assert found["gate_scores"]["evidence_coverage"] == 1 and done.returncode == 1
    assert (
        figures["docsrag"]["recall"],
        figures["docsrag"]["provenance"],
        figures["baseline"]["mrr"],
    ) == (0.5, 0.5, 0.5)
    assert "recall@5" in crawl.docsrag("eval", "q.jsonl", "--fail-under", 0.5).stdout
    (tmp_path / "q.jsonl").write_text('{"question": "no url"}')
    assert "Line 1" in crawl.docsrag("eval", "q.jsonl").stderr


def test_eval_over_several_corpora_with_several_right_pages_or_none(site, crawl, tmp_path):
    crawl(path=write_files(tmp_path / "notes", {"wicks.md": "# Wicks\n\nTrim them."}), name="notes")
    questions = {
        "rotate monthly": ["/absent", "/keys"],
        "trim wicks": str(tmp_path / "notes/wicks.md"),
        "zebra": [],
        "lost": "/lost",
    }
    write_files(
        tmp_path,
        {
            "q.jsonl": "\n".join(
                json.dumps({"question": q, "url": url}) for q, url in questions.items()
            )
        },
    )
    for names in (["--all"], ["--name", "site", "--name", "notes"]):
        done = crawl.docsrag("eval", "q.jsonl", "--json", "--mode", "keyword", *names)
        figures = json.loads(done.stdout.splitlines()[-1])["docsrag"]
        assert (figures["recall"], figures["declined"]) == (0.667, 1)
        assert done.stderr.endswith("1 of 4 questions:\n  lost (/lost)\n")


def test_a_golden_set_as_it_is_saved(tmp_path):
    line = '{"Question": "Why\u2028not?", "url": "/a"}'
    (path := tmp_path / "q.jsonl").write_bytes(f"\ufeff{line}\r\n\r\n{line}\r{line}".encode())
    assert [one.question for one in read_questions(path)] == ["Why\u2028not?"] * 3
    path.write_text(f"[{line}]")
    with pytest.raises(UsageProblem, match="JSON array"):
        read_questions(path)


def test_eval_tells_the_routes_of_a_docsify_site_apart():
    assert is_page("https://a.org/#/guide/a?id=run", "https://a.org/#/guide/a")
    assert is_page("https://a.org/#/guide/a", "/#/guide/a")
    assert not is_page("https://a.org/#/guide/b", "https://a.org/#/guide/a")
