"""From the arguments as they were given to one checked set, with its start URLs and name."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from docsrag.core.errors import UsageProblem
from docsrag.core.urls import web_url
from docsrag.options.apify import ApifyInput, read_input
from docsrag.options.arguments import NO_URLS, Arguments, split_urls, start_url
from docsrag.options.validation import read_text, validated


def read_arguments(given: Mapping[str, Any]) -> tuple[Arguments, ApifyInput | None]:
    """The arguments, with every start URL in `urls` and with a name."""
    # Scrapyd adds its own, and forms send a field that was left empty.
    given = {
        key: value
        for key, value in given.items()
        if not key.startswith("_") and (value != "" or key not in ("max_pages", "max_items"))
    }
    if "corpus" in given:  # Scrapyd keeps the word "name" for itself
        given.setdefault("name", given.pop("corpus"))
    typed = validated(Arguments, given, "argument")
    values = typed.model_dump(exclude_unset=True, exclude={"urls_file", "input"})
    if typed.urls_file:
        values["urls"] = typed.urls + _urls_in(typed.urls_file)
    apify = read_input(typed.input) if typed.input else None
    arguments = validated(Arguments, (apify.arguments() if apify else {}) | values, "argument")
    if not arguments.urls and (not arguments.name or {"urls", "urls_file"} & given.keys()):
        raise UsageProblem(NO_URLS)
    arguments.name = arguments.name or slug(arguments.urls[0])
    return arguments, apify


def slug(url: str) -> str:
    parts = urlsplit(web_url(url))
    path = re.sub(r"/index\.html?$", "", parts.path)
    return re.sub(r"[^a-z0-9]+", "-", f"{parts.netloc}{path}".lower()).strip("-")[:100]


def _urls_in(path: str) -> list[str]:
    urls: list[str] = []
    for number, line in enumerate(read_text(path, "urls_file").splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", line.strip().strip('"')).replace('"', " ")
        try:
            for typed in split_urls(line):
                if not re.search(r"[.:]|localhost", typed):
                    raise ValueError(f"{typed!r} is not a URL")
                urls.append(start_url(typed))
        except ValueError as error:
            raise UsageProblem(f"Bad urls_file, line {number}: {error}.") from None
    return urls
