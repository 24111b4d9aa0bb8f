"""From the arguments as they were given to one checked set, with its start URLs and name."""

import re
from collections.abc import Mapping
from typing import Any

from docsrag.core.errors import UsageProblem
from docsrag.options.apify import ApifyInput, read_input
from docsrag.options.arguments import Arguments, split_urls, start_url
from docsrag.options.saved_text import read_text
from docsrag.options.validation import validated


def read_arguments(
    given: Mapping[str, Any], model: type[Arguments] = Arguments
) -> tuple[Arguments, ApifyInput | None]:
    """The arguments, with every start URL in `urls`."""
    # Scrapyd adds its own, and forms send a field that was left empty.
    given = {
        key: value
        for key, value in given.items()
        if not key.startswith("_") and (value != "" or key not in ("max_pages", "max_items"))
    }
    if "corpus" in given:  # Scrapyd keeps the word "name" for itself
        given.setdefault("name", given.pop("corpus"))
    for name in filter(given.__contains__, model.not_taken):
        raise UsageProblem(f"Bad argument {name!r}: it is only for sites.")
    typed = validated(model, given, "argument")
    values = typed.model_dump(exclude_unset=True, exclude={"urls_file", "input"})
    if typed.urls_file:
        values["urls"] = typed.urls + _urls_in(typed.urls_file)
    apify = read_input(typed.input) if typed.input else None
    arguments = validated(model, (apify.arguments() if apify else {}) | values, "argument")
    is_named_alone = (
        arguments.name and not {"urls", "urls_file", "path", "repo", "package"} & given.keys()
    )
    if not arguments.place and not is_named_alone:
        raise UsageProblem(model.nothing_given)
    return arguments, apify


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
