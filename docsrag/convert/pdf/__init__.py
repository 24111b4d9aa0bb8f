"""A PDF to a Document, by way of HTML, so that it passes the same gate and chunker."""

import logging
from dataclasses import replace
from io import BytesIO

import pdfplumber
import pypdfium2

from docsrag.convert.checking import gate
from docsrag.convert.checking.account import Account
from docsrag.convert.checking.blocks import Block
from docsrag.convert.content import Content
from docsrag.convert.html.parsing import without_controls
from docsrag.convert.options import ConvertOptions
from docsrag.convert.pdf.contents import without_contents
from docsrag.convert.pdf.headings import Bookmark, mark_headings
from docsrag.convert.pdf.lines import Line, without_margins
from docsrag.convert.pdf.pages import is_unread, read_lines
from docsrag.convert.pdf.structure import to_tree
from docsrag.convert.pdf.tables import repeat_headers, with_unruled_tables
from docsrag.convert.platforms import Platform
from docsrag.convert.rewriting import to_document
from docsrag.core.document import PAGES_UNREAD, About, Document
from docsrag.core.errors import Code, PageError

# pdfminer warns of every oddity in a font, which no user can act on.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


def convert_pdf(data: bytes, url: str, options: ConvertOptions) -> Document:
    about, outline = _inspect(data, options)
    account = Account()
    pages, unread = _read_pages(data, account)
    lines = without_contents(without_margins(pages, account), len(pages), account)
    if not lines or len(unread) == len(pages):
        raise PageError(Code.PDF_SCANNED if unread else Code.NO_CONTENT)
    blocks = [*account.blocks, *map(_as_block, lines)]
    lines = with_unruled_tables(mark_headings(lines, outline))
    repeat_headers(lines)
    content = Content(
        to_tree(lines),
        url,
        url,
        keep_links=options.links == "keep",
        authored=True,
        platform=Platform("pdf"),
        account=account,
    )
    account.blocks = blocks  # as they were read, and not as the tree has them
    document = gate.best_of([to_document(content, about, options, "pdf")])
    if unread:
        account.record("unread", f"pages {', '.join(map(str, unread))}")
        gate.mark_failed(document, PAGES_UNREAD)
    # Of several chapters, the first is not the whole's title.
    chapters = {section.path[0] for section in document.sections if section.path}
    title = about.title if about.title and len(chapters) > 1 else document.about.title
    return replace(document, about=replace(about, title=title))


def _read_pages(data: bytes, account: Account) -> tuple[list[list[Line]], list[int]]:
    """Each page's lines, and the numbers of the pages that could not be read."""
    pages, unread = [], []
    try:
        with pdfplumber.open(BytesIO(data)) as pdf:
            for page in pdf.pages:
                pages.append(read_lines(page, account))
                if is_unread(page, pages[-1]):
                    unread.append(page.page_number)
                page.close()
    except Exception:
        raise PageError(Code.PDF_BROKEN) from None
    return pages, unread


def _as_block(line: Line) -> Block:
    return Block([space + word.text for space, word in line.spaced()])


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
