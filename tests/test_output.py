import csv
import json
import os
import pty
import signal
import socket
import subprocess
from contextlib import suppress

import openpyxl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from docsrag.corpus.files.writing import file_names
from docsrag.settings import ITEM_PIPELINES
from tests.crawling import BIN, children, json_lines, wait_until
from tests.servers import Reply, page, sitemap

FIELDS = """sourceUrl status pageTitle sectionBreadcrumb chunkIndex totalChunksInPage estimatedTokens
programmingLanguages hasCodeBlock sha256Hash markdownChunk scrapedAt errorMessage chunkId anchorUrl
sectionPath language docsVersion conversionVersion extractionStrategy validationPassed flags metadata"""
GUIDE = '<p>Start.</p><h2 id="set up">Setup</h2><pre><code class="language-sh">make</code></pre>'


def test_rows_and_the_corpus_folder(serve, crawl):
    head = '<meta name="author" content="A: &quot;B&quot;">'
    site = serve({"/": page("Actors", "", "/guide/"), "/guide/": page("Guide", GUIDE, head=head)})
    result = crawl(site.origin, DOCSRAG_WORKERS=2)
    actors, _, setup = result.rows
    assert list(actors) == FIELDS.split()
    assert (actors["markdownChunk"], actors["estimatedTokens"]) == (
        "Section: Actors\n\n# Actors",
        7,
    )
    assert (
        actors["sha256Hash"] == "1ec5f5c8238a17d977b59cd8fb089b5bd107a1346dce10cb02303c6ad22b60ce"
    )
    expected = {
        "sectionBreadcrumb": "Guide > Setup",
        "sectionPath": "H1: Guide > H2: Setup",
        "anchorUrl": f"{site.origin}/guide/#set%20up",
        "programmingLanguages": ["sh"],
        "hasCodeBlock": True,
        "chunkIndex": 1,
        "totalChunksInPage": 2,
        "language": "en",
    }
    assert {name: setup[name] for name in expected} == expected
    assert result.chunks == result.rows
    _, front, text = (result.folder / "pages/guide.md").read_text().split("---\n")
    assert yaml.safe_load(front) == {
        "source": f"{site.origin}/guide/",
        "title": "Guide",
        "author": 'A: "B"',
    }
    assert text == "\n# Guide\n\nStart.\n\n## Setup\n\n```sh\nmake\n```\n"
    assert (result.run["status"], result.outcomes["/guide/"]["outcome"]) == ("complete", "new")


def test_two_runs_into_empty_folders_give_the_same_rows(serve, crawl):
    paths = [f"/{n}" for n in range(40)]
    site = serve(
        {"/": page("Home", None, *paths)} | {p: page(f"P{int(p[1:]) // 2}") for p in paths}
    )
    one, other = (crawl(site.origin, name=name, DOCSRAG_WORKERS=2).rows for name in "ab")
    assert [row | {"scrapedAt": ""} for row in one] == [row | {"scrapedAt": ""} for row in other]
    assert len(one) == 21


def test_a_dead_page_an_empty_page_and_an_unreachable_host_give_one_row_each(serve, crawl):
    site = serve({"/ok": page("Fine"), "/empty": "<html><body></body></html>"})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        closed = f"127.0.0.1:{taken.getsockname()[1]}"
    urls = [f"{site.origin}/{name}" for name in ("ok", "dead", "empty")]
    urls += [f"http://{closed}/down", "https://nowhere.invalid/lost"]
    result = crawl(" ".join(urls), DOCSRAG_PRIVATE_HOSTS=f"{site.host},{closed}")
    assert result.errors == {
        "/dead": "HTTP_ERROR (HTTP 404)",
        "/empty": "NO_CONTENT",
        "/down": "CONNECTION_ERROR",
        "/lost": "DNS_ERROR",
    }
    row = next(row for row in result.rows if row["sourceUrl"].endswith("lost"))
    assert row["errorMessage"] == "[nowhere.invalid] DNS_ERROR"
    assert not any(row[name] for name in FIELDS.split()[4:11])
    assert result.code == 1 and "2 of 5 pages could not be fetched" in result.output


def test_max_items_is_exact_and_totals_stay_whole(serve, crawl):
    body = "".join(f"<h2>S{n}</h2><p>Text {n}.</p>" for n in range(10))
    site = serve({"/": page("Home", body, "/a"), "/a": page("A", body)})
    result = crawl(site.origin, max_items=3)
    assert [row["totalChunksInPage"] for row in result.rows] == [10] * 3
    assert (result.code, result.run["status"]) == (0, "capped") and "max_items=3" in result.output


def test_dedupe_chunks_thins_the_feed_and_not_the_corpus(serve, crawl):
    shared = "<p>Shared.</p><h2>Own</h2>"
    site = serve({"/": page("T", shared + "One.", "/a"), "/a": page("T", shared + "Two.")})
    result = crawl(site.origin, dedupe="chunks")
    assert (len(result.rows), len(result.chunks)) == (3, 4)


def test_spreadsheet_feeds_keep_text_as_text_and_lose_nothing(serve, crawl, tmp_path):
    code = "\n".join(f"line {n} 😀" for n in range(5000))
    site = serve({"/": page("=1+1", f"<pre>{code}</pre>", "/a"), "/a": page("{=2*2}")})
    result = crawl(site.origin, *(f"-O{tmp_path}/rows.{kind}" for kind in ("json", "csv", "xlsx")))
    assert json.loads((tmp_path / "rows.json").read_text()) == result.rows
    csv.field_size_limit(10**6)
    with (tmp_path / "rows.csv").open(newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["pageTitle"], first["flags"]) == ("'=1+1", '["oversize"]')
    book = openpyxl.load_workbook(tmp_path / "rows.xlsx")
    titles = [(cell.value, cell.data_type) for cell in book["rows"]["C"][1:]]
    assert titles == [("=1+1", "s"), ("{=2*2}", "s")]
    start, _, note = book["rows"]["K2"].value.rpartition("\n")
    rest = "".join(cell.value for cell in book["overflow"]["D"][1:])
    assert "overflow" in note and start + rest == result.rows[0]["markdownChunk"]


def test_a_feed_is_the_same_whether_or_not_its_rows_travel_as_items(serve, crawl, tmp_path):
    sections = "".join(f"<h2>Part {n}</h2><p>Café {n} is open.</p>" for n in range(5))
    site = serve({"/": page("Home", sections, "/a", "/gone"), "/a": page("A", sections)})
    crawl(site.origin)
    site.pages["/a"] = 500
    as_lines = crawl(site.origin, RETRY_ENABLED=False, LOG_LEVEL="INFO")
    as_items = crawl(site.origin, f"-O{tmp_path}/rows.csv", RETRY_ENABLED=False)
    assert len(as_lines.rows) == len(as_lines.chunks) + 2 > 10
    assert f"Stored jsonl feed ({len(as_lines.rows)} items)" in as_lines.output
    undated = [[row | {"scrapedAt": ""} for row in run.rows] for run in (as_lines, as_items)]
    assert undated[0] == undated[1]


def test_appending_gives_files_that_can_be_read(serve, crawl, tmp_path):
    site = serve({"/": page("Home")})
    (tmp_path / "own.jsonl").write_text('{"own": 1}')
    done = crawl.docsrag("crawl", site.origin, "-o", "new.xlsx", "-o", "own.jsonl")
    assert done.returncode == 0
    assert openpyxl.load_workbook(tmp_path / "new.xlsx")["rows"]["C2"].value == "Home"
    assert [line.get("pageTitle") for line in json_lines(tmp_path / "own.jsonl")] == [None, "Home"]


def test_a_feed_cannot_replace_a_corpuss_rows(serve, crawl):
    site = serve({"/": page("Home", "", "/a"), "/a": page("A")})
    before = crawl(site.origin).chunks
    result = crawl(site.origin, f"-O{crawl.folder}/chunks.jsonl", mode="single")
    assert (result.code, result.chunks) == (2, before)


@pytest.mark.parametrize("feed", ["/dev/null/rows.jsonl", "/dev/full:jsonl"])
def test_a_feed_that_cannot_be_written_fails_the_run(serve, crawl, feed):
    site = serve({"/": page("Home", "<p>Some words.</p>" * 3000)})
    result = crawl(site.origin, "-O", feed)
    assert result.code == 1 and result.output.count("Cannot write the feed") == 1


PARTS = st.sampled_from(
    [
        "a",
        "A",
        "..",
        "%2e%2e",
        "a.md",
        "con",
        "a.html",
        "%5C",
        "é",
        "e%CC%81",
        "x" * 300,
        "a%00",
        "index",
        "a.",
        "",
    ]
)


@given(
    st.sets(
        st.tuples(st.lists(PARTS, max_size=4), st.sampled_from(["", "?a=1"])).map(
            lambda p: "/".join(p[0]) + p[1]
        )
    )
)
def test_no_url_writes_outside_pages_or_over_another(paths):
    names = list(file_names(f"https://a.org/{path}" for path in paths).values())
    assert len({name.casefold() for name in names}) == len(paths)
    for name in names:
        parts = name.split("/")
        assert len(name.encode()) < 200 and not {"", ".", "..", "con", "con.md"} & set(parts)
        assert not set(name) & set('\\:*?"<>|\0') and not any(p.endswith(".md") for p in parts[:-1])


def test_a_worker_that_dies_costs_one_row(serve, crawl):
    slow = page("Slow", "<p><b>a</b> <i>b</i></p>" * 60_000)
    site = serve({"/a.md": "# A\n\nText.", "/slow": slow, "/b": page("B")})
    release = []
    site.pages["/slow"] = lambda _: wait_until(lambda: release) or slow
    site.pages["/b"] = lambda _: wait_until(lambda: len(release) > 1) or page("B")
    urls = " ".join(site.origin + path for path in site.pages)
    process = crawl.start(urls, mode="single", DOCSRAG_WORKERS=1, DOWNLOAD_TIMEOUT=60)
    wait_until(lambda: list(crawl.folder.glob("state.sqlite")) and children(process.pid))
    (worker,) = children(process.pid)
    wait_until(crawl.feed.exists)
    # Stopped, the worker is sure to be in the middle of the next job when it is killed.
    os.kill(worker, signal.SIGSTOP)
    release.append(1)
    with open(f"/proc/{worker}/fd/0", "rb", buffering=0) as jobs:  # noqa: PTH123
        jobs.read(1)
    os.kill(worker, signal.SIGKILL)
    release.append(2)
    result = crawl.finish(process)
    assert result.pages == ["/a.md", "/b"] and result.errors == {"/slow": "WORKER_DIED"}


def test_the_log_is_short_and_holds_no_chunk(serve, crawl):
    site = serve({"/": page("Home", "<p>Unmistakable.</p>"), "/sitemap.xml": sitemap("/", "/dead")})
    assert crawl(site.origin).output.count("\n") < 12
    assert "Unmistakable" not in crawl(site.origin, "-LDEBUG", refresh="all").output


def test_a_terminal_gets_a_progress_bar(serve, crawl):
    site = serve({"/": page("Home")})
    ours, theirs = pty.openpty()
    command = [BIN / "docsrag", "crawl", site.origin]
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=crawl.environment(TERM="xterm")
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    assert b"Finding pages" in shown and b"complete in" in shown and b"INFO" not in shown


def test_docsrag_crawl_is_the_same_spider_from_any_folder(serve, crawl, tmp_path):
    site = serve({"/": page("Home", None, "/a"), "/a": page("A")})
    done = crawl.docsrag(
        "crawl", site.origin, "--max-pages", 1, "--name=site", "-O", "r.jsonl", "--json"
    )
    assert json.loads(done.stdout)["status"] == "capped"
    assert json_lines(tmp_path / "r.jsonl") == crawl.look().chunks != []
    refused = crawl.docsrag("crawl", site.origin, "--max-page", 1)
    assert refused.returncode == 2 and "max_pages" in refused.stderr


def test_docsrag_convert(crawl, tmp_path):
    (tmp_path / "a.html").write_bytes(
        '<meta charset="shift_jis"><h1>設定</h1><a href=b>x</a>'.encode("shift_jis")
    )
    done = crawl.docsrag("convert", "a.html", "--url", "a.org/a")
    assert done.stdout == "# 設定\n\n[x](https://a.org/b)\n"
    (tmp_path / "a.md").write_text("# A\n\nText.")
    assert json.loads(crawl.docsrag("convert", "a.md", "--chunks").stdout)["pageTitle"] == "A"
    assert crawl.docsrag("convert", "missing.html").returncode == 2


def test_the_charset_comes_from_the_page_when_the_header_has_none(serve, crawl):
    site = serve({"/": Reply('<meta charset="shift_jis"><h1>設定</h1>'.encode("shift_jis"))})
    assert crawl(site.origin).text("/") == "Section: 設定\n\n# 設定"


def test_a_users_own_pipeline_gets_every_row(serve, crawl, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Shout:\n"
        "    async def process_item(self, item):\n"
        "        item.pageTitle = item.pageTitle.upper()\n"
        "        return item\n"
    )
    pipelines = json.dumps(ITEM_PIPELINES | {"mine.Shout": 900})
    env = {"PYTHONPATH": f"{tmp_path}:{crawl.environment()['PYTHONPATH']}"}
    result = crawl(serve({"/": page("Guide", GUIDE)}).origin, ITEM_PIPELINES=pipelines, env=env)
    assert [row["pageTitle"] for row in result.rows] == ["GUIDE", "GUIDE"]


def test_a_users_own_files_are_never_deleted(serve, crawl):
    site = serve({"/": page("Home")})
    (crawl.folder / "pages").mkdir(parents=True)
    (own := crawl.folder / "pages/index.md").write_text("Mine.")
    assert crawl(site.origin).code == 2 and own.read_text() == "Mine."
    own.unlink()
    crawl(site.origin)
    (notes := crawl.folder / "pages/notes.md").write_text("Mine.")
    crawl(site.origin)
    crawl.json("remove", "site")
    assert [path for path in crawl.folder.rglob("*") if path.is_file()] == [notes]
    assert crawl.docsrag("refresh", "--all").returncode == 2


def test_mistakes_that_would_pass_unseen_are_told(serve, crawl):
    site = serve({"/": page("Home")})
    assert "content_css found no content" in crawl(site.origin, content_css=".typo").output
    crawl(site.origin, name="other")
    assert crawl.docsrag("refresh", "--all", "-O", "rows.jsonl").returncode == 2


def test_the_commands_take_arguments_as_the_manual_writes_them(serve, crawl):
    site = serve({"/": page("Home", None, "/a"), "/a": page("A")})
    assert crawl.json("crawl", site.origin, "mode=single", "name=site")["counts"]["pages"] == 1
    assert crawl.json("refresh", "--name", "site", "mode=auto")["counts"]["pages"] == 2
    assert crawl.search("home", "--name", "*")[0] == "/"
