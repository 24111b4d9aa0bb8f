"""llms-full.txt and Markdown twins stand for pages only while they agree with them."""

import pytest

from tests.servers import page, sitemap

NAMES = [f"p{n}" for n in range(20)]


def sentence(name, seconds=30):
    return f"The job {name} gives up after {seconds} seconds."


def html(name, seconds=30, more=""):
    body = f"<p>{sentence(name, seconds)}</p><pre>run('{name}', retries=3)</pre>{more}"
    return page(name, body, *NAMES) + "<div>Lantern is made by people who like lamps.</div>"


def full_file(names, code=True):
    def entry(name):
        fence = f"```\nrun('{name}', retries=3)\n```\n\n" * code
        return f"# {name}\nSource: ORIGIN/{name.replace('home', '')}\n\n{sentence(name)}\n\n{fence}"

    return "".join(map(entry, ["home", *names]))


@pytest.fixture
def site(serve):
    pages = {f"/{name}": html(name) for name in NAMES}
    return serve(pages | {"/": html("home"), "/llms-full.txt": full_file(NAMES)})


def test_a_true_file_saves_fetching_all_but_seven_pages(site, crawl):
    for _ in range(2):
        site.hits.clear()
        result = crawl(site.origin)
        assert len([path for path in site.paths() if path[1:] in ["", *NAMES]]) == 7
        assert len(result.pages) == 21 and not result.run["warnings"]
    assert not result.changes


FAULTS = {
    "an edit": {"/p0": html("p0", 60)},
    "an edit of the start page": {"/": html("home", 60)},
    "a deleted paragraph": {"/p0": page("p0", "<pre>run('p0', retries=3)</pre>")},
    "a deleted page": {"/llms-full.txt": full_file(["deleted", *NAMES])},
    "no table": {"/": html("home", more="<table><tr><th>Lamp<th>Oil<tr><td>tall<td>clear</table>")},
    "another number in a list": {
        "/": html("home", more="<ul><li>Needs 30 seconds</ul><ul><li>Windows 30</ul>"),
        "/llms-full.txt": full_file(NAMES).replace(
            "```", "- Needs 30 seconds\n- Windows 3\n\n```", 1
        ),
    },
    "no code": {"/llms-full.txt": full_file(NAMES, code=False)},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_that_disagrees_gives_way_to_the_pages(site, crawl, fault):
    site.pages |= FAULTS[fault] | {"/p7": html("p7", more="<a href=new>New</a>"), "/new": page("N")}
    result = crawl(site.origin)
    assert "llms-full.txt disagrees" in result.output and result.code == 0
    assert result.pages == sorted(["/", "/new", *(f"/{name}" for name in NAMES)])
    assert all(row["extractionStrategy"] != "markdown" for row in result.chunks)
    assert not crawl(site.origin).changes  # the same page is checked again


def test_a_file_that_goes_back_in_time_reverts_no_page(site, crawl):
    stale = site.pages["/llms-full.txt"]
    site.pages["/p11"] = html("p11", 60)
    site.pages["/llms-full.txt"] = stale.replace(sentence("p11"), sentence("p11", 60))
    crawl(site.origin)
    site.pages["/llms-full.txt"] = stale
    assert "after 60 seconds" in crawl(site.origin).text("/p11")


def test_a_markdown_file_that_is_not_the_pages_twin_is_a_page_of_its_own(serve, crawl):
    site = serve({
        "/": page("Home", None, "/cli/", "/cli/readme.md", "/a", "/a.md"),
        "/cli/": page("Commands", "<p>Each command has a manual.</p>"),
        "/cli/readme.md": "# Building the tool\n\nRun make in this folder, and wait for it to end.",
        "/a": page("Alpha", "<p>The first letter.</p>"),
        "/a.md": "# Minutes\n\nWe met on Monday and agreed on nothing at all.",
    })  # fmt: skip
    result = crawl(site.origin)
    assert result.pages == ["/", "/a", "/a.md", "/cli/", "/cli/readme.md"]
    assert "has a manual" in result.text("/cli/") and "first letter" in result.text("/a")
    again = crawl(site.origin)
    assert again.pages == result.pages and not again.changes


def test_a_stale_twin_is_not_used(serve, crawl):
    head = '<link rel="alternate" type="text/markdown" href="/a.md">'
    site = serve({
        "/a": page("Jobs", f"<p>{sentence('a', 60)}</p>", head=head),
        "/a.md": f"# Jobs\n\n{sentence('a')}",
    })  # fmt: skip
    result = crawl(f"{site.origin}/a")
    assert result.pages == ["/a"] and "60 seconds" in result.text("/a")


def test_a_site_of_only_markdown_files_is_not_asked_for_each_ones_page(serve, crawl):
    files = {f"/{n}.md": f"# File {n}\n\nText {n}." for n in range(100)}
    site = serve(files | {"/sitemap.xml": sitemap(*files)})
    assert crawl(f"{site.origin}/sitemap.xml").pages == sorted(files)
    assert len(site.paths(404)) < 60
    site.pages["/48"] = page("File 48", "<p>Text 48.</p>")
    assert "/48" in crawl(f"{site.origin}/sitemap.xml", name="mixed").pages
