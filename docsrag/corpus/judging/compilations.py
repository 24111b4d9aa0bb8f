"""Pages that are made of many others, such as a manual on one page or as a PDF.

Of such a page the corpus keeps only the chunks that say something which no other page says.
"""

import json
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from docsrag.core.outcomes import Changed
from docsrag.core.pages import COMPILATION, LIVE, SKIPPED, StoredPage
from docsrag.core.syntax import FenceTracker, without_section_line
from docsrag.core.text import letters_in, without_targets, words_in
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.corpus import Corpus
from docsrag.items import Page

_FEWEST_PARTS = 4
_ENOUGH_PARTS = 10  # on a large site, where a long page may repeat a few old ones
_FEWEST_TITLES = 3  # of other pages, among a suspect's headings
_FIRST_PAGES = 20  # before so many are known, too few titles can be compared
_MOST_MISSES = 5  # the largest pages are tried, until this many in a row are no compilations
_PROBES = 10
_MOST_OF_A_PAGE = 0.6
# Of a compilation's sentences, the share that other pages must have. A PDF breaks many sentences.
_REPEATED, _REPEATED_IN_PDF = 0.8, 0.6
_NOISE_IN_PDF = 3  # runs of words, in one sentence
_SHORTEST_SENTENCE = 12  # in letters
_END = re.compile(r"[.!?] |[。\n|]")
_HEADING = re.compile(r"\n#{1,6} (.*)")


@dataclass(frozen=True)
class _Part:
    """A page that another may contain."""

    key: str
    size: int  # in tokens
    probes: frozenset[int]  # the hashes of a few of its sentences


class Compilations:
    def __init__(
        self, corpus: Corpus, to_be_removed: Container[str], text_of: Callable[[str], str]
    ) -> None:
        """`text_of` gives a page's Markdown by its key, also while the page is held."""
        self._corpus, self._to_be_removed, self._text_of = corpus, to_be_removed, text_of
        self._moved: set[str] = set()
        self._titles = {page.title for page in corpus.page_columns("title", state=LIVE)}
        self._suspects: dict[str, int] = {}  # the size of each, by key
        self._sizes: dict[str, int] = {}  # of the other pages that nobody named
        self._found: set[str] = set()
        self._has_changes = False

    def is_suspect(self, page: Page) -> bool:
        """Gets every page in its turn."""
        if page.moved and not page.moved.is_temporary:
            self._moved.add(page.moved.old_key)
        if not (record := page.record):
            return False
        is_changed = isinstance(page.outcome, Changed)
        self._has_changes |= is_changed
        self._titles.add(record.title)
        if page.is_taken_whole or COMPILATION in record.reasons:
            return False
        if is_changed and self._looks_like_one(record, page.stored):
            self._suspects[page.key] = sum(record.sizes)
        else:
            self._sizes[page.key] = sum(record.sizes)
        return page.key in self._suspects

    def own_part_of_held(self, record: StoredPage) -> StoredPage | None:
        return self._own_part(record) if record.key in self._suspects else None

    def own_parts_of_committed(self) -> Iterator[StoredPage]:
        """A compilation that comes before its parts may look like any other page in its turn."""
        misses = 0 if self._has_changes and len(self._sizes) >= _FEWEST_PARTS else _MOST_MISSES
        for key in sorted(self._sizes, key=lambda key: -self._sizes[key]):
            if misses == _MOST_MISSES:
                return
            record = self._corpus.record(key)
            own = self._own_part(record) if record and record.state == LIVE else None
            misses = 0 if own else misses + 1
            if own:
                yield own

    def reconsider(self) -> None:
        """After other pages have changed or gone, have the next run read each compilation again."""
        for page in self._corpus.page_columns("key", "reasons"):
            is_stale = COMPILATION in page.reasons and page.key not in self._found
            if is_stale and (old := self._corpus.record(page.key)):
                with self._corpus.transaction():
                    self._corpus.save("", replace(old, fingerprint="", settings_hash=""), old)

    def _looks_like_one(self, record: StoredPage, stored: StoredPage | None) -> bool:
        if record.strategy in ("pdf", "office") or (stored and COMPILATION in stored.reasons):
            return True
        headings = _HEADING.findall(record.markdown)
        titles = self._titles.intersection(headings) - {record.title}
        return len(titles) >= _FEWEST_TITLES or len(self._titles) < _FIRST_PAGES <= len(headings)

    def _own_part(self, record: StoredPage) -> StoredPage | None:
        """What is to be kept of a compilation. Nothing if the page is none, and stays whole."""
        compilations = {record.key, *self._found}
        pages = [page for page in self._pages if page.key not in compilations]
        parts = self._count_parts(record, pages)
        if parts < _enough(len(pages) // 10):
            return None
        rows = self._rows_of_its_own(record, pages)
        # A guide that includes a few shared snippets is worth more whole than it costs.
        if rows and parts < _enough(len(pages) // 2):
            return None
        self._found.add(record.key)
        return _with_only(record, rows)

    def _count_parts(self, record: StoredPage, pages: list[_Part]) -> int:
        """The pages that the record holds, if it holds little else. Near-copies count as one."""
        own, size = _sentences(record.text), sum(record.sizes)
        contained = [
            page
            for page in pages
            if page.size < size and len(page.probes & own) > _MOST_OF_A_PAGE * len(page.probes)
        ]
        if len(contained) < _FEWEST_PARTS:
            return 0
        covered: set[int] = set()
        parts = 0
        for page in sorted(contained, key=lambda page: -page.size):
            sentences = _sentences(self._text_of(page.key))
            new = sentences - covered
            is_small_and_whole = 3 * page.size < size and sentences <= own
            parts += 2 * len(new) > len(sentences) or (is_small_and_whole and bool(new))
            covered |= sentences
        share = _REPEATED_IN_PDF if record.strategy == "pdf" else _REPEATED
        return parts if len(own & covered) > share * len(own) else 0

    def _rows_of_its_own(self, record: StoredPage, pages: list[_Part]) -> list[bytes]:
        """The rows with a sentence or a line of code that no other page has."""
        rows = {
            line: [set(_runs(words_in(piece))) for piece in _pieces(_chunk_text(line))]
            for line in record.rows.splitlines()
        }
        unknown = {run for pieces in rows.values() for runs in pieces for run in runs}
        for page in pages:
            words = words_in(without_targets(self._text_of(page.key)))
            unknown.difference_update(_runs(words), map(hash, words))

        def is_own(runs: set[int]) -> bool:
            count = len(runs & unknown)
            # A PDF adds page numbers and footnote marks, and breaks words at the ends of lines.
            return count > (max(len(runs) / 2, _NOISE_IN_PDF) if record.strategy == "pdf" else 0)

        return [line for line, pieces in rows.items() if any(map(is_own, pieces))]

    @cached_property
    def _pages(self) -> list[_Part]:
        """The stored and the held pages, but for compilations and pages that are about to go."""
        live = self._corpus.page_columns("key", "sizes", "reasons", state=LIVE)
        sizes = {page.key: sum(page.sizes) for page in live if COMPILATION not in page.reasons}
        return [
            _Part(key, size, _probes(self._text_of(key)))
            for key, size in (sizes | self._suspects).items()
            if key not in self._to_be_removed and key not in self._moved
        ]


def _enough(share_of_site: int) -> int:
    """How many pages are many, given a tenth or a half of the site's."""
    return min(max(_FEWEST_PARTS, share_of_site), _ENOUGH_PARTS)


def _pieces(markdown: str) -> list[str]:
    """Sentences, cells and lines of code. Headings are left out, as a manual numbers its own."""
    fences = FenceTracker()
    lines = (line for line in markdown.split("\n") if fences.is_code(line) or line[:1] != "#")
    return _END.split(without_targets("\n".join(lines)))


def _sentences(markdown: str) -> set[int]:
    """The sentences' hashes, which are the same from HTML and from a PDF."""
    pieces = map(letters_in, _pieces(markdown))
    return {hash(piece) for piece in pieces if len(piece) >= _SHORTEST_SENTENCE}


def _probes(markdown: str) -> frozenset[int]:
    blocks = [block for block in markdown.split("\n\n") if not block.startswith("#")]
    sample = blocks[:: len(blocks) // _PROBES + 1]
    openings = (block.partition("\n")[0] if block[:3] != "```" else block for block in sample)
    return frozenset(_sentences("\n".join(openings)))


def _runs(words: list[str]) -> Iterator[int]:
    """The hash of every three words in a row, or of each word if there are fewer."""
    return map(hash, zip(words, words[1:], words[2:], strict=False) if words[2:] else words)


def _chunk_text(row: bytes) -> str:
    return without_section_line(json.loads(row)["markdownChunk"])


def _with_only(record: StoredPage, lines: list[bytes]) -> StoredPage:
    """With no rows, the record still tells that the page has not changed, and has its links."""
    rows = [
        json.loads(line) | {"chunkIndex": index, "totalChunksInPage": len(lines)}
        for index, line in enumerate(lines)
    ]
    front_matter = record.markdown.removesuffix(record.text)
    return replace(
        record,
        state=record.state if rows else SKIPPED,
        rows=b"".join(map(json_line, rows)),
        markdown=front_matter + "\n\n".join(map(_chunk_text, lines)) + "\n",
        sizes=[row["estimatedTokens"] for row in rows],
        reasons=[*record.reasons, COMPILATION] if rows else [COMPILATION],
    )
