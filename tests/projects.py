"""Small projects on a disk, and what docsrag reads from them."""

import subprocess

from tests.crawling import write_files

BASE = "https://d.test/"
MKDOCS = {"mkdocs.yml": "site_name: Kiln\n"}
SPHINX = {"docs/conf.py": 'project = "Kiln"\n'}
VITEPRESS = {"docs/.vitepress/config.ts": "export default {}\n"}
DOCUSAURUS = {"docusaurus.config.js": "module.exports = {}\n"}


def git(folder, *words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@a.test"]
    done = subprocess.run(
        ["git", "-C", folder, *identity, *words], capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def commit(folder, files):
    if not (write_files(folder, files) / ".git").exists():
        git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Edit")
    return git(folder, "rev-parse", "HEAD")


def read_project(crawl, files, folder="docs", **arguments):
    """Crawls one folder of a repository that has these files."""
    top = crawl.output.parent / "project"
    commit(top, files)
    return crawl(path=top / folder, **{"base_url": BASE, "overlap_tokens": 0} | arguments)


def page_text(result, path):
    """A page's Markdown, without the line that opens each chunk."""
    rows = [row for row in result.chunks if row["sourceUrl"] == BASE + path]
    assert rows, result.stored
    return "\n\n".join(row["markdownChunk"].partition("\n\n")[2] for row in rows)


def anchors(result, path):
    rows = (row for row in result.chunks if row["sourceUrl"] == BASE + path)
    return [row["anchorUrl"].partition("#")[2] for row in rows]
