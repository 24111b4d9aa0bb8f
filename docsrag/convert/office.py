"""Word, PowerPoint, Excel, OpenDocument, EPUB and CSV files to a Document, by way of Markdown."""

import re
from dataclasses import replace

import anydoc

from docsrag.convert.markdown.document import convert_markdown
from docsrag.convert.options import ConvertOptions
from docsrag.core.bodies import Body
from docsrag.core.document import Document
from docsrag.core.errors import Code, PageError
from docsrag.core.formats import extension_of
from docsrag.core.pages import LARGE_SHEET, MOST_SHEET_ROWS
from docsrag.core.urls import path_of

_SHEETS = ("csv", "xlsx", "ods")
_TABLE = re.compile(r"(?:^\|.*\n)++", re.M)
_NOTE = "This sheet is data, and its rows were passed over.\n"


def convert_office(
    body: Body, url: str, options: ConvertOptions, *, is_taken_whole: bool
) -> Document | None:
    """Nothing, if the file holds only large sheets and the user has not named it."""
    by_name = anydoc.format_from_extension(extension_of(path_of(body.url)).lstrip("."))
    kind = anydoc.format_from_bytes(body.data) or by_name or "csv"
    try:
        markdown = anydoc.to_markdown_bytes(body.data, kind, ocr="reject")
    except anydoc.EncryptedError:
        raise PageError(Code.OFFICE_ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise PageError(Code.TOO_COMPLEX, "it unpacks to too much") from None
    except anydoc.ConvertError:
        raise PageError(Code.OFFICE_BROKEN) from None
    kept = (
        markdown if is_taken_whole or kind not in _SHEETS else _TABLE.sub(_unless_large, markdown)
    )
    if kept != markdown and not _TABLE.search(kept):
        return None
    document = convert_markdown(kept, url, options, body.url)
    if kept != markdown:
        document.reasons.append(LARGE_SHEET)
    return replace(document, platform="office", strategy="office")


def _unless_large(table: re.Match[str]) -> str:
    return _NOTE if table[0].count("\n") - 2 > MOST_SHEET_ROWS else table[0]
