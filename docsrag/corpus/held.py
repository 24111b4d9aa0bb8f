"""Pages that wait for the end of the run, when the other pages can speak for or against them."""

import pickle
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO

from docsrag.core.errors import Code, PageError
from docsrag.core.outcomes import COMPILATION, Changed, Failed, Skipped
from docsrag.core.pages import LIVE, SKIPPED, StoredPage
from docsrag.corpus.compilations import FEWEST_PARTS, Part, as_part, is_compilation
from docsrag.corpus.database import storing
from docsrag.corpus.notices import Notices, may_be_notice
from docsrag.corpus.state import Corpus
from docsrag.items import Page

_HEADING = re.compile(r"\n#{1,6} (.*)")
_FEWEST_TITLES = 3
_FIRST_PAGES = 20  # before so many are known, too few titles can be compared
# A fact of the corpus. An outage may reach one more page each night.
_SUSPECTS, _MOST_SUSPECTS = "pages that may be notices", 20
# The largest pages are tried for compilations, until this many in a row are none.
_MOST_MISSES = 5


class HeldPages:
    """They are kept in a temporary file, so a run that is killed leaves them as they were."""

    def __init__(self, corpus: Corpus, *, doubts_notices: bool) -> None:
        self._corpus, self._doubts_notices = corpus, doubts_notices
        self._file: IO[bytes] | None = None
        self._count = 0
        self._notices = Notices()
        self._suspects: dict[str, str] = {}  # keys, each with the hash of its doubted text
        for key, content_hash in (corpus.fact(_SUSPECTS) or {}).items():
            record = corpus.record(key)
            if record and record.state == LIVE and record.content_hash == content_hash:
                self._suspects[key] = content_hash
                self._notices.add_earlier(record)
        self._arrivals: Counter[str] = Counter()  # of stored pages that redirect, by their target
        self._landings: dict[str, bool] = {}  # short new targets: whether the redirect is temporary
        self._large: set[str] = set()
        self._sizes: dict[str, int] = {}  # of the committed pages that nobody named
        self._has_changes = False
        self._titles = {page.title for page in corpus.listing("title", state=LIVE)}

    def hold_if_doubtful(self, page: Page) -> bool:
        """Every page of the run is shown to this, in its turn."""
        left = self._corpus.record(page.moved.old_key) if page.moved else None
        left = left if left and left.state == LIVE else None
        self._arrivals[page.key] += bool(left)
        if not (record := page.record) or not page.confirmed:
            return False
        self._has_changes |= isinstance(page.outcome, Changed)
        self._titles.add(record.title)
        is_doubtful = isinstance(page.outcome, Changed) and (
            self._may_be_notice(page, record, left) or self._may_be_compilation(page, record)
        )
        if is_doubtful:
            self._keep(page)
        elif not page.named:
            self._sizes[page.key] = sum(record.sizes)
        return is_doubtful

    def released(self) -> Iterator[Page]:
        """The pages that were held, in their order, each with its outcome."""
        notices = self._notices.keys()
        notices.update(
            k for k, temporary in self._landings.items() if temporary or self._arrivals[k] > 1
        )
        if self._file:
            self._file.seek(0)
        for _ in range(self._count):
            assert self._file
            page: Page = pickle.load(self._file)
            record = page.record
            assert record
            if page.key in notices:
                page.outcome = Failed(PageError(Code.NOTICE))
            elif page.key in self._large and self._is_compilation(record):
                page.outcome = Skipped(COMPILATION, as_left_out(record))
            elif self._notices.is_suspect(page.key):
                self._suspects[page.key] = record.content_hash
            yield page
        if self._count:
            self._corpus.put_fact(_SUSPECTS, dict(list(self._suspects.items())[-_MOST_SUSPECTS:]))

    def committed_compilations(self) -> Iterator[StoredPage]:
        """Those that nothing gave away in their turn, as they came before their parts."""
        misses = 0 if self._has_changes and len(self._sizes) >= FEWEST_PARTS else _MOST_MISSES
        for key in sorted(self._sizes, key=lambda key: -self._sizes[key]):
            if misses == _MOST_MISSES:
                return
            record = self._corpus.record(key)
            if record and record.state == LIVE and self._is_compilation(record):
                misses = 0
                yield record
            else:
                misses += 1

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _may_be_notice(self, page: Page, record: StoredPage, left: StoredPage | None) -> bool:
        """`left` is the stored page whose address now leads to this one."""
        if not self._doubts_notices:
            return False
        if page.stored and page.stored.rows:
            if is_doubtful := may_be_notice(page.stored, record):
                self._notices.add(page.stored, record)
            return is_doubtful
        if page.moved and left and may_be_notice(left, record):
            self._landings[page.key] = page.moved.is_temporary
            return True
        return self._notices.add_if_alike(record)

    def _may_be_compilation(self, page: Page, record: StoredPage) -> bool:
        if page.named or record.text.count("\n\n") < FEWEST_PARTS:
            return False
        headings = _HEADING.findall(record.markdown)
        titles = self._titles.intersection(headings) - {record.title}
        may_precede_parts = len(self._titles) < _FIRST_PAGES <= len(headings)
        was_one = page.stored is not None and COMPILATION in page.stored.reasons
        if (
            was_one
            or may_precede_parts
            or record.strategy == "pdf"
            or len(titles) >= _FEWEST_TITLES
        ):
            self._large.add(page.key)
        return page.key in self._large

    def _keep(self, page: Page) -> None:
        with storing("a temporary file"):
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            pickle.dump(replace(page, document=None, chunks=[], unedited=(), rows=[]), self._file)
        self._count += 1

    def _is_compilation(self, record: StoredPage) -> bool:
        """Not if a stored page has moved to it, and so has its text nowhere else."""
        has_taken_over = self._arrivals[record.key] > 0
        return not has_taken_over and is_compilation(record, self._parts, self._corpus.text)

    @cached_property
    def _parts(self) -> list[Part]:
        live = self._corpus.listing("key", "sizes", state=LIVE)
        return [as_part(page.key, sum(page.sizes), self._corpus.text(page.key)) for page in live]


def as_left_out(record: StoredPage) -> StoredPage:
    """What is kept of a compilation: enough to tell that it has not changed, and its links."""
    return replace(record, state=SKIPPED, rows=b"", markdown="", sizes=[], reasons=[COMPILATION])
