"""Commands that run the spider."""

import os
from pathlib import Path
from typing import Annotated

import typer

from docsrag.cli.common import OUTPUT, AsJson, OutputDir
from docsrag.errors import UsageProblem

OPTIONS = """Every spider argument is an option too:

\b
  --urls-file FILE  --input JSON  --name NAME  --dry-run
  --mode auto|llms|sitemap|links|single  --source auto|html  --variants start|all
  --include GLOBS  --exclude GLOBS  --max-pages N  --max-items N
  --refresh changed|lastmod|all  --allow-shrink  --render auto|never|always
  --max-tokens N  --overlap-tokens N  --dedupe pages|chunks|off
  --platform NAME  --content-css CSS  --remove-css CSS  --links keep|text
  --redact email,phone

\b
So are Scrapy's: -O rows.jsonl (or .json, .csv, .xlsx), -s NAME=VALUE, -L LEVEL.
"""
_SWITCHES = ("dry_run", "allow_shrink")
_SCRAPY_LONG = ("output", "overwrite_output", "set", "loglevel", "logfile")


def crawl(
    words: Annotated[list[str] | None, typer.Argument(metavar="URL...", show_default=False)] = None,
    output_dir: OutputDir = OUTPUT,
    as_json: AsJson = False,
) -> None:
    """Crawl sites into a corpus, or bring the corpus up to date."""
    run_spider(scrapy_options(words or []), output_dir, as_json)


def scrapy_options(words: list[str]) -> list[str]:
    """`URL --max-pages 5` as `scrapy crawl` takes it, which checks the names and values."""
    options: list[str] = []
    urls: list[str] = []
    remaining = iter(words)
    for word in remaining:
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
            urls.append(value)
        else:
            options.append(f"-a{name}={value}")
    return options + [f"-aurls={' '.join(urls)}"] * bool(urls)


def run_spider(options: list[str], output_dir: Path, as_json: bool) -> None:
    """Exits with the run's status."""
    from scrapy.cmdline import execute

    os.environ["SCRAPY_SETTINGS_MODULE"] = "docsrag.settings"
    execute(
        [
            "scrapy",
            "crawl",
            "docs",
            f"-sDOCSRAG_OUTPUT_DIR={output_dir}",
            *options,
            *["--json"] * as_json,
        ]
    )
