"""A page's bytes, and what kind of document they are."""

import re
from dataclasses import dataclass, field
from hashlib import sha256

from w3lib.encoding import html_to_unicode, read_bom

from docsrag.core.errors import PageError

# Ends the address under which a page is stored as a browser showed it.
RENDERED = "#rendered"

_HTML_START = re.compile(
    rb"\s*+(?><\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(!doctype html|html|head|body)", re.I | re.S
)
_UNDECLARED = ("", "text/plain", "application/octet-stream", "binary/octet-stream")


@dataclass
class Body:
    """The bytes of one response, or of one entry of llms-full.txt."""

    url: str
    content_type: str
    data: bytes = field(repr=False)
    etag: str = ""
    last_modified: str = ""
    cut: PageError | None = None  # why the bytes stop early
    stored: bool = False  # they came from the corpus, not from the site

    @property
    def is_rendered(self) -> bool:
        return self.url.endswith(RENDERED)

    @property
    def digest(self) -> str:
        return sha256(self.data).hexdigest()


def text_of(body: Body) -> str:
    return html_to_unicode(body.content_type, body.data)[1]


def kind_of(body: Body) -> str:
    """`html`, `markdown`, `pdf`, or nothing for what is not a document."""
    media = body.content_type.partition(";")[0].strip().lower()
    start = body.data[:2048].removeprefix(b"\xef\xbb\xbf")
    if start.lstrip().startswith(b"%PDF-") or ("pdf" in media and not _HTML_START.match(start)):
        return "pdf"
    if media not in _UNDECLARED and not re.search("html|markdown|mdx", media):
        return ""
    if _HTML_START.match(start):
        return "html"
    if "html" in media:
        # Servers that know no better send Markdown files as HTML.
        return "markdown" if re.search(r"\.mdx?$", body.url) and start[:1] != b"<" else "html"
    if media in _UNDECLARED and is_binary(body):
        return ""
    return "html" if not media and start.lstrip().startswith(b"<") else "markdown"


def is_binary(body: Body) -> bool:
    if read_bom(body.data)[0] or "utf-16" in body.content_type.lower():
        return False
    start = body.data[:2048]
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x1a]", start))
    return controls > len(start) / 25 and not _HTML_START.match(start)
