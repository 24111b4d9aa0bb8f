"""A git repository as a source, with the real git."""

import random

import pytest

from docsrag.core.errors import UsageProblem
from docsrag.options.file_arguments import GitArguments
from docsrag.options.validation import validated
from tests.crawling import write_files
from tests.git_host import GitHost
from tests.projects import commit, git

GUIDE = "# Setup\n\nSee [more](more.md) and [the licence](/LICENSE).\n\n## Setup {#own}\n\nRun it.\n\n## Setup\n\nAgain."


@pytest.fixture
def repo(tmp_path, crawl):
    write_files(tmp_path, {"secret.md": "hunter2"})
    folder = write_files(tmp_path / "lib", {"docs/more.md": "# More\n\nOld."})
    (folder / "docs/link.md").symlink_to("../../secret.md")
    commit(
        folder,
        {"docs/guide.md": GUIDE, "docs/.hidden/a.md": "hunter2", "docs/gone.md": "Soon gone."},
    )
    git(folder, "tag", "-a", "v1", "-m", "One")
    # Were an address not rewritten, git would find no proxy at this port.
    crawl.variables |= {
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "https_proxy": "http://127.0.0.1:1",
        "GIT_SSH_COMMAND": "false",
    }
    return folder


def test_a_branch_a_tag_and_a_commit(crawl, repo):
    old = git(repo, "rev-parse", "HEAD")
    where = {"repo": repo.as_uri(), "folder": "docs", "base_url": "https://d.test/"}
    assert crawl(**where).pages == ["/gone.md", "/guide.md", "/more.md"]
    assert crawl.json("refresh", "site")["counts"]["converted"] == 0
    commit(repo, {"docs/more.md": "# More\n\nNew.", "docs/gone.md": None})
    result = crawl(**where, ref="main")
    assert result.stored == ["/guide.md", "/more.md"] and result.run["counts"]["converted"] == 1
    assert "New." in result.text("/more.md")
    for ref in ("v1", old):
        assert "Old." in crawl(**where, ref=ref).text("/more.md")
    assert not crawl(repo=repo.as_uri()).changes


def test_a_failed_fetch_changes_nothing(crawl, repo):
    before = crawl(repo=repo.as_uri(), folder="docs").chunks
    for wrong, nearest in (({"ref": "1"}, "v1"), ({"folder": "doc"}, "docs")):
        result = crawl(repo=repo.as_uri(), allow_shrink=True, **wrong)
        assert (result.code, result.chunks) == (1, before) and "Cannot fetch" in result.output
        assert f"the nearest is '{nearest}'" in result.output
    assert crawl.json("refresh", "site")["status"] == "complete" and crawl.look().chunks == before


@pytest.mark.parametrize(
    ("address", "root"),
    [
        ("https://me:hunter2@github.com/org/lib.git", "https://github.com/org/lib/blob/v1/"),
        ("git@gitlab.com:org/group/lib.git", "https://gitlab.com/org/group/lib/-/blob/v1/"),
    ],
)
def test_on_github_and_gitlab_a_page_is_the_files_own(crawl, repo, tmp_path, address, root):
    plain = address.replace("me:hunter2@", "")
    (tmp_path / "gitconfig").write_text(f'[url "{repo.as_uri()}"]\ninsteadOf = {plain}\n')
    done = crawl.docsrag(
        "crawl", f"git+{address}", "--ref", "v1", "--folder", "docs", "--name", "site"
    )
    rows = [row for row in crawl.look().chunks if "guide" in row["sourceUrl"]]
    anchors = ["setup", "setup-own", "setup-1"]
    assert [row["anchorUrl"] for row in rows] == [f"{root}docs/guide.md#{a}" for a in anchors]
    assert f"({root}docs/more.md) and [the licence]({root}LICENSE)" in rows[0]["markdownChunk"]
    assert crawl.docsrag("read", f"{root}docs/guide.md#own").stdout.endswith("Run it.\n")
    stored = b"".join(file.read_bytes() for file in crawl.output.rglob("*") if file.is_file())
    assert b"hunter2" not in stored and "hunter2" not in done.stdout + done.stderr


def test_no_hook_filter_or_submodule_runs_and_the_users_repository_is_left_alone(
    crawl, repo, tmp_path, listener
):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    hooks = write_files(
        tmp_path / "hooks", dict.fromkeys(["reference-transaction", "post-checkout"], script)
    )
    for hook in hooks.iterdir():
        hook.chmod(0o755)
    (tmp_path / "gitconfig").write_text(
        f'[core]\nhooksPath = {hooks}\n[filter "x"]\nsmudge = {hooks}/post-checkout\n[submodule]\nrecurse = true\n'
    )
    head = commit(
        repo,
        {
            ".gitattributes": "* filter=x",
            ".gitmodules": f'[submodule "s"]\npath = s\nurl = https://{listener.host}/s',
        },
    )
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{head},s")
    git(repo, "commit", "-m", "Submodule")
    files = sorted((repo / ".git").iterdir())
    assert crawl(repo=repo.as_uri(), env={"GIT_DIR": str(repo / ".git")}).code == 0
    assert not (tmp_path / "ran").exists() and not listener.connections
    assert sorted((repo / ".git").iterdir()) == files


def test_the_users_git_settings_open_no_other_transport(crawl, repo, tmp_path, listener):
    (tmp_path / "gitconfig").write_text(
        f'[url "{listener.origin}/"]\ninsteadOf = {repo.as_uri()}\n'
    )
    assert crawl(repo=repo.as_uri()).code == 1 and not listener.connections


def test_a_wiki_and_an_ssh_alias_have_addresses_that_exist(crawl, repo, tmp_path):
    commit(repo, {"docs/_Sidebar.md": "Menu."})
    wiki = "https://github.com/org/lib.wiki.git"
    (tmp_path / "gitconfig").write_text(
        f'[url "{repo.as_uri()}"]\ninsteadOf = {wiki}\ninsteadOf = git@github.com-work:org/lib\n'
    )
    assert crawl(repo=wiki).pages == [f"/org/lib/wiki/{name}" for name in ("gone", "guide", "more")]
    rows = crawl(repo="git@github.com-work:org/lib", name="other").rows
    assert rows[0]["sourceUrl"] == "https://github.com/org/lib/blob/HEAD/docs/gone.md"


def test_a_scoped_tag_a_folder_with_backslashes_and_what_a_killed_run_left(crawl, repo):
    git(repo, "tag", "@scope/pkg@1.0.0")
    crawl(repo=repo.as_uri())
    write_files(crawl.folder, {".fetching/HEAD": "half"})
    assert len(crawl(repo=repo.as_uri(), ref="@scope/pkg@1.0.0", folder=".\\docs").pages) == 3
    assert not (crawl.folder / ".fetching").exists()


@pytest.fixture
def host(crawl, repo, tmp_path):
    server = GitHost(tmp_path)
    crawl.variables |= {"GIT_SSL_CAINFO": str(server.authority_file), "no_proxy": "127.0.0.1"}
    yield server
    server.stop()


@pytest.mark.parametrize("filters", [True, False])
def test_over_https_only_what_is_needed_is_fetched(crawl, repo, host, filters):
    pages = {f"docs/{n}.md": f"# P{n}\n\n{{* ../code/{n}.py *}}" for n in range(20)}
    code = {f"code/{n}.py": f"bake({n})" for n in range(20)}
    commit(repo, pages | code | {"video.bin": random.Random(1).randbytes(2_000_000)})
    git(repo, "config", "uploadpack.allowFilter", str(filters))
    result = crawl(repo=f"{host.origin}/lib", folder="docs", base_url="https://d.test/")
    # The commit, and then the symbolic links, the pages and what those include.
    assert "bake(19)" in result.text("/19.md") and host.packs == (4 if filters else 1)
    assert (host.bytes_sent < 100_000) == filters
    host.packs = 0
    again = crawl(repo=f"{host.origin}/lib")
    assert again.rows == result.rows and not host.packs


def test_a_password_reaches_neither_gits_arguments_nor_the_users_helper(crawl, host, tmp_path):
    host.login = "me:hunter2"
    (tmp_path / "gitconfig").write_text(f'[credential]\nhelper = "!cat >> {tmp_path}/helper #"\n')
    trace = {"GIT_TRACE": str(tmp_path / "trace")}
    assert crawl(repo=f"https://me:hunter2@{host.host}/lib", env=trace).code == 0
    wrong = crawl(repo=f"https://me:hunter3@{host.host}/lib", env=trace)
    assert wrong.code == 1 and "Authentication failed" in wrong.output
    assert "hunter" not in (tmp_path / "trace").read_text() + wrong.output
    assert not (tmp_path / "helper").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            {"repo": r}
            for r in (
                "http://a.test/x",
                "git://a.test/x",
                "ext::sh -c id",
                "--upload-pack=id",
                "ssh://-oProxyCommand=id/x",
                "git@-o:x",
                "git@a.test:-x",
            )
        ),
        *({"ref": ref} for ref in ("--upload-pack=id", "main:other", "+main", "refs/*")),
        {"folder": "../x"},
    ],
    ids=str,
)
def test_arguments_that_git_could_misread_are_refused(arguments):
    with pytest.raises(UsageProblem):
        validated(GitArguments, arguments, "argument")
