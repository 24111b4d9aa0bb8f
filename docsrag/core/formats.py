"""What a file's name says of its format."""

import posixpath
import re

MARKDOWN, NOTEBOOK, RST = "text/markdown", "application/x-ipynb+json", "text/x-rst"
OFFICE = "application/x-office"  # docsrag's own name for all that the `office` extra reads
OFFICE_EXTENSIONS = (
    ".doc", ".docx", ".docm", ".rtf", ".odt", ".ppt", ".pptx", ".ppsx", ".odp", ".xls", ".xlsx",
    ".xlsm", ".ods", ".csv", ".epub",
)  # fmt: skip

_MEDIA_TYPES = {
    **dict.fromkeys([".md", ".mdx", ".markdown"], MARKDOWN),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "text/html"),
    ".txt": "text/plain",
    ".pdf": "application/pdf",
    ".ipynb": NOTEBOOK,
    ".rst": RST,
    **dict.fromkeys(OFFICE_EXTENSIONS, OFFICE),
    # JSON and YAML files are read only if they hold an API description.
    ".json": "application/json",
    **dict.fromkeys([".yaml", ".yml"], "application/yaml"),
}
_OFFICE_TYPE = re.compile(
    rf"{OFFICE}|text/csv|application/(msword|rtf|epub|vnd\.(ms-(excel|power)|openxml|oasis))"
)
_UNREAD = {
    **dict.fromkeys([".adoc", ".asciidoc"], "AsciiDoc"),
    ".tex": "LaTeX",
    ".org": "Org",
    ".xml": "XML",
    ".json": "JSON, and no OpenAPI description",
    **dict.fromkeys([".yaml", ".yml"], "YAML, and no OpenAPI description"),
}


def extension_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def media_type_of(path: str) -> str:
    """Nothing, unless docsrag may be able to read such a file."""
    return _MEDIA_TYPES.get(extension_of(path), "")


def content_type_of(path: str) -> str:
    """A file is UTF-8, unless it has a byte order mark or is HTML that says otherwise."""
    media = media_type_of(path)
    return media if media in ("", "text/html", OFFICE) else f"{media}; charset=utf-8"


def name_of_type(path: str) -> str:
    """To count the files that are no pages by."""
    return f"{extension_of(path)[:12]} file" if extension_of(path) else "file with no extension"


def unread_format_of(path: str) -> str:
    """The name of a well-known format that docsrag does not read, or nothing."""
    return _UNREAD.get(extension_of(path), "")


def is_office(path: str, content_type: str = "") -> bool:
    return bool(_OFFICE_TYPE.match(content_type.lower())) or media_type_of(path) == OFFICE


def is_data(path: str, content_type: str = "") -> bool:
    """Whether it may be an API description or a notebook, which have a size limit of their own."""
    types = f"{media_type_of(path)} {content_type}"
    return "json" in types or "yaml" in types or "openapi" in types
