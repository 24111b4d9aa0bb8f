"""Every real page is found, what has no end is ended, and what is left out can be looked up."""

from itertools import product
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.crawling import json_lines, path_of
from tests.servers import Reply, page

WORDS = ["".join(letters) for letters in product("bdgkt", "aeiou", "lmnr")]
NOINDEX = '<meta name="robots" content="noindex">'


def query_of(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def left_out(result):
    lines = json_lines(result.runs[-1] / "left_out.jsonl")
    return {path_of(line["url"]): line["reason"] for line in lines}


def test_a_start_page_that_is_a_file_stands_for_its_folder(serve, crawl):
    start = page("Core", None, "qstring.html", "sub/a.html", "/other.html")
    paths = ["/manual/qstring.html", "/manual/sub/a.html", "/other.html"]
    site = serve({"/manual/core-index.html": start} | {path: page(path) for path in paths})
    url = f"{site.origin}/manual/core-index.html"
    result = crawl(url)
    assert result.pages == ["/manual/core-index.html", *paths[:2]]
    assert left_out(result) == {"/other.html": "out of scope"}
    assert crawl(url, mode="single", name="one").pages == ["/manual/core-index.html"]


def test_long_listings_and_chains_of_articles_are_read_to_their_end(serve, crawl):
    def answer(request):
        query = query_of(request)
        if 0 < (n := int(query.get("page", 0))) <= 70:
            return page(f"List {n}", None, f"/view?id={n}", *[f"/list?page={n + 1}"] * (n < 70))
        if 0 < (n := int(query.get("part", 0))) < 100:
            return page(f"Part {n}", f"<p>On {WORDS[n]}.</p>", *[f"?part={n + 1}"] * (n < 99))
        return page(f"Error {query['id']}") if "id" in query else Reply(status=404)

    site = serve({"/": page("Home", None, "/list?page=1", "/story?part=1"), "*": answer})
    assert len(crawl(site.origin).pages) == 1 + 70 + 70 + 99


def test_a_listing_goes_on_for_as_long_as_it_leads_to_new_words(serve, crawl):
    def answer(request):
        if n := int(query_of(request).get("page", 0)):
            return page("List", None, f"/item{n}", *[f"/list?page={n + 1}"] * (n < 220))
        n = int(request.path.removeprefix("/item"))
        return page("Item", f"<p>On {WORDS[n % 100]} {WORDS[n // 100]}.</p>")

    site = serve({"/": page("Home", None, "/list?page=1"), "*": answer})
    assert "/item220" in crawl(site.origin, mode="links", ROBOTSTXT_OBEY=False).pages


def calendar(request):
    if not (month := int(query_of(request).get("m", 0))):
        return Reply(status=404)
    return page(f"Month {month}", "<p>No events.</p>", f"?m={month + 1}", f"?m={month - 1}")


def calendar_of_paths(request):
    parts = request.path.split("/")[2:]
    if len(parts) != 2:
        return page(f"Day {request.path}", "<p>No events.</p>") if parts else Reply(status=404)
    year, month = divmod(int(parts[0]) * 12 + int(parts[1]), 12)
    days = (f"{request.path}/{day}" for day in (1, 8, 15))
    return page("/".join(parts), "<p>No events.</p>", f"/x/{year}/{month + 1}", *days)


def filters(request):
    if not (query := query_of(request)):
        return Reply(status=404)
    facets = product(["colour", "size", "make", "sort", "price", "shape"], WORDS[:5])
    links = ("?" + urlencode(sorted((query | {name: value}).items())) for name, value in facets)
    return page("Lamps", f"<p>Showing {' '.join(query.values())} lamps.</p>", *links)


@pytest.mark.parametrize(
    ("link", "answer"),
    [("/x?m=5000", calendar), ("/x/2026/1", calendar_of_paths), ("/x?size=bal", filters)],
)
def test_calendars_and_filters_end_and_do_not_grow_by_the_night(serve, crawl, link, answer):
    site = serve({"/": page("Home", None, link), "*": answer})
    result = crawl(site.origin, max_pages=1000)
    assert result.run["status"] == "complete" and len(site.hits) < 250
    assert "endless URL variants" in left_out(result).values()
    assert not crawl(site.origin, max_pages=1000).changes


def test_ref_tells_pages_apart_unless_they_are_equal(serve, crawl):
    links = ["/api?ref=alpha", "/api?ref=beta", "/guide?ref=menu", "/guide"]
    pages = {link: page(link.removesuffix("?ref=menu")) for link in links}
    result = crawl(serve(pages | {"/": page("Home", None, *links)}).origin)
    assert result.pages == ["/", *links[:2], "/guide"]
    assert result.outcomes["/guide?ref=menu"]["outcome"] == "duplicate"


@pytest.mark.parametrize(("start", "expected"), [("", ["/", "/a"]), (NOINDEX, ["/", "/a", "/old"])])
def test_noindex_counts_unless_the_start_page_says_it_too(serve, crawl, start, expected):
    pages = {"/old": page("Old", None, "/a", head=NOINDEX), "/a": page("A", head=start)}
    site = serve(pages | {"/": page("Home", None, "/old", head=start)})
    assert [crawl(site.origin).pages for _ in range(2)] == [expected] * 2


@pytest.mark.parametrize(
    ("href", "count"), [("/{}/guide", 3), ("setup.zip", 3), ("guide.html", 2), ("/guide", 2)]
)
def test_pages_whose_links_differ_are_no_duplicates(serve, crawl, href, count):
    pages = {
        f"/{system}/download": page("Get it", f'<p>Get <a href="{href.format(system)}">it</a>.</p>')
        for system in ("windows", "linux")
    }
    assert len(crawl(serve(pages | {"/": page("Home", None, *pages)}).origin).pages) == count


def test_a_link_that_is_named_like_a_file_is_a_page_only_if_it_gives_html(serve, crawl):
    def text(kind):
        return Reply("print(1)", headers={"Content-Type": kind})

    site = serve({
        "/": page("Home", None, "/node.js", "/a.py", "/b.json", "/gone.csv"),
        "/node.js": Reply(page("Node"), headers={"Content-Type": "text/html"}),
        "/a.py": text("text/plain"),
        "/b.json": text("application/json"),
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/", "/node.js"] and not result.errors
    assert left_out(result) == dict.fromkeys(["/a.py", "/b.json", "/gone.csv"], "not a document")
    site.hits.clear()
    assert crawl(site.origin).pages == result.pages and not site.paths(200)


def test_a_session_id_is_no_part_of_an_address(serve, crawl):
    def home(request):
        return page("Home", f'<p>See <a href="a.html;jsessionid={id(request)}.n1?x=1">A</a>.</p>')

    site = serve({"/": home, "/a.html?x=1": page("A")})
    assert crawl(site.origin).pages == ["/", "/a.html?x=1"] and not crawl(site.origin).changes


def test_pages_in_a_menu_that_a_script_builds(serve, crawl):
    site = serve({
        "/": page("Home", head='<script src="navtreedata.js"></script>'),
        "/navtreedata.js": 'var NAVTREE = [["A", "a.html#x", null]]; var NAVTREEINDEX = ["a.html"];',
        "/navtreeindex0.js": 'var NAVTREEINDEX0 = {"deep/b.html":[0,1]};',
        "/a.html": page("A"),
        "/deep/b.html": page("B"),
    })  # fmt: skip
    assert crawl(site.origin).pages == ["/", "/a.html", "/deep/b.html"]


def test_what_a_cap_cuts_can_be_looked_up(serve, crawl):
    site = serve({"/": page("Home", None, "/a", "/b"), "/a": page("A"), "/b": page("B")})
    assert left_out(crawl(site.origin, max_pages=2)) == {"/b": "beyond max_pages"}
