"""What an operator is told: `status`, a quiet or repeating `sync`, and the feed of changes."""

import json
import subprocess
import threading

import pytest

from docsrag import api
from tests.crawling import BIN, replayed, wait_until, write_files
from tests.installed import install
from tests.projects import commit
from tests.servers import page


@pytest.fixture
def project(tmp_path):
    return write_files(
        tmp_path, {"docs/a.md": "# A\n\nText.", "docsrag.toml": '[corpora.site]\npath = "docs"\n'}
    )


def test_a_bad_night_is_told_and_does_not_vanish(crawl, project):
    good = crawl.docsrag("sync", "--quiet", "--no-vectors")
    assert (good.returncode, good.stdout, good.stderr) == (0, "", "")
    (project / "docs").rename(project / "away")
    bad = crawl.docsrag("sync", "--quiet", "--no-vectors")
    assert bad.returncode == 1 and "Cannot read" in bad.stdout
    assert crawl.docsrag("status").returncode == 1
    assert "This run failed: Cannot read" in crawl.docsrag("diff", "site").stdout
    (project / "away").rename(project / "docs")
    crawl.json("sync", "--no-vectors")
    (site,) = crawl.json("status")
    assert [run["status"] for run in site["runs"]] == ["complete", "failed", "complete"]
    assert (
        site["bytes"] > 1000
        and "site last failed just now: Cannot" in crawl.docsrag("status").stdout
    )


def test_a_source_that_never_synced_is_listed_until_it_is_dropped(crawl, project):
    earlier = (project / "docsrag.toml").read_text()
    write_files(project, {"docsrag.toml": f'{earlier}[corpora.lib]\npackage = "npm:absent"'})
    crawl.docsrag("sync", "--no-vectors")
    done = crawl.docsrag("status", "--json")
    assert (
        done.returncode == 1
        and "not installed" in json.loads(done.stdout)[0]["last_failure"]["problem"]
    )
    write_files(project, {"docsrag.toml": earlier})
    crawl.json("sync", "--no-vectors")
    assert [corpus["name"] for corpus in crawl.json("status")] == ["site"]


def test_sync_goes_on_by_itself_also_after_a_mistake_in_the_file(crawl, project):
    assert crawl.docsrag("sync", "--every", "24").returncode == 2
    command = [BIN / "docsrag", "sync", "--quiet", "--no-vectors", "--every", "0.1s"]
    with subprocess.Popen(
        command, cwd=project, env=crawl.environment(), stderr=subprocess.PIPE
    ) as sync:
        try:
            wait_until((crawl.folder / "index.sqlite").exists)
            good = (project / "docsrag.toml").read_text()
            write_files(project, {"docsrag.toml": "[corpora"})
            assert b"docsrag.toml" in sync.stderr.readline()
            write_files(project, {"docs/b.md": "# B\n\nNew.", "docsrag.toml": good})
            wait_until(lambda: b"New." in (crawl.folder / "chunks.jsonl").read_bytes())
        finally:
            sync.terminate()


def test_corpora_on_one_host_take_turns(crawl, serve, tmp_path):
    both = threading.Barrier(2)

    def answer(request):
        with pytest.raises(threading.BrokenBarrierError):
            both.wait(2)
        return page("Home")

    site = serve({"/a/": answer, "/b/": answer})
    tables = "".join(f'[corpora.{name}]\nurls = ["{site.origin}/{name}/"]\n' for name in "ab")
    write_files(tmp_path, {"docsrag.toml": tables})
    assert [result["status"] for result in crawl.json("sync", "--no-vectors")] == ["complete"] * 2
    assert both.broken


def test_changes_gives_the_run_to_go_on_from_and_raises_where_runs_are_gone(crawl, project):
    def run_with(files):
        crawl(path=write_files(project / "docs", files), DOCSRAG_KEEP_RUNS=1)

    def changes(since):
        return api.changes("site", since=since, output_dir=crawl.output)

    run_with({})
    first = changes("")
    run_with({"b.md": "B."})
    second = changes(first.run)
    assert (len(first), len(second), changes(second.run)) == (1, 1, [])
    run_with({})
    for too_early in ("", first.run):
        with pytest.raises(api.UsageProblem, match="Start again"):
            changes(too_early)


def test_a_corpus_is_renamed_by_its_folder(crawl, project, models):
    crawl.json("sync")
    crawl.folder.rename(crawl.output / "team")
    assert crawl.json("refresh", "team")["counts"]["converted"] == 0
    assert crawl.json("index", "team")["embedded"] == 0
    assert crawl.json("search", "text", "--mode", "dense")["hits"][0]["corpus"] == "team"


def test_sync_starts_no_crawler_for_what_is_known_to_be_current(crawl, tmp_path):
    def sync(more=""):
        tables = f'[corpora.site]\nrepo = "./lib"\n{more}\n[corpora.kiln]\npackage = "pypi:kiln"'
        write_files(tmp_path, {"docsrag.toml": tables})
        assert not any(result["problems"] for result in crawl.json("sync", "--no-vectors"))
        runs = (max(crawl.output.glob(f"{name}/runs/*/run.json")) for name in ("site", "kiln"))
        return [not json.loads(run.read_text()).get("source_unchanged") for run in runs]

    commit(tmp_path / "lib", {"a.md": "# A\n\nOld."})
    install(tmp_path, "kiln", "1.0", {"kiln.py": "def fire(): ..."})
    assert sync() == [True, True]
    assert sync() == sync() == [False, False] and not crawl.look().changes
    commit(tmp_path / "lib", {"a.md": "# A\n\nNew."})
    assert sync() == [True, False]
    install(tmp_path, "kiln", "1.1", {"kiln.py": "def fire(): ..."})
    assert sync("max_tokens = 200") == [True, True]
    (crawl.folder / "chunks.jsonl").unlink()
    assert sync("max_tokens = 200") == [True, False]
    assert crawl.look().chunks == replayed(crawl.look())
