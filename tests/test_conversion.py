import gc
import json
import re
from html import escape, unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt

from docsrag import api
from docsrag.convert import CONVERSION_VERSION
from docsrag.convert.checking.twins import better_of
from docsrag.convert.platforms import PLATFORMS
from docsrag.core.errors import Code
from tests import fixtures

URL = "https://docs.example.org/a/page"
GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def from_markdown(text):
    return api.convert(text, URL, content_type="text/markdown")


@pytest.mark.parametrize("path", fixtures.INPUTS, ids=lambda path: path.name)
def test_fixture(path):
    assert fixtures.sections(path) == path.with_suffix(".expected").read_text()


@pytest.mark.parametrize("path", fixtures.FRAGMENTS, ids=lambda path: path.stem)
def test_fragments(path):
    assert fixtures.fragments_converted(path) == path.read_text()


@pytest.mark.parametrize("name", sorted(PLATFORMS.keys() - {"generic"}))
def test_each_platform_is_recognised_in_its_fixture(name):
    document = fixtures.convert(fixtures.FOLDER / f"pages/{name}.html")
    assert document.platform == name
    assert document.strategy == name or not PLATFORMS[name].content


def test_output_changes_only_with_the_conversion_version():
    recorded = json.loads(fixtures.LOCK.read_text()).get(CONVERSION_VERSION)
    assert fixtures.digests() == recorded, "raise CONVERSION_VERSION, then run tests.fixtures"


@pytest.mark.parametrize("path", [p for p in fixtures.INPUTS if p.suffix != ".html"], ids=str)
def test_markdown_saved_on_windows_reads_the_same(path):
    saved = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")
    assert from_markdown(saved) == fixtures.convert(path)


MARKS = st.lists(
    st.sampled_from([*"*_`[]()<>!#-+=|~\\&;.1a ", "  ", "amp", "é", "```"]), min_size=1
).map("".join)


@settings(max_examples=400)
@given(
    MARKS,
    st.sampled_from(
        [
            "<p>{}</p>",
            "<ul><li>{}</ul>",
            "<h2>{}</h2>",
            "<table><th>{}</table>",
            '<a href="/x">{}</a>',
        ]
    ),
)
def test_text_stays_text(text, place):
    markdown = api.convert("<h1>T</h1>" + place.format(escape(text)), URL).markdown
    shown = unescape(re.sub(r"<[^>]*>", "", GFM.render(markdown)))
    assert shown.split() == ["T", *text.split()]


@given(
    st.lists(MARKS | st.just("\t x"), max_size=6),
    st.sampled_from(["{}", "<ol><li>{}</ol>", "<blockquote>{}</blockquote>"]),
)
def test_code_stays_exact(lines, place):
    code = "\n".join(["first", *lines, "last"])
    document = api.convert(place.format(f"<pre>{escape(code)}</pre>"), URL)
    for markdown in (document.markdown, from_markdown(document.markdown).markdown):
        assert [t.content for t in GFM.parse(markdown) if t.type == "fence"] == [code + "\n"]


def test_overrides():
    html = '<main><h1>A</h1><p>Main.</p></main><div id="x"><h1>B</h1><p class="ad">Buy.</p><p><a href="/y">Why</a></p></div>'
    document = api.convert(html, URL, content_css="#x", remove_css=".ad", links="text")
    assert (document.markdown, document.strategy) == ("# B\n\nWhy", "content_css")
    assert api.convert(html, URL, content_css="#none", platform="sphinx").strategy == "landmarks"


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>T</title><h1>H</h1>", "H"),
        ("<title>T</title><p>Text.", "T"),
        ("<p>Text.", "/a/page"),
    ],
)
def test_the_title_is_the_main_heading_else_the_documents_else_the_path(html, title):
    (row,) = api.chunk(api.convert(html, URL))
    assert row.pageTitle == row.sectionBreadcrumb == title


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ('<title>App</title><div id="root"></div><script src="a.js"></script>', "EMPTY_SHELL"),
        ("<nav><a href=/a>A</a></nav><main>Loading…</main><script></script>", "EMPTY_SHELL"),
        ("<p>You need to enable JavaScript to run this app.</p><script></script>", "EMPTY_SHELL"),
        ("<h1>404</h1><p>This page could not be found.</p>", "NOT_FOUND_PAGE"),
        (
            "<title>Page Not Found | Docs</title><p>We could not find what you were looking for.",
            "NOT_FOUND_PAGE",
        ),
        (
            "<h1>404</h1><p>Page not found. Check the URL or try using the search bar.</p>",
            "NOT_FOUND_PAGE",
        ),
        (
            "<h1>Not Found</h1><p>The requested URL was not found on this server.</p>",
            "NOT_FOUND_PAGE",
        ),
        (
            "<h1>Seite nicht gefunden</h1><p>Diese Seite gibt es leider nicht mehr.</p>",
            "NOT_FOUND_PAGE",
        ),
        (
            '<form><h1>Sign in</h1><label>Password</label><input type="password"></form>',
            "LOGIN_WALL",
        ),
        (
            "<h1>The page you were looking for doesn't exist.</h1><p>You may have mistyped the address or the page may have moved.</p>",
            "NOT_FOUND_PAGE",
        ),
        ("<title>Log in</title><h1>Welcome back</h1><form><input type=email></form>", "LOGIN_WALL"),
        ('<title>Acme</title><form><input name="u"><input type="password"></form>', "LOGIN_WALL"),
        ("<h1>Log in</h1><p>Please log in to continue.</p><a href=/sso>Use SSO</a>", "LOGIN_WALL"),
        (
            "<title>Just a moment...</title><h1>a.org</h1><p>Checking your browser</p>",
            "BOT_CHALLENGE",
        ),
        (
            "<p>A</p>" * 5 + "<p>Was this page helpful?</p>" * 20 + "<p>B</p>" * 5,
            "BOILERPLATE",
        ),
    ],
)
def test_the_gate_quarantines(html, reason):
    with pytest.raises(api.PageError) as refusal:
        api.convert(html, URL)
    assert str(refusal.value) == f"NEEDS_REVIEW ({reason})"


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Short</h1><script></script>",
        "<h1>Links</h1><ul><li><a href=/a>A</a><li><a href=/b>B</a></ul>",
        "<h1>404 Not Found</h1><p>The API returns this when the id is unknown.</p>",
        "<h1>Page not found</h1><p>Put your own in <code>404.html</code>.</p>",
        "<h1>404 Not Found</h1><p>Check that the bucket exists, and that its name is spelt right.</p>",
        "<h1>404 Not Found</h1><p>If a page is missing after a deploy, set the base path.</p>",
        "<h1>Sign in</h1><p>Sign in to view invoices. If the code never arrives, ask an owner to reset it.</p>",
        '<header><input type="password"></header><h1>Sign in</h1><p>Use the work address that was invited.</p>',
        "<h1>Log in</h1><p>Open the dashboard and enter your password.</p>",
        '<h1>Password field</h1><p>It hides what is typed.</p><input type="password">',
        "<h1>Captcha</h1><p>We ask: verify you are human.</p>",
        "<h1>Loading data</h1><p>This guide requires JavaScript knowledge, and little else.</p><script></script>",
    ],
)
def test_the_gate_passes_pages_that_are_short_or_about_errors(html):
    assert api.convert(html, URL).passed


def test_a_page_that_fails_is_retried_with_the_next_strategy():
    html = "<main><p>A teaser.</p></main><div><h1>Real</h1>" + "<p>The page's real text.</p>" * 20
    document = api.convert(html, URL)
    assert document.strategy == "density" and "real text" in document.markdown


@pytest.mark.parametrize(
    ("html", "reason", "kept"),
    [
        ("<table><tr><th>a<th>b<th>c<tr><td>d<td>e</table>", "RAGGED_TABLE", "| d | e |  |"),
        ("<table><tr><th colspan=99999>a<th>b<tr><td>d<td>e</table>", "SPANS_IGNORED", "| d | e |"),
        ("<blockquote>" * 30 + "deep", "NESTING_FLATTENED", "> deep"),
        ("<h1>a</h1><h4>b</h4><h2>c</h2>", "HEADINGS_RENUMBERED", "\n## b"),
    ],
)
def test_a_flaw_in_one_block_takes_a_plainer_form(html, reason, kept):
    document = api.convert(html, URL)
    assert document.reasons == [reason] and kept in document.markdown and document.passed


def test_a_deep_page_converts_or_meets_the_limit():
    assert api.convert("<div>" * 290 + "deep", URL).markdown == "deep"
    with pytest.raises(api.PageError) as refusal:
        api.convert("<div>" * 600 + "deep", URL)
    assert refusal.value.code is Code.HTML_TOO_DEEP


def test_a_twin_takes_its_pages_anchors():
    page = api.convert('<html lang="de"><h1>T</h1><h2 id="x1">Part</h2><p>Text.', URL)
    chosen = better_of(page, "", from_markdown("# T\n\n## Part\n\nText."), "")
    assert (chosen.strategy, chosen.sections[1].anchor, chosen.about.language) == (
        "markdown",
        "x1",
        "de",
    )


def test_a_quarantined_page_has_one_row_and_its_markdown_is_kept(serve, crawl):
    site = serve(
        {"/": "<h1>Just a moment...</h1><p>Checking your browser</p>", "/ok": "<h1>Ok</h1>"}
    )
    result = crawl(f"{site.origin}/ {site.origin}/ok", mode="single")
    assert result.errors == {"/": "NEEDS_REVIEW (BOT_CHALLENGE)"}
    assert "Checking" in (result.runs[0] / result.outcomes["/"]["file"]).read_text()
    assert result.outcomes["/ok"]["scores"]["evidence_coverage"] == 1


def test_no_tree_waits_for_the_garbage_collector():
    """A tree's memory is lxml's own, so Python would see no reason to collect it."""
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        for path in fixtures.INPUTS:
            fixtures.convert(path)
        gc.collect()
        assert not [kept for kept in gc.garbage if isinstance(kept, etree._Element)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
