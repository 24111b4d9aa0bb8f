"""One local file, ready to be converted."""

from pathlib import Path

from docsrag.convert.openapi.bundle import Bundle, refers_to_files
from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError, UsageProblem
from docsrag.core.formats import (
    content_type_of,
    extension_of,
    media_type_of,
    name_of_type,
    unread_format_of,
)
from docsrag.core.urls import resolve
from docsrag.options.config import Config
from docsrag.options.validation import is_plain_file_in


def read_file(file: Path, url: str) -> Body:
    """An API description comes with the files in its folder that it refers to."""
    config = Config.for_converting()
    body = _read(file, config)
    kind = kind_of(body)
    # With an unknown extension, only HTML and the formats that name themselves are recognised.
    is_unknown = not body.content_type and extension_of(file.name) and kind == "markdown"
    if not kind or is_unknown:
        raise PageError(Code.NOT_A_DOCUMENT, unread_format_of(file.name) or name_of_type(file.name))
    if kind not in ("pdf", "office") and not body.is_decodable:
        raise PageError(Code.NOT_UTF8)
    if kind != "openapi" or not refers_to_files(body):
        return Body(url, body.content_type or ("text/html" if kind == "html" else ""), body.data)
    bundle, folder = Bundle([url], texts={url: text_of(body)}), Addresses(resolve(url, "./"))
    while wanted := bundle.next_missing(config.max_data_bytes):
        path = folder.path_at(wanted) or ""
        is_there = bool(media_type_of(path)) and is_plain_file_in(file.parent, path)
        bundle.texts[wanted] = text_of(_read(file.parent / path, config)) if is_there else ""
    return bundle.as_body(url)


def _read(file: Path, config: Config) -> Body:
    limit, too_large = config.size_limit(file.name)
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise UsageProblem(f"Cannot read {str(file)!r}: {error.strerror}.") from None
    if len(data) > limit:
        raise PageError(too_large, f"over {limit} bytes")
    return Body(file.resolve().as_uri(), content_type_of(file.name), data)
