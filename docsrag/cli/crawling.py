"""Commands that run the spider."""

import json
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from docsrag.cli.common import OUTPUT, AsJson, OutputDir, chosen, emit
from docsrag.core.counts import counted
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.repositories import is_path

_SCRAPY_OPTIONS = {
    "-O FILE": "Also write the rows to a feed: .jsonl, .json, .csv or .xlsx. -o appends.",
    "-s NAME=VALUE": "A setting of docsrag's or of Scrapy's.",
    "-L LEVEL": "How much to log, such as ERROR or DEBUG.",
}
_SWITCHES = ("dry_run", "allow_shrink", "redefine", "clean_urls", "drafts")
_SPIDERS = {
    "package": "package",
    "repo": "git",
    "path": "files",
}  # by the argument that calls for it
_SCRAPY_LONG = ("output", "overwrite_output", "set", "loglevel", "logfile")


class SpiderCommand(TyperCommand):
    """A command whose help lists the spider's arguments, which are all options too."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from docsrag.options.file_arguments import FolderArguments, PackageArguments

        options = []
        for name, field in (FolderArguments.model_fields | PackageArguments.model_fields).items():
            flag = f"--{name.replace('_', '-')} {_placeholder(field.annotation)}".rstrip()
            default = f"  [default: {field.default}]" if field.default else ""
            options.append((flag, f"{field.description}{default}"))
        with formatter.section("Options of the spider"):
            formatter.write_dl(options)
        with formatter.section("Options of Scrapy"):
            formatter.write_dl(list(_SCRAPY_OPTIONS.items()))


def _placeholder(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "|".join(get_args(kind))
    if kind is bool:
        return ""
    return "N" if int in (kind, *get_args(kind)) else "LIST" if get_origin(kind) is list else "TEXT"


def crawl(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="URL... | ./FOLDER | git+URL", show_default=False)
    ] = None,
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Make a corpus of sites, a folder or a repository.

    A corpus is one set of documentation. Run the same command again to bring it up to date.

    \b
    Examples:
      docsrag crawl https://docs.scrapy.org/en/latest/ --name scrapy
      docsrag crawl https://docs.example.org/ --dry-run
      docsrag crawl https://docs.example.org/ --exclude /blog -O rows.csv
      docsrag crawl ./docs --name team
      docsrag crawl git+https://github.com/example/widget.git --ref v2.1.0
    """
    places, options = _split(words or [])
    options += _place_options(places)
    given = dict(option[2:].partition("=")[::2] for option in options if option.startswith("-a"))
    spider = next((spider for key, spider in _SPIDERS.items() if key in given), "docs")
    if spider == "docs" and "name" in given and not {"urls", "urls_file", "input"} & given.keys():
        spider = _spider_of(given["name"], output_dir)
    _run_here(_command(options, output_dir, as_json, spider))


def _place_options(places: list[str]) -> list[str]:
    if len(places) == 1 and re.match(r"(pypi|npm):", places[0]):
        return [f"-apackage={places[0]}"]
    for place in places:
        if re.fullmatch(r"git@.*|(https|ssh)://.*\.git", place):
            raise UsageProblem("To crawl a repository, put git+ before its address.")
        if re.fullmatch(r"\w[\w-]*", place) and Path(place).is_dir():
            print(f"{place} is taken for a site. For the folder, write ./{place}", file=sys.stderr)
    if not any(is_path(place) or place.startswith("git+") for place in places):
        return [f"-aurls={' '.join(places)}"] if places else []
    if places[1:]:
        raise UsageProblem(
            "A folder or a repository makes a corpus of its own, so give only one. To take a part "
            "of it, add --include."
        )
    return [f"-a{'path' if is_path(places[0]) else 'repo'}={places[0]}"]


def _spider_of(name: str, output_dir: Path) -> str:
    from docsrag.corpus.definitions import spider_of
    from docsrag.corpus.state.database import StateLocation

    with suppress(StorageProblem):  # the crawl itself will tell of that
        return spider_of(StateLocation(output_dir), name)
    return "docs"


def refresh(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="NAME...", show_default=False)
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Refresh every corpus.")] = False,
    scrapyd: Annotated[str, typer.Option(help="Scrapyd nodes to run on: URL,URL.")] = "",
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Crawl corpora again, as they were defined.

    \b
    Examples:
      docsrag refresh scrapy
      docsrag refresh --all -L ERROR
    """
    names, options = _split(words or [])
    named = [option for option in options if option.startswith("-aname=")]
    options = [option for option in options if option not in named]
    names = chosen(output_dir, names + [option.partition("=")[2] for option in named], everything)
    if scrapyd:
        raise typer.Exit(_refresh_on_nodes(scrapyd, names, options, output_dir, as_json))
    if names[1:] and any(option.startswith(("-O", "--overwrite")) for option in options):
        raise UsageProblem("With -O each corpus would replace the last; append with -o rows.jsonl.")

    def command(name: str) -> list[str]:
        spider = _spider_of(name, output_dir)
        return _command([f"-aname={name}", *options], output_dir, as_json, spider)

    if not names[1:]:
        _run_here(command(names[0]))
    statuses = [0]
    for name in names:
        statuses.append(_run_apart(command(name)))
        if statuses[-1] > 2:
            break
    raise typer.Exit(max(statuses))


def reprocess(
    words: Annotated[list[str], typer.Argument(metavar="NAME", show_default=False)],
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Convert and chunk stored pages again, with no network.

    \b
    Example:
      docsrag reprocess scrapy --max-tokens 300
    """
    names, options = _split(words)
    if len(names) != 1:
        raise UsageProblem("Name one corpus to reprocess.")
    (name,) = chosen(output_dir, names, everything=False)
    _run_here(_command([f"-aname={name}", *options], output_dir, as_json, "reprocess"))


def _refresh_on_nodes(
    urls: str, names: list[str], options: list[str], output_dir: Path, as_json: bool
) -> int:
    from docsrag.cli.scrapyd import Node, refresh_on
    from docsrag.corpus.state.database import StateLocation

    if not (location := StateLocation(output_dir)).state_url:
        raise UsageProblem("--scrapyd needs the state that the nodes share: set DOCSRAG_STATE_URL.")
    fields = []
    for option in options:
        if not option.startswith(("-a", "-s")):
            raise UsageProblem(f"{option[:2]} cannot be passed to Scrapyd; use -s NAME=VALUE.")
        name, _, value = option[2:].partition("=")
        fields.append((name, value) if option.startswith("-a") else ("setting", option[2:]))
    status = 0
    for outcome in refresh_on(
        [Node(url.strip()) for url in urls.split(",")], location, names, fields
    ):
        status |= outcome["status"] not in ("complete", "capped")
        counts = outcome.get("counts", {"upserts": 0, "deletes": 0})
        changes = f"{counted(counts['upserts'], 'upsert')}, {counted(counts['deletes'], 'delete')}"
        line = f"{outcome['name']}: {outcome['status']} on {outcome['node']}, {changes}."
        emit(json.dumps(outcome) if as_json else " ".join([line, *outcome["problems"]]))
    return status


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """The plain words, and the options as `scrapy crawl` takes them, which checks them."""
    options: list[str] = []
    urls: list[str] = []
    remaining = iter(words)
    for typed in remaining:
        # The manual and the messages write an argument as Scrapy does.
        word = f"--{typed}" if re.match(r"[a-z_]+=", typed) else typed
        flag, equals, value = (
            word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        )
        name = flag.lstrip("-").replace("-", "_")
        if not word.startswith("-"):
            urls.append(word)
            continue
        if not equals:
            value = "true" if name in _SWITCHES else next(remaining, "")
        if not flag.startswith("--") or name in _SCRAPY_LONG:
            if not value:
                raise UsageProblem(f"The option {flag} needs a value.")
            options.append(f"{flag}={value}" if flag.startswith("--") else flag + value)
        elif name == "urls":
            urls.append(f" {value}")  # with this space it is never taken for a path
        else:
            options.append(f"-a{name}={value}")
    return urls, options


def _command(options: list[str], output_dir: Path, as_json: bool, spider: str) -> list[str]:
    options = [f"-sDOCSRAG_OUTPUT_DIR={output_dir}", *options, *(["--json"] if as_json else [])]
    return ["scrapy", "crawl", spider, *options]


def _pass_on(number: int, crawler: "Popen[bytes]") -> None:
    # On Windows, Ctrl-C cannot be sent, and reaches every process of the console anyway.
    if number != signal.SIGINT or sys.platform != "win32":
        crawler.send_signal(number)


def _run_here(command: list[str]) -> None:
    from docsrag.api.crawler_process import run_scrapy

    run_scrapy(command)


def _run_apart(command: list[str]) -> int:
    from docsrag.api.crawler_process import crawler_process

    with crawler_process(command) as crawler:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: _pass_on(received, crawler))
    return crawler.returncode if crawler.returncode >= 0 else 128 - crawler.returncode
