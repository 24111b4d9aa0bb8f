"""The MCP tools over both transports, the JSON paths, who may ask, and the search page."""

import asyncio
import json
import re
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from mcp import Client, StdioServerParameters

from docsrag.chunking import estimate_tokens
from tests.crawling import BIN, Crawls, write_files

TOKEN = "a-long-secret"
HOSTILE = (
    "# Zebras <img src=x onerror=alert(1)>\n\nZebras `<script>alert(1)</script>` graze. "
    "&lt;b id=injected&gt;x&lt;/b&gt; ![photo](LISTENER/a.png) [more](keys.md)\n\n"
    "| Key | Value |\n|---|---|\n| a | one<br>two |\n\n"
    + "Stripes differ. " * 300
    + "\n\nThe very end."
)


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """The tests that share it change nothing in it."""
    crawl = Crawls(folder := tmp_path_factory.mktemp("served"), [])
    write_files(folder, {
        "team/keys.md": "# Keys\n\n## Rotate\n\nRotate keys monthly, as [the policy](https://a.test/p) says.",
        "team/zebras.md": HOSTILE.replace("LISTENER", "http://127.0.0.1:1"),
        "team/big.md": "# Big\n\n```\n" + "".join(f"giraffe_{n} = {n}\n" for n in range(12_000)) + "```",
        **{f"team/more/{n}.md": f"# Page {n}\n\nText {n}." for n in range(30)},
        **{f"{v}/a.md": f"# Widget\n\nRotate the widget, as in {v}." for v in ("1.9", "2.0")},
        "docsrag.toml": '[corpora.team]\npath = "team"\ndescription = "Ours <i>"\n'
        + "".join(f'[corpora."widget@{v}"]\npath = "{v}"\nbase_url = "https://w.test/"\n' for v in ("1.9", "2.0")),
    })  # fmt: skip
    crawl.json("sync", "--no-vectors")
    return crawl


@contextmanager
def serving(crawl, *words, **env):
    command = [BIN / "docsrag", "serve", "--port", "0", *words]
    with subprocess.Popen(
        command, env=crawl.environment(**env), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"(http://\S+)/ ", server.stderr.readline())[1]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.pid = server.pid
                yield client
        finally:
            server.terminate()
        logged = server.stderr.read()
    assert TOKEN not in logged and "Traceback" not in logged, logged


@pytest.fixture(scope="module")
def web(corpora):
    with serving(corpora) as client:
        yield client


@pytest.fixture(scope="module")
def guarded(corpora):
    with serving(
        corpora, "--name", "team", "--public-name", "docs.team.test", DOCSRAG_TOKEN=TOKEN
    ) as client:
        yield client


@asynccontextmanager
async def tools(server):
    async with Client(server) as client:

        async def call(tool, **arguments):
            texts = [part.text for part in (await client.call_tool(tool, arguments)).content]
            assert estimate_tokens("".join(texts)) <= arguments.get("budget", 4000)
            return list(map(json.loads, texts)) if texts[0].startswith("{") else texts[0]

        call.listed = (await client.list_tools()).tools
        yield call


def test_a_text_is_sent_alone_and_an_unknown_argument_is_named(web):
    async def talk():
        async with Client(f"{web.base_url}/mcp") as client:
            (hit, *_) = (await client.call_tool("search", {"query": "giraffe_7"})).content
            asked = {"url": json.loads(hit.text)["anchorUrl"], "budget": 20_000, "version": None}
            for tool in ("read", "outline"):
                reply = await client.call_tool(tool, asked)
                assert reply.structured_content is None and not reply.is_error
                assert len(reply.content[0].text) < 40_000
            latest = {"query": "rotate", "corpus": "widget", "version": "latest"}
            assert "as in 2.0" in (await client.call_tool("search", latest)).content[0].text
            wrong = await client.call_tool("search", {"query": "rotate", "collection": "team"})
            assert wrong.is_error and "Unknown argument 'collection'" in wrong.content[0].text

    asyncio.run(talk())


def test_a_client_with_a_wrong_token_is_told_what_to_do(guarded):
    paths = {"/mcp": 401, "/.well-known/oauth-protected-resource/mcp": 404, "/register": 404}
    for path, status in paths.items():
        reply = guarded.post(path, headers={"Authorization": "Bearer wrong"})
        assert reply.status_code == status and "DOCSRAG_TOKEN" in reply.json()["error"]


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_tools(corpora, web, transport):
    stdio = StdioServerParameters(
        command=str(BIN / "docsrag"), args=["mcp"], env=corpora.environment()
    )

    async def talk():
        async with tools(stdio if transport == "stdio" else f"{web.base_url}/mcp") as call:
            for tool in call.listed:
                assert tool.annotations.read_only_hint
                assert all(
                    field["description"] for field in tool.input_schema["properties"].values()
                )
            team, _, widget = await call("list_corpora")
            assert (team["description"], team["status"], team["pages"]) == (
                "Ours <i>",
                "complete",
                33,
            )
            assert widget["versions"] == ["1.9", "2.0"] and widget["updated"]
            hits = {hit["corpus"]: hit for hit in await call("search", query="rotate")}
            assert hits.keys() == {"team", "widget@2.0"} and hits["widget@2.0"]["version"] == "2.0"
            assert (
                hits["team"]["text"] == "Keys > Rotate\n\nRotate keys monthly, as the policy says."
            )
            assert json.dumps(hits).count("monthly") == 1
            for named in (
                {"version": "1"},
                {"corpus": ["widget"], "version": "1.9"},
                {"corpus": "widget@1"},
            ):
                assert [hit["corpus"] for hit in await call("search", query="rotate", **named)] == [
                    "widget@1.9"
                ]
            assert (
                "No page has rotate_v7"
                in (await call("search", query="rotate keys rotate_v7"))[0]["notice"]
            )
            assert (
                not hits["team"]["is_part"]
                and (await call("search", query="stripes"))[0]["is_part"]
            )
            assert "Nothing matches" in (await call("search", query="xylophone"))[0]["notice"]
            assert "did you mean 'team'?" in await call("search", query="a", corpus="teams")
            for budget in (200, 4000):
                (hit,) = await call("search", query="giraffe_7000", budget=budget, corpus="team")
                assert "giraffe_7000 " in hit["text"] and hit["next"].startswith("Cut")
            assert (await call("read", url=hits["team"]["anchorUrl"])).endswith(
                "(https://a.test/p) says."
            )
            assert "in 2.0" in await call("read", url="https://w.test/a.md")
            assert "no such page" in await call("read", url="file:///etc/passwd")
            assert (
                len(re.findall("giraffe", await to_the_end(call, "read", url="big.md"))) == 12_000
            )
            assert (await to_the_end(call, "outline", corpus="team", budget=300)).count(
                "tokens)"
            ) == 33
            assert re.fullmatch(
                r"- Keys \(\d+ tokens\)\n  - Rotate \(\d+ tokens\) #rotate",
                await call("outline", url="keys.md"),
            )

    asyncio.run(talk())


async def to_the_end(call, tool, **arguments):
    text = whole = await call(tool, **arguments)
    while more := re.search(r"again with start=(\d+)", text):
        whole += (text := await call(tool, start=int(more[1]), **arguments))
    return whole


def test_the_json_paths(web):
    found = web.get("/api/search?q=rotate&corpus=team&corpus=widget@1&mode=keyword").json()
    assert found["query"] == "rotate" and {hit["corpus"] for hit in found["hits"]} == {
        "team",
        "widget@1.9",
    }
    assert (
        web.get("/api/read", params={"url": "keys.md#rotate"}).json()["breadcrumb"]
        == "Keys > Rotate"
    )
    assert len(web.get("/api/outline?corpus=team&url_prefix=more/").json()["entries"]) == 30
    assert len(web.get("/api/corpora").json()["corpora"]) == 3


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/search", 400),
        ("/api/search?q=a&mode=x", 400),
        ("/api/search?q=a&top_k=many", 400),
        ("/api/search?q=a&corpus=../team", 404),
        ("/api/search?q=%00%ff%22*&mode=keyword", 200),
        ("/api/read?url=http://[", 404),
        ("/api/read?url=keys.md&start=999", 400),
        ("/api/outline", 400),
        ("/reports/team/state.sqlite", 404),
        ("/reports/team/pages/%2e%2e/%2e%2e/%2e%2e/team/keys.md", 404),
        ("/reports/team/pages/" + "a" * 5000 + ".md", 404),
        ("/read?url=http://[&part=0", 400),
        ("/?q=" + "a" * 9000, 414),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_a_plain_4xx(web, path, status):
    assert web.get(path).status_code == status


def test_a_large_or_garbled_body(web):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    assert web.post("/mcp", content=b" " * 70_000, headers=headers).status_code == 413
    assert web.post("/sign-in", content=b" " * 70_000).status_code == 413
    assert web.post("/mcp", content=b"{", headers=headers).status_code == 400


@pytest.mark.parametrize("path", ["/", "/api/corpora", "/mcp"])
def test_a_web_page_cannot_reach_it(web, path):
    assert web.get(path, headers={"Host": "evil.test"}).status_code == 421
    for headers in (
        {"Origin": "http://evil.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert web.get(path, headers=headers).status_code == 403


def test_with_a_token(corpora, guarded):
    for words in (["--host", "0.0.0.0"], ["--public-name", "a.test"]):
        assert (
            "DOCSRAG_TOKEN" in corpora.docsrag("serve", *words, env={"DOCSRAG_TOKEN": " "}).stderr
        )
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for path in (
        "/mcp",
        "/api/corpora",
        f"/api/corpora?token={TOKEN}",
        "/reports/team/report.html",
    ):
        assert guarded.get(path, headers={"Authorization": "Bearer a"}).status_code == 401
    for path in ("/?q=rotate", "/read?url=keys.md", "/style.css", "/health"):
        reply = guarded.get(path)
        assert reply.status_code == 200 and not re.search("monthly|team", reply.text)
    assert (
        guarded.get("/api/corpora", headers=bearer | {"Host": "docs.team.test"}).status_code == 200
    )
    for path in (
        "/api/search?q=a&corpus=widget",
        "/api/read?url=https://w.test/a.md",
        "/reports/widget@2.0/report.html",
    ):
        reply = guarded.get(path, headers=bearer)
        assert reply.status_code == 404 and "2.0" not in reply.text


def test_it_sees_new_and_refreshed_corpora_and_writes_to_none(crawl, tmp_path):
    folder = write_files(tmp_path / "docs", {"a.md": "Otters swim.", "b.md": "Badgers dig."})

    def files():
        return {file: file.read_bytes() for file in crawl.folder.rglob("*") if file.is_file()}

    with serving(crawl) as web:

        def found():
            return [
                hit["text"][-5:]
                for hit in web.get("/api/search?q=otters&mode=keyword").json()["hits"]
            ]

        assert web.get("/").status_code == 200
        crawl(path=folder)
        before = files()
        assert found() == ["swim."] and web.get("/read?url=a.md%23x").status_code == 200
        assert files() == before
        crawl(path=write_files(folder, {"a.md": "Otters dive."}))
        assert found() == ["dive."]
        crawl.json("index", "--no-vectors")
        crawl(path=write_files(folder, {"a.md": None}))
        assert found() == []


def test_a_damaged_or_removed_corpus_fails_no_other(crawl, tmp_path):
    for name in ("a", "b", "c"):
        crawl(path=write_files(tmp_path / name, {"x.md": f"Otters of {name}."}), name=name)
    assert crawl.docsrag("index", "--no-vectors").returncode == 0
    with serving(crawl) as web:
        assert len(web.get("/api/search?q=otters&mode=keyword").json()["hits"]) == 3
        (crawl.output / "b/index.sqlite").unlink()
        (crawl.output / "b/index.sqlite").write_bytes(b"junk" * 2000)
        crawl.json("remove", "c")
        found = web.get("/api/search?q=otters&mode=keyword").json()
        assert [hit["corpus"] for hit in found["hits"]] == ["a"]
        assert "b could not be searched" in found["notice"] and web.get("/").status_code == 200
        held = (str(link.resolve()) for link in Path(f"/proc/{web.pid}/fd").glob("*"))
        assert not any("/output/c/" in path for path in held)


def test_stalled_connections_are_closed(web):
    openings = [
        b"",
        b"GET / HT",
        b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\na",
    ]
    stalled = [socket.create_connection(("127.0.0.1", web.base_url.port), 60) for _ in openings]
    for connection, opening in zip(stalled, openings, strict=True):
        connection.sendall(opening)
    for connection in stalled:
        with connection, suppress(ConnectionResetError):
            assert connection.recv(100) == b""


def test_mcp_with_a_slash_is_not_redirected(web):
    headers = {"Accept": "application/json, text/event-stream"}
    reply = web.post("/mcp/", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers)
    assert reply.status_code == 200
