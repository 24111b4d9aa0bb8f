"""CPU beside the released version, whose code comes from this repository's history."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import HERE, Command, docsrag_crawl, measure, table
from benchmarks.scaling import html_page
from benchmarks.serving import Pages, serving

RELEASED = "e20d746"  # 0.1.0
_SMALL_PAGES = 20_000


def released(markdown: Pages, scratch: Path) -> None:
    archive = subprocess.check_output(["git", "archive", RELEASED, "docsrag"], cwd=HERE.parent)
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    roots = {"released": scratch, "now": HERE.parent}
    for root in roots.values():
        subprocess.run([sys.executable, "-m", "compileall", "-q", root / "docsrag"], check=True)
    work = {
        f"A refresh of {_SMALL_PAGES:,} small pages, with no change": (_small_pages(), 2),
        f"A first crawl of {len(markdown):,} Markdown pages": (markdown, 1),
    }
    rows = []
    for name, (pages, runs) in work.items():
        cpu = {}
        with serving(pages) as origin:
            for version, root in roots.items():
                command = _crawl_with(root, origin, scratch / f"{version} {runs}")
                cpu[version] = [measure(command, scratch).cpu for _ in range(runs)][-1]
        rows.append([name, cpu["released"], cpu["now"], cpu["now"] / cpu["released"]])
    table(["Work", "CPU seconds, released", "CPU seconds, now", "Ratio"], rows)


def _crawl_with(root: Path, origin: str, folder: Path) -> Command:
    _, *words = docsrag_crawl(f"{origin}/sitemap.xml", folder, f"--max-pages={2 * _SMALL_PAGES}")
    program = "from docsrag.cli import app; app()"
    return ["env", f"PYTHONPATH={root}", sys.executable, "-P", "-c", program, *words]


def _small_pages() -> Pages:
    def text(n: int) -> str:
        following = f"<a href='/{(n + 1) % _SMALL_PAGES}.html'>the next</a>"
        return f"<p>Option {n} sets how long the client waits.</p><h2>More</h2><p>See {following}."

    return {f"/{n}.html": html_page(f"Page {n}", text(n)) for n in range(_SMALL_PAGES)}
