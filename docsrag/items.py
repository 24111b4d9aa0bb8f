"""The items: a `Page` passes the pipelines up to the export, and its `Row`s pass the rest."""

from dataclasses import dataclass, field
from hashlib import sha256

from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body
from docsrag.core.document import Chunk, Document
from docsrag.core.metadata import MetadataFields
from docsrag.core.outcomes import Changed, Outcome, Unchanged
from docsrag.core.pages import InnerAnchors, Relations, StoredPage


@dataclass(frozen=True)
class Move:
    """The page was asked for under another key."""

    old_key: str
    is_temporary: bool


@dataclass(kw_only=True, repr=False, eq=False)
class Page:
    """One page, from any source. A pipeline of your own reads `url`, and may change `chunks`."""

    # From the spider.
    number: int = 0  # the place in the order in which pages are committed
    key: str  # what the corpus knows it by
    url: str  # the address that a person opens
    body: Body | None = None
    # A second body: a twin in Markdown, the API description shown, or a file's `ProjectFacts`.
    companion: Body | None = None
    revision: str = ""  # the source's word for this version of the page, such as a sitemap's date
    # No part is left out as generated or repeated: the user named the page, or it is a text file.
    is_taken_whole: bool = False
    is_behind_start: bool = False  # a start URL redirects here
    confirmed: bool = True  # the source was asked about the page in this run
    needs_browser: bool = False
    addresses: Addresses | None = None  # of its folder, if it is a file
    moved: Move | None = None
    canonical_key: str = ""  # of a page of this run that it calls its original
    stored: StoredPage | None = None  # as the corpus had it before this run

    # From the pipelines, in their order.
    relations: Relations = field(default_factory=Relations)
    document: Document | None = None
    chunks: list[Chunk] = field(default_factory=list)
    unedited: tuple[str, ...] = ()  # the chunks' texts as they were made
    metadata: MetadataFields = field(default_factory=dict)
    keeps_metadata: bool = False  # a user's pipeline says so, once it has looked at `metadata`
    inner_anchors: InnerAnchors = field(default_factory=dict)
    rows: list["Row | RowLines"] = field(default_factory=list)

    # From whichever of them knows it first.
    outcome: Outcome | None = None
    was_held: bool = False  # the page passes the pipelines a second time, with its outcome

    @property
    def bodies(self) -> list[Body]:
        return [body for body in (self.body, self.companion) if body]

    @property
    def record(self) -> StoredPage | None:
        """What the corpus is to keep of it, if it has rows."""
        return self.outcome.record if isinstance(self.outcome, Changed | Unchanged) else None

    def is_as_stored(self, settings_hash: str) -> bool:
        """A page that was left out is converted again once it is to be taken whole."""
        if not self.stored or (self.is_taken_whole and not self.stored.is_whole):
            return False
        return self.stored.fingerprint == self.fingerprint(settings_hash)

    def fingerprint(self, settings_hash: str) -> str:
        """Of the bodies, and of all that decides how they are converted."""
        parts = [f"{body.url} {body.content_type} {body.digest}" for body in self.bodies]
        parts += [self.addresses.digest] if self.addresses else []
        return sha256("\n".join([settings_hash, self.key, *parts]).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<Page {self.url}>"


@dataclass(kw_only=True)
class Row:
    """One chunk, or one page's error."""

    sourceUrl: str
    status: str
    pageTitle: str = ""
    sectionBreadcrumb: str = ""
    chunkIndex: int = 0
    totalChunksInPage: int = 0
    estimatedTokens: int = 0
    programmingLanguages: list[str] = field(default_factory=list)
    hasCodeBlock: bool = False
    sha256Hash: str = ""
    markdownChunk: str = ""
    scrapedAt: str
    errorMessage: str = ""
    chunkId: str = ""
    anchorUrl: str = ""
    sectionPath: str = ""
    language: str = ""
    docsVersion: str = ""
    conversionVersion: str = ""
    extractionStrategy: str = ""
    validationPassed: bool = False
    flags: list[str] = field(default_factory=list)
    metadata: MetadataFields = field(default_factory=dict)


@dataclass(frozen=True)
class RowLines:
    """All of a page's rows as lines of JSON, in a run where nothing needs each as an item."""

    lines: bytes
