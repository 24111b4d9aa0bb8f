"""What a user can change about conversion."""

from dataclasses import dataclass, field

from docsrag.convert.checking.explanation import Explanation
from docsrag.core.addresses import Addresses
from docsrag.core.project import ProjectFacts


@dataclass(frozen=True)
class ConvertOptions:
    platform: str = ""
    content_css: str = ""
    remove_css: str = ""
    links: str = "keep"
    redact: tuple[str, ...] = ()
    max_html_depth: int = 300
    max_html_elements: int = 250_000
    max_pdf_pages: int = 1000
    min_content_ratio: float = 0.2
    max_boilerplate_ratio: float = 0.35
    min_heading_continuity: float = 0.8
    min_evidence_coverage: float = 0.9
    # Of a page that is a file. They count in that page's fingerprint, not in the settings' hash.
    addresses: Addresses | None = field(default=None, repr=False)
    project: ProjectFacts = field(default_factory=ProjectFacts, repr=False, compare=False)
    # If there is one, the conversion adds to it what it did.
    explanation: Explanation | None = field(default=None, repr=False)
