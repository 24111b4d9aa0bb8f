import gzip

import pytest

from docsrag.core.errors import Code, PageError
from docsrag.core.urls import page_key
from docsrag.discovery.links import in_markdown
from docsrag.discovery.llms import split_pages
from docsrag.discovery.sitemaps import read_sitemap

HOME = "https://docs.example.org"
MARKERS = [
    "# {title}\nSource: {home}{path}\n\n",
    "# {title}\n\nURL: {path}\n\n",
    "---\n\n# {title}\nSource URL: <{home}{path}>\n",
    "Source: {home}{path}\n\nimport X from 'x';\n\n# {title}\n",
    "---\n\nURL: {home}{path}\nLast update: today\nContent:\n---\ntitle: {title}\n---\n",
    "---\n\n---\nurl: {path}\n---\n# {title}\n",
    "<page>\n---\ntitle: {title}: more\nurl: {home}{path}\n---\n",
    "<page>\n---\ntitle: {title}\nsource_url:\n  html: {home}{path}\n  md: /x.md\n---\n",
    "# {title} ({path})\n\n",
    "# {home}{path}\n\n---\ntitle: {title}\n---\n",
]


def full_file(marker, *bodies):
    heads = (marker.format(title=f"Page {n}", home=HOME, path=f"/p{n}") for n in range(len(bodies)))
    return "# The site\n\n" + "\n\n".join(map(str.__add__, heads, bodies))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("marker", MARKERS)
def test_pages_split_at_markers_outside_code(marker, newline):
    code = "````md\n```sh\nls\n```\n" + marker.format(title="No", home=HOME, path="/no") + "````"
    cited = f"A claim.\n\nSource: https://journal.example.com/paper\n\nMore.\n\nSource: {HOME}/pricing\n\nEnd."
    text = full_file(marker, code, cited, "Last.").replace("\n", newline)
    entries = split_pages(text, f"{HOME}/llms-full.txt")
    assert [entry.url for entry in entries] == [f"{HOME}/p{n}" for n in range(3)]
    for n, (entry, body) in enumerate(zip(entries, [code, cited, "Last."], strict=True)):
        assert entry.markdown.endswith(body + "\n") and f"Page {n}" in entry.markdown


def test_words_after_a_label_of_the_header_are_the_pages_own():
    text = full_file(MARKERS[0].removesuffix("\n"), "Content: what a lamp holds.", "Last.")
    assert "what a lamp holds" in split_pages(text, HOME)[0].markdown


def test_a_fence_left_open_does_not_swallow_the_next_pages():
    text = full_file(MARKERS[0], "```sh\nls", "```js\nrun()\n```", "```sh\nopen", "Last.")
    assert len(split_pages(text, HOME)) == 4


def test_a_file_without_urls_has_no_pages():
    assert split_pages("# A\n\nText.\n\n---\ntitle: B\n---\n\nMore.", HOME) == []


def test_links_of_an_index():
    text = """- Group > [A](/a.md): see `[no](/no)`
- [<b/> B](b/c "title") and ![picture](/p.png)
- [C](docs.example.org/c_(x)) [Mail](mailto:a@example.org)
- https://docs.example.org/bare
```
[no](/fenced)
```"""
    paths = ["/a.md", "/docs/b/c", "/c_(x)", "/bare"]
    assert in_markdown(text, f"{HOME}/docs/llms.txt") == [HOME + path for path in paths]


@pytest.mark.parametrize(
    "xml",
    [
        "<urlset><url><loc>{}?a=1&copy=2</loc></url></urlset>",
        "\ufeff\n<!-- x --><s:urlset><s:url><s:loc>\n {}?a=1&amp;copy=2 </s:loc></s:url></s:urlset>",
        "<urlset><url><image:loc>/i.png</image:loc><loc><![CDATA[{}?a=1&copy=2]]></loc></url>",
        "<urlset><!-- <url><loc>/no</loc></url> --><url><loc>{}?a=1&copy=2</loc></url><url><loc>/cu",
        "{}?a=1&copy=2\r\n",
    ],
)
@pytest.mark.parametrize("encode", [str.encode, lambda text: gzip.compress(text.encode())])
def test_sitemaps_keep_their_urls_whole(xml, encode):
    sitemap = read_sitemap(encode(xml.format(HOME)), HOME, 1000)
    assert [entry.url for entry in sitemap.entries] == [f"{HOME}?a=1&copy=2"]


@pytest.mark.parametrize(
    "body", [b"", b"<html><p>https://a.org</p>", b"Not found", b"\x1f\x8bjunk"]
)
def test_other_bodies_are_no_sitemaps(body):
    assert read_sitemap(body, HOME, 1000) is None


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b'<!DOCTYPE x [<!ENTITY e SYSTEM "file:///x">]><urlset>&e;</urlset>', Code.XML_HAS_DTD),
        (gzip.compress(b"<urlset>" + b" " * 5000, mtime=0), Code.XML_TOO_LARGE),
    ],
)
def test_sitemap_limits(body, code):
    with pytest.raises(PageError) as refusal:
        read_sitemap(body, HOME, 1000)
    assert refusal.value.code is code


def test_spellings_share_a_key_and_pages_do_not():
    same = ["/a", "/a/", "/a/index.html", "/a.md", "/a/README.md", "/%61?utm_source=x&gclid=1"]
    assert {page_key("https://DOCS.example.org:443" + path) for path in same} == {f"{HOME}/a"}
    different = ["/a", "/A", "/a.html", "/a?id=1", "/a?id=2", "/a%2Fb", "/a/b"]
    assert len({page_key(HOME + path) for path in different}) == len(different)


@pytest.mark.parametrize(
    "line",
    [
        "**URL:** /api/users",
        "---\n\nSource: https://example.com/paper",
        "Source: https://a.example/2",
        "Source: https://a.example/pricing",
        "---\n\nSource: https://a.example/pricing",
        "Source: https://a.example/x\n\nOr\n\nSource: https://a.example/y\n\nOr\n\nURL: https://a.example/z",
    ],
)
def test_a_line_that_only_looks_like_a_marker_stays_in_its_page(line):
    one, two = (f"# Page {n}\nSource: https://a.example/{n}\n\nText.\n\n" for n in (1, 2))
    first, _ = split_pages(f"{one}{line}\n\nThe rest.\n\n{two}", "https://a.example/llms-full.txt")
    assert first.markdown.endswith(f"{line}\n\nThe rest.\n")
