"""report.html: one page by which a person decides whether to trust the corpus."""

from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from statistics import fmean
from typing import Any
from urllib.parse import quote

from docsrag.core.errors import Code
from docsrag.core.pages import LIVE
from docsrag.corpus.database import storing
from docsrag.corpus.files import file_names, quarantine_names, replacing
from docsrag.corpus.history import History
from docsrag.corpus.layout import REPORT_FILE
from docsrag.corpus.state import Corpus

_BARS = 10


def write_report(corpus: Corpus, run: str) -> None:
    from jinja2 import Environment

    history = History(corpus)
    live = corpus.listing("title", "strategy", "sizes", "scores", "reasons", state=LIVE)
    names = file_names(page.url for page in live)
    kept = quarantine_names(history, run)
    lines = [line for line, _ in history.outcomes(run)]
    outcomes = {line["url"]: line["outcome"] for line in lines}
    max_tokens = corpus.definition()["max_tokens"]
    sizes = [size for page in live for size in page.sizes]
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["number"] = "{:,}".format
    parts = environment.from_string(source).generate(
        run=history.summary(run),
        outcomes=Counter(outcomes.values()).most_common(),
        size_bars=_histogram(((size - 1) / max_tokens for size in sizes), _BARS + 1),
        max_tokens=max_tokens,
        scores=_scores([page.scores for page in live]),
        changed=[
            line for line in lines if line["outcome"] in ("changed", "new", "removed", "moved")
        ],
        troubled=[
            line
            | {
                "advice": _advice(line),
                "file": kept.get(line["url"]) and quote(f"runs/{run}/{kept[line['url']]}"),
            }
            for line in lines
            if line["outcome"] in ("failed", "quarantined")
        ],
        pages=(
            page._asdict()
            | {"file": quote(f"pages/{names[page.url]}"), "outcome": outcomes.get(page.url, "kept")}
            for page in live
        ),
    )
    with storing(corpus.folder), replacing(corpus.folder / REPORT_FILE) as file:
        file.writelines(map(str.encode, parts))


def _histogram(shares: Iterable[float], bars: int) -> list[dict[str, float]]:
    """Counts by tenths, with each bar's height in percent of the tallest."""
    counts = Counter(min(int(share * _BARS), bars - 1) for share in shares)
    tallest = max(counts.values(), default=1)
    return [{"count": counts[bar], "height": 100 * counts[bar] / tallest} for bar in range(bars)]


def _scores(scores: list[dict[str, float]]) -> list[dict[str, Any]]:
    names = dict.fromkeys(name for page in scores for name in page)
    by_name = {name: [page[name] for page in scores if name in page] for name in names}
    return [
        {"name": name.replace("_", " "), "mean": fmean(values), "bars": _histogram(values, _BARS)}
        for name, values in by_name.items()
    ]


def _advice(line: dict[str, Any]) -> str:
    return Code[line["reasons"][-1].partition(" ")[0]].value
