"""What a run tells its user to do next."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from docsrag.core.errors import Code
from docsrag.discovery.generated import UNREAD_PDF
from docsrag.discovery.rules import OUT_OF_SCOPE
from docsrag.discovery.variants import LANGUAGE, OTHER_VERSION

if TYPE_CHECKING:
    from docsrag.run import Run


def warnings(run: "Run", counts: dict[str, int]) -> Iterator[str]:
    arguments, frontier, left_out = run.arguments, run.frontier, run.rules.left_out
    if run.tally.rows_cut:
        yield f"max_items={arguments.max_items} cut the run. Leave it out to get every row."
    elif run.reached_end and frontier.is_capped:
        waiting = frontier.attempted + frontier.waiting
        enough = 10 ** len(str(waiting)) * (10 if frontier.overflowed else 1)
        yield (
            f"max_pages={arguments.max_pages} cut the run, with at least "
            f"{max(frontier.waiting, 1)} more found. For more, run again with max_pages={enough}."
        )
    outside = len(left_out.get(OUT_OF_SCOPE, ()))
    if (
        run.reached_end
        and run.rules.scopes
        and outside >= max(frontier.attempted + frontier.waiting, 1)
    ):
        yield (
            f"The scope {next(iter(run.rules.scopes))} left out {outside} of the site's links. "
            f"To take them in, start from {run.rules.wider_start()}"
        )
    if variants := sum(len(left_out.get(why, ())) for why in (LANGUAGE, OTHER_VERSION)):
        yield f"{variants} pages are in other languages or versions; variants=all takes them in."
    if left_out.get(UNREAD_PDF):
        yield f"{len(left_out[UNREAD_PDF])} were left out, as {Code.PDF_NOT_SUPPORTED.value}."
    if missed := arguments.content_css and run.tally.unselected:
        yield f"content_css found no content on {missed} pages, which were read without it."
    if counts["truncated"]:
        yield f"{counts['truncated']} pages were cut short; their rows are flagged truncated."
    if counts.get("unconfirmed"):
        yield (
            f"{counts['unconfirmed']} pages have not been confirmed for {run.config.stale_days:g} "
            f"days. To remove them: docsrag prune {arguments.name}"
        )
