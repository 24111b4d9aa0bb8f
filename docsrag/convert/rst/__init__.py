"""reStructuredText to a Document, by way of HTML, so that it comes out in the usual forms."""

import io
import re
from html import escape
from typing import Any

from docutils.core import publish_doctree

from docsrag.convert.html.parsing import parse, without_controls
from docsrag.convert.markdown.front_matter import metadata_in_other_format
from docsrag.convert.options import ConvertOptions
from docsrag.convert.rewriting import convert_tree, git_host_anchors
from docsrag.convert.rst.directives import register_directives
from docsrag.convert.rst.html import HtmlWriter
from docsrag.core.document import About, Document
from docsrag.core.errors import Code, PageError
from docsrag.core.metadata import Metadata
from docsrag.core.syntax import OPENING_FIELDS

MAX_LINE = 50_000  # characters
MAX_SUBSTITUTIONS = 20_000

_META = re.compile(r"^\.\. meta::\n((?:[: ].*\n)++)", re.M)
_FIELD = re.compile(r"^ *+:([\w -]++):((?: .*)?(?:\n ++[^:\s].*)*+)$", re.M)
_SUBSTITUTION = re.compile(r"\|([^|\s][^|\n]{0,100})\|")
_DEFINITION = re.compile(r"\.\. +\|([^|\n]{1,101})\|(.*(?:\n+ (?! *\.\. ).*)*)")

_SETTINGS: dict[str, Any] = {
    # A document may read no file and no URL, and nor may a configuration file say otherwise.
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "halt_level": 5,
    "line_length_limit": MAX_LINE,
    "syntax_highlight": "none",
    "doctitle_xform": False,
    "docinfo_xform": False,
    "traceback": True,
}


def convert_rst(text: str, url: str, options: ConvertOptions, base: str = "") -> Document:
    root = parse(f"<body>{rst_to_html(text, options)}", options).findall("body")[0]
    title = root.find("meta")
    about = About(title="" if title is None else title.get("content", ""))
    about.metadata = _metadata_in(text)
    for heading, anchor in git_host_anchors(root, options).items():
        heading.set("id", anchor)
    return convert_tree(root, about, url, base, options, "rst")


def _metadata_in(text: str) -> Metadata:
    text = text.replace("\r", "").lstrip("\ufeff") + "\n"
    opening = OPENING_FIELDS.match(text)
    blocks = [opening[1] if opening else "", *_META.findall(text)]
    fields = (found for block in blocks for found in _FIELD.findall(block))
    own = Metadata.of((name, " ".join(value.split())) for name, value in fields)
    return own | metadata_in_other_format(text)


def rst_to_html(text: str, options: ConvertOptions) -> str:
    text = re.sub(r"\r\n?", "\n", without_controls(text)).lstrip("\ufeff")
    if max(map(len, text.expandtabs().split("\n"))) > MAX_LINE:
        raise PageError(Code.TOO_COMPLEX, f"a line of over {MAX_LINE} characters")
    _check_substitutions(text)
    register_directives(text)
    try:
        # Sphinx numbers the ids that docutils would make alike.
        prefix = "id" if options.project.generator == "sphinx" else "%"
        settings = _SETTINGS | {"warning_stream": io.StringIO(), "auto_id_prefix": prefix}
        tree = publish_doctree(text, settings_overrides=settings)
        title = f'<meta content="{escape(tree["title"])}">' if "title" in tree else ""
        return title + HtmlWriter(tree, options).write(tree)
    except RecursionError:
        raise PageError(Code.TOO_COMPLEX, "too many levels") from None
    except KeyError:  # docutils' own, for a substitution that holds an unknown one
        raise PageError(Code.BAD_SYNTAX) from None


def _check_substitutions(text: str) -> None:
    """One may hold others, so a few lines can stand for any amount of text."""
    held = {name: _SUBSTITUTION.findall(body) for name, body in _DEFINITION.findall(text.lower())}
    waiting = [name for name in _SUBSTITUTION.findall(text.lower()) if name in held]
    for _ in range(MAX_SUBSTITUTIONS):
        if not waiting:
            return
        waiting += (name for name in held[waiting.pop()] if name in held)
    raise PageError(Code.TOO_COMPLEX, f"over {MAX_SUBSTITUTIONS} substitutions")
