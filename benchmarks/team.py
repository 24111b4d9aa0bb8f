"""Thirty clients search three corpora through `docsrag serve`, while one corpus is refreshed."""

import asyncio
import json
import random
import re
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

import aiohttp

from benchmarks.measuring import BIN, Command, docsrag_crawl, index, measure, pss, table
from benchmarks.serving import Pages, serving

_SECRET_PATH, _SECRET = "/withdrawn.html", "zanzibar quokka"
_HEADERS = {"Accept": "application/json, text/event-stream"}


@dataclass
class _Round:
    seconds: int
    latencies: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)  # of the server, each second
    errors: int = 0
    deleted_text: int = 0  # replies that had it, to requests sent after the refresh had ended
    is_deleted: bool = False

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


def team(pages: Pages, scratch: Path) -> None:
    sites = [dict(list(pages.items())[n::3]) for n in range(3)]
    sites[0][_SECRET_PATH] = f"<title>Old</title><h1>Old</h1><p>The {_SECRET} is here.".encode()
    with ExitStack() as stack:
        crawls = [
            docsrag_crawl(
                f"{stack.enter_context(serving(site))}/sitemap.xml", scratch, f"--name=site{n}"
            )
            for n, site in enumerate(sites)
        ]
        list(map(measure, crawls))
        index(scratch)
        command = [BIN / "docsrag", "serve", "--port=0", f"--output-dir={scratch}"]
        server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        url, queries = server.stderr.readline().split()[-1], _queries(scratch)
        asyncio.run(_run(url, queries, server.pid, 30, 10))  # to warm it up
        rounds = {
            "1": asyncio.run(_run(url, queries, server.pid, 1, 21)),
            "30": asyncio.run(_run(url, queries, server.pid, 30, 21)),
        }
        del sites[0][_SECRET_PATH]
        for path in list(sites[0])[:10]:
            sites[0][path] = sites[0][path].replace(b"</h1>", b"</h1><p>This was edited.</p>")
        during = _run(url, queries, server.pid, 30, 60, crawls[0])
        rounds["30, with a refresh"] = asyncio.run(during)
    head = ["Clients", "Searches/s", "Ratio", "Median ms", "95th percentile ms", "Errors"]
    head += ["Deleted text", "MB in the first third", "MB in the last third"]
    table(head, ([name, *_figures(one, rounds["1"])] for name, one in rounds.items()))


def _figures(result: _Round, alone: _Round) -> list[float]:
    latencies = median(result.latencies), quantiles(result.latencies, n=20)[-1]
    third = len(result.megabytes) // 3
    return [
        result.rate,
        result.rate / alone.rate,
        *(round(1000 * seconds) for seconds in latencies),
        result.errors,
        result.deleted_text,
        round(max(result.megabytes[:third])),
        round(max(result.megabytes[-third:])),
    ]


def _queries(output: Path) -> list[str]:
    """The first words of sentences, and now and then the text that will be deleted."""
    files = sorted(output.glob("*/chunks.jsonl"))
    rows = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    found = (re.search(r"(?m)^[A-Z][a-z]+( [a-z]+){6}", row["markdownChunk"]) for row in rows)
    sentences = [sentence[0] for sentence in found if sentence]
    return sentences + [_SECRET] * (len(sentences) // 20)


async def _run(
    url: str,
    queries: list[str],
    pid: int,
    clients: int,
    seconds: int,
    refresh: Command | None = None,
) -> _Round:
    result, end = _Round(seconds), time.perf_counter() + seconds

    async def client(session: aiohttp.ClientSession, chance: random.Random) -> None:
        while (started := time.perf_counter()) < end:
            call = {"name": "search", "arguments": {"query": chance.choice(queries)}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            was_deleted = result.is_deleted
            async with session.post(url, json=message) as reply:
                text = await reply.text()
            result.latencies.append(time.perf_counter() - started)
            outcome = json.loads(text).get("result", {}) if reply.status == 200 else {}
            result.errors += outcome.get("isError", True)
            result.deleted_text += was_deleted and f"{_SECRET} is here" in text

    async def watch_memory() -> None:
        for _ in range(seconds):
            result.megabytes.append(pss(pid) / 1024)
            await asyncio.sleep(1)

    async def refresh_one() -> None:
        if refresh:
            await asyncio.sleep(5)
            await asyncio.to_thread(measure, refresh)
            result.is_deleted = True
            assert time.perf_counter() < end, "the refresh outlasted the clients"

    async with aiohttp.ClientSession(headers=_HEADERS) as session:
        searches = (client(session, random.Random(n)) for n in range(clients))
        await asyncio.gather(watch_memory(), refresh_one(), *searches)
    return result
