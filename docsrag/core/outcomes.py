"""What a run found out about one page. `CorpusWriter` applies it to the corpus."""

from dataclasses import dataclass

from docsrag.core.errors import PageError
from docsrag.core.pages import COMPILATION, LARGE_SHEET, StoredPage


@dataclass(frozen=True)
class Changed:
    """The page is new, or was converted again."""

    record: StoredPage


@dataclass(frozen=True)
class Unchanged:
    """What is stored still holds."""

    record: StoredPage


@dataclass(frozen=True)
class Gone:
    """The source says that there is no such page, so the page leaves the corpus."""

    error: PageError


@dataclass(frozen=True)
class Failed:
    """The page could not be had, so it keeps its last good rows."""

    error: PageError


@dataclass(frozen=True)
class Skipped:
    """The page is not wanted, and makes no row."""

    reason: str
    record: StoredPage | None = None  # kept for its links, so that it need not be read again


@dataclass(frozen=True)
class Alias:
    """The page's address leads to another page of this run."""


@dataclass(frozen=True)
class Held:
    """Only the other pages can tell whether to take the page, so it comes again after them."""


Outcome = Changed | Unchanged | Gone | Failed | Skipped | Alias | Held

# Reasons for skipping a page that also remove it from the corpus.
EXCLUDED = "excluded"
DROPPED = "dropped by a pipeline"
LANGUAGE = "another language"
OTHER_VERSION = "another version"
NOINDEX = "marked noindex"
INDEX = "generated index"
EMPTY_FILE = "empty file"
REMOVING = (
    EXCLUDED, DROPPED, LANGUAGE, OTHER_VERSION, NOINDEX, INDEX, COMPILATION, EMPTY_FILE,
    LARGE_SHEET,
)  # fmt: skip
# A filtered page is not removed, since it was not seen.
FILTERED = "filtered by a Scrapy component"


def outcome_of(error: PageError) -> Gone | Failed:
    return Gone(error) if error.is_gone else Failed(error)
