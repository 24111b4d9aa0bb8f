"""What a generator's configuration says of titles, addresses, anchors and pages."""

import pytest

from tests.crawling import replayed, write_files
from tests.projects import BASE, DOCUSAURUS, MKDOCS, SPHINX, VITEPRESS, anchors, read_project

HUGO = {"hugo.toml": 'baseURL = "https://a.test/"'}


def page(name, **fields):
    front = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\n{front}---\n" * bool(fields) + f"# {name}\n\nAll about {name}."


ADDRESSES = {
    "mkdocs": (MKDOCS, "docs", {"a.md": "a/", "b/README.md": "b/", "index.md": ""}),
    "mkdocs with files": ({"mkdocs.yml": "use_directory_urls: false\ndocs_dir: d"}, "d", {"a.md": "a.html"}),
    "the whole project": (MKDOCS, ".", {"README.md": "README.md", "docs/index.md": "", "docs/a.md": "a/"}),
    "sphinx": (SPHINX, "docs", {"a.md": "a.html", "b/index.md": "b/"}),
    "vitepress": ({"docs/.vitepress/config.mts": "export default { cleanUrls: true }"}, "docs", {"a.md": "a"}),
    "vitepress with rewrites": ({"docs/.vitepress/config.js": "export default { rewrites: { 'en/:rest*': ':rest*' } }"}, "docs", {"en/a/b.md": "a/b.html"}),
    "docusaurus": (DOCUSAURUS, "docs", {"01-a/02_b.md": "docs/a/b", "c/c.md": "docs/c/", "2021-11-d.md": "docs/2021-11-d", ("e.md", "slug", "/top"): "docs/top", ("f/g.md", "id", "h"): "docs/f/h", ("02-i/j.md", "slug", "2-factor"): "docs/i/2-factor"}),
    "hugo": (HUGO, "content", {"A b.md": "a-b/", "c/_index.md": "c/", ("c/d.md", "slug", "e"): "c/e/", ("f.md", "url", "/g/h/"): "g/h/"}),
    "jekyll": ({"_config.yml": "title: Kiln"}, ".", {"a.md": "a.html", ("b.md", "permalink", "/c/"): "c/", "_posts/2020-01-02-d.md": "2020/01/02/d.html"}),
    "docusaurus with numbers": (DOCUSAURUS, "docs", {("01-a.md", "parse_number_prefixes", "false"): "docs/01-a", "02-b.md": "docs/b"}),
    "hugo with patterns": ({"hugo.toml": 'baseURL = "/"\n[permalinks]\nblog = "/:year/:sections/:filename/"\nhelp = "/h/:slug/"'}, "content", {("blog/a/B.md", "date", "2020-01-02"): "2020/blog/b/", ("blog/c/index.md", "date", "2021-01-02"): "2021/blog/c/", ("help/d.md", "slug", "e"): "h/e/", "blog/_index.md": "blog/", "f/g.md": "f/g/"}),
    "jekyll with patterns": ({"_config.yml": "permalink: /:categories/:year/:title/\ncollections: {docs: {permalink: /help/:name}}\ndefaults: [{scope: {path: old}, values: {permalink: /:basename.html}}]"}, ".", {"a/b.md": "a/b/", ("_posts/2020-01-02-d.md", "categories", "[News, x]"): "news/x/2020/d/", "_docs/e/First_Steps.md": "help/first-steps", "old/f.md": "f.html"}),
    "mdbook": ({"book.toml": ""}, "src", {"a.md": "a.html", "b/README.md": "b/"}),
}  # fmt: skip


@pytest.mark.parametrize(("configuration", "folder", "routes"), ADDRESSES.values(), ids=ADDRESSES)
def test_addresses(crawl, configuration, folder, routes):
    files = {}
    for number, key in enumerate(routes):
        path, *field = [key] if isinstance(key, str) else key
        files[f"{folder}/{path}"] = page(f"P{number}", **dict([field] if field else []))
    result = read_project(crawl, configuration | files, folder)
    found = {row["pageTitle"]: row["sourceUrl"].removeprefix(BASE) for row in result.chunks}
    assert found == {f"P{number}": route for number, route in enumerate(routes.values())}


@pytest.mark.parametrize(
    ("configuration", "path", "expected"),
    [
        (MKDOCS, "a/", ["use", "use_1", "2-cafe-ab", "own"]),
        (SPHINX, "a.html", ["use", "id1", "cafe-a-b", "own"]),
        (VITEPRESS, "a.html", ["use", "use-1", "_2-cafe-a-b", "own"]),
        (DOCUSAURUS, "docs/a", ["", "use", "2-caf%C3%A9-ab", "own"]),
    ],
)
def test_anchors(crawl, configuration, path, expected):
    text = "# Use\n\nA.\n\n## Use\n\nB.\n\n## 2. Café a.b\n\nC.\n\n## Last {/* #own */}\n\nD."
    assert anchors(read_project(crawl, configuration | {"docs/a.md": text}), path) == expected


def test_a_page_with_no_heading_has_its_title_from_the_navigation(crawl):
    nav = "nav:\n  - Checking input: a.md\n  - Other: b.md\nx: !!python/name:os.system\n"
    files = {"docs/a.md": "Text.", "docs/b.md": page("Own"), "docs/first-steps.md": "More."}
    result = read_project(crawl, {"mkdocs.yml": nav} | files)
    assert [row["pageTitle"] for row in result.chunks] == ["Checking input", "Own", "First steps"]


def test_drafts_translations_and_old_versions_are_listed_and_left_out(crawl):
    files = {
        "docs/a.md": page("A"),
        "docs/plan.md": page("Plan", draft="true"),
        "docs/_part.md": "A part.",
        "versioned_docs/version-1/a.md": page("Old"),
        "i18n/de/docusaurus-plugin-content-docs/current/a.md": page("Deutsch"),
    }
    result = read_project(crawl, DOCUSAURUS | files, ".")
    assert [row["pageTitle"] for row in result.chunks] == ["A"]
    reasons = {"draft", "part of other pages", "another version", "another language", ".js file"}
    assert result.run["left_out"] == dict.fromkeys(reasons, 1)
    everything = read_project(crawl, {}, ".", drafts=True, variants="all")
    assert {row["pageTitle"] for row in everything.chunks} == {"A", "Plan", "Old", "Deutsch"}
    again = read_project(crawl, {}, ".", drafts=False, variants="start")
    assert again.chunks == result.chunks == replayed(again)


def test_the_configurations_language_is_taken_and_a_folder_that_only_looks_like_one_stays(crawl):
    files = {f"content/{path}.md": page(path) for path in ("de/a", "en/a", "it/printers")}
    result = read_project(crawl, files, "content")
    assert {row["pageTitle"] for row in result.chunks} == {"en/a", "it/printers"}
    result = read_project(
        crawl, {"hugo.toml": 'baseURL = "/"\ndefaultContentLanguage = "de"'}, "content"
    )
    assert {row["pageTitle"] for row in result.chunks} == {"de/a", "it/printers"}


def test_new_addresses_need_no_allow_shrink(crawl, tmp_path):
    files = {f"docs/{name}.md": page(name) for name in "abc"}
    assert read_project(crawl, files).stored == ["/a.md", "/b.md", "/c.md"]
    result = crawl(path=write_files(tmp_path / "project", MKDOCS) / "docs")
    assert result.stored == ["/a/", "/b/", "/c/"] and result.chunks == replayed(result)


@pytest.mark.parametrize(
    ("configuration", "kept", "left_out"),
    [
        ({"docs/conf.py": 'project = "K"\nexclude_patterns = ["api", "**/old.md"]'}, ["guide/api/a"], ["api/a", "guide/old"]),
        ({"mkdocs.yml": "exclude_docs: |\n  # not for the api site\n  old.md"}, ["api/a"], ["guide/old"]),
        ({"docs/_config.yml": "title: K\nexclude: [private.md]"}, ["guide/private"], ["private"]),
        ({"book.toml": '[book]\nsrc = "docs"', "docs/SUMMARY.md": '- [A](a.md "A")\n- [B](b(1).md)\n- [C](%C3%A7.md#top)'}, ["a", "b(1)", "ç"], ["d"]),
        ({}, ["setup", "it/setup", "setup.cs"], ["setup.fr"]),
        ({}, ["a", "b", "c"], ["it/a", "it/b", "it/c"]),
    ],
    ids=["sphinx", "mkdocs", "jekyll", "mdbook", "no translations", "translations"],
)  # fmt: skip
def test_which_files_are_pages(crawl, configuration, kept, left_out):
    files = {f"docs/{name}.md": page(name) for name in kept + left_out}
    result = read_project(crawl, configuration | files)
    assert {row["pageTitle"] for row in result.chunks} == set(kept)
