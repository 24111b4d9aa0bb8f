"""Reading by any link, within a budget, and the outline."""

import re
from itertools import cycle

import pytest

from docsrag import api
from docsrag.chunking import estimate_tokens
from docsrag.chunking.excerpts import part_from
from docsrag.core.syntax import FenceTracker
from tests.crawling import write_files
from tests.servers import page

SENTENCES = " ".join(f"Sentence number {n} says its own thing." for n in range(120))
ROWS = "".join(f"<tr><td id=row{n}>key{n}<td>The value of key {n}." for n in range(150))
GUIDE = f"""
<p id=lead>Lead.</p>
<section id=bare><span id=label></span><h2>Bare</h2>
  <h3 id=first>First</h3><p>One <a name=term></a>term.</p><pre><span id=line>make</span></pre>
  <h3>Unnamed</h3><p id=unnamed>Two.</p>
</section>
<h2 id=api>API</h2>
<dl class=py><dt class=sig id=run>run(job)</dt><dt class=sig id=run-all>run(jobs)</dt><dd><p>Runs it.</p></dd></dl>
<p id=after>After it.</p>
<h2 id=twice>Notes</h2><p>Early.</p><h2 id=again>Notes</h2><p>Late.</p>
<h2 id=long>Long</h2><p>{SENTENCES}</p><table><tr><th>Key<th>Value{ROWS}</table>
"""


def test_any_anchor_leads_to_the_section_that_holds_it(serve, crawl):
    site = serve(
        {
            "/": page("Home", None, "/guide.html", "/copy"),
            "/guide.html": page("Guide", GUIDE),
            "/copy": page("Guide", GUIDE),
        }
    )
    crawl(site.origin)

    def read(path, **options):
        return api.read(site.origin + path, output_dir=crawl.output, **options)

    first, unnamed = "### First\n\nOne term.\n\n```\nmake\n```", "### Unnamed\n\nTwo."
    for anchor in ("bare", "label"):
        assert read(f"/guide.html#{anchor}") == f"## Bare\n\n{first}\n\n{unnamed}"
    for path in ("/guide.html#first", "/guide#term", "/guide.html?utm_source=x#line", "/copy#term"):
        assert read(path) == first
    assert read("/guide.html#unnamed") == unnamed
    assert read("/guide.html#run-all") == read("/guide.html#run") != read("/guide.html#api")
    assert read("/guide.html#after") == read("/guide.html#api")
    assert [read(f"/guide.html#{a}") for a in ("twice", "again")] == [
        "## Notes\n\nEarly.",
        "## Notes\n\nLate.",
    ]
    whole = (crawl.folder / "pages/guide.md").read_text().partition("\n---\n\n")[2].strip()
    assert read("/guide.html") == read("/guide.html#lead") == whole
    assert read("/guide.html#nowhere").startswith("(The page has no such anchor")
    assert "| key140 |" in read("/guide.html#row140", budget=700)
    outline = api.outline("site", "/guide.html", output_dir=crawl.output)
    assert [(e.depth, e.title.split(" > ")[-1]) for e in outline] == [
        *((1, "Guide"), (2, "Bare"), (3, "First"), (3, "Unnamed"), (2, "API"), (3, "run")),
        *((2, "Notes"), (2, "Notes"), (2, "Long")),
    ]
    assert outline[1].url.endswith("#bare")
    assert len(api.outline("site", "/guide.html", depth=1, output_dir=crawl.output)) == 6
    assert outline[-1].tokens == pytest.approx(estimate_tokens(read("/guide.html#long")), abs=9)


def test_docsifys_routes_and_files_that_differ_in_their_extension(serve, crawl, tmp_path):
    site = serve({
        "/": '<div id="app"></div><script>window.$docsify = {}</script><script src="docsify.min.js"></script>',
        "/README.md": "# Home\n\nSee [the guide](guide.md).",
        "/guide.md": "# Guide\n\nText.\n\n## Setup\n\nRun it.",
    })  # fmt: skip
    crawl(site.origin, render="never")
    crawl(
        path=write_files(
            tmp_path / "docs", {"a.md": "One.", "a.mdx": "Two.", "a/README.md": "Three."}
        ),
        name="files",
    )

    def read(url):
        return api.read(url, output_dir=crawl.output)

    assert read(f"{site.origin}/#/guide").startswith("# Guide")
    assert (
        read(f"{site.origin}/#/guide?id=setup")
        == read(f"{site.origin}/guide.md#setup")
        == "## Setup\n\nRun it."
    )
    with pytest.raises(api.UsageProblem):
        read(f"{site.origin}/#/nowhere")
    assert [read(path) for path in ("a.md", "a.mdx", (tmp_path / "docs/a/README.md").as_uri())] == [
        "One.",
        "Two.",
        "Three.",
    ]


@pytest.mark.parametrize("tokens", [55, 300])
@pytest.mark.parametrize(
    "markdown",
    [
        "Before.\n\n```py\n" + "".join(f"x{n} = 1\n\n" for n in range(900)) + "```\n\nAfter.",
        "> ```\n" + "> 設定\n" * 900 + "> ```",
        "```\n" + "é" * 9000 + "\n```",
        SENTENCES,
        "# Title\n\n**" + "bold words " * 400 + "end**",
        "- a\n\n  **File**\n\n  ```\n" + "  x = 1\n" * 400 + "  ```\n- " + SENTENCES,
        "| a | b |\n| --- | --- |\n| 1 | " + "long cell " * 400 + "|",
    ],
    ids=range(7),
)
def test_parts_fit_lose_nothing_and_close_their_fences(markdown, tokens):
    parts, start = [], 0
    while start or not parts:
        part, start = part_from(markdown, start, tokens)
        parts.append(part)
        fences = FenceTracker()
        list(map(fences.is_code, part.split("\n")))
        assert estimate_tokens(part) <= tokens and not fences.fence

    def letters(text):
        return re.sub(r"```(py)?|[\s>]", "", text)

    assert letters("\n".join(parts)) == letters(markdown)


@pytest.mark.parametrize("margin", ["", "> "])
def test_each_part_of_a_table_has_its_header_whatever_the_budgets(margin):
    head = [f"{margin}| Name | Value |", f"{margin}| --- | --- |"]
    rows = [f"{margin}| option{n} | {n} |" for n in range(300)]
    found, start = [], 0
    for tokens in cycle([60, 200, 31]):
        part, start = part_from("\n".join(head + rows), start, tokens)
        assert part.split("\n")[:2] == head and estimate_tokens(part) <= tokens
        found += part.split("\n")[2:]
        if not start:
            break
    assert found == rows
