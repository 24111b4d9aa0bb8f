"""After `redefine`, the pages that only an earlier start URL or source had brought in."""

from docsrag.core.outcomes import Failed, Outcome
from docsrag.discovery.frontier import Frontier
from docsrag.items import Page
from docsrag.run import Run

# A fact of the corpus, since the run that finds them may not get to remove them.
_LEFTOVERS = "pages of earlier start URLs"


class Leftovers:
    def __init__(self, run: Run, frontier: Frontier) -> None:
        self._corpus, self._writer = run.corpus, run.writer
        self._options, self._frontier = run.options, frontier
        self.keys: set[str] = set()
        self._has_start_failed = False

    def find(self) -> None:
        """Once the scopes are known."""
        arguments, earlier = self._options.arguments, self._options.earlier
        is_same = (earlier.get("urls"), earlier.get("mode")) == (arguments.urls, arguments.mode)
        suspects = set(self._corpus.fact(_LEFTOVERS) or ())
        if not suspects and (is_same or not arguments.redefine):
            return
        self._corpus.put_addresses(None)
        self._frontier.rules.addresses = None
        self.keys = {
            page.key
            for page in self._corpus.page_columns("key")
            if page.key in suspects or (arguments.redefine and not is_same)
            if not self._frontier.is_known(page.key) and not self._frontier.rules.scope_of(page.key)
        }
        self._corpus.put_fact(_LEFTOVERS, sorted(self.keys))

    def note(self, page: Page, outcome: Outcome | None) -> None:
        """A start URL may redirect to a leftover page, and one that fails might have done so."""
        self.keys.discard(page.key)
        self._has_start_failed |= page.is_taken_whole and isinstance(outcome, Failed)

    def remove(self) -> None:
        self._corpus.put_fact(_LEFTOVERS, sorted(self.keys))
        for key in () if self._has_start_failed else self.keys:
            self._writer.removals.add(key, "no start URL leads there")
