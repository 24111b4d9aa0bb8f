"""What is known of a page apart from its text, and what the corpus keeps of it."""

from dataclasses import dataclass, field

from docsrag.core.urls import without_ref

# A live page is in the corpus. A duplicate is kept in case its equal goes, and a skipped one for
# its links.
LIVE, DUPLICATE, SKIPPED = "live", "duplicate", "skipped"

# The last reason of a page of which only the chunks that no other page has are kept.
COMPILATION = "repeats many other pages"
# Likewise, of a workbook whose largest sheets were passed over.
MOST_SHEET_ROWS = 1000
LARGE_SHEET = f"sheet of over {MOST_SHEET_ROWS:,} rows"

# For each anchor that no row has as its own: the id of the chunk that holds it, and the number of
# headings above its section.
InnerAnchors = dict[str, tuple[str, int]]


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
    version_is_of_docs: bool = False  # and not, for all we know, of this page or of a build
    outdated: bool = False
    robots: str = ""  # what its robots tag and its X-Robots-Tag header say


def primary_language(tag: str) -> str:
    return tag.lower().replace("_", "-").partition("-")[0]


def languages_differ(one: str, other: str) -> bool:
    return bool(one and other) and primary_language(one) != primary_language(other)


def original_of(url: str, relations: Relations) -> str:
    """The URL that wins over this one if both have the same content, or nothing."""
    return relations.canonical or (without_ref(url) if "ref=" in url else "")


@dataclass
class StoredPage:
    """What the corpus keeps of a page."""

    key: str
    url: str
    state: str
    fingerprint: str  # of its bodies and of all that decides how they are converted
    settings_hash: str  # of the conversion version, and the options that shape its rows
    content_hash: str = ""
    title: str = ""
    platform: str = ""
    strategy: str = ""
    truncated: bool = False
    lastmod: str = ""
    confirmed_at: str = ""
    body_url: str = ""
    companion_url: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # of its chunks, in tokens
    relations: Relations = field(default_factory=Relations, repr=False)
    rows: bytes = field(default=b"", repr=False)  # JSON lines
    markdown: str = field(default="", repr=False)  # the page's file under pages/

    @property
    def text(self) -> str:
        return without_front_matter(self.markdown)

    @property
    def is_whole(self) -> bool:
        return bool(self.rows) and {COMPILATION, LARGE_SHEET}.isdisjoint(self.reasons)


def without_front_matter(page_file: str) -> str:
    return page_file.partition("\n---\n\n")[2]
