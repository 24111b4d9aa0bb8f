"""A folder as a source."""

import pytest

from docsrag import api
from tests.crawling import replayed, write_files
from tests.projects import commit, git
from tests.servers import page

BASE = "https://wiki.test/"


def pages(*names):
    return {name: f"# {name}\n\nAll about {name}." for name in names}


def test_which_files_are_pages(crawl, tmp_path):
    outside = write_files(tmp_path / "outside", pages("secret.md"))
    folder = (
        write_files(
            tmp_path / "repo", {".git/HEAD": "", ".gitignore": "\ufeffdrafts/\r\n*.tmp.md\r\n[\r\n"}
        )
        / "docs"
    )
    taken = pages("a.md", "a.mdx", "a/README.md", "B.MD", "é f#1.txt", "sub/keep.tmp.md")
    hidden = pages(
        ".env.md", ".cache/x.md", "drafts/x.md", "x.tmp.md", "sub/own.md", "node_modules/x.md"
    )
    others = {
        "sub/.gitignore": "/own.md\n!keep.tmp.md",
        "c.html": page("C"),
        "x.png": b"1",
        "y.png": b"2",
        "z.adoc": "= Z",
        "empty.md": "\n",
        "data.json": "{}",
    }
    write_files(folder, taken | hidden | others)
    (folder / "link.md").symlink_to(outside / "secret.md")
    (folder / "linked").symlink_to(outside)
    result = crawl(path=folder, base_url=BASE)
    assert result.code == 0 and result.chunks == replayed(result)
    assert result.pages == [
        "/%C3%A9%20f%231.txt",
        "/B.MD",
        "/a.md",
        "/a.mdx",
        "/a/README.md",
        "/c.html",
        "/sub/keep.tmp.md",
    ]
    assert result.run["left_out"] == {
        ".png file": 2,
        ".adoc file": 1,
        ".json file": 1,
        "symbolic link that leads out of reach": 2,
        "empty file": 1,
    }
    assert (result.folder / "pages/a/readme.md").exists()


def test_links_are_relative_to_a_files_base_element(crawl, tmp_path):
    boil = page("Boil", '<p>Then <a href="guide/pour.html">pour</a>.</p>', head='<base href="../">')
    folder = write_files(tmp_path / "docs", {"guide/boil.html": boil})
    (row,) = crawl(path=folder).chunks
    assert f"[pour]({folder.as_uri()}/guide/pour.html)" in row["markdownChunk"]


def test_clean_urls_and_the_links_between_files(crawl, tmp_path):
    links = "# Home\n\n[1](a.md#top) [2](guide/index.md) [3](b.rst) [4](logo.png) [5](../x.md)\n\n```\n[6](a.md)\n```"
    folder = write_files(
        tmp_path / "docs",
        pages("a.md", "guide/index.md") | {"index.md": links, "b.rst": "See :doc:`a`, :doc:`/b`."},
    )
    result = crawl(path=folder, base_url="wiki.test/v", clean_urls=True)
    assert result.pages == ["/v/", "/v/a", "/v/b", "/v/guide/"]
    expected = f"[1]({BASE}v/a#top) [2]({BASE}v/guide/) [3]({BASE}v/b) [4]({BASE}v/logo.png) [5]({BASE}x.md)\n\n```\n[6](a.md)\n```"
    assert result.text("/v/").endswith(expected) and f"[b]({BASE}v/b)" in result.text("/v/b")
    result = crawl(path=write_files(folder, pages("a/index.md")))
    assert result.stored == ["/v/", "/v/a.md", "/v/a/index.md", "/v/b", "/v/guide/"]
    assert f"[1]({BASE}v/a.md#top)" in result.text("/v/") and result.chunks == replayed(result)
    assert not crawl(spider="reprocess").changes


def test_a_refresh_converts_what_changed_and_removes_what_was_deleted(crawl, tmp_path):
    folder = write_files(tmp_path / "docs", pages(*(f"{n}.md" for n in range(6))))
    first = crawl(path=folder)
    assert first.chunks[0]["sourceUrl"] == (folder / "0.md").as_uri()
    again = crawl(spider="files")
    assert again.rows == first.rows and not again.changes and not again.run["counts"]["converted"]
    (folder / "5.md").rename(folder / "6.md")
    result = crawl(
        path=write_files(folder, {"0.md": None, "1.md": "Moved.", "2.md": "Moved. ", "3.md": ""}),
        dedupe="off",
    )
    assert [path[-4:] for path in result.stored] == ["1.md", "2.md", "4.md", "6.md"]
    assert result.code == 0 and not result.errors and result.chunks == replayed(result)


def test_a_folder_that_is_missing_empty_or_mostly_gone_removes_nothing(crawl, tmp_path):
    folder = write_files(tmp_path / "docs", pages("a.md", "b.md", "c.md"))
    before = crawl(path=folder).chunks
    result = crawl(path=tmp_path / "typo", allow_shrink=True)
    assert (result.code, result.chunks) == (1, before) and "nothing was changed" in result.output
    write_files(folder, {"a.md": None, "b.md": None})
    assert "allow_shrink" in crawl.docsrag("refresh", "site").stdout
    result = crawl(path=write_files(folder, {"c.md": None}), allow_shrink=True)
    assert (result.code, result.chunks) == (1, before)


def test_globs_match_the_path_in_the_folder(crawl, tmp_path):
    folder = write_files(tmp_path / "docs", pages("a.md", "api/b.md", "api/c.md", "old/d.md"))
    assert len(crawl(path=folder, exclude="*docs*").pages) == 4
    narrowed = crawl(path=write_files(folder, {"a.md": None}), include="api")
    assert len(narrowed.pages) == 2 and len(narrowed.stored) == 4
    assert len(crawl(path=folder, exclude="./old/*").stored) == 2


def test_the_output_within_the_folder_is_not_read_and_a_lost_state_comes_back(crawl, tmp_path):
    write_files(tmp_path, pages("a.md", "a.mdx"))
    assert crawl.json("crawl", ".", "--name", "site")["counts"]["pages"] == 2
    before = crawl.look().chunks
    (crawl.folder / "state.sqlite").unlink()
    assert crawl.json("refresh", "site")["counts"]["corpus_pages"] == 2
    assert crawl.look().chunks == before


def test_one_source_never_replaces_anothers_corpus_by_mistake(crawl, tmp_path):
    for parent in ("one", "two"):
        write_files(tmp_path / parent / "docs", pages(f"{parent}.md"))
    assert crawl.json("crawl", "./one/docs")["name"] == "docs"
    for words in (["./two/docs"], ["http://127.0.0.1:1/", "--name", "docs"]):
        done = crawl.docsrag("crawl", *words)
        assert done.returncode == 2 and "is made from" in done.stderr


@pytest.mark.parametrize("place", ["{}", "file://{}", "git+file://{}"])
def test_urls_never_reaches_a_file(crawl, tmp_path, place):
    folder = write_files(tmp_path / "docs", pages("a.md"))
    with pytest.raises(api.UsageProblem):
        api.crawl(place.format(folder), output_dir=crawl.output)
    assert crawl(None, spider="docs", path=folder).code == 2 and not crawl.output.exists()


@pytest.mark.parametrize("in_git", [False, True])
def test_an_allow_list_keeps_the_subfolders(crawl, tmp_path, in_git):
    folder = tmp_path / "docs"
    write_files(folder, pages("a.md", "sub/b.md", "c.txt") | {".gitignore": "*\n!*/\n!*.md\n"})
    if in_git:
        git(folder, "init")
    assert crawl(path=folder, base_url=BASE).pages == ["/a.md", "/sub/b.md"]


def test_git_says_what_is_ignored_and_links_are_followed_within_the_repository(crawl, tmp_path):
    top = tmp_path / "repo"
    commit(top, pages("docs/kept.md", "cli/README.md", "more/a.md"))
    rules = {".gitignore": "kept.md", ".git/info/exclude": "mine.md"}
    write_files(top, pages("docs/mine.md") | rules)
    for name, target in {"cli.md": "../cli/README.md", "more": "../more", "up": ".."}.items():
        (top / "docs" / name).symlink_to(target)
    assert crawl(path=top / "docs", base_url=BASE).pages == ["/cli.md", "/kept.md", "/more/a.md"]


def test_a_gitignore_that_cannot_be_read_stops_the_run(crawl, tmp_path):
    result = crawl(path=write_files(tmp_path / "docs", pages("a.md", ".gitignore/x")))
    assert result.code == 1 and ".gitignore" in result.output and not result.chunks


def test_another_encoding_is_refused_by_name_unless_the_file_says_which(crawl, tmp_path):
    text = "# Sécurité\n\nArrêtez le four."
    files = {"old.md": text.encode("cp1252"), "wide.md": text.encode("utf-16")}
    result = crawl(path=write_files(tmp_path / "docs", files), base_url=BASE)
    assert "NOT_UTF8" in result.errors["/old.md"] and result.text("/wide.md").endswith(text)


def test_a_saved_llms_full_file_gives_its_pages(crawl, tmp_path):
    text = "".join(f"# {name}\nSource: {BASE}{name}\n\nAbout {name}.\n\n" for name in "ab")
    assert crawl(path=write_files(tmp_path / "docs", {"llms-full.txt": text})).pages == ["/a", "/b"]


def test_sync_counts_the_files_that_it_passed_over(crawl, tmp_path):
    files = {"docsrag.toml": '[corpora.a]\npath = "docs"', "docs/x.adoc": "", "docs/y.adoc": ""}
    write_files(tmp_path, pages("docs/a.md") | files)
    assert "Left out: 2 .adoc file" in crawl.docsrag("sync", "--no-vectors").stdout
