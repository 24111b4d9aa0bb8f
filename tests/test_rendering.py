import json
import socket

import pytest

from tests.servers import Reply, page, redirect

CONTENT = {
    "/": '<h1>Home</h1><p>Read <a href="/guide/a">the guide</a>.</p>',
    "/guide/a": '<h1>A</h1><p>Text.</p><h2 id="x">Run</h2><pre class="language-sh">make\n  all</pre>',
}
APP = """document.querySelector("#app").innerHTML = "<nav><a href=/>Menu</a></nav><main>Loading…</main>";
setTimeout(async () => {
    const reply = await fetch("/data" + location.pathname);
    document.querySelector("main").innerHTML = reply.ok ? await reply.text() : "Something went wrong";
}, 700);"""


def shell(script=""):
    return f'<html lang="en"><div id="app"></div><script src="/app.js"></script><script>{script}</script>'


def app(script=""):
    return (
        dict.fromkeys(CONTENT, shell(script))
        | {"/app.js": APP}
        | {f"/data{p}": t for p, t in CONTENT.items()}
    )


def test_a_server_rendered_site_starts_no_browser_and_a_shell_without_one_says_so(serve, crawl):
    site = serve({"/": page("Home", None, "/app"), "/app": shell()})
    absent = {"DOCSRAG_BROWSER": "/no/such/browser"}
    assert "browser" not in crawl(site.origin, mode="single", **absent).output
    result = crawl(site.origin, **absent)
    assert result.errors == {"/app": "NEEDS_JAVASCRIPT"} and "playwright install" in result.output


def test_a_twin_is_tried_before_a_browser(serve, crawl):
    site = serve({"/a": shell(), "/a.md": "# A\n\nFrom the twin."})
    assert "From the twin" in crawl(f"{site.origin}/a", mode="single", render="never").text("/a")


def test_docsify_needs_no_browser(serve, crawl):
    site = serve({
        "/docs/": '<div id="app"></div><script>window.$docsify = {loadSidebar: true}</script>',
        "/docs/_sidebar.md": "- [A](guide/a.md)\n- [Gone](/gone)\n- [Out](https://example.org/)",
        "/docs/README.md": "# Home\n\n?> A tip.",
        "/docs/guide/a.md": "# A\n\n[B](guide/?id=x) ![i](i.png ':size=9')\n\n## 1 Run\n\n[f](f.py ':include')",
        "/docs/guide/f.py": "print(1)\n",
        "/docs/guide/README.md": "# B\n\nText.",
    })  # fmt: skip
    first = crawl(f"{site.origin}/docs/#/guide/a", render="never")
    app = f"{site.origin}/docs/#/"
    assert {row["anchorUrl"] for row in first.chunks} == {
        app,
        f"{app}guide/",
        f"{app}guide/a",
        f"{app}guide/a?id=_1-run",
    }
    text = (crawl.folder / "pages/docs/guide/a.md").read_text()
    assert (
        f"[B]({app}guide/?id=x) ![i]({site.origin}/docs/guide/i.png)" in text
        and "```py\nprint(1)\n```" in text
    )
    assert [row["sourceUrl"] for row in first.rows if row["errorMessage"]] == [f"{app}gone"]
    del site.pages["/docs/guide/README.md"]
    site.hits.clear()
    second = crawl(f"{site.origin}/docs/", render="never")
    assert [change["sourceUrl"] for change in second.changes] == [
        f"{app}guide/"
    ] and not site.paths(200)
    assert crawl.docsrag("reprocess", "site", "--max-tokens", 200).returncode == 0
    assert crawl.look().chunks == second.chunks


@pytest.mark.service
def test_an_app_gives_the_chunks_of_its_server_rendered_equal_and_refreshes(serve, crawl):
    site = serve({path: f'<html lang="en"><main>{text}</main>' for path, text in CONTENT.items()})
    served = crawl(site.origin, name="served").rows
    site.pages = app()
    rendered = crawl(site.origin)
    assert [row | {"scrapedAt": ""} for row in rendered.rows] == [
        row | {"scrapedAt": ""} for row in served
    ]
    assert rendered.run["rates"]["render_fallback_rate"] == 1
    site.pages |= {
        "/data/guide/a": CONTENT["/guide/a"].replace("Text", "News"),
        "/data/": Reply(status=500),
    }
    result = crawl(site.origin)
    assert [change["markdownChunk"] for change in result.changes] == ["Section: A\n\n# A\n\nNews."]
    assert result.errors == {"/": "RENDER_FAILED (its data answered HTTP 500)"}


@pytest.mark.service
def test_a_page_reaches_nothing_that_the_guard_refuses(serve, crawl, listener):
    secret, other = listener.origin, serve({"/seen": "ok", "/on": redirect(listener.origin)})
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        script = f"""const quiet = {{mode: "no-cors"}}, secret = "{secret}";
            for (const url of [secret, "/hop", "{other.origin}/on", "{other.origin}/seen", "/away", "file:///etc/passwd"])
                fetch(url, quiet).catch(() => 0);
            new WebSocket(secret.replace("http", "ws"));
            new Worker(URL.createObjectURL(new Blob([`fetch("${{secret}}"); new WebSocket("ws://{listener.host}")`])));
            navigator.serviceWorker?.register("/sw.js").catch(() => 0);
            navigator.sendBeacon(secret);
            window.open(secret);
            document.body.insertAdjacentHTML("beforeend", `<iframe src="${{secret}}"></iframe><iframe src="/hop"></iframe>
                <link rel=preconnect href="${{secret}}"><link rel=prefetch href="${{secret}}"><img src="/picture.png">`);
            const frame = document.body.appendChild(document.createElement("iframe"));
            const peer = new frame.contentWindow.RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{udp.getsockname()[1]}"}}]}});
            peer.createDataChannel(""); peer.setLocalDescription();"""
        site = serve(
            app(script)
            | {
                "/hop": redirect(secret),
                "/away": redirect(f"{other.origin}/seen"),
                "/sw.js": f'fetch("{secret}")',
            }
        )
        headers = {site.origin: {"X-Key": "ours"}, other.origin: {"X-Key": "theirs"}}
        result = crawl(site.origin, mode="single", DOCSRAG_HEADERS=json.dumps(headers))
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert (
        result.pages == ["/"] and listener.connections == 0 and "/picture.png" not in site.paths()
    )
    assert "/hop" in site.paths() and all(hit.headers["X-Key"] == "ours" for hit in site.hits)
    assert sorted(other.paths()) == ["/on", "/seen", "/seen"] and "X-Key" not in str(other.hits)


@pytest.mark.service
def test_a_page_that_loops_or_crashes_costs_one_row(serve, crawl):
    bad = {
        "/loop": shell("for (;;);"),
        "/crash": shell("for (const a = []; ; ) a.push(new Array(1e6).fill(1.5));"),
    }
    site = serve(app() | bad)
    result = crawl(
        " ".join(site.origin + path for path in [*bad, *CONTENT]),
        mode="single",
        DOCSRAG_RENDER_TIMEOUT=20,
    )
    assert result.pages == sorted(CONTENT)
    assert result.errors == {"/loop": "RENDER_TIMEOUT (over 20 s)", "/crash": "RENDER_FAILED"}


def application(script):
    return f'<!doctype html><title>Lantern</title><div id="app"></div><script>{script}</script>'


@pytest.mark.service
def test_the_routes_of_an_application_are_pages(serve, crawl):
    script = """
        const pages = {"": "Welcome", "#/install": "Unpack it", "#!/backup": "Copy it"};
        const menu = '<nav><a href="#/install">1</a><a href="#!/backup">2</a></nav>';
        app.innerHTML = `${menu}<main><h1 id=top>Lantern</h1><p>${pages[location.hash]}.</p></main>`;
    """
    site = serve({"/": application(script)})
    for _ in range(2):
        result = crawl(site.origin)
        texts = {
            row["anchorUrl"].removeprefix(site.origin): row["markdownChunk"] for row in result.rows
        }
        assert set(texts) == {"/#top", "/#/install", "/#!/backup"}
        assert "Copy it." in texts["/#!/backup"]
    assert not result.changes


@pytest.mark.service
def test_shadow_trees_late_parts_and_closed_tabs_are_read(serve, crawl):
    script = """
        app.innerHTML = `<main><h1>Set-up</h1><tip-box>the wick</tip-box><div id=tabs></div>
            <div style="height: 5000px"></div><div id=late>.</div></main>`;
        document.querySelector("tip-box").attachShadow({mode: "open"}).innerHTML =
            "<p>Always trim <slot></slot> first.</p>";
        function show(chosen) {
            const tab = name => `<button role=tab onmousedown="show('${name}')">${name}</button>`;
            tabs.innerHTML = `<div role=tablist>${["apt", "brew"].map(tab).join("")}</div>
                <div role=tabpanel><pre>${chosen} install lantern</pre></div>`;
        }
        show("apt");
        new IntersectionObserver(([seen]) => {
            if (seen.isIntersecting) late.innerHTML = "<p>Then light it.</p>";
        }).observe(late);
    """
    text = crawl(serve({"/": application(script)}).origin).text("/")
    assert "Always trim the wick first." in text and "Then light it." in text
    assert "**apt**\n\n```\napt install lantern\n```\n\n**brew**\n\n```\nbrew install" in text
