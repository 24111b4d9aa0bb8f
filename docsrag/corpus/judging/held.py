"""Pages that are held until the end of the run, when the other pages can speak for or against them.

They are kept in a temporary file, so a run that is killed leaves them as they were.
"""

import os
import pickle
from collections.abc import Container, Iterator
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

from docsrag.core.errors import Code, PageError
from docsrag.core.outcomes import Changed, Failed, Skipped
from docsrag.core.pages import COMPILATION
from docsrag.corpus.judging.compilations import Compilations
from docsrag.corpus.judging.doubts import Doubts
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import storing
from docsrag.items import Page


class HeldPages:
    def __init__(
        self, corpus: Corpus, to_be_removed: Container[str], doubts: Doubts | None
    ) -> None:
        self._corpus, self._doubts = corpus, doubts
        self.compilations = Compilations(corpus, to_be_removed, self._text_of)
        self._file: IO[bytes] | None = None
        self._offsets: list[int] = []
        self._offsets_of_texts: dict[str, int] = {}  # by key

    def hold(self, page: Page) -> bool:
        """Gets every page in its turn, and tells whether that page is now held."""
        may_be_compilation = self.compilations.is_suspect(page)
        if not (self._doubts and self._doubts.is_suspect(page)) and not may_be_compilation:
            return False
        with storing("a temporary file"):
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(replace(page, document=None, chunks=[], unedited=(), rows=[]), self._file)
        self._offsets.append(offset)
        if page.record:
            self._offsets_of_texts[page.key] = offset
        return True

    def released(self) -> Iterator[Page]:
        """The pages that were held, in their order, each with its outcome."""
        waiting = self._doubts.settle() if self._doubts else {}
        for kept in waiting.values():
            self._offsets_of_texts.pop(kept, None)
        for page in map(self._load, self._offsets):
            if key := waiting.get(page.number):
                yield self._as_stored(page, key)
            elif page.record and (own := self.compilations.own_part_of_held(page.record)):
                outcome = Changed(own) if own.rows else Skipped(COMPILATION, own)
                yield replace(page, outcome=outcome, inner_anchors={})
            else:
                yield page

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _load(self, offset: int) -> Page:
        assert self._file
        self._file.seek(offset)
        page: Page = pickle.load(self._file)
        return page

    def _text_of(self, key: str) -> str:
        offset = self._offsets_of_texts.get(key)
        record = None if offset is None else self._load(offset).record
        return record.text if record else self._corpus.text(key)

    def _as_stored(self, page: Page, key: str) -> Page:
        """The page whose change waits, which is another one if that redirects here."""
        stored = self._corpus.record(key)
        url, outcome = stored.url if stored else page.url, Failed(PageError(Code.NOTICE))
        return Page(key=key, url=url, stored=stored, outcome=outcome)
