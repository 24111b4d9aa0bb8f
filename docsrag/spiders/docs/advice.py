"""What a crawl of a site tells its user to do next."""

from collections.abc import Iterator

from docsrag.core.errors import Code
from docsrag.core.outcomes import LANGUAGE, OTHER_VERSION
from docsrag.discovery.frontier import Frontier
from docsrag.discovery.generated import UNREAD_PDF
from docsrag.discovery.rules import OUT_OF_SCOPE


def cap_advice(frontier: Frontier, max_pages: int) -> str:
    found = frontier.attempted + frontier.waiting
    enough = 10 ** len(str(found)) * (10 if frontier.overflowed else 1)
    return (
        f"max_pages={max_pages} cut the run, with at least "
        f"{max(frontier.waiting, 1)} more found. For more, run again with max_pages={enough}."
    )


def left_out_advice(frontier: Frontier) -> Iterator[str]:
    rules, left_out = frontier.rules, frontier.rules.left_out
    outside = len(left_out.get(OUT_OF_SCOPE, ()))
    if rules.scopes and outside >= max(frontier.attempted + frontier.waiting, 1):
        yield (
            f"The scope {next(iter(rules.scopes))} left out {outside} of the site's links. "
            f"To take them in, start from {rules.wider_start()}"
        )
    if variants := sum(len(left_out.get(why, ())) for why in (LANGUAGE, OTHER_VERSION)):
        yield f"{variants} pages are in other languages or versions; variants=all takes them in."
    if left_out.get(UNREAD_PDF):
        yield f"{len(left_out[UNREAD_PDF])} were left out, as {Code.PDF_NOT_SUPPORTED.value}."
