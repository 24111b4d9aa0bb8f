"""A converted page as an ordered list of sections, and the chunks that are made of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from docsrag.core.metadata import Metadata

# The reason codes of a page that did not pass, and whose rows are kept.
LITTLE_OF_PAGE, TEXT_DROPPED, PAGES_UNREAD = "LITTLE_OF_PAGE", "TEXT_DROPPED", "PAGES_UNREAD"
INCLUDE_UNREAD = "INCLUDE_UNREAD"
INCOMPLETE = (LITTLE_OF_PAGE, TEXT_DROPPED, PAGES_UNREAD, INCLUDE_UNREAD)


@dataclass(frozen=True)
class Heading:
    """A heading unpacks like a pair. A named tuple would too, but fails in `ItemAdapter.asdict`."""

    level: int
    text: str

    def __iter__(self) -> Iterator[int | str]:
        return iter((self.level, self.text))


@dataclass(frozen=True)
class Section:
    """Markdown under one path of headings.

    It starts with its heading, unless it comes before the first one or resumes a parent's text
    after an API object.
    """

    path: tuple[Heading, ...]
    anchor: str
    markdown: str
    # The page's other anchors that lie in it, each with the first words of the text there.
    inner_anchors: tuple[tuple[str, str], ...] = ()


@dataclass
class About:
    """What a page declares about itself."""

    title: str = ""
    language: str = ""
    version: str = ""
    author: str = ""
    published: str = ""
    modified: str = ""
    metadata: Metadata = field(default_factory=Metadata)


@dataclass
class Document:
    url: str
    about: About
    sections: list[Section]
    platform: str = "generic"
    strategy: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    passed: bool = True
    dropped: str = ""  # the longest block of text that was taken for furniture
    content_hash: str = ""  # equal for one page under two URLs

    @property
    def markdown(self) -> str:
        return "\n\n".join(section.markdown for section in self.sections)


@dataclass
class Chunk:
    """The text of one row, and where in its page it stands."""

    text: str
    breadcrumb: str = ""
    path: tuple[Heading, ...] = ()
    anchor: str = ""
    # Which of the sections with this path, and which chunk of it: other sections cannot shift it.
    position: tuple[int, ...] = (0, 0)
    fence_labels: tuple[str, ...] = ()
    oversize: bool = False
    # The other anchors that lead here, each with the number of headings above its own section.
    inner_anchors: tuple[tuple[str, int], ...] = ()
    terms: int = 0  # how many names at the breadcrumb's end are of list items, and not headings
