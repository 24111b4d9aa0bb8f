"""What each page, in its turn, tells the frontier: where it led, what it is, what it links to."""

from docsrag.convert.checking.twins import TWIN_UNRELATED
from docsrag.core.outcomes import (
    EXCLUDED,
    LANGUAGE,
    NOINDEX,
    OTHER_VERSION,
    Alias,
    Changed,
    Failed,
    Gone,
    Outcome,
    Skipped,
    Unchanged,
)
from docsrag.core.pages import SKIPPED, StoredPage, original_of
from docsrag.core.urls import page_key
from docsrag.discovery.endless import EndlessSeries, is_in_series
from docsrag.discovery.frontier import Frontier, Target
from docsrag.discovery.rules import ENDLESS
from docsrag.items import Move, Page
from docsrag.run import Run

_DEAD_ENDS = "pages at which a series was ended"  # a fact of the corpus: their keys


class LinkFollower:
    def __init__(self, run: Run, frontier: Frontier) -> None:
        self._options, self._arguments = run.options, run.arguments
        self._counts, self._corpus = run.counts, run.corpus
        self._frontier, self._rules = frontier, frontier.rules
        self._series = EndlessSeries(set(run.corpus.fact(_DEAD_ENDS) or ()))

    def finish(self) -> None:
        self._corpus.put_fact(_DEAD_ENDS, sorted(self._series.dead_ends))

    def follow(self, page: Page, target: Target) -> Outcome | None:
        """Gives the page's outcome, now that the earlier pages have been heard."""
        if page.key != target.key:
            page.moved = Move(target.key, target.temporary_redirect)
        outcome = self._outcome(page, target)
        if isinstance(outcome, Skipped | Alias):
            self._frontier.discount(target)
            self._counts.pages_done -= 1
        elif self._arguments.dry_run and isinstance(outcome, Gone | Failed):
            self._counts.errors[str(outcome.error)] += 1
        elif self._arguments.dry_run:
            self._counts.planned.append((page.url, target.found_in))
        record = outcome.record if isinstance(outcome, Changed | Unchanged) else None
        if record:
            self._series.note_page(page.url, record)
        if self._gives_links(page, target, outcome):
            self._add_links(page, target, record)
        if record and TWIN_UNRELATED in record.reasons:
            self._add_unrelated_twin(page, record.companion_url)
        page.canonical_key = self._canonical_key(page, target)
        return outcome

    def _outcome(self, page: Page, target: Target) -> Outcome | None:
        outcome = page.outcome
        if page.moved and not self._frontier.claim(page.key):
            return Alias()
        if isinstance(outcome, Skipped | Alias):
            return outcome
        if isinstance(outcome, Gone) and target.temporary_redirect:
            outcome = Failed(outcome.error)  # what is gone is the redirect's target, not the page
        reason = "" if target.is_start else self._why_left_out(page, target)
        return Skipped(reason, page.record) if reason else outcome

    def _why_left_out(self, page: Page, target: Target) -> str:
        """By what earlier pages have told, and by the page's own metadata."""
        if reason := self._rules.refusal(target.url):
            return reason
        stored = page.stored if page.stored and page.stored.state != SKIPPED else None
        # A wall or an error in the place of a stored page says nothing of that page.
        if not page.record and (stored or not page.bodies):
            return ""
        was_judged = self._options.earlier.get("variants") == "start"
        earlier = stored.relations if stored and was_judged else None
        reason = self._rules.refusal_by_metadata(page.url, page.relations, earlier)
        return "" if reason == NOINDEX and page.is_taken_whole else reason

    def _add_links(self, page: Page, target: Target, record: StoredPage | None) -> None:
        links, refused = page.relations.links, set[str]()
        if is_in_series(page.url):
            # A dry run converts nothing, so there the text of a new page is unknown.
            no_text = None if self._arguments.dry_run else ""
            text = record.text if record else no_text
            is_changed = record is not None and isinstance(page.outcome, Changed)
            new = self._frontier.new_links(links)
            refused = self._series.refused(page.url, text, new, is_changed=is_changed)
        for link in refused:
            self._rules.leave_out(link, ENDLESS)
        wanted = (link for link in links if not refused or self._rules.at_home(link) not in refused)
        self._frontier.add_links(wanted, target)

    def _add_unrelated_twin(self, page: Page, url: str) -> None:
        """A Markdown file that only looked like the page's twin is a page of its own."""
        html_key = page_key(url.rpartition(".")[0])  # `/cli/readme.md` may be `/cli/readme`'s twin
        has_html = html_key != page_key(url) and self._frontier.is_known(html_key)
        # One that agreed until now may be showing a notice.
        stored = page.stored
        was_twin = stored and stored.companion_url == url and TWIN_UNRELATED not in stored.reasons
        if "#" not in url and not has_html and not was_twin:
            self._frontier.add_under_key(url, url, "links")

    def _gives_links(self, page: Page, target: Target, outcome: Outcome | None) -> bool:
        if self._arguments.mode not in ("auto", "links") or not target.follow_links:
            return False
        if isinstance(outcome, Skipped):
            is_closed = outcome.reason == NOINDEX and "nofollow" in page.relations.robots
            return not is_closed and outcome.reason not in (EXCLUDED, LANGUAGE, OTHER_VERSION)
        return not isinstance(outcome, Alias)

    def _canonical_key(self, page: Page, target: Target) -> str:
        canonical = original_of(page.url, page.relations)
        if not canonical or (key := page_key(canonical)) in (page.key, target.key):
            return ""
        return key if self._frontier.is_known(key) or not self._rules.refusal(canonical) else ""
