"""report.html: one page by which a person decides whether to trust the corpus."""

import re
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import accumulate
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import quote

from docsrag.core.counts import counted
from docsrag.core.errors import Code
from docsrag.core.pages import LIVE
from docsrag.corpus.files.findings import findings
from docsrag.corpus.files.layout import REPORT_FILE
from docsrag.corpus.files.runs import SUCCEEDED
from docsrag.corpus.files.writing import file_names, quarantine_names, replacing
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import storing
from docsrag.corpus.state.history import History

_DEAD_LINK = "dead link"
_BARS = 10
_CHANGES = ("changed", "new", "removed", "moved")
# A table's first rows are plain HTML. The rest are compressed, as many as fit in these bytes.
_PLAIN_ROWS = 100
_ROOM = {"troubled": 120_000, "left_out": 300_000, "changed": 80_000, "pages": 760_000}
_MOST_PLAIN_BYTES = 40_000


class _Rows(NamedTuple):
    plain: list[str]
    packed: str  # in Base64
    omitted: int


@cache
def templates() -> tuple[Any, Any]:
    """The page's template, and the macros that write its rows."""
    from jinja2 import Environment

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": "{:,}".format, "counted": counted}
    page, rows = map(environment.from_string, map(_template, ("report.html", "report_rows.html")))
    return page, rows.module


def write_report(corpus: Corpus, run: str) -> None:
    history = History(corpus)
    live = corpus.page_columns("title", "strategy", "sizes", "scores", "reasons", state=LIVE)
    names = file_names((page.url for page in live), corpus.addresses())
    kept = quarantine_names(history, run)
    lines = [line for line, _ in history.outcomes(run)]
    for line in filter(_is_dead_link, lines):
        line["outcome"] = _DEAD_LINK
    outcomes = {line["url"]: line["outcome"] for line in lines}
    max_tokens = corpus.definition()["max_tokens"]
    sizes = [size for page in live for size in page.sizes]
    template, macros = templates()
    listings = {
        "troubled": (
            macros.troubled(
                line,
                _advice(line),
                kept.get(line["url"]) and quote(f"runs/{run}/{kept[line['url']]}"),
            )
            for line in lines
            if line["outcome"] in ("failed", "quarantined", _DEAD_LINK)
        ),
        "left_out": (macros.left_out(*pair) for pair in _left_out(history, run, lines)),
        "changed": (macros.changed(line) for line in lines if line["outcome"] in _CHANGES),
        "pages": (
            macros.page(page, outcomes.get(page.url, "kept"), quote(f"pages/{names[page.url]}"))
            for page in live
        ),
    }
    runs = map(history.summary, reversed(history.run_ids()))
    troubles = Counter(
        _advice(line) for line in lines if line["outcome"] in ("failed", "quarantined")
    )
    parts = template.generate(
        pages=len(live),
        chunks=len(sizes),
        updated=next((run["started"] for run in runs if run["status"] in SUCCEEDED), ""),
        troubles=troubles.most_common(),
        dead_links=list(outcomes.values()).count(_DEAD_LINK),
        run=history.summary(run),
        outcomes=Counter(outcomes.values()).most_common(),
        size_bars=_histogram(((size - 1) / max_tokens for size in sizes), _BARS + 1),
        max_tokens=max_tokens,
        scores=_scores([page.scores for page in live]),
        rows={name: _packed(list(rows), _ROOM[name]) for name, rows in listings.items()},
        **findings(corpus, run),
    )
    with storing(corpus.folder), replacing(corpus.folder / REPORT_FILE) as file:
        file.writelines(map(str.encode, parts))


def _template(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _left_out(history: History, run: str, lines: list[dict[str, Any]]) -> list[tuple[str, str]]:
    found = {line["url"]: line["reason"] for line in history.left_out(run)}
    duplicates = (line for line in lines if line["outcome"] == "duplicate")
    found |= {line["url"]: "".join(line["reasons"][-1:]) or "duplicate" for line in duplicates}
    # What is out of scope is often most of them, and the least likely to be looked for.
    return sorted(found.items(), key=lambda pair: (pair[1] == "out of scope", pair[0]))


def _packed(rows: list[str], room: int) -> _Rows:
    sizes = accumulate(len(row.encode()) for row in rows[:_PLAIN_ROWS])
    count = sum(size <= _MOST_PLAIN_BYTES for size in sizes)
    plain, rest = rows[:count], rows[count:]
    while len(data := zlib.compress("".join(rest).encode())) > room:
        rest = rest[: int(0.95 * len(rest) * room / len(data))]
    return _Rows(
        plain, b64encode(data).decode() if rest else "", len(rows) - len(plain) - len(rest)
    )


def _histogram(shares: Iterable[float], bars: int) -> list[dict[str, float]]:
    """Counts by tenths, with each bar's height in percent of the tallest."""
    counts = Counter(min(int(share * _BARS), bars - 1) for share in shares)
    tallest = max(counts.values(), default=1)
    return [{"count": counts[bar], "height": 100 * counts[bar] / tallest} for bar in range(bars)]


def _scores(scores: list[dict[str, float]]) -> list[dict[str, Any]]:
    """Only those in which the pages differ."""
    names = dict.fromkeys(name for page in scores for name in page)
    by_name = {name: [page[name] for page in scores if name in page] for name in names}
    return [
        {"name": name.replace("_", " "), "mean": fmean(values), "bars": _histogram(values, _BARS)}
        for name, values in by_name.items()
        if max(values) - min(values) >= 0.005
    ]


def _is_dead_link(line: dict[str, Any]) -> bool:
    is_gone = re.search("HTTP 4(04|10)|NOT_FOUND_PAGE", " ".join(line["reasons"]))
    return bool(is_gone) and line["outcome"] in ("failed", "quarantined")


def _advice(line: dict[str, Any]) -> str:
    return Code[line["reasons"][-1].partition(" ")[0]].value
