"""The addresses that a repository's files have on its host's site."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from urllib.parse import quote, urlsplit

from docsrag.core.addresses import Addresses
from docsrag.core.repositories import home_page
from docsrag.sources.git import Git, GitError

_FILE_PAGES = {"github": "blob", "gitlab": "-/blob"}
_WIKIS = {"github": "wiki", "gitlab": "-/wikis"}
_SSH_SECONDS = 10


def real_home_page(repo: str, git: Git) -> str:
    """A host with no dot is an alias, which the user's git or ssh can spell out."""
    if repo.startswith(("file:", "https:")) or "." in (alias := urlsplit(home_page(repo)).netloc):
        return home_page(repo)
    with suppress(GitError, OSError, ValueError, subprocess.SubprocessError):
        if (spelled := git.run("ls-remote", "--get-url", "origin").strip()) != repo:
            return home_page(spelled)
        ssh = shlex.split(os.environ.get("GIT_SSH_COMMAND", "ssh"))
        settings = subprocess.run(
            [*ssh, "-G", alias], input="", capture_output=True, text=True, timeout=_SSH_SECONDS
        )
        if host := re.search(r"(?m)^hostname ([\w.-]+)$", settings.stdout):
            return home_page(repo.replace(alias, host[1], 1))
    return home_page(repo)


def addresses_on_host(home: str, ref: str, folder: str, *, is_clean: bool) -> Addresses:
    """On GitHub and GitLab, each file's own page."""
    kind = (urlsplit(home).hostname or "").removeprefix("www.").partition(".")[0]
    folder = folder and f"{quote(folder)}/"
    if kind in _WIKIS and home.endswith(".wiki"):
        top = f"{home.removesuffix('.wiki')}/{_WIKIS[kind]}/"
        rewrites = [(r"\.(md|markdown|rst)$", ""), (" ", "-")]
        if kind == "github":  # which shows every page at the top, whatever its folder
            rewrites, folder = [*rewrites, (r".*/", "")], ""
        return Addresses(top + folder, top=top, is_on_git_host=True, rewrites=tuple(rewrites))
    if kind not in _FILE_PAGES:
        return Addresses(f"{home}/{folder}", is_clean, top=f"{home}/")
    name = quote(re.sub("^refs/(heads|tags)/", "", ref) or "HEAD")
    top = f"{home}/{_FILE_PAGES[kind]}/{name}/"
    return Addresses(top + folder, top=top, is_on_git_host=True)
