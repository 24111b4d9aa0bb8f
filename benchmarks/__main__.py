"""Run the benchmarks, and print their tables as Markdown."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import quality, scaling, speed, team
from benchmarks.measuring import HERE
from benchmarks.serving import pages_in

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="the benchmarks to run; by default all")
parser.add_argument("--site", type=Path, default="/usr/share/doc/python3.11/html")
parser.add_argument("--sources", type=Path, nargs="+", help="sites with sources, for fidelity")
parser.add_argument("--questions", type=Path, help="a golden set for the site, for retrieval")
args = parser.parse_args()

if not (pages := pages_in(args.site)):
    parser.error(f"{args.site} has no HTML; apt install python3.11-doc, or give --site")
benchmarks = {
    "crawl": lambda scratch: speed.whole_crawl(pages, scratch),
    "memory": lambda scratch: speed.memory(pages, scratch),
    "start-up": lambda scratch: speed.start_up(pages, scratch),
    "tenfold": scaling.tenfold,
    "nodes": scaling.nodes,
    "team": lambda scratch: team.team(pages, scratch),
    "fidelity": lambda scratch: quality.fidelity(args.sources, scratch),
    "retrieval": lambda scratch: quality.retrieval(pages, args.questions, scratch, HERE / ".cache"),
}
if unknown := set(args.names) - benchmarks.keys():
    parser.error(f"{', '.join(unknown)} is not one of {', '.join(benchmarks)}")
for name in args.names or benchmarks:
    print(f"\n## {name}")
    if (name == "fidelity" and not args.sources) or (name == "retrieval" and not args.questions):
        print("\nNot run: it needs", "--sources" if name == "fidelity" else "--questions")
        continue
    with TemporaryDirectory() as folder:
        benchmarks[name](Path(folder))
