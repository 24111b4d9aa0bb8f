"""Running the product as a user does, in a process of its own."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tests.processes import Forked

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def environment(**more):
    kept = {
        k: v
        for k, v in os.environ.items()
        if not re.search("(?i)proxy|docsrag|openai|cohere|DONTWRITEBYTECODE", k)
    }
    return kept | {"PYTHONPATH": str(ROOT / "tests/sandbox")} | more


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def path_of(url):
    parts = urlsplit(url)
    return parts.path + (f"?{parts.query}" if parts.query else "")


def write_files(folder, files):
    """A text of None deletes the file."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def replayed(result):
    """The rows that the change feeds of all the runs give."""
    rows = {}
    for change in (line for run in result.runs for line in json_lines(run / "changes.jsonl")):
        if change.pop("op") == "upsert":
            rows[change["chunkId"]] = change
        else:
            del rows[change["chunkId"]]
    return sorted(rows.values(), key=lambda row: (row["sourceUrl"], row["chunkIndex"]))


def wait_until(condition, seconds=60, every=0.01):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every)


def children(pid):
    listing = subprocess.run(
        ["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True
    ).stdout
    return [int(line.split()[0]) for line in listing.splitlines() if int(line.split()[1]) == pid]


@dataclass
class Result:
    code: int
    output: str
    rows: list
    folder: Path

    @property
    def pages(self):
        """The path of each page that has rows, as often as it has them."""
        good = (row for row in self.rows if row["status"] == "SUCCESS" and not row["chunkIndex"])
        return sorted(path_of(row["sourceUrl"]) for row in good)

    @property
    def errors(self):
        bad = [row for row in self.rows if row["status"] == "ERROR"]
        errors = {path_of(row["sourceUrl"]): row["errorMessage"].partition("] ")[2] for row in bad}
        assert len(errors) == len({row["sourceUrl"] for row in bad}) == len(bad)
        return errors

    def text(self, path):
        rows = (row for row in self.rows if path_of(row["sourceUrl"]) == path)
        return "\n\n".join(row["markdownChunk"] for row in rows)

    def __post_init__(self):
        self.runs = sorted(self.folder.glob("runs/*"))
        self.chunks = json_lines(self.folder / "chunks.jsonl")
        self.stored = sorted({path_of(row["sourceUrl"]) for row in self.chunks})
        if self.runs and (self.runs[-1] / "run.json").exists():
            self.run = json.loads((self.runs[-1] / "run.json").read_text())
            self.changes = json_lines(self.runs[-1] / "changes.jsonl")
            lines = json_lines(self.runs[-1] / "pages.jsonl")
            self.outcomes = {path_of(line["url"]): line for line in lines}


class Crawls:
    """Crawls into one corpus, `site`. Upper-case options are settings, the others arguments."""

    def __init__(self, folder, servers):
        self.output, self.feed, self._servers = folder / "output", folder / "rows.jsonl", servers
        self.folder = self.output / "site"
        self.variables = {}

    def __call__(self, urls=None, *flags, **options):
        return self.finish(self.start(urls, *flags, **options))

    def start(self, urls=None, *flags, env=None, spider=None, **options):
        spider = spider or (
            "git" if "repo" in options else "files" if "path" in options else "docs"
        )
        defaults = {"name": "site", "DOCSRAG_OUTPUT_DIR": self.output}
        options = defaults | ({"urls": urls} if urls else {}) | options
        words = [
            f"-{'s' if k.isupper() else 'a'}{k}={v}" for k, v in options.items() if v is not None
        ]
        self.feed.unlink(missing_ok=True)
        command = ["scrapy", "crawl", spider, "-O", self.feed, *words, *flags]
        return Forked(command, ROOT, self.environment(**env or {}), merge_errors=True)

    def finish(self, process, *, faults=False):
        try:
            output = process.communicate(timeout=90)[0]
        finally:
            process.kill()
        assert (faults or "Traceback" not in output) and "LEFT LOOPBACK" not in output, output
        return Result(process.returncode, output, json_lines(self.feed), self.folder)

    def environment(self, **more):
        hosts = ",".join(server.host for server in self._servers)
        ours = {"DOCSRAG_PRIVATE_HOSTS": hosts, "DOCSRAG_OUTPUT_DIR": str(self.output)}
        ours |= {"DOCSRAG_WORKERS": "0"}  # starting them costs more than a small crawl does
        # Only a test that asks for the real models has them, whatever this machine has downloaded.
        ours |= {"FASTEMBED_CACHE_PATH": str(self.output.parent / "models")}
        return environment(**ours | self.variables | more)

    def docsrag(self, *words, env=None, input=None):
        process = Forked(
            ["docsrag", *words], self.output.parent, self.environment(**env or {}), input=input
        )
        done = process.finished(timeout=300)
        assert "Traceback" not in done.stderr and "LEFT LOOPBACK" not in done.stderr, done.stderr
        return done

    def json(self, *words, **options):
        done = self.docsrag(*words, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def search(self, *words):
        """The paths of the hits."""
        return [path_of(hit["sourceUrl"]) for hit in self.json("search", *words)["hits"]]

    def look(self):
        """The corpus as it stands."""
        return Result(0, "", [], self.folder)
