"""The text of a file that a user saved."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from docsrag.core.errors import UsageProblem


def read_text(path: str | Path, what: str) -> str:
    """With or without a byte order mark."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageProblem(f"Cannot read {what} {str(path)!r}: {error.strerror}.") from None
    return html_to_unicode(None, data)[1]
