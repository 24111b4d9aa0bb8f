"""A page's bytes to its Document and its links: the work that a conversion process does.

Each converter is imported when it is needed, as the crawler imports this only to name its jobs.
"""

import re
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

from docsrag.chunking import chunk
from docsrag.convert.checking.agreement import Differences, compare
from docsrag.convert.checking.explanation import Explanation
from docsrag.convert.checking.twins import better_of
from docsrag.convert.html.parsing import parse
from docsrag.convert.openapi.bundle import Bundle
from docsrag.convert.options import ConvertOptions
from docsrag.convert.untrusted import redact, redacted
from docsrag.core.bodies import Body, is_binary, kind_of, text_of
from docsrag.core.document import Chunk, Document
from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.formats import unread_format_of
from docsrag.core.metadata import MetadataFields
from docsrag.core.outcomes import INDEX
from docsrag.core.pages import LARGE_SHEET, Relations
from docsrag.core.project import FACTS_TYPE, ProjectFacts
from docsrag.core.syntax import HEADING_LINE
from docsrag.core.urls import origin, path_of, route_of
from docsrag.discovery import generated, links
from docsrag.discovery.indexes import is_index

_PATH = rb"""(?:https?://[^/\s"']++)?(/[^\s"'()#>]*+)"""
_ABSOLUTE_LINKS = re.compile(rb"""href=["']?""" + _PATH), re.compile(rb"\]\(" + _PATH)
_DOWNLOAD = re.compile(r"\.(?!(x?html?|php|aspx?|mdx?|png|jpe?g|gif|svg|webp)$)\w{1,8}$", re.I)


@dataclass
class Reading:
    relations: Relations = field(default_factory=Relations)
    document: Document | None = None
    error: PageError | None = None
    left_out: str = ""
    chunks: list[Chunk] = field(default_factory=list)


@dataclass
class Comparison:
    links: list[str] = field(default_factory=list)  # the page's
    differences: Differences | None = None  # nothing, if the page cannot be read
    is_gone: bool = False


def read_page(
    url: str,
    body: Body | None,
    companion: Body | None,
    options: ConvertOptions,
    is_taken_whole: bool = True,
) -> Reading:
    if companion and companion.content_type == FACTS_TYPE:
        options, companion = replace(options, project=ProjectFacts.of(companion)), None
    of_body = _read(url, body, options, is_taken_whole) if body else None
    twin = companion
    if of_body and companion and kind_of(companion) == "openapi":
        description = _read(url, companion, options, is_taken_whole)
        of_body, twin = _with_description(of_body, description), None
    is_left_out = of_body and of_body.left_out
    of_twin = _read(url, twin, options, is_taken_whole) if twin and not is_left_out else None
    if body and twin and of_body and of_twin and (document := of_twin.document):
        if of_body.document:
            document = better_of(of_body.document, text_of(body), document, text_of(twin))
        elif of_body.error and of_body.error.is_gone:
            document = replace(document, url=twin.url)
        of_body = Reading(of_body.relations, document)
        of_body.relations.links += of_twin.relations.links
    reading = of_body or of_twin or Reading(error=PageError(Code.NO_CONTENT))
    if options.redact and isinstance(reading.error, NeedsReview):
        reading.error.markdown = redact(reading.error.markdown, options.redact)
    if options.redact:
        reading = replace(
            reading, document=reading.document and redacted(reading.document, options.redact)
        )
    if reading.document:
        # Two files with one text may still be for different readers.
        fields = reading.document.about.metadata.fields if options.addresses else {}
        bodies = [*filter(None, (body, twin))]
        reading.document.content_hash = content_hash(reading.document, bodies, fields)
    return reading


def read_and_chunk(sizes: tuple[int, int], *arguments: Any) -> Reading:
    """`read_page` and then `chunk`, so that the document need not travel back to be chunked."""
    reading = read_page(*arguments)
    reading.chunks = chunk(reading.document, *sizes) if reading.document else []
    return reading


def _with_description(viewer: Reading, description: Reading) -> Reading:
    """A page that shows an API description, after any text of its own."""
    own, shown = viewer.document, description.document
    if own and shown and any(not HEADING_LINE.fullmatch(s.markdown) for s in own.sections):
        shown = replace(shown, about=own.about, sections=own.sections + shown.sections)
    return Reading(viewer.relations, shown, description.error)


def compare_with_entry(body: Body, entry: Body, options: ConvertOptions) -> Comparison:
    """How a page's entry in llms-full.txt differs from the page."""
    page, copy = (_read(body.url, part, options, is_taken_whole=True) for part in (body, entry))
    if not page.document or not copy.document:
        return Comparison(page.relations.links, is_gone=bool(page.error and page.error.is_gone))
    differences = compare(page.document, text_of(body), copy.document, text_of(entry))
    return Comparison(page.relations.links, differences=differences)


def read_relations(url: str, body: Body, options: ConvertOptions) -> Relations:
    if kind_of(body) != "html":
        return Relations(
            links.in_markdown(text_of(body), body.url) if kind_of(body) == "markdown" else []
        )
    try:
        return links.in_html(parse(text_of(body), options), url, body.robots)
    except PageError:
        return Relations()


def explain(url: str, body: Body, options: ConvertOptions) -> Explanation:
    """Convert a page, and tell how."""
    explanation = Explanation()
    reading = _read(url, body, replace(options, explanation=explanation), is_taken_whole=True)
    if reading.document:
        explanation.end(reading.document)
    else:
        explanation.result = str(reading.error)
    return explanation


def _read(url: str, body: Body, options: ConvertOptions, is_taken_whole: bool) -> Reading:
    reading = Reading()
    try:
        _READERS[kind_of(body)](reading, url, body, options, is_taken_whole)
    except PageError as error:
        reading.error = error
    except RecursionError:
        reading.error = PageError(Code.HTML_TOO_DEEP)
    if (
        not is_taken_whole
        and not reading.left_out
        and generated.is_search_form(url, body, reading.document)
    ):
        return Reading(reading.relations, left_out=generated.SEARCH)
    if not is_taken_whole and reading.document and is_index(reading.document):
        return Reading(reading.relations, left_out=INDEX)
    return reading


def _read_html(
    reading: Reading, url: str, body: Body, options: ConvertOptions, is_taken_whole: bool
) -> None:
    from docsrag.convert.html.document import convert_html

    text = _text(body)
    tree = parse(text, options)
    reading.relations = links.in_html(tree, url, body.robots)
    if body.is_rendered:
        reading.relations.links += links.routes_in(tree, url)
    reading.left_out = "" if is_taken_whole else generated.by_markup(url, tree)
    if not reading.left_out:
        reading.document = convert_html(text, url, options, tree)
    if reading.document and route_of(url):  # a route leaves no place for an anchor
        reading.document.sections = [replace(s, anchor="") for s in reading.document.sections]


def _read_markdown(
    reading: Reading, url: str, body: Body, options: ConvertOptions, _: bool
) -> None:
    from docsrag.convert.markdown.document import convert_markdown

    text, base = _text(body), body.url.partition("#")[0]
    reading.relations = Relations(links.in_markdown(text, base))
    reading.document = convert_markdown(text, url, options, base)


def _read_rst(reading: Reading, url: str, body: Body, options: ConvertOptions, _: bool) -> None:
    from docsrag.convert.rst import convert_rst

    reading.document = convert_rst(_text(body), url, options, body.url)


def _read_notebook(
    reading: Reading, url: str, body: Body, options: ConvertOptions, _: bool
) -> None:
    from docsrag.convert.notebook import convert_notebook

    reading.document = convert_notebook(text_of(body), url, options, body.url)


def _read_openapi(reading: Reading, url: str, body: Body, options: ConvertOptions, _: bool) -> None:
    from docsrag.convert.openapi.document import convert_openapi

    reading.document = convert_openapi(Bundle.of(body), url, options)


def _read_pdf(reading: Reading, url: str, body: Body, options: ConvertOptions, _: bool) -> None:
    if not generated.reads_pdfs():
        raise PageError(Code.PDF_NOT_SUPPORTED)
    from docsrag.convert.pdf import convert_pdf

    reading.document = convert_pdf(body.data, url, options)


def _read_office(
    reading: Reading, url: str, body: Body, options: ConvertOptions, is_taken_whole: bool
) -> None:
    if not generated.reads_office_files():
        raise PageError(Code.OFFICE_NOT_SUPPORTED)
    from docsrag.convert.office import convert_office

    reading.document = convert_office(body, url, options, is_taken_whole=is_taken_whole)
    reading.left_out = "" if reading.document else LARGE_SHEET


def _text(body: Body) -> str:
    if not kind_of(body) or is_binary(body):
        raise PageError(Code.NOT_A_DOCUMENT, unread_format_of(path_of(body.url)))
    return text_of(body)


_READERS = {
    "html": _read_html,
    "markdown": _read_markdown,
    "rst": _read_rst,
    "notebook": _read_notebook,
    "openapi": _read_openapi,
    "pdf": _read_pdf,
    "office": _read_office,
    "": _read_html,
}


def content_hash(document: Document, bodies: list[Body], metadata: MetadataFields) -> str:
    """The hash by which one page under two URLs is known for the same.

    A copy in another folder resolves its relative links differently, and is still the same. Pages
    whose links are written differently, or lead to different downloads, are not.
    """
    absolute = {
        path for body in bodies for link in _ABSOLUTE_LINKS for path in link.findall(body.data)
    }

    def placeless(link: re.Match[str]) -> str:
        path = link[1]
        is_fixed = path.encode() in absolute or _DOWNLOAD.search(path)
        return "](" + (path if is_fixed else path.rstrip("/").rpartition("/")[2])

    text = document.markdown.replace(f"]({document.url}#", "](#")
    text = re.sub(rf"\]\({re.escape(origin(document.url))}(/[^\s()#]*)", placeless, text)
    return sha256(f"{text}{metadata or ''}".encode()).hexdigest()
