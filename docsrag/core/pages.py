"""A page on its way from discovery to the corpus."""

from dataclasses import dataclass, field

from docsrag.chunking import Chunk
from docsrag.core.bodies import Body
from docsrag.core.document import Document
from docsrag.core.errors import PageError
from docsrag.items import Row


@dataclass
class Relations:
    """What a page says about other pages."""

    links: list[str] = field(default_factory=list)
    canonical: str = ""
    sitemaps: list[str] = field(default_factory=list)
    translations: dict[str, str] = field(default_factory=dict)  # URL -> language
    versions: list[str] = field(default_factory=list)  # a version selector's links, chosen first
    language: str = ""
    version: str = ""
    outdated: bool = False


@dataclass
class Target:
    """A page to get, under the key that its spellings share."""

    url: str
    key: str
    source: str  # start, llms-full, llms, sitemap, docsify, known or links
    spellings: list[str] = field(default_factory=list)  # to try if `url` is not found
    twin: str = ""
    entry: Body | None = None  # from llms-full.txt
    needs_fetch: bool = True
    lastmod: str = ""
    known: "StoredPage | None" = None
    variant_depth: int = 0  # query variants of one path that led here

    @property
    def named(self) -> bool:
        return self.source == "start"


@dataclass
class StoredPage:
    """What the corpus keeps of a page."""

    key: str
    url: str
    # A live page is in the corpus. A duplicate waits for its equal to go; a skipped one has links.
    state: str
    fingerprint: str  # of its bodies and of all that decides how they are converted
    settings_hash: str
    content_hash: str = ""
    title: str = ""
    platform: str = ""
    strategy: str = ""
    truncated: bool = False
    lastmod: str = ""
    confirmed_at: str = ""
    body_url: str = ""
    twin_url: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # of its chunks, in tokens
    relations: Relations = field(default_factory=Relations, repr=False)
    rows: bytes = field(default=b"", repr=False)  # JSON lines
    markdown: str = field(default="", repr=False)  # its file under pages/


@dataclass(repr=False)
class Page:
    """The item that the spider yields and the pipelines fill in."""

    target: Target
    url: str
    body: Body | None = None
    twin: Body | None = None
    error: PageError | None = None
    left_out: str = ""  # why it is skipped without a row
    detoured: bool = False  # a temporary redirect led from the target's address to `url`
    abandoned: bool = False  # the run stopped before it was read
    confirmed: bool = True  # the site vouched for it in this run

    relations: Relations = field(default_factory=Relations)
    document: Document | None = None
    chunks: list[Chunk] = field(default_factory=list)
    rows: list[Row] | None = None
    known: StoredPage | None = None
    record: StoredPage | None = None  # `known` itself, if nothing has changed

    @property
    def bodies(self) -> list[Body]:
        return [body for body in (self.body, self.twin) if body]

    def __repr__(self) -> str:
        return f"<Page {self.url}>"
