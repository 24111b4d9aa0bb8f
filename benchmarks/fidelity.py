"""How faithful each system is to the Markdown that a site was built from."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.judge import KINDS, judge, page_key, shares
from benchmarks.measuring import SYSTEMS, chunks_in, crawl, table
from benchmarks.serving import serving

_EVERY_PAGE = (
    "--mode=sitemap",
    "--source=html",
    "--variants=all",
    "--dedupe=off",
    "--overlap-tokens=0",
)


def fidelity(sites: list[Path], scratch: Path) -> None:
    totals = {system: Counter[str]() for system in SYSTEMS}
    for site in sites:
        listed = json.loads((site / "pages.json").read_bytes())
        pages = {page["url"]: (site / "site" / page["html"]).read_bytes() for page in listed}
        with serving(pages) as origin:
            for system in SYSTEMS:
                crawl(system, origin, folder := scratch / site.name / system, *_EVERY_PAGE)
                texts = defaultdict(list)
                for chunk in chunks_in(folder):
                    text = re.sub(r"\ASection: .*\n\n", "", chunk["markdownChunk"])
                    texts[page_key(chunk["sourceUrl"])].append(text)
                for page in listed:
                    source = (site / "source" / page["source"]).read_text("utf-8")
                    output = "\n\n".join(texts[page_key(page["url"])])
                    totals[system].update(judge(source, pages[page["url"]].decode(), output)[0])
    columns = [*KINDS, "noise"]
    table(["System", *columns], ([s, *map(shares(t).get, columns)] for s, t in totals.items()))
