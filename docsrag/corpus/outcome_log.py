"""The one outcome that each page has in a run, for its history and its counts."""

from docsrag.core.counts import RunCounts
from docsrag.core.pages import StoredPage
from docsrag.corpus.history import History
from docsrag.corpus.state import Corpus


class OutcomeLog:
    def __init__(self, corpus: Corpus, run: str, counts: RunCounts) -> None:
        self._history, self._run, self._counts = History(corpus), run, counts
        self.by_url: dict[str, str] = {}

    def note(
        self, url: str, outcome: str, record: StoredPage | None, why: str = "", markdown: str = ""
    ) -> None:
        """A page's outcome, in place of any that this run gave it before."""
        if earlier := self.by_url.get(url):
            self._counts.outcomes[earlier] -= 1
            self._history.drop_outcome(self._run, url)
        self.count(url, outcome)
        self._history.put_outcome(self._run, url, outcome, record, why, markdown)

    def count(self, url: str, outcome: str) -> None:
        """For a page whose line in the history is written by someone else."""
        self.by_url[url] = outcome
        self._counts.outcomes[outcome] += 1
