"""What a crawl of a site tells its user to do next."""

from collections.abc import Iterator

from docsrag.core.counts import counted, some_of
from docsrag.core.outcomes import LANGUAGE, OTHER_VERSION
from docsrag.core.pages import COMPILATION
from docsrag.core.urls import page_key
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.generated import by_url, is_named_like_a_file
from docsrag.discovery.rules import OUT_OF_SCOPE
from docsrag.discovery.scope import Scope


def cap_advice(frontier: Frontier, max_pages: int) -> str:
    found = frontier.attempted + frontier.waiting
    enough = 10 ** len(str(found)) * (10 if frontier.overflowed else 1)
    return (
        f"max_pages={max_pages} cut the run, with at least "
        f"{max(frontier.waiting, 1)} more found. For more, run again with max_pages={enough}."
    )


def left_out_advice(frontier: Frontier) -> Iterator[str]:
    left_out = frontier.rules.left_out.urls()
    outside = [
        url
        for url in left_out.get(OUT_OF_SCOPE, ())
        if not by_url(url) and not is_named_like_a_file(url)
    ]
    scope = next(iter(frontier.rules.scopes), None)
    if scope and len(outside) >= max(frontier.attempted + frontier.waiting, 1):
        yield (
            f"The scope {scope} left out {len(outside)} of the site's links, such as "
            f"{outside[0]}. To take them in, start from {_wider_start(scope, outside)}"
        )
    if variants := [url for why in (LANGUAGE, OTHER_VERSION) for url in left_out.get(why, ())]:
        yield (
            f"The crawl left out {counted(len(variants), 'page')} in another language or version: "
            f"{some_of(variants)}. variants=all takes such pages in."
        )
    if whole := left_out.get(COMPILATION):
        yield (
            f"These pages only repeat many others, and were left out: {some_of(whole)}. "
            "To take one in, name it in urls."
        )


def _wider_start(scope: Scope, outside: list[str]) -> str:
    """The nearest folder above the scope that holds much of what it left out."""
    keys, folders = list(map(page_key, outside)), scope.folders()
    held = {folder: sum(map(Scope.of(folder).holds, keys)) for folder in folders}
    return next((folder for folder in folders if 4 * held[folder] >= len(keys)), folders[-1])
