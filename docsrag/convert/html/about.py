"""What a page's head declares: title, language, version, author, dates and description."""

import re

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.markdown.front_matter import metadata_in_other_format
from docsrag.core.document import About
from docsrag.core.metadata import Metadata, MetadataFields

_AUTHORS = etree.XPath("//@itemprop[. = 'author']/..")
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*+")
_MARKS_AUTHOR = re.compile(r"""itemprop=["']?author""")
# Tags that name a version of all the docs. Other tags may name a page's revision, or a build.
DOCS_VERSION_TAGS = ("docsearch:version", "docusaurus_version", "readthedocs-version-slug")
_META = {
    "version": (
        *DOCS_VERSION_TAGS, "docs-version", "docs_version", "doc-version", "page-version",
        "version",
    ),
    "author": ("author", "article:author", "dc.creator"),
    "published": ("article:published_time", "date", "dc.date", "datepublished"),
    "modified": ("article:modified_time", "last-modified", "dcterms.modified", "datemodified"),
}  # fmt: skip


def meta_tags(tree: Element) -> dict[str, str]:
    tags = {}
    for tag in reversed(list(tree.iter("meta"))):  # the first of a name counts
        name = tag.get("name") or tag.get("property") or tag.get("http-equiv") or ""
        tags[name.lower()] = " ".join(tag.get("content", "").split())
    return tags


def read_about(tree: Element, html: str = "") -> About:
    """`html`, the page's source, may have front matter, and shows whether an author is marked."""
    meta = meta_tags(tree)
    title = tree.find("head/title")
    if title is None:
        title = next((t for t in tree.iter("title") if not dom.inside(t, "svg")), None)
    declared = {
        field: next(filter(None, map(meta.get, keys)), "")[:200] for field, keys in _META.items()
    }
    for field, name in (("published", "datePublished"), ("modified", "dateModified")):
        dates = (t.get("datetime", "") for t in tree.iter("time") if name in t.get("itemprop", ""))
        declared[field] = declared[field] or next(dates, "")[:200]
    authors = map(dom.text, _AUTHORS(tree) if _MARKS_AUTHOR.search(html) else [])
    declared["author"] = declared["author"] or next(authors, "")[:200]
    language = (
        tree.get("lang") or tree.get("xml:lang") or meta.get("content-language", "")
    ).strip()
    keywords = list(filter(None, map(str.strip, meta.get("keywords", "").split(","))))
    description = meta.get("description") or meta.get("og:description", "")
    described: MetadataFields = {"description": description, "keywords": keywords}
    metadata = Metadata.of(pair for pair in described.items() if pair[1])
    return About(
        metadata=metadata | metadata_in_other_format(html),
        title=dom.text(title) if title is not None else meta.get("og:title", ""),
        language=language if _LANGUAGE_TAG.fullmatch(language) else "",
        **declared,
    )
