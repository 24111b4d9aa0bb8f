"""What each page, in its turn, tells the frontier: where it led, what it is, what it links to."""

from docsrag.core.outcomes import (
    DROPPED,
    REMOVING,
    Alias,
    Changed,
    Failed,
    Gone,
    Skipped,
    Unchanged,
)
from docsrag.core.urls import page_key
from docsrag.discovery.frontier import Frontier, Target
from docsrag.items import Move, Page
from docsrag.run.context import RunContext


class LinkFollower:
    def __init__(self, context: RunContext, frontier: Frontier) -> None:
        self._arguments, self._counts = context.source.arguments, context.counts
        self._frontier, self._rules = frontier, frontier.rules

    def follow(self, page: Page, target: Target) -> None:
        if page.key != target.key:
            page.moved = Move(target.key, target.temporary_redirect)
            if not self._frontier.claim(page.key):
                page.outcome = Alias()
        if isinstance(page.outcome, Gone) and target.temporary_redirect:
            page.outcome = Failed(page.outcome.error)  # it is the other address that is gone
        if not isinstance(page.outcome, Skipped | Alias) and not target.named:
            self._skip_other_variant(page, target)
        if isinstance(page.outcome, Skipped | Alias):
            self._frontier.discount(target)
            self._counts.pages_done -= 1
        elif self._arguments.dry_run:
            self._plan(page, target)
        if self._gives_links(page, target):
            self._frontier.add_links(page.relations.links, target, page.url)
        page.canonical_key = self._canonical_key(page, target)

    def _skip_other_variant(self, page: Page, target: Target) -> None:
        """Another language or version, by its own metadata or by what earlier pages have told."""
        record = page.outcome.record if isinstance(page.outcome, Changed | Unchanged) else None
        reason = self._rules.refusal(target.url)
        if not reason and (record or page.bodies):
            reason = self._rules.refusal_by_metadata(page.url, page.relations)
        if reason:
            page.outcome = Skipped(reason, record)

    def _plan(self, page: Page, target: Target) -> None:
        if isinstance(page.outcome, Gone | Failed):
            self._counts.errors[str(page.outcome.error)] += 1
        else:
            self._counts.planned.append((page.url, target.source))

    def _gives_links(self, page: Page, target: Target) -> bool:
        if self._arguments.mode not in ("auto", "links") or not target.follow_links:
            return False
        if isinstance(page.outcome, Skipped):
            return page.outcome.reason == DROPPED or page.outcome.reason not in REMOVING
        return not isinstance(page.outcome, Alias)

    def _canonical_key(self, page: Page, target: Target) -> str:
        canonical = page.relations.canonical
        if not canonical or (key := page_key(canonical)) in (page.key, target.key):
            return ""
        return key if self._frontier.is_known(key) or not self._rules.refusal(canonical) else ""
