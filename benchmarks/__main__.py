"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import answers, fidelity, inputs, released, scaling, speed, team
from benchmarks.measuring import HERE
from benchmarks.serving import Pages, pages_in

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="the benchmarks to run; by default all")
parser.add_argument("--site", type=Path, help="a folder of HTML, in place of the Python docs")
parser.add_argument("--markdown", type=Path, help="a folder of Markdown, for `released`")
parser.add_argument("--sources", type=Path, nargs="+", help="sites with sources, for `fidelity`")
parser.add_argument(
    "--questions",
    type=Path,
    nargs="+",
    default=[HERE / "questions.jsonl"],
    help="golden sets for the site, for `answers`",
)
args = parser.parse_args()


def markdown(scratch: Path) -> Pages:
    return pages_in(args.markdown, "*.md") if args.markdown else inputs.as_markdown(pages, scratch)


benchmarks = {
    "crawl": lambda scratch: speed.whole_crawl(pages, scratch),
    "memory": lambda scratch: speed.memory(pages, scratch),
    "start-up": lambda scratch: speed.start_up(pages, scratch),
    "released": lambda scratch: released.released(markdown(scratch), scratch),
    "tenfold": scaling.tenfold,
    "nodes": scaling.nodes,
    "fidelity": lambda scratch: fidelity.fidelity(args.sources, scratch),
    "answers": lambda scratch: answers.answers(pages, args.questions, scratch),
    "team": lambda scratch: team.team(pages, scratch),
}
if unknown := set(args.names) - benchmarks.keys():
    parser.error(f"{', '.join(unknown)} is not one of {', '.join(benchmarks)}")
if not (pages := pages_in(args.site or inputs.python_docs())):
    parser.error(f"{args.site} has no HTML")
for name in args.names or benchmarks:
    print(f"\n## {name}", flush=True)
    if name == "fidelity" and not args.sources:
        print("\nNot run: it needs --sources, sites with the Markdown that they were built from.")
        continue
    started = time.perf_counter()
    with TemporaryDirectory() as folder:
        benchmarks[name](Path(folder))
    print(f"\nThat took {time.perf_counter() - started:.0f} s.", flush=True)
