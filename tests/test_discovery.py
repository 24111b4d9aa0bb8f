import gzip

import pytest

from tests.servers import Reply, page, redirect, sitemap

SHELL = '<!doctype html><div id="app"></div>'


def test_the_pages_in_llms_full_are_never_fetched_but_for_seven(serve, crawl):
    paths = ["/", *(f"/p{n}" for n in range(20))]
    full = "".join(f"# T{path}\nSource: ORIGIN{path}\n\nAll about T{path}.\n\n" for path in paths)
    site = serve({"/llms-full.txt": full} | {path: page(f"T{path}") for path in paths})
    assert crawl(site.origin).pages == sorted(paths)
    assert len([path for path in site.paths() if path in paths]) == 7


def test_auto_takes_the_union_each_page_once(serve, crawl):
    site = serve({
        "/llms-full.txt": "# Home\nSource: ORIGIN/\n\nWelcome.\n\n# A\nSource: ORIGIN/a\n\nFull.\n",
        "/llms.txt": "- [A](/a.md)\n- [B](b.md)\n- [Mail](mailto:a@b.org)\n- [Spec](/openapi.json)",
        "/sitemap.xml": sitemap("/", "/a/", "/b.html", "/c"),
        "/b.md": "# B\n\nAll about B, from the twin.",
        "/b.html": page("B"),
        "/c": page("C", None, "/d?utm_source=x", "/d#top", "/b.md", "/a/index.html"),
        "/d?utm_source=x": page("D"),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/", "/a", "/b.html", "/c", "/d?utm_source=x"]
    assert not result.errors and result.code == 0
    assert "from the twin" in result.text("/b.html")
    # A few pages of llms-full.txt are fetched to check that file, each under one spelling.
    assert {"/", "/a", "/a/", "/a.md"} & set(site.paths()) == {"/", "/a"}
    assert len(site.paths()) == len(set(site.paths()))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("llms", ["/l"]), ("sitemap", ["/s"]), ("links", ["/", "/k"]), ("single", ["/"])],
)
def test_each_mode_uses_its_own_source(serve, crawl, mode, expected):
    pages = {f"/{name}": page(name) for name in "lsk"}
    listings = {"/llms.txt": "[L](/l)", "/sitemap.xml": sitemap("/s")}
    site = serve({"/": page("Home", None, "/k"), **listings, **pages})
    assert crawl(site.origin, mode=mode).pages == expected


def test_stubs_of_the_full_file_are_fetched(serve, crawl):
    full = "# Make\nSource: ORIGIN/make\n\npost /v1/things\nMake one.\n\n# Ok\nSource: ORIGIN/ok\n\nYes.\n"
    body = "<p>Make one.</p><h2>Body</h2><p>The name of the thing, up to forty letters long.</p>"
    site = serve({"/llms-full.txt": full, "/make": page("Make", body)})
    result = crawl(site.origin)
    assert result.pages == ["/make", "/ok"] and not result.errors
    assert "forty letters" in result.text("/make")


def test_nested_and_dead_llms_links(serve, crawl):
    site = serve({
        "/docs/llms.txt": "- [v2](v2/llms.txt)\n- [Intro](/docs/intro.md)\n- [Gone](gone.md)",
        "/docs/v2/llms.txt": "- [Only](only.md): has no HTML page",
        "/docs/intro": page("Intro"),
        "/docs/v2/only.md": "# Only\n\nMarkdown.",
    })  # fmt: skip
    result = crawl(f"{site.origin}/docs")
    assert result.pages == ["/docs/intro", "/docs/v2/only.md"]
    assert result.errors == {"/docs/gone": "HTTP_ERROR (HTTP 404)"}


def test_an_index_is_followed_and_a_full_file_is_one_document(serve, crawl):
    text = "# X\n- [A](/a.md)"
    site = serve({"/llms.txt": text, "/llms-full.txt": text, "/a.md": "# A\n\nText."})
    assert crawl(f"{site.origin}/llms.txt").pages == ["/a.md"]
    assert crawl(f"{site.origin}/llms-full.txt", name="other").pages == ["/llms-full.txt"]


def test_a_twin_that_is_cut_short_is_not_used(serve, crawl):
    types = "".join(f"<li>Type{n}</li>" for n in range(20))
    head = '<link rel="alternate" type="text/markdown" href="/t.md">'
    site = serve({
        "/t": page("Types", f"<p>These exist:</p><ul>{types}</ul>", head=head),
        "/t.md": "# Types\nThese exist:",
    })  # fmt: skip
    assert "Type19" in crawl(f"{site.origin}/t", source="html", name="html").text("/t")
    assert "/t.md" not in site.paths()
    assert "Type19" in crawl(f"{site.origin}/t").text("/t")
    assert "/t.md" in site.paths()


def test_sitemaps_are_known_by_their_body_and_found_everywhere(serve, crawl):
    site = serve({f"/docs/{name}": page(name) for name in ("orphan", "zipped", "text", "linked")})
    site.pages |= {
        "/docs/": page("Docs", head='<link rel="sitemap" href="/l">'),
        "/llms.txt": SHELL,
        "/llms-full.txt": Reply(SHELL, headers={"Content-Type": "text/plain"}),
        "/robots.txt": "\ufeffSitemap: https://staging.example.org/r # ours\n",
        "/sitemap.xml": sitemap(
            "/map.xml?p=2", "/z", "https://other.example.org/s.xml", index=True
        ),
        "/map.xml?p=2": sitemap("/docs/orphan", "/blog/x", "/docs-other"),
        "/z": gzip.compress(sitemap("https://www.example.org/docs/zipped").encode()),
        "/r": "ORIGIN/docs/text\r\n\r\n",
        "/l": sitemap("/docs/linked"),
    }
    result = crawl(f"{site.origin}/docs/")
    assert result.pages == ["/docs/", "/docs/linked", "/docs/orphan", "/docs/text", "/docs/zipped"]
    assert not result.errors


def test_a_sitemap_as_the_start_url_is_scoped_to_its_folder(serve, crawl):
    site = serve({"/docs/map": sitemap("/docs/a", "/b"), "/docs/a": page("A"), "/b": page("B")})
    assert crawl(f"{site.origin}/docs/map").pages == ["/docs/a"]


def test_with_nothing_discovered_the_start_page_is_the_result(serve, crawl):
    assert crawl(serve({"/": page("Home", None, "/a")}).origin, mode="sitemap").pages == ["/"]


def test_links_resolve_against_base_and_are_requested_as_written(serve, crawl):
    site = serve({
        "/": page("Home", None, "/a/b", "/guide/", "/guide"),
        "/a/b": page("B", '<p>See <a href="auth">x</a>.</p>', head='<base href="/v2/">'),
        "/v2/auth": page("Auth"),
        "/guide/": page("Guide"),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/", "/a/b", "/guide/", "/v2/auth"]
    assert f"[x]({site.origin}/v2/auth)" in result.text("/a/b")
    assert "/guide" not in site.paths()


def test_a_redirect_to_a_version_folder_replaces_the_scope(serve, crawl):
    site = serve({
        "/": redirect("/en/stable/", 302),
        "/en/stable/": page("Home", '<p>The <a href="api.html">API</a>.</p>', "/en/1.0/"),
        "/en/stable/api.html": page("API"),
        "/en/1.0/": page("Old"),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/en/stable/", "/en/stable/api.html"]
    assert f"scope is {site.origin}/en/stable/" in result.output


def test_a_start_redirect_adds_a_scope_but_never_widens_one(serve, crawl):
    site = serve({
        "/help": redirect("/help~42"),
        "/help~42": page("Help", None, "/help/login", "/help/away"),
        "/help/login": page("Logins"),
        "/help/away": redirect("/pricing"),
        "/docs": redirect("/"),
        "/": page("Home", None, "/pricing", "/docs/a"),
        "/docs/a": page("A"),
        "/pricing": page("Pricing"),
    })  # fmt: skip
    result = crawl(f"{site.origin}/help,{site.origin}/docs")
    assert result.pages == ["/docs/a", "/help/login", "/help~42"]
    assert result.errors == {"/help/away": "REDIRECT_OUT_OF_SCOPE"}
    assert "/pricing" not in site.paths() and result.code == 0


def test_a_narrow_scope_suggests_a_wider_one(serve, crawl):
    site = serve({"/ref/overview": page("Overview", None, "/ref/auth"), "/ref/auth": page("Auth")})
    result = crawl(f"{site.origin}/ref/overview")
    assert result.pages == ["/ref/overview"]
    assert "left out 1 of" in result.output and f"start from {site.origin}/ref/\n" in result.output


def test_other_languages_and_versions_are_left_out_on_signals_alone(serve, crawl):
    head = '<link rel="alternate" hreflang="fr" href="/fr/"><meta name="docsearch:version" content="2">'
    selector = '<div class="version-menu"><a href="/">2.0</a><a href="/1.0/">1.0</a></div>'
    site = serve({
        "/": page("Home", "<p>Hi.</p>" + selector, "/fr/a", "/1.0/a", "/old", "/de/", "/v1/", head=head),
        "/fr/a": page("Bonjour"),
        "/1.0/": page("One"),
        "/1.0/a": page("One A"),
        "/old": page("Old", head='<meta name="docsearch:version" content="1">'),
        "/de/": page("Desktop environments"),
        "/v1/": page("The v1 endpoints"),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/", "/de/", "/v1/"]
    assert result.run["left_out"] == {"another language": 1, "another version": 3}
    assert len(crawl(site.origin, variants="all").pages) == 7


def test_a_menu_whose_labels_begin_like_versions_is_no_selector(serve, crawl):
    menu = '<ul class="dropdown-menu"><li><a href="/next/">Next steps</a><li><a href="/develop/">Develop plugins</a></ul>'
    site = serve(
        {"/": page("Home", "<p>Hi.</p>" + menu), "/next/": page("A"), "/develop/": page("B")}
    )
    assert crawl(site.origin).pages == ["/", "/develop/", "/next/"]


def test_what_is_no_page_is_skipped_without_a_row_unless_named(serve, crawl):
    skipped = ["/genindex.html", "/search.html", "/print.html", "/_sources/a.txt", "/a.zip", "/dl"]
    site = serve({path: page(path) for path in [*skipped, "/private"]})
    site.pages |= {
        "/": page("Home", None, *skipped, "/private", "/guide/search", "/cal?m=0"),
        "/dl": Reply(b"\0\1\2", headers={"Content-Type": "application/zip"}),
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/guide/search": page("Search", "<p>Call <code>search()</code>.</p>"),
        "*": lambda r: (
            page("Cal", None, f"/cal?m={int(r.path[7:]) + 1}")
            if "m=" in r.path
            else Reply(status=404)
        ),
    }
    result = crawl(site.origin)
    assert result.pages == ["/", "/cal?m=0", "/guide/search"] and not result.errors
    assert sum("/cal" in path for path in site.paths()) < 10
    assert crawl(f"{site.origin}/genindex.html", name="named").pages == ["/genindex.html"]


def test_equal_pages_come_once_and_a_canonical_link_decides_only_between_them(serve, crawl):
    def canonical(path):
        return f'<link rel="canonical" href="{path}">'

    site = serve({
        "/": page("Home", None, "/copy", "/first", "/second", "/wrong", "/original"),
        "/copy": page("Same", head=canonical("/original")),
        "/original": page("Same"),
        "/first": page("Twice", '<p><a href="#x">Up</a> here.</p>'),
        "/second": page("Twice", '<p><a href="#x">Up</a> here.</p>'),
        "/wrong": page("Different", head=canonical("/original")),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == result.stored == ["/", "/first", "/original", "/wrong"]
    assert len(crawl(site.origin, dedupe="off").pages) == 6


def test_include_narrows_and_exclude_leaves_out(serve, crawl):
    paths = ["/api/a", "/api/old/b", "/guide/c"]
    site = serve({"/": page("Home", None, *paths)} | {path: page(path) for path in paths})
    assert crawl(site.origin, include="/api/*", exclude="*/old/*").pages == ["/api/a"]


def test_a_dry_run_lists_and_stores_nothing(serve, crawl):
    site = serve({
        "/": page("Home", None, "/linked", "/skip/x"),
        "/linked": page("Linked", None, "/deep"),
        "/deep": page("Deep"),
        "/sitemap.xml": sitemap("/guide/a", "/guide/b"),
    })  # fmt: skip
    result = crawl(site.origin, dry_run="true", exclude="/skip/*")
    assert result.code == 0 and not crawl.output.exists() and not crawl.feed.exists()
    assert f"{site.origin}/guide/: sitemap 2" in result.output
    assert f"{site.origin}/deep" in result.output and "1 excluded" in result.output
    assert "/guide/a" not in site.paths()


def test_a_huge_index_stops_at_the_cap(serve, crawl):
    def answer(request):
        if request.path.startswith("/map"):
            return sitemap(*(f"/p{request.path[4:]}/{n}" for n in range(50_000)))
        return page(request.path) if request.path.startswith("/p") else Reply(status=404)

    site = serve(
        {"/sitemap.xml": sitemap(*(f"/map{n}" for n in range(20)), index=True), "*": answer}
    )
    result = crawl(site.origin, max_pages=10)
    assert result.pages == [f"/p0/{n}" for n in range(10)]
    assert result.run["status"] == "capped" and "max_pages=10 cut" in result.output
    assert sum(path.startswith("/map") for path in site.paths()) < 6
