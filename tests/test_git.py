"""A git repository as a source, with the real git."""

import subprocess

import pytest

from docsrag.core.errors import UsageProblem
from docsrag.options.file_arguments import GitArguments
from docsrag.options.validation import validated
from tests.crawling import write_files

GUIDE = "# Setup\n\nSee [more](more.md) and [the licence](/LICENSE).\n\n## Setup {#own}\n\nRun it.\n\n## Setup\n\nAgain."


def git(folder, *words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@a.test"]
    done = subprocess.run(
        ["git", "-C", folder, *identity, *words], capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def commit(folder, files):
    git(write_files(folder, files), "add", "-A")
    git(folder, "commit", "-m", "Edit")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path, crawl):
    folder = write_files(
        tmp_path / "lib", {"secret.md": "hunter2", "docs/more.md": "# More\n\nOld."}
    )
    git(folder, "init", "-b", "main")
    (folder / "docs/link.md").symlink_to("../secret.md")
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
    for wrong in ({"ref": "v9"}, {"folder": "doc"}):
        result = crawl(repo=repo.as_uri(), allow_shrink=True, **wrong)
        assert (result.code, result.chunks) == (1, before) and "Cannot fetch" in result.output
    assert crawl.json("refresh", "site")["status"] == "complete" and crawl.look().chunks == before


@pytest.mark.parametrize(
    ("address", "root"),
    [
        ("https://me:hunter2@github.com/org/lib.git", "https://github.com/org/lib/blob/v1/"),
        ("git@gitlab.com:org/group/lib.git", "https://gitlab.com/org/group/lib/-/blob/v1/"),
    ],
)
def test_on_github_and_gitlab_a_page_is_the_files_own(crawl, repo, tmp_path, address, root):
    (tmp_path / "gitconfig").write_text(f'[url "{repo.as_uri()}"]\ninsteadOf = {address}\n')
    done = crawl.docsrag(
        "crawl", f"git+{address}", "--ref", "v1", "--folder", "docs", "--name", "site"
    )
    rows = [row for row in crawl.look().chunks if "guide" in row["sourceUrl"]]
    anchors = ["setup", "setup-own", "setup-1"]
    assert [row["anchorUrl"] for row in rows] == [f"{root}docs/guide.md#{a}" for a in anchors]
    assert f"({root}docs/more.md) and [the licence]({root}LICENSE)" in rows[0]["markdownChunk"]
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
