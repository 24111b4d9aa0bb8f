"""What each page, in its turn, tells the frontier: where it led, what it is, what it links to."""

from docsrag.convert.twins import TWIN_UNRELATED
from docsrag.core.errors import Code, PageError
from docsrag.core.outcomes import (
    EXCLUDED,
    LANGUAGE,
    NOINDEX,
    OTHER_VERSION,
    Alias,
    Changed,
    Failed,
    Gone,
    Skipped,
)
from docsrag.core.pages import LIVE, SKIPPED, StoredPage, original_of
from docsrag.core.urls import page_key
from docsrag.corpus.notices import may_be_notice
from docsrag.corpus.state import Corpus
from docsrag.discovery.endless import EndlessSeries, is_in_series
from docsrag.discovery.frontier import Frontier, Target
from docsrag.discovery.rules import ENDLESS
from docsrag.discovery.variants import languages_differ
from docsrag.items import Move, Page
from docsrag.run.context import RunContext

_COMPARED_PAGES = 10
_DEAD_ENDS = "pages at which a series was ended"  # a fact of the corpus: their keys


class LinkFollower:
    def __init__(self, context: RunContext, frontier: Frontier, corpus: Corpus) -> None:
        self._options, self._arguments = context.options, context.options.arguments
        self._counts, self._corpus = context.counts, corpus
        self._frontier, self._rules = frontier, frontier.rules
        self._series = EndlessSeries(set(corpus.fact(_DEAD_ENDS) or ()))

    def finish(self) -> None:
        self._corpus.put_fact(_DEAD_ENDS, sorted(self._series.dead_ends))

    def follow(self, page: Page, target: Target) -> None:
        if page.key != target.key:
            page.moved = Move(target.key, target.temporary_redirect)
            if not self._frontier.claim(page.key):
                page.outcome = Alias()
        if isinstance(page.outcome, Gone) and target.temporary_redirect:
            page.outcome = Failed(page.outcome.error)  # it is the other address that is gone
        if not isinstance(page.outcome, Skipped | Alias):
            self._judge(page, target)
        if isinstance(page.outcome, Skipped | Alias):
            self._frontier.discount(target)
            self._counts.pages_done -= 1
        elif self._arguments.dry_run:
            self._plan(page, target)
        if page.record:
            self._series.note_page(page.url, page.record)
        if self._gives_links(page, target):
            self._add_links(page, target)
        self._add_unrelated_twin(page)
        page.canonical_key = self._canonical_key(page, target)

    def _judge(self, page: Page, target: Target) -> None:
        """By its own metadata, and by what earlier pages have told."""
        record = page.record
        stored = page.stored if page.stored and page.stored.state != SKIPPED else None
        reason = "" if target.named else self._rules.refusal(target.url)
        # A wall or an error that stands in for a stored page says nothing of that page.
        if not reason and not target.named and (record or (page.bodies and not stored)):
            was_judged = stored and self._options.earlier.get("variants") == "start"
            earlier = stored.relations if stored and was_judged else None
            reason = self._rules.refusal_by_metadata(page.url, page.relations, earlier)
            reason = "" if reason == NOINDEX and page.named else reason
        if stored and record and self._is_stand_in(stored, record, reason):
            page.outcome = Failed(PageError(Code.NOTICE))
        elif reason:
            page.outcome = Skipped(reason, record)

    def _is_stand_in(self, stored: StoredPage, record: StoredPage, reason: str) -> bool:
        """An error page or a notice may be in another language, or be marked noindex."""
        if self._arguments.allow_shrink or record.fingerprint == stored.fingerprint:
            return False
        before, now = stored.relations, record.relations
        has_other_language = languages_differ(before.language, now.language)
        if has_other_language and reason == LANGUAGE:
            return True
        is_newly_hidden = "noindex" in now.robots and "noindex" not in before.robots
        is_suspect = (has_other_language or is_newly_hidden) and may_be_notice(stored, record)
        return is_suspect and not self._is_like_the_others(record)

    def _is_like_the_others(self, record: StoredPage) -> bool:
        """Then it is the page coming back, and what is stored was the stand-in."""
        keys = [page.key for page in self._corpus.listing("key", state=LIVE)]
        sample = (self._corpus.record(key) for key in keys[:_COMPARED_PAGES] if key != record.key)
        now = record.relations
        alike = [
            not languages_differ(other.relations.language, now.language)
            and ("noindex" in other.relations.robots) == ("noindex" in now.robots)
            for other in filter(None, sample)
        ]
        return 2 * sum(alike) > len(alike)

    def _add_links(self, page: Page, target: Target) -> None:
        links, refused = page.relations.links, set[str]()
        if is_in_series(page.url):
            text = page.record.text if page.record else None if self._arguments.dry_run else ""
            is_changed = isinstance(page.outcome, Changed)
            new = self._frontier.new_links(links)
            refused = self._series.refused(page.url, text, new, is_changed=is_changed)
        for link in refused:
            self._rules.leave_out(link, ENDLESS)
        wanted = (link for link in links if not refused or self._rules.at_home(link) not in refused)
        self._frontier.add_links(wanted, target)

    def _add_unrelated_twin(self, page: Page) -> None:
        """A Markdown file that only looked like the page's twin is a page of its own."""
        if not page.record or TWIN_UNRELATED not in page.record.reasons:
            return
        url = page.record.twin_url
        html_key = page_key(url.rpartition(".")[0])  # `/cli/readme.md` may be `/cli/readme`'s twin
        has_html = html_key != page_key(url) and self._frontier.is_known(html_key)
        # One that agreed until now may be showing a notice.
        stored = page.stored
        was_twin = stored and stored.twin_url == url and TWIN_UNRELATED not in stored.reasons
        if "#" not in url and not has_html and not was_twin:
            self._frontier.add_under_key(url, url, "links")

    def _plan(self, page: Page, target: Target) -> None:
        if isinstance(page.outcome, Gone | Failed):
            self._counts.errors[str(page.outcome.error)] += 1
        else:
            self._counts.planned.append((page.url, target.found_in))

    def _gives_links(self, page: Page, target: Target) -> bool:
        if self._arguments.mode not in ("auto", "links") or not target.follow_links:
            return False
        if isinstance(page.outcome, Skipped):
            reason = page.outcome.reason
            is_closed = reason == NOINDEX and "nofollow" in page.relations.robots
            return not is_closed and reason not in (EXCLUDED, LANGUAGE, OTHER_VERSION)
        return not isinstance(page.outcome, Alias)

    def _canonical_key(self, page: Page, target: Target) -> str:
        canonical = original_of(page.url, page.relations)
        if not canonical or (key := page_key(canonical)) in (page.key, target.key):
            return ""
        return key if self._frontier.is_known(key) or not self._rules.refusal(canonical) else ""
