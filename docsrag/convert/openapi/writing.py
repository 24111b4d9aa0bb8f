"""A description's names, values and prose, each as safe Markdown."""

import json
import re
from textwrap import indent
from typing import Any

from docsrag.convert.data import Fields, as_fields, as_text
from docsrag.convert.markdown.document import convert_markdown
from docsrag.convert.options import ConvertOptions
from docsrag.convert.writing.escaping import escape, settle
from docsrag.core.document import Section
from docsrag.core.errors import Code, NeedsReview, PageError
from docsrag.core.syntax import HEADING_LINE, code_span, fenced

_LONGEST_SPAN = 120
# Prose with none of this is paragraphs, which need no conversion.
_MARKUP = re.compile(r"<|\]\(|\]:|\]\[|&#?\w+;|^\s*([-*+#>|=~:_]|\d+[.)]|```)|^( {4}|\t)", re.M)


def one_line(value: Any) -> str:
    return " ".join(as_text(value).split())


def words(value: Any) -> str:
    """Plain text, in which nothing is markup."""
    return settle(escape(one_line(value)), starts_line=False)


def code(value: Any) -> str:
    is_plain = isinstance(value, float) or (isinstance(value, str) and value.strip() == value != "")
    return code_span(one_line(value if is_plain else json.dumps(value, ensure_ascii=False)))


def fits_a_span(value: Any) -> bool:
    return len(code(value)) <= _LONGEST_SPAN and not (
        isinstance(value, str) and "\n" in value.strip()
    )


def code_block(value: Any, language: str = "") -> str:
    if not isinstance(value, str):
        value, language = json.dumps(value, indent=2, ensure_ascii=False), "json"
    text = re.sub(r"\r\n?", "\n", as_text(value)).strip("\n")
    return fenced(text, re.sub(r"[^\w+#-]", "", language.lower()))


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def items(entries: list[str]) -> str:
    """A list of these, each of which may have several blocks."""
    return "\n".join(f"- {indent(entry, '  ')[2:]}" for entry in entries if entry)


def entry(label: str, text: str, *below: str) -> str:
    """A label, its text on the same line if that is a paragraph, and what belongs under them."""
    opens_a_block = re.match(r"[-|>]|\d+\. |```", text)
    joined = blocks(label, text) if opens_a_block else ": ".join(filter(None, (label, text)))
    for block in filter(None, below):
        is_tight = "\n" not in joined and block.startswith("- ") and not label.startswith("**")
        joined = f"{joined}\n{block}" if joined and is_tight else blocks(joined, block)
    return joined


class Prose:
    """The Markdown that a description's authors wrote."""

    def __init__(self, url: str, base: str, options: ConvertOptions) -> None:
        self._url, self._base, self._options = url, base, options
        self._converted: dict[str, str] = {}

    def __call__(self, value: Any) -> str:
        """With its headings as bold lines, since it stands within a section."""
        text = as_text(value).strip()
        if not _MARKUP.search(text):
            return blocks(*map(one_line, re.split(r"\n\s*\n", text)))
        if text not in self._converted:
            self._converted[text] = blocks(*map(_without_heading, self.sections(text)))
        return self._converted[text]

    def sections(self, value: Any) -> list[Section]:
        try:
            return convert_markdown(as_text(value), self._url, self._options, self._base).sections
        except NeedsReview as doubt:
            return [Section((), "", doubt.markdown)]
        except PageError as error:
            if error.code is not Code.NO_CONTENT:
                raise
            return []

    def link(self, label: str, url: str) -> str:
        return f"[{label}]({url})" if self._options.links == "keep" else label

    def of(self, fields: Fields) -> str:
        """The description in these fields, and their link to more."""
        more = as_fields(fields.get("externalDocs"))
        label = escape(one_line(more.get("description")) or "More", in_link=True)
        target = one_line(more.get("url"))
        return blocks(self(fields.get("description")), target and self(f"[{label}](<{target}>)"))


def _without_heading(section: Section) -> str:
    if not (heading := HEADING_LINE.match(section.markdown)):
        return section.markdown
    title = heading[0].lstrip("# ").replace("**", "")
    return f"**{title}**{section.markdown[heading.end() :]}"
