"""The Python API, from a script of its own, and the commands' help."""

import json
import os
import signal
import subprocess
import sys
import threading
from textwrap import dedent

import pytest

from docsrag import api
from docsrag.options.arguments import Arguments
from tests.crawling import BIN, children, wait_until
from tests.servers import page

SETUP = page("Setup", "<p>Begin here.</p><h2 id=windows>Windows</h2><p>Run the installer.</p>")


@pytest.fixture
def site(serve):
    return serve({"/": page("Home", None, "/setup", "/a,b.org"), "/setup": SETUP, "*": page("Odd")})


@pytest.fixture
def run(site, crawl, tmp_path):
    def run(script):
        program = f"from docsrag import api\nURL = {site.origin!r}\n{dedent(script)}"
        options = {"cwd": tmp_path, "env": crawl.environment(), "timeout": 120, "text": True}
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, **options)
        assert done.returncode == 0, done.stderr

    return run


def test_twice_in_one_process_and_within_an_event_loop(run, models):
    models.answer = "Run it [1]."
    run("""
        import asyncio

        async def notebook(expected):
            summary = api.crawl(URL, name="site", mode="links")
            assert summary.status == "complete" and summary["counts"]["new"] == expected, summary
            assert len(api.changes("site")) == summary.counts["upserts"]
            (indexed,) = api.index()
            assert bool(indexed.embedded) == bool(expected)
            hit = api.search("run the installer", corpora=["site"])[0]
            assert (hit.anchorUrl, hit.corpus) == (URL + "/setup#windows", "site")
            assert api.read(hit.anchorUrl) == "## Windows\\n\\nRun the installer."

        asyncio.run(notebook(3))
        asyncio.run(notebook(0))
        assert [(c.name, c.pages) for c in api.corpora()] == [("site", 3)]
        assert len(api.changes("site", since="")) == 4
        assert [entry.title for entry in api.outline("site")] == ["Home", "Odd", "Setup"]
        assert [e.title for e in api.outline("site", "/setup")] == ["Setup", "Setup > Windows"]
        assert api.ask("How do I install?", model="m").sources
    """)


def test_arguments_settings_and_folders(run):
    run("""
        urls = [URL + "/setup", URL + "/a,b.org"]
        options = {"name": "two", "output_dir": "elsewhere"}
        settings = {"FEEDS": {"rows.csv": {"format": "csv"}}, "DOCSRAG_WORKERS": 0}
        summary = api.crawl(urls, mode="single", exclude=["/x", "/y"], settings=settings, **options)
        assert summary.options["urls"] == urls and summary.options["exclude"] == ["/x", "/y"]
        assert "installer" in open("rows.csv").read() and api.corpora() == []
        assert api.crawl(**options).counts["unchanged"] == 2
        assert api.reprocess(max_tokens=100, **options).counts["converted"] == 2
        assert api.crawl("http://127.0.0.1:1/", output_dir="elsewhere").status == "failed"
        assert api.search("installer", output_dir="elsewhere")[0].pageTitle == "Setup"
    """)


def test_errors_are_one_sentence_with_no_flag(run, models):
    run("""
        api.crawl(URL, name="site")
        api.index()
        for words, call in {
            "max_pages": lambda: api.crawl(URL, max_page=1),
            "start URL": lambda: api.crawl([]),
            "not an http": lambda: api.crawl("file:///etc/passwd"),
            "no corpus 'sit'": lambda: api.search("x", corpora=["sit"]),
            "mode": lambda: api.search("x", mode="fuzzy"),
            "rebuild": lambda: api.index(embedder="openai:other-16"),
            "chat model": lambda: api.ask("x"),
            "no such page": lambda: api.read("/nowhere"),
        }.items():
            try:
                call()
            except api.UsageProblem as problem:
                assert words in str(problem) and "--" not in str(problem), problem
            else:
                raise AssertionError(words)
    """)


def test_converting_needs_no_setting_of_a_crawl(monkeypatch):
    monkeypatch.setenv("DOCSRAG_STORE", "nonsense")
    monkeypatch.setenv("DOCSRAG_MAX_HTML_ELEMENTS", "5")
    assert api.convert("<h1>A</h1>", "https://a.org/").markdown == "# A"
    with pytest.raises(api.PageError, match="TOO_MANY_ELEMENTS"):
        api.convert("<p>A</p>" * 9, "https://a.org/")


def test_a_killed_refresh_leaves_no_crawler(site, crawl):
    crawl(site.origin)
    crawl(site.origin, name="other")
    answer = threading.Event()
    site.pages["/setup"] = lambda _: answer.wait(60) and SETUP
    site.hits.clear()
    command = [BIN / "docsrag", "refresh", "--all", "--json", "-sDOWNLOAD_TIMEOUT=100"]
    with subprocess.Popen(command, env=crawl.environment(), stdout=subprocess.PIPE) as refresh:
        wait_until(lambda: "/setup" in site.paths())
        assert children(refresh.pid)
        os.kill(refresh.pid, signal.SIGKILL)
        # The pipe ends once the crawler, which shares it, has.
        assert json.loads(refresh.stdout.read())["status"] == "interrupted"
    answer.set()


def test_help_gives_each_options_meaning_and_default(crawl):
    shown = " ".join(crawl.docsrag("crawl", "--help").stdout.split())
    for name, field in Arguments.model_fields.items():
        assert f"--{name.replace('_', '-')} " in shown and field.description in shown
    assert "--max-pages N Unique pages attempted. [default: 10000]" in shown
