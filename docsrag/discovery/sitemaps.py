"""Sitemaps and their indexes, known by their body."""

import codecs
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from html import unescape
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from docsrag.core.errors import Code, PageError
from docsrag.core.urls import resolve, web_url

USUAL_NAMES = ("sitemap.xml", "sitemap-index.xml")
RARE_NAMES = ("sitemap_index.xml", "sitemap.xml.gz", "sitemap.txt")

# Read with patterns, not an XML parser: real sitemaps have bare ampersands and get cut short, and
# a parser's recovery changes their URLs. Nor can a pattern expand an entity.
_ROOT = re.compile(r"\s*(?:<[?!][^>]*>\s*|\]>\s*)*<(?:\w+:)?(urlset|sitemapindex)\b", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_PART = re.compile(
    r"<(?!image:|video:|news:)(?:\w+:)?(loc|lastmod)\s*>\s*+(?:<!\[CDATA\[([^\]]*+)\]\]>\s*+|([^<]*+))</"
    r"|<(?:\w+:)?link\b([^<>]*+)>|</(?:\w+:)?(?:url|sitemap)\s*>",
    re.I,
)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+|#x[\da-f]+);", re.I)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*+=\s*+["']([^"']*)""")


@dataclass(slots=True)
class ListedUrl:
    url: str = ""
    lastmod: str = ""
    translations: dict[str, str] = field(default_factory=dict)


@dataclass
class Sitemap:
    is_index: bool
    entries: list[ListedUrl]


def read_sitemap(data: bytes, url: str, max_bytes: int) -> Sitemap | None:
    """The sitemap, or nothing if the body is not one."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, max_bytes + 1)
        except zlib.error:
            return None
    if len(data) > max_bytes:
        raise PageError(Code.XML_TOO_LARGE, f"over {max_bytes} bytes")
    text = html_to_unicode(None, data)[1]
    if root := _ROOT.match(text := _COMMENT.sub("", text)):
        if re.search("<!(DOCTYPE|ENTITY)", root[0], re.I):
            raise PageError(Code.XML_HAS_DTD)
        return Sitemap(root[1].lower() == "sitemapindex", list(_entries(text, url)))
    lines = [line.strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    listed = [line for line in lines if re.fullmatch(r"https?://\S+", line, re.I)]
    if not listed or len(listed) < 0.9 * len(lines) - 1 or lines[0] != listed[0]:
        return None
    return Sitemap(False, [ListedUrl(line) for line in listed])


def is_named_like_one(url: str) -> bool:
    return bool(re.search(r"\.xml(\.gz)?$|/sitemap[\w-]*\.(txt|gz)$", urlsplit(url).path, re.I))


def is_newer(lastmod: str, than: str) -> bool:
    """A date that cannot be read proves nothing, and so counts as newer."""
    try:
        one, other = (datetime.fromisoformat(text) for text in (lastmod, than))
    except ValueError:
        return True
    return one.replace(tzinfo=one.tzinfo or UTC) > other.replace(tzinfo=other.tzinfo or UTC)


def in_robots(data: bytes, url: str) -> list[str]:
    text = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
    named = re.findall(r"^[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", text, re.I | re.M)
    return list(filter(None, (web_url(resolve(url, name)) for name in named)))


def _entries(text: str, base: str) -> Iterator[ListedUrl]:
    entry = ListedUrl()
    for part in _PART.finditer(text):
        name, quoted, escaped, link = part.groups()
        value = quoted or _ENTITY.sub(lambda entity: unescape(entity[0]), escaped or "")
        if link:
            attributes = dict(_ATTRIBUTE.findall(link))
            if attributes.get("hreflang", "x-default") != "x-default":
                entry.translations[unescape(attributes.get("href", ""))] = attributes["hreflang"]
        elif name and name.lower() == "loc":
            value = value.strip()
            entry.url = entry.url or (value if "://" in value else value and resolve(base, value))
        elif name:
            entry.lastmod = value.strip()
        else:
            if entry.url:
                yield entry
            entry = ListedUrl()
    if entry.url:
        yield entry
