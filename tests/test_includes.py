"""What a page includes, and what no page can reach."""

import os

import pytest

from tests.crawling import write_files
from tests.projects import (
    BASE,
    DOCUSAURUS,
    MKDOCS,
    SPHINX,
    VITEPRESS,
    commit,
    git,
    page_text,
    read_project,
)

LINES = {"code/n.py": "one = 1\ntwo = 2\nthree = 3\nfour = 4\n"}
UNREAD = "Not included, as it could not be read"


def check(result, cases, ending):
    """Each case is a page of its own: its source, and the Markdown under its title."""
    found = {source: page_text(result, f"{n}{ending}") for n, source in enumerate(cases)}
    assert {k: v.partition("\n\n")[2] for k, v in found.items()} == cases
    assert all(row["validationPassed"] for row in result.chunks)


def as_pages(cases, folder="docs", ending="md"):
    title = "T{0}\n====\n\n{1}\n" if ending == "rst" else "# T{0}\n\n{1}\n"
    return {f"{folder}/{n}.{ending}": title.format(n, source) for n, source in enumerate(cases)}


def test_mkdocs(crawl):
    cases = {
        '```python\n--8<-- "code/n.py:2:3"\n```': "```python\ntwo = 2\nthree = 3\n```",
        '```python\n--8<-- "code/s.py:b"\n```': "```python\ninner()\n```",
        '--8<--\ncode/a.md\n;code/gone.md\n--8<--': "Preheat it.",
        '- Step\n\n    ```py\n    --8<-- "code/n.py:4"\n    ```': "- Step\n\n  ```py\n  four = 4\n  ```",
        "```python\n{!> code/n.py [ln:1-2] !}\n```": "```python\none = 1\ntwo = 2\n```",
        "{* code/n.py ln[3:4] hl[3] *}": "```python\nthree = 3\nfour = 4\n```",
        '{% include-markdown "../code/m.md" start="<!--a-->" end="<!--b-->" %}': "Middle.",
        '```\n;--8<-- "code/n.py"\n```': '```\n--8<-- "code/n.py"\n```',
        '{%\n  include-markdown "../code/a.md"\n%}': "Preheat it.",
        "::: note\nIt is hot.\n:::": "> **Note**\n>\n> It is hot.",
        "Write `{!file.md!}` to include.": "Write `{!file.md!}` to include.",
        '```md\n--8<-- "your/file.md"\n```': '```md\n--8<-- "your/file.md"\n```',
    }  # fmt: skip
    parts = {
        "code/s.py": "a()\n# --8<-- [start:b]\ninner()\n# --8<-- [end:b]\n",
        "code/a.md": "\ufeffPreheat it.\r\n",
        "code/m.md": "Top.\n<!--a-->\nMiddle.\n<!--b-->\nEnd.",
    }
    check(read_project(crawl, MKDOCS | LINES | parts | as_pages(cases)), cases, "/")


def test_sphinx(crawl):
    cases = {
        ".. literalinclude:: ../code/n.py\n   :lines: 1,4": "```python\none = 1\nfour = 4\n```",
        ".. literalinclude:: /../code/n.py\n   :start-after: one\n   :end-at: three": "```python\ntwo = 2\nthree = 3\n```",
        ".. literalinclude:: ../code/c.py\n   :pyobject: A.b\n   :dedent:": "```python\n@fast\ndef b(self): ...\n```",
        ".. include:: ../code/r.rst\n   :start-after: BEGIN:\n   :end-before: END": "Keep *this*.",
        ".. include:: ../code/s.rst\n\nSee |next| in |release|, by |team|.": f"See [T0]({BASE}0.html) in 2.1, by us.",
        "1. .. literalinclude:: ../code/n.py\n      :lines: 1-2\n2. Run.": "1. ```python\n   one = 1\n   two = 2\n   ```\n2. Run.",
        ".. literalinclude:: ../code/Makefile\n   :language: make": "```make\nall:\n\techo hi\n```",
        ".. literalinclude:: ../code/new.txt\n   :diff: ../code/old.txt": "```diff\n--- ../code/old.txt\n+++ ../code/new.txt\n@@ -1 +1 @@\n-a\n+b\n```",
        ".. csv-table::\n   :header-rows: 1\n   :file: ../code/t.csv": "| Size | Heat |\n| --- | --- |\n| S | 200 |",
        ".. raw:: html\n   :file: ../code/h.html\n\nAfter.": "In **HTML**.\n\nAfter.",
        ".. raw:: html\n\n   <script>go()</script><div><p>Seen. <!-- open\n\nAfter.": "Seen.\n\nAfter.",
        "Like so::\n\n   .. include:: x.rst": "Like so:\n\n```\n.. include:: x.rst\n```",
    }  # fmt: skip
    parts = {
        "docs/conf.py": 'project = "K"\nrelease = "2.1"\nrst_epilog = ".. |team| replace:: us"\n',
        "code/c.py": "class A:\n    @fast\n    def b(self): ...\n    def c(self): ...\n",
        "code/r.rst": "Not this. BEGIN:Keep *this*. END Nor this.",
        "code/Makefile": "all:\n\techo hi\n",
        "code/old.txt": "a",
        "code/new.txt": "b",
        "code/t.csv": "Size,Heat\nS,200\n",
        "code/h.html": "<p>In <b>HTML</b>.</p>",
        "code/s.rst": ".. |next| replace:: :doc:`0`\n",
    }
    check(read_project(crawl, LINES | parts | as_pages(cases, ending="rst")), cases, ".html")


def test_myst(crawl):
    cases = {
        "```{literalinclude} ../code/n.py\n:lines: 2\n```": "```python\ntwo = 2\n```",
        "```{include} ../README.md\n:start-after: 'go -->'\n```": "From the top.",
        "````{note}\n```{literalinclude} ../code/n.py\n:lines: 2\n```\n````": "> **Note**\n>\n> ```python\n> two = 2\n> ```",
        "````{code-block} md\n```{include} x.md\n```\n````": "````md\n```{include} x.md\n```\n````",
        "It is {{ heat }}, not `{{ heat }}`.": "It is hot, not `{{ heat }}`.",
        "```{eval-rst}\n.. literalinclude:: ../code/n.py\n   :lines: 3\n```": "```python\nthree = 3\n```",
    }
    parts = {
        "docs/conf.py": 'project = "K"\nmyst_substitutions = {"heat": "hot"}\n',
        "README.md": "Badges <!-- go -->\nFrom the top.",
    }
    check(read_project(crawl, LINES | parts | as_pages(cases)), cases, ".html")


def test_vitepress(crawl):
    cases = {
        "<<< @/../code/r.js#use{1}": "```js\nuse()\n```",
        "<!--@include: ../code/p.md{2,3}-->": "b c",
        "<!--@include: ../code/h.md#second-->": "Under it.",
        "```md\n<<< @/your/file.js\n```": "```md\n<<< @/your/file.js\n```",
    }
    parts = {
        "code/r.js": "set()\n// #region use\nuse()\n// #endregion use\n",
        "code/p.md": "a\nb\nc\nd",
        "code/h.md": "## First\n\nNo.\n\n## Second\n\nUnder it.\n\n## Third\n\nNo.",
    }
    check(read_project(crawl, VITEPRESS | parts | as_pages(cases)), cases, ".html")


def test_jekyll(crawl):
    cases = {
        '{% include n.html\n   content="Mind it." %}': "Mind it.",
        "{% raw %}\n```html\n{% include foo.html %}\n```\n{% endraw %}": "```html\n{% include foo.html %}\n```",
    }
    parts = {"_config.yml": "title: K\nsource: docs", "_includes/n.html": "{{ include.content }}"}
    check(read_project(crawl, parts | as_pages(cases)), cases, ".html")


def test_hugo(crawl):
    cases = {'{{% include "f.md" %}}': "Shared.", '{{< include file="f.md" >}}': "Shared."}
    parts = {"hugo.toml": 'baseURL = "/"', "content/includes/f.md": "Shared."}
    check(read_project(crawl, parts | as_pages(cases, "content"), "content"), cases, "/")


def test_mdbook(crawl):
    cases = {
        "```rust\n{{#include ../m.rs:main}}\n```": "```rust\nfn main() {}\n```",
        "```python\n{{#include ../code/n.py:3:}}\n```": "```python\nthree = 3\nfour = 4\n```",
        "```\n\\{{#include file.rs}}\n```": "```\n{{#include file.rs}}\n```",
    }
    parts = {
        "book.toml": "",
        "m.rs": "use a;\n// ANCHOR: main\nfn main() {}\n// ANCHOR_END: main\n",
    }
    check(read_project(crawl, LINES | parts | as_pages(cases, "src"), "src"), cases, ".html")


def test_mdx(crawl):
    cases = {
        "import Part from './_part.mdx'\n\n<Part who=\"Ada\" />": "Hello, Ada.",
        "import P, {toc} from './_part.mdx'\n\n<div><P who=\"A\" /><P who=\"B\" /></div>": "Hello, A.\n\nHello, B.",
        "import P from './_part.mdx'\n\n1. <P who=\"A\" />\n2. Say: <P who=\"B\" /> Not `<P />`.": "1. Hello, A.\n2. Say: Hello, B. Not `<P />`.",
        "import Code from '!!raw-loader!@site/code/h.py'\n\n<CodeBlock language=\"python\">{Code}</CodeBlock>": "```python\nif a < b: go()\n```",
        'export const hot = "220 C";\n\nSet {hot}, not `{hot}`.': "Set 220 C, not `{hot}`.",
        '<Install command="npm add kiln" />': "```\nnpm add kiln\n```",
    }  # fmt: skip
    parts = {
        "docs/_part.mdx": "Hello, {props.who}.",
        "code/h.py": "# highlight-next-line\nif a < b: go()\n",
    }
    files = DOCUSAURUS | parts | as_pages(cases, ending="mdx")
    result = read_project(crawl, files, base_url=BASE + "docs/")
    for row in result.chunks:
        row["sourceUrl"] = row["sourceUrl"].replace("/docs/", "/")
    check(result, cases, "")
    assert result.run["left_out"] == {"part of other pages": 1}


def test_code_in_a_shortcode_stays_code(crawl):
    cases = {
        '{{< code lang="yaml" >}}\n# all\nrun: __a__ *.b\n{{< /code >}}': "```yaml\n# all\nrun: __a__ *.b\n```"
    }
    files = {"hugo.toml": 'baseURL = "/"'} | as_pages(cases, "content")
    check(read_project(crawl, files, "content"), cases, "/")


def test_what_cannot_be_had_leaves_a_note_and_the_page_does_not_pass(crawl):
    files = {
        "docs/a.md": "# A\n\nBefore.\n\n{* code/gone.py *}\n\nAfter.",
        "docs/b.md": '# B\n\n--8<-- "code/n.py:no-such-section"',
        "docs/loop.md": '# Loop\n\n--8<-- "code/loop.md"',
        "code/loop.md": 'Again.\n\n--8<-- "code/loop.md"',
    }
    result = read_project(crawl, MKDOCS | LINES | files)
    assert page_text(result, "a/") == f"# A\n\nBefore.\n\n({UNREAD}: `code/gone.py`)\n\nAfter."
    assert page_text(result, "loop/").count("Again.") == 1
    assert [line["reasons"] for line in result.outcomes.values()] == [["INCLUDE_UNREAD"]] * 3
    assert not any(row["validationPassed"] for row in result.chunks)
    assert "3 pages did not pass (INCLUDE_UNREAD" in result.output


def test_a_bomb_fails_its_page_alone(crawl):
    levels = {f"code/{n}.md": f'--8<-- "code/{n + 1}.md"\n' * 10 for n in range(15)}
    pages = {"docs/bomb.md": '--8<-- "code/0.md"', "docs/a.md": "# A\n\nFine."}
    result = read_project(crawl, MKDOCS | levels | pages | {"code/15.md": "Boom."})
    assert result.stored == ["/a/"] and "TOO_COMPLEX" in result.errors["/bomb/"]


@pytest.mark.parametrize("spider", ["files", "git"])
def test_editing_an_included_file_changes_just_the_pages_that_include_it(crawl, tmp_path, spider):
    top = tmp_path / "project"
    pages = {
        "docs/a.md": "# A\n\n{* code/n.py *}",
        "docs/b.md": "# B\n\n{* code/n.py ln[1:1] *}",
        "docs/c.md": "# C\n\nNo code.",
        "docs/d.md": "# D\n\n::: kiln.fire",
        "kiln.py": 'def fire():\n    """Old."""',
    }
    commit(top, MKDOCS | LINES | pages)
    place = {"path": top / "docs"} if spider == "files" else {"repo": top, "folder": "docs"}
    crawl(**place, base_url=BASE)
    for edit, page in (
        ({"code/n.py": "one = 1\nfive = 5\n"}, "a/"),
        ({"kiln.py": 'def fire():\n    """New."""'}, "d/"),
    ):
        commit(top, edit)
        result = crawl(**place)
        assert {change["sourceUrl"] for change in result.changes} == {BASE + page}
        assert result.run["counts"]["converted"] == 1
    top.rename(tmp_path / "elsewhere")
    again = crawl(spider="reprocess")
    assert again.run["counts"]["converted"] == 4 and not again.changes


@pytest.mark.parametrize("spider", ["files", "git"])
def test_a_hostile_repository_reads_nothing_outside_itself_and_runs_nothing(
    crawl, tmp_path, listener, spider
):
    top, outside = tmp_path / "project", write_files(tmp_path / "out", {"s.py": '"""hunter2"""'})
    run = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    names = [
        *("../../out/s.py", outside / "s.py", "../link.py", "../away/s.py", "../up/out/s.py"),
        *("../.git/config", "../meta/config", "../.env", "../ignored.txt", "../shown.txt"),
        *("../private/a.txt", "../public.txt", f"{listener.origin}/s", f"file://{outside}/s.py"),
    ]
    files = {
        "docs/conf.py": f'project = "K"\n{run}',
        "docs/a.rst": "A\n=\n\n" + "".join(f".. literalinclude:: {name}\n\n" for name in names),
        "docs/b.rst": f"B\n=\n\n.. automodule:: link\n\n.. automodule:: away.s\n\n.. autofunction:: kiln.f\n\n.. raw:: html\n   :file: {outside}/s.py\n\n.. csv-table::\n   :file: {outside}/s.py\n",
        "docs/c.md": "# C\n\n" + "".join(f"{{!{name}!}}\n\n" for name in names[:-2]),
        "kiln.py": f'{run}def f():\n    """Fires."""',
        "private/a.txt": "hunter2",
        ".gitignore": "ignored.txt",
    }
    write_files(top, files)
    links = {"link.py": outside / "s.py", "away": "../out", "up": "..", "meta": ".git"}
    links |= {"shown.txt": "ignored.txt", "public.txt": "private/a.txt", "docs/d.md": "../.env"}
    for name, target in links.items():
        (top / name).symlink_to(target)
    commit(top, {})
    write_files(
        top,
        {".env": "hunter2", "ignored.txt": "hunter2", "hook": f"#!/bin/sh\ntouch {tmp_path}/ran"},
    )
    (top / "hook").chmod(0o755)
    git(top, "config", "core.fsmonitor", str(top / "hook"))
    git(top, "config", "user.password", "hunter2")
    place = {"path": top / "docs"} if spider == "files" else {"repo": top, "folder": "docs"}
    result = crawl(**place, base_url=BASE, exclude="private/*")
    assert page_text(result, "a.html").count(UNREAD) == len(names)
    assert "Fires." in page_text(result, "b.html")
    assert not any("hunter2" in row["markdownChunk"] for row in result.chunks)
    assert not (tmp_path / "ran").exists() and not listener.connections


def test_outside_a_repository_an_include_reaches_the_generators_folder(crawl, tmp_path):
    page = {"project/docs/a.md": "# A\n\n{!../near.txt!}\n\n{!../../far.txt!}"}
    write_files(tmp_path, page | {"project/near.txt": "Near.", "far.txt": "Far."})
    assert crawl(path=tmp_path / "project/docs").chunks[0]["markdownChunk"].count(UNREAD) == 2
    write_files(tmp_path / "project", MKDOCS)
    text = crawl(path=tmp_path / "project/docs").chunks[0]["markdownChunk"]
    assert "Near." in text and text.count(UNREAD) == 1


def test_a_pipe_is_never_opened(crawl, tmp_path):
    folder = write_files(tmp_path / "docs", {"a.md": "# A\n\n{!pipe.md!}"})
    os.mkfifo(folder / "pipe.md")
    assert UNREAD in crawl(path=folder).chunks[0]["markdownChunk"]


def test_a_description_in_a_markdown_file(crawl):
    api = "openapi: 3.0.3\ninfo: {title: Kiln, version: '1', description: {$ref: ../about.md}}\npaths: {}\n"
    result = read_project(crawl, SPHINX | {"docs/api.yaml": api, "about.md": "It *fires* pots."})
    assert "It *fires* pots." in page_text(result, "api.yaml")
