"""A page's bytes, and what kind of document they are."""

import re
from codecs import BOM_BE, BOM_LE, BOM_UTF8
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode, read_bom

from docsrag.core.errors import PageError
from docsrag.core.formats import MARKDOWN, NOTEBOOK, RST, is_office, media_type_of, unread_format_of

# Ends the address under which a page is stored as a browser showed it.
RENDERED = "#rendered"

_HTML_START = re.compile(
    rb"\s*+(?><\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(!doctype html|html|head|body)", re.I | re.S
)
# An API description with the files that it refers to, as `convert/openapi/bundle.py` packs them.
BUNDLE_TYPE = "application/vnd.docsrag.bundle.v1+json"

_ROBOTS_PARAMETER = "; x-robots-tag="
_JSON_START = re.compile(rb'\s*+\{\s*+"')
_YAML_START = re.compile(rb"""(?:\s*+(?:[#%][^\n]*+|---))*+\s*+["']?[\w$-]++["']?:\s""")
_API_IN_JSON = re.compile(rb'"(?:openapi"\s*+:\s*+"?3|swagger"\s*+:\s*+"?2)\b')
_API_IN_YAML = re.compile(rb"""^["']?(?:openapi["']?: *+["']?3|swagger["']?: *+["']?2)\b""", re.M)
_NOTEBOOK = re.compile(rb'"nbformat"\s*+:\s*+\d')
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
    stored: bool = False  # the bytes came from the corpus, not from the site

    @property
    def is_rendered(self) -> bool:
        return self.url.endswith(RENDERED)

    @property
    def robots(self) -> str:
        return robots_in(self.content_type)

    @property
    def is_decodable(self) -> bool:
        """False if letters would be lost, as the bytes are not in the encoding that they claim."""
        is_plain = self.data.isascii() or "\ufffd".encode() in self.data
        return is_plain or "\ufffd" not in text_of(self)

    @property
    def digest(self) -> str:
        return sha256(self.data).hexdigest()


def with_robots(content_type: str, robots: str) -> str:
    """What an X-Robots-Tag header says is a parameter of the type, and so is stored and hashed."""
    return f"{content_type}{_ROBOTS_PARAMETER}{robots}" if robots else content_type


def robots_in(content_type: str) -> str:
    return content_type.partition(_ROBOTS_PARAMETER)[2]


def text_of(body: Body) -> str:
    return html_to_unicode(body.content_type, body.data)[1]


def kind_of(body: Body) -> str:
    """`html`, `markdown`, `rst`, `notebook`, `openapi`, `pdf`, `office`, or else nothing."""
    media = body.content_type.partition(";")[0].strip().lower()
    start = body.data[:2048].removeprefix(BOM_UTF8)
    is_html = _HTML_START.match(start)
    if start.lstrip().startswith(b"%PDF-") or ("pdf" in media and not is_html):
        return "pdf"
    if not is_html and "html" not in media and is_office(urlsplit(body.url).path, media):
        return "office"
    if not is_html and (kind := _kind_by_name_or_content(body, media)) is not None:
        return kind
    if media not in _UNDECLARED and not re.search("html|markdown|mdx", media):
        return ""
    if is_html:
        return "html"
    if "html" in media:
        # Servers that know no better send Markdown files as HTML.
        return "markdown" if re.search(r"\.mdx?$", body.url) and start[:1] != b"<" else "html"
    if media in _UNDECLARED and is_binary(body):
        return ""
    return "html" if not media and start.lstrip().startswith(b"<") else "markdown"


def _kind_by_name_or_content(body: Body, media: str) -> str | None:
    """For the formats that servers seldom declare. None if it is not one of them."""
    if media == BUNDLE_TYPE:
        return "openapi"
    path = urlsplit(body.url).path
    named = media_type_of(path)
    if "markdown" in media or named in (MARKDOWN, "text/plain"):
        return None
    if media.endswith("rst") or (named == RST and "html" not in media):
        return "rst"
    data = text_of(body).encode() if body.data[:2] in (BOM_LE, BOM_BE) else body.data
    data = data.removeprefix(BOM_UTF8)
    if _JSON_START.match(data):
        if NOTEBOOK in (media, named) or _NOTEBOOK.search(data):
            return "notebook"
        if _API_IN_JSON.search(data):
            return "openapi"
    elif _YAML_START.match(data) and _API_IN_YAML.search(data) and b"\n```" not in data:
        return "openapi"
    return "" if media in _UNDECLARED and unread_format_of(path) else None


def is_binary(body: Body) -> bool:
    if read_bom(body.data)[0] or "utf-16" in body.content_type.lower():
        return False
    start = body.data[:2048]
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x1a]", start))
    return controls > len(start) / 25 and not _HTML_START.match(start)
