"""What a user can change about conversion."""

from dataclasses import dataclass, field

from docsrag.convert.frame.model import Frame
from docsrag.core.addresses import Addresses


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
    # Learnt from the site. It is left out of the settings' hash, and so converts no page again.
    frames: tuple[Frame, ...] = field(default=(), repr=False)
    # Of a page that is a file in a folder. They are in that page's fingerprint instead.
    addresses: Addresses | None = field(default=None, repr=False)
