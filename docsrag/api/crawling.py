"""Crawling from Python."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from tempfile import TemporaryFile
from typing import Any

from docsrag.api.crawler_process import crawler_process
from docsrag.api.places import Folder, folder_of
from docsrag.core.errors import StorageProblem, UsageProblem

logger = logging.getLogger(__name__)


class Summary(dict[str, Any]):
    """A run's `run.json`, whose keys are also attributes."""

    id: str
    name: str
    status: str  # complete, capped, interrupted or failed
    problems: list[str]
    warnings: list[str]
    counts: dict[str, int]
    errors: dict[str, int]

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def crawl(
    urls: str | Sequence[str] = (),
    *,
    output_dir: Folder = None,
    settings: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> Summary:
    """Crawl sites, a folder (`path`), a repository (`repo`) or a `package` into a corpus.

    With `name` alone it brings that corpus up to date. `urls` never reaches a file or starts git.

    `arguments` are the spider's, such as `name` and `max_pages`. `settings` are docsrag's and
    Scrapy's, whose components must be importable. A run that starts gives its summary,
    however it ends, so look at `status`. Its log goes to the logger `docsrag.api`.
    """
    from docsrag.corpus.definitions import spider_of
    from docsrag.corpus.state.database import StateLocation
    from docsrag.options.file_arguments import model_for

    settings, spider = settings or {}, model_for(arguments).spider
    if urls or (spider == "docs" and not {"name", "urls_file", "input"} & arguments.keys()):
        arguments["urls"] = urls if isinstance(urls, str) else json.dumps(list(urls))
    elif spider == "docs" and not {"urls_file", "input"} & arguments.keys():
        location = StateLocation(folder_of(settings.get("DOCSRAG_OUTPUT_DIR") or output_dir))
        state_url = settings.get("DOCSRAG_STATE_URL", location.state_url)
        spider = spider_of(replace(location, state_url=state_url), str(arguments["name"]))
    return _run(spider, arguments, settings, output_dir)


def reprocess(
    name: str,
    *,
    output_dir: Folder = None,
    settings: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> Summary:
    """Convert and chunk a corpus again from its stored bodies, with no network."""
    from docsrag.corpus.state.database import StateLocation

    if "DOCSRAG_STATE_URL" not in (settings or {}):
        StateLocation(folder_of(output_dir)).check(name)
    return _run("reprocess", arguments | {"name": name}, settings or {}, output_dir)


def _run(
    spider: str, arguments: Mapping[str, Any], settings: Mapping[str, Any], output_dir: Folder
) -> Summary:
    settings = {"DOCSRAG_OUTPUT_DIR": folder_of(output_dir), **settings}
    command = ["scrapy", "crawl", spider, "--json"]
    for flag, values in (("-a", arguments), ("-s", settings)):
        command += (f"{flag}{name}={_as_text(v)}" for name, v in values.items() if v is not None)
    last_line = ""
    with TemporaryFile() as output:
        with crawler_process(command, output=output) as crawler:
            assert crawler.stderr
            for line in crawler.stderr:
                last_line = line.decode(errors="replace").rstrip()
                logger.info("%s", last_line)
        output.seek(0)
        printed = output.read().splitlines()
    # A pipeline may have printed before it.
    if printed and printed[-1].startswith(b'{"id":'):
        return Summary(json.loads(printed[-1]))
    if crawler.returncode == 2:
        raise UsageProblem(last_line)
    raise StorageProblem(last_line or f"The crawler ended with status {crawler.returncode}.")


def _as_text(value: object) -> str:
    """As it would be typed."""
    if isinstance(value, Mapping):
        return json.dumps({_name(key): item for key, item in value.items()}, default=_name)
    return ",".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)


def _name(thing: object) -> str:
    """A class's import path."""
    return f"{thing.__module__}.{thing.__qualname__}" if isinstance(thing, type) else str(thing)
