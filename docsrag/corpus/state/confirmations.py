"""Pages that are as they were, written many at once. A crash loses only their dates."""

from typing import Any

from sqlalchemy import bindparam, insert, update

from docsrag.core.pages import StoredPage
from docsrag.corpus.rows import timestamp
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.history import outcome_line
from docsrag.corpus.state.schema import outcomes, pages

_AT_ONCE = 200
_CONFIRM = update(pages).where(pages.c.corpus == bindparam("of"), pages.c.key == bindparam("page"))


class Confirmations:
    def __init__(self, corpus: Corpus, run: str) -> None:
        self._corpus, self._run = corpus, run
        self._dates: list[dict[str, str]] = []
        self._outcomes: list[dict[str, Any]] = []

    def add(self, record: StoredPage, revision: str) -> None:
        name, line = self._corpus.name, outcome_line(record.url, "unchanged", record)
        self._dates.append(
            {"of": name, "page": record.key, "confirmed_at": timestamp(), "lastmod": revision}
        )
        self._outcomes.append(
            {"corpus": name, "run": self._run, "url": record.url, "line": line, "quarantined": ""}
        )
        if len(self._dates) == _AT_ONCE:
            self.save()

    def save(self) -> None:
        dates, lines, self._dates, self._outcomes = self._dates, self._outcomes, [], []
        if dates:
            with self._corpus.transaction():
                self._corpus.connection.execute(_CONFIRM, dates)
                self._corpus.connection.execute(insert(outcomes), lines)
