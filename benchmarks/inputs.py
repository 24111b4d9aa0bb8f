"""What the benchmarks crawl, unless they are given something else."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import CACHE, crawl
from benchmarks.serving import Pages, pages_in, serving

_PACKAGE, _INSTALLED = "python3.11-doc", Path("/usr/share/doc/python3.11/html")


def python_docs() -> Path:
    """Debian's package. If it is not installed, it is only unpacked, which needs no root."""
    unpacked = CACHE / _INSTALLED.relative_to("/")
    for folder in (_INSTALLED, unpacked):
        if (folder / "index.html").exists():
            return folder
    CACHE.mkdir(exist_ok=True)
    unpack = f"apt-get download {_PACKAGE} && dpkg-deb --extract {_PACKAGE}_*.deb ."
    if subprocess.run(unpack, shell=True, cwd=CACHE, stdout=sys.stderr).returncode:
        sys.exit(f"{_PACKAGE} cannot be had here. Give a folder of HTML with --site.")
    return unpacked


def as_markdown(pages: Pages, scratch: Path) -> Pages:
    """The site's pages as docsrag writes them, without their front matter and their origin."""
    with serving(pages) as origin:
        crawl("docsrag", origin, scratch / "markdown")
    written = pages_in(scratch / "markdown/site/pages", "*.md")
    return {
        path: re.sub(rb"(?s)\A---.*?---\n", b"", text).replace(origin.encode(), b"https://a.test")
        for path, text in written.items()
    }
