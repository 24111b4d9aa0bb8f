"""What the typed address of a repository or a folder says."""

import re
from urllib.parse import urlsplit

# The two hosts under the names that ssh has for them, and that people give to a second account.
_OTHER_NAME = re.compile(r"(?:(?:alt)?ssh\.)?(git(?:hub|lab)\.com)(?:[-_]\w+)?")


def is_path(typed: str) -> bool:
    """`docs` or `example.org/docs` is a site, even if there is a folder of that name."""
    return bool(re.match(r"\.\.?$|\.{0,2}[/\\]|[A-Za-z]:[/\\]", typed))


def home_page(repo: str) -> str:
    """Where a person would look for a repository."""
    if repo.startswith("file:"):
        return repo
    parts = urlsplit(repo if "://" in repo else "ssh://" + repo.replace(":", "/", 1))
    host = parts.netloc.rpartition("@")[2] if parts.scheme == "https" else parts.hostname or ""
    host = known[1] if (known := _OTHER_NAME.fullmatch(host)) else host
    return f"https://{host}/{parts.path.strip('/').removesuffix('.git')}"
