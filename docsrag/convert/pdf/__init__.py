"""A PDF to a Document, by way of HTML, so that it passes the same gate and chunker."""

import logging
from dataclasses import replace
from io import BytesIO

import pdfplumber
import pypdfium2

from docsrag.convert import gate
from docsrag.convert.content import Content
from docsrag.convert.options import ConvertOptions
from docsrag.convert.parsing import without_controls
from docsrag.convert.pdf.headings import Bookmark, mark_headings
from docsrag.convert.pdf.lines import read_lines, without_margins
from docsrag.convert.pdf.structure import to_tree
from docsrag.convert.rewriting import to_document
from docsrag.core.document import About, Document
from docsrag.core.errors import Code, PageError

# It warns of every oddity in a font, which no user can act on.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


def convert_pdf(data: bytes, url: str, options: ConvertOptions) -> Document:
    about, outline = _inspect(data, options)
    try:
        with pdfplumber.open(BytesIO(data)) as pdf:
            pictured = bool(pdf.pages[0].images)
            pages = list(map(read_lines, pdf.pages))
    except Exception:
        raise PageError(Code.PDF_BROKEN) from None
    lines = without_margins(pages)
    if sum(len(line.text) for line in lines) < (20 * len(pages) if pictured else 1):
        raise PageError(Code.PDF_SCANNED if pictured else Code.NO_CONTENT)
    lines = mark_headings(lines, outline)
    content = Content(to_tree(lines), url, url, authored=True)
    document = gate.best_of([to_document(content, about, options, "pdf")])
    # Of several chapters, the first is not the whole's title.
    chapters = {section.path[0] for section in document.sections if section.path}
    title = about.title if about.title and len(chapters) > 1 else document.about.title
    return replace(document, about=replace(about, title=title), platform="pdf", strategy="pdf")


def _inspect(data: bytes, options: ConvertOptions) -> tuple[About, list[Bookmark]]:
    """What can be known, or refused, without reading a page."""
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower() or "security" in str(error).lower()
        raise PageError(Code.PDF_ENCRYPTED if locked else Code.PDF_BROKEN) from None
    with pdf:
        if len(pdf) > options.max_pdf_pages:
            raise PageError(Code.PDF_TOO_MANY_PAGES, f"over {options.max_pdf_pages}")
        fields = {k: without_controls(v).strip() for k, v in pdf.get_metadata_dict().items()}
        outline = [
            Bookmark(entry.level + 1, without_controls(entry.get_title()), index + 1)
            for entry in pdf.get_toc()
            if (place := entry.get_dest()) and (index := place.get_index()) is not None
        ]
    title = (
        "" if fields["Title"].lower().strip("()") in ("untitled", "anonymous") else fields["Title"]
    )
    return About(title=title, author=fields["Author"]), outline
