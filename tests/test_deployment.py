import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from scrapy_spider_metadata import get_spider_metadata

from docsrag.options.arguments import Arguments
from docsrag.spiders.docs import DocsSpider
from tests.crawling import BIN, ROOT, json_lines, wait_until
from tests.nodes import Scrapyd, copy_of_project
from tests.servers import Reply, page

PATHS = [f"/p{n}" for n in range(12)]


def identities(rows):
    return sorted((row["chunkId"], row["sha256Hash"]) for row in rows)


def rows_in(items):
    return [json.loads(line) for line in items.splitlines()]


@pytest.fixture
def site(serve):
    """Its last page answers only while `site.open` is set."""
    site = serve({"/": page("Home", None, *PATHS)} | {path: page(path) for path in PATHS})
    site.open = threading.Event()
    site.open.set()
    site.pages["/p11"] = lambda _: site.open.wait(60) and page("Last")
    return site


@pytest.fixture
def nodes(site, crawl, postgres, tmp_path):
    crawl.variables["DOCSRAG_STATE_URL"] = postgres
    started = [Scrapyd(tmp_path / f"node{n}", crawl.environment()) for n in range(2)]
    yield started
    for node in started:
        node.stop()


def on_cloud(crawl, folder, **arguments):
    """The lines that the platform's own entry point sends to it, by kind."""
    folder.mkdir()
    os.mkfifo(pipe := folder / "pipe")
    job = {"key": "1/2/3", "auth": "x", "spider": "docs", "spider_args": arguments}
    env = crawl.environment(
        SHUB_FIFO_PATH=str(pipe),
        SHUB_JOB_DATA=json.dumps(job),
        SCRAPY_SETTINGS_MODULE="docsrag.settings",
    )
    with subprocess.Popen(
        [BIN / "start-crawl"], cwd=folder, env=env | {"DOCSRAG_OUTPUT_DIR": str(folder)}
    ):
        lines = pipe.read_text().splitlines()
    assert max(map(len, lines)) < 2**20
    return {
        kind: [json.loads(line[4:]) for line in lines if line[:3] == kind]
        for kind in ("ITM", "FIN")
    }


def test_every_argument_is_described_to_the_platform():
    described = get_spider_metadata(DocsSpider, normalize=True)["param_schema"]["properties"]
    assert (
        described.keys() == Arguments.model_fields.keys() and described["urls"]["type"] == "string"
    )
    assert all(field["description"] for field in described.values())


def test_scrapy_cloud_installs_the_tested_versions():
    core, cloud = (
        (ROOT / name).read_text().splitlines()[1:]
        for name in ("requirements.txt", "deploy/cloud-requirements.txt")
    )
    assert cloud[: len(core)] == core


def test_scrapy_cloud_gets_the_same_rows_within_its_item_limit(site, crawl, tmp_path):
    sent = on_cloud(crawl, tmp_path / "job", urls=site.origin)
    assert identities(sent["ITM"]) == identities(crawl(site.origin).rows)
    assert sent["FIN"] == [{"outcome": "finished"}]
    site.pages = {"/": page("Huge", "<pre>" + "漢字の行\n" * 60_000 + "</pre>")}
    parts = on_cloud(crawl, tmp_path / "huge", urls=site.origin)["ITM"]
    assert "".join(part["markdownChunk"] for part in parts) == crawl(site.origin, name="huge").text(
        "/"
    )
    site.pages = {}
    assert on_cloud(crawl, tmp_path / "dead", urls=site.origin)["FIN"] == [{"outcome": "failed"}]


@pytest.mark.service
def test_scrapy_cloud_refreshes_through_shared_state(site, crawl, postgres, tmp_path):
    crawl.variables["DOCSRAG_STATE_URL"] = postgres
    first = on_cloud(crawl, tmp_path / "one", urls=site.origin, name="site")
    site.hits.clear()
    assert len(first["ITM"]) == 13
    second = on_cloud(crawl, tmp_path / "two", name="site")
    assert sorted(map(str, second["ITM"])) == sorted(map(str, first["ITM"]))
    assert not site.paths(200)


@pytest.mark.service
def test_scrapyd_jobs_finish_fail_and_flush_when_cancelled(site, crawl, nodes):
    node = nodes[0]
    items, log = node.finished(node.schedule(urls=site.origin, corpus="whole"))
    assert identities(rows_in(items)) == identities(crawl(site.origin).rows)
    assert (
        "'docsrag/status': 'complete'" in log
        and (node.folder / "output/whole/report.html").exists()
    )
    _, log = node.finished(node.schedule(urls=f"{site.origin}/dead"))
    assert "'finish_reason': 'failed'" in log and "'docsrag/status': 'failed'" in log
    site.open.clear()
    job = node.schedule(urls=site.origin, corpus="cut")
    wait_until(lambda: ("cut", 12) in [(one["name"], one["pages"]) for one in crawl.json("list")])
    node.call("cancel", [("project", "docsrag"), ("job", job)], post=True)
    items, log = node.finished(job)
    assert len(rows_in(items)) == 12 and "'docsrag/status': 'interrupted'" in log


@pytest.mark.service
def test_a_job_killed_on_one_node_is_finished_on_another(site, crawl, nodes):
    local = crawl(site.origin, name="local").rows
    site.open.clear()
    job = nodes[0].schedule(urls=site.origin, corpus="site")
    wait_until(lambda: [corpus["pages"] for corpus in crawl.json("list")] == [13, 12])
    assert "Another run" in crawl(site.origin).output
    os.kill(nodes[0].job(job, "running")["pid"], signal.SIGKILL)
    wait_until(lambda: nodes[0].job(job, "finished"))
    site.open.set()
    items, log = nodes[1].finished(nodes[1].schedule(corpus="site"))
    assert identities(rows_in(items)) == identities(local) and "'docsrag/converted': 1," in log
    crawl.json("export", "site")
    exported = crawl.look()
    changes = [change for run in exported.runs for change in json_lines(run / "changes.jsonl")]
    assert identities(exported.chunks) == identities(changes) == identities(local)


@pytest.mark.service
def test_refresh_hands_corpora_to_the_nodes_and_reports_each(site, crawl, nodes):
    for n in range(4):
        crawl(f"{site.origin}/p{n}", name=f"c{n}")
    site.pages |= {"/p0": page("Edited"), "/p1": Reply(status=401)}
    done = crawl.docsrag(
        "refresh", "--all", "--json", "--scrapyd", ",".join(node.url for node in nodes)
    )
    outcomes = {outcome["name"]: outcome for outcome in rows_in(done.stdout)}
    assert [outcomes[f"c{n}"]["status"] for n in range(4)] == [
        "complete",
        "failed",
        "complete",
        "complete",
    ]
    assert outcomes["c0"]["counts"]["changed"] == 1 and done.returncode == 1
    assert {outcome["node"] for outcome in outcomes.values()} == {node.url for node in nodes}


def test_a_feed_to_s3(site, serve, crawl):
    objects = {}

    def put(request):
        objects[request.path] = request.rfile.read(int(request.headers["Content-Length"]))
        return Reply(status=200 if "Credential=id/" in request.headers["Authorization"] else 403)

    keys = {
        "AWS_ENDPOINT_URL": serve({"*": put}).origin,
        "AWS_SECRET_ACCESS_KEY": "hunter2",
        "AWS_REGION_NAME": "us-east-1",
    }
    result = crawl(site.origin, "-O", "s3://docs/rows.jsonl", AWS_ACCESS_KEY_ID="id", **keys)
    assert rows_in(objects["/docs/rows.jsonl"].decode()) == result.rows and result.code == 0
    refused = crawl.start(
        site.origin, "-O", "s3://docs/rows.jsonl", AWS_ACCESS_KEY_ID="other", **keys
    )
    assert "Cannot write the feed" in refused.communicate()[0] and refused.returncode == 1


def interpreter(version):
    found = [
        *sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python")),
        shutil.which(f"python{version}"),
    ]
    return found[0] or pytest.fail(f"Python {version} is not installed")


@pytest.mark.service
@pytest.mark.parametrize(("version", "source"), [("3.11", "wheel"), ("3.13", "git")])
def test_an_installed_copy_runs_the_main_job(site, crawl, tmp_path, version, source):
    def run(*command, cwd=tmp_path, **options):
        subprocess.run(command, cwd=cwd, check=True, capture_output=True, **options)

    project, bin = copy_of_project(tmp_path / "project"), tmp_path / "env/bin"
    run(interpreter(version), "-m", "venv", "env")
    if source == "wheel":
        run(bin / "pip", "wheel", "--no-deps", project)
        package = next(tmp_path.glob("docsrag-*.whl"))
    else:
        run(
            "sh",
            "-c",
            "git init && git add . && git -c user.name=t -c user.email=t@t commit -m t",
            cwd=project,
        )
        package = f"git+{project.as_uri()}"
    run(bin / "pip", "install", "-c", ROOT / "requirements.txt", package)
    shutil.rmtree(project)
    run(bin / "docsrag", "crawl", site.origin, "--name", "site", env=crawl.environment())
    assert len(crawl.look().stored) == 13 and (crawl.folder / "report.html").exists()
    run(bin / "docsrag", "search", "last", env=crawl.environment())


@pytest.mark.service
def test_the_documented_scrapyd_steps_work_in_a_fresh_environment(site, crawl, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "fresh"], check=True)
    programs, source = tmp_path / "fresh/bin", copy_of_project(tmp_path / "source")
    install = ["install", "--quiet", "--no-compile", "-c", ROOT / "requirements.txt", ".[scrapyd]"]
    subprocess.run([programs / "pip", *install], cwd=source, check=True)
    node = Scrapyd(tmp_path / "node", crawl.environment(), programs=programs)
    try:
        items, _ = node.finished(node.schedule(urls=site.origin, corpus="site"))
    finally:
        node.stop()
    assert len(rows_in(items)) == 13
