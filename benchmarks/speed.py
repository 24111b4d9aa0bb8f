"""The whole crawl beside the peers, a refresh, memory by workers, and start-up."""

from pathlib import Path
from statistics import median

from benchmarks.chart import bar_chart
from benchmarks.measuring import (
    BIN,
    HERE,
    PEERS,
    SYSTEMS,
    Cost,
    chunks_in,
    crawl,
    docsrag_crawl,
    measure,
    table,
)
from benchmarks.serving import Pages, serving


def whole_crawl(pages: Pages, scratch: Path) -> None:
    rows, rates = [], {}
    for latency in (0, 50):
        with serving(pages, latency / 1000) as origin:
            folders = {system: scratch / f"{system} {latency}" for system in SYSTEMS}
            fresh = [
                scratch / f"first {latency}",
                scratch / f"second {latency}",
                folders["docsrag"],
            ]
            costs = {"docsrag": _middle_run(origin, fresh)}
            costs |= {peer: crawl(peer, origin, folders[peer]) for peer in PEERS}
            costs["docsrag, run again"] = _middle_run(origin, fresh)
            if not latency:
                fresh = [scratch / f"with a feed {number}" for number in range(3)]
                feed = f"-O{scratch / 'rows.jsonl'}"
                costs["docsrag, with `-O`"] = _middle_run(origin, fresh, feed)
                costs["docsrag, with `-O`, run again"] = _middle_run(origin, fresh, feed)
        for system, cost in costs.items():
            chunks = chunks_in(folders[system.partition(",")[0]])
            count = len({chunk["sourceUrl"] for chunk in chunks})
            rate = rates[system, latency] = count / cost.seconds
            ratio = cost.seconds / costs["docsrag"].seconds
            cpu = 1000 * cost.cpu / count
            figures = count, cost.seconds, ratio, rate, cpu, round(cost.megabytes)
            rows.append([f"{latency} ms", system, *figures])
    table(
        ["Latency", "System", "Pages", "Seconds", "Ratio", "Pages/s", "CPU ms/page", "Peak MB"],
        rows,
    )
    chart = bar_chart(
        "Pages a second, from URL to chunks on disk", {s: rates[s, 0] for s in SYSTEMS}
    )
    (HERE / "speed.svg").write_text(chart)


def _middle_run(origin: str, folders: list[Path], *options: str) -> Cost:
    """A run of a few seconds varies far more than a peer's long one."""
    runs = (crawl("docsrag", origin, folder, *options) for folder in folders)
    costs = sorted(runs, key=lambda cost: cost.seconds)
    return costs[len(costs) // 2]


def memory(pages: Pages, scratch: Path) -> None:
    with serving(pages) as origin:
        costs = {
            n: crawl("docsrag", origin, scratch / str(n), f"-sDOCSRAG_WORKERS={n}")
            for n in (1, 2, 4)
        }
    table(
        ["Workers", "Seconds", "Peak MB"],
        ([n, c.seconds, round(c.megabytes)] for n, c in costs.items()),
    )


def start_up(pages: Pages, scratch: Path) -> None:
    path = sorted(pages, key=lambda path: len(pages[path]))[len(pages) // 2]
    with serving(pages) as origin:
        bare = [BIN / "scrapy", "runspider", HERE / "peers/bare_spider.py", "-LERROR"]
        rounds = [
            (
                measure([*bare, f"-aurl={origin}{path}", "-Orows.jsonl"], scratch).seconds,
                measure(docsrag_crawl(origin + path, scratch / str(n), "--mode=single")).seconds,
                measure([BIN / "docsrag", "--help"]).seconds,
            )
            for n in range(5)
        ]
    names = ("A bare Scrapy spider, one page", "docsrag, one page", "docsrag --help")
    times = list(map(median, zip(*rounds, strict=True)))
    table(
        ["Command", "Seconds", "Ratio"],
        ([n, t, t / times[0]] for n, t in zip(names, times, strict=True)),
    )
