"""Pages that no author wrote: indexes, search forms, print views and source viewers."""

import re
from functools import cache, lru_cache
from importlib.util import find_spec
from urllib.parse import urlsplit

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.html.about import meta_tags
from docsrag.core.bodies import Body
from docsrag.core.document import Document
from docsrag.core.formats import is_office
from docsrag.core.outcomes import INDEX
from docsrag.core.urls import path_of

NOT_A_DOCUMENT = "not a document"
UNREAD_PDF, UNREAD_OFFICE = "PDF", "Office file"
SEARCH = "search page"
PRINT = "print view"
SOURCE = "source viewer"

_BY_PATH = {
    NOT_A_DOCUMENT: r"""
        \.(png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|mp[34]|webm|mov|ogg|wav|woff2?|[ot]tf|eot|zip
          |t?gz|bz2|xz|zst|tar|7z|rar|whl|jar|exe|msi|dmg|pkg|deb|rpm|apk|iso|wasm)$
        | /(llms[\w-]*|robots)\.txt$ | /sitemap[\w-]*\.(xml|txt)$
        | /_llms/ | /cdn-cgi/ | /~gitbook/""",
    INDEX: r"""
        /(genindex(-[^/]*)?|\w+-modindex|index-all|allclasses-\w+)(\.html|/|/index\.html)?$
        | /404\.html$""",
    PRINT: r"/_print/|/print_page(\.html|/)?$",
    SOURCE: r"/_sources/|/_modules/|/src-html/|_8\w{1,10}_source\.html$|/src/.*\.rs\.html$",
}
_PATHS = {reason: re.compile(pattern, re.I | re.X) for reason, pattern in _BY_PATH.items()}
# A link to one of these is to a page only if it gives HTML, as `/guides/node.js` may.
_FILE = re.compile(
    r"\.(m?js|ts|css|json|ya?ml|toml|xml|csv|txt|rst|py|ipynb|sh|c|h|cpp|go|rs|java|sql|patch|diff"
    r"|bin|inv|map|rss|atom)$",
    re.I,
)
_QUERIES = {
    SEARCH: re.compile(r"(^|&)(q|query|search|keywords|ask)="),
    PRINT: re.compile(r"(^|&)(print(able)?(=|&|$)|(view|format)=print)"),
    SOURCE: re.compile(r"(^|&)(action|do)=(edit|raw|history|diff|revisions)"),
}


@cache
def reads_pdfs() -> bool:
    return find_spec("pdfplumber") is not None


@cache
def reads_office_files() -> bool:
    return find_spec("anydoc") is not None


def is_named_like_a_file(url: str) -> bool:
    return bool(_FILE.search(urlsplit(url).path))


@lru_cache(maxsize=1024)  # a page is judged again before its request, and after it
def by_url(url: str) -> str:
    """Why the address is no page, or nothing."""
    parts = urlsplit(url)
    if parts.path.lower().endswith(".pdf") and not reads_pdfs():
        return UNREAD_PDF
    if is_office(parts.path) and not reads_office_files():
        return UNREAD_OFFICE
    found = [reason for reason, pattern in _PATHS.items() if pattern.search(parts.path)]
    found += [reason for reason, pattern in _QUERIES.items() if pattern.search(parts.query)]
    return found[0] if found else ""


# Real pages about searching or printing have such names too, so the page has to be seen.


def by_markup(url: str, tree: Element) -> str:
    name = _name(url)
    if (
        name in ("contents", "toc", "sitemap", "tags", "categories", "all")
        or _name(url, 2) == "tags"
    ):
        body = tree.find("body")
        prose = sum(dom.length(p) for p in tree.iter("p", "pre") if dom.link_density(p) < 0.3)
        if body is not None and prose < 200 and dom.link_density(body) > 0.6:
            return INDEX
    if name == "print":
        unlisted = "noindex" in meta_tags(tree).get("robots", "")
        if unlisted or len(tree.findall(".//h1")) > 2 or path_of(url) == "/print.html":
            return PRINT
    return ""


def is_search_form(url: str, body: Body, document: Document | None) -> bool:
    if _name(url) != "search":
        return False
    text = document.markdown if document else ""
    # A page about searching may be short too, so one with no form needs fewer words to stay.
    most_words = 40 if re.search(rb"(?i)<(input|script|form)\b", body.data) else 10
    return len(text.split()) < most_words and "`" not in text and text.count("\n#") == 0


def _name(url: str, from_end: int = 1) -> str:
    parts = re.sub(r"(/index)?\.html?$|/$", "", path_of(url)).lower().split("/")
    return parts[-from_end] if len(parts) >= from_end else ""
