"""The systems under test, and what a command's process tree costs. Linux only."""

import json
import os
import re
import resource
import select
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CACHE = HERE / ".cache"
BIN = Path(sys.executable).parent
PEERS = {"httpx + Trafilatura": "usual.py", "Crawl4AI": "crawl4ai_http.py"}
SYSTEMS = ["docsrag", *PEERS]

Command = list[str | Path]
Chunks = list[dict[str, Any]]


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float  # the peak PSS


def measure(command: Command, cwd: Path = HERE.parent) -> Cost:
    cpu, started, peak = _children_cpu(), time.perf_counter(), 0
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL) as process:
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], 0.2)[0]:
            peak = max(peak, pss(process.pid))
        os.close(ended)
    if process.returncode:
        sys.exit(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - started, _children_cpu() - cpu, peak / 1024)


def docsrag_crawl(url: str, folder: Path, *options: str) -> Command:
    allowed = f"-sDOCSRAG_PRIVATE_HOSTS={url.split('/')[2]}"
    where = ["--name=site", f"--output-dir={folder}"]
    return [BIN / "docsrag", "crawl", url, *where, allowed, "-LERROR", *options]


def crawl(system: str, origin: str, folder: Path, *options: str) -> Cost:
    """Leaves the chunks in `folder`. The options are docsrag's."""
    if system == "docsrag":
        return measure(docsrag_crawl(f"{origin}/", folder, *options))
    (folder / "site").mkdir(parents=True)
    python, script = HERE / ".venv/bin/python", HERE / "peers" / PEERS[system]
    return measure([python, script, f"{origin}/sitemap.xml", folder / "site/chunks.jsonl"])


def index(folder: Path) -> None:
    """With the embeddings of earlier runs, which take minutes to make."""
    CACHE.mkdir(exist_ok=True)
    (folder / "embeddings.sqlite").symlink_to(CACHE / "embeddings.sqlite")
    measure([BIN / "docsrag", "index", f"--output-dir={folder}"])


def chunks_in(folder: Path) -> Chunks:
    return list(map(json.loads, (folder / "site/chunks.jsonl").read_bytes().splitlines()))


def megabytes_in(path: Path) -> float:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    names = list(head)
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|")
    for row in rows:
        cells = (f"{cell:.{1 + (cell < 10)}f}" if isinstance(cell, float) else cell for cell in row)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def pss(pid: int) -> int:
    with suppress(OSError):
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        below = sum(pss(int(child)) for task in tasks for child in task.read_text().split())
        own = re.findall(r"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
        return below + sum(map(int, own))
    return 0
