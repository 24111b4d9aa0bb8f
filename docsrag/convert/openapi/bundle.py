"""API descriptions and the files that they refer to, gathered into one body.

A change in any of the files thus changes the page, and `reprocess` needs no other file.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Self

from docsrag.core.bodies import BUNDLE_TYPE, Body, text_of
from docsrag.core.errors import Code, PageError
from docsrag.core.urls import resolve

MAX_FILES = 2000
REFERENCE_UNREAD = "REFERENCE_UNREAD"  # a reason code: a reference leads nowhere
_SUFFIX = "#bundle"
# Searching the text is far quicker than parsing it, which an unchanged file never needs.
_OTHER_FILE = re.compile(
    r"""\$ref["']?\s*+:\s*+(?:[>|]-?\s++)?+(?:["']([^#"'\n]++)|([^#"'\s,{}]++))"""
)


def refers_to_files(body: Body) -> bool:
    return body.content_type != BUNDLE_TYPE and bool(_OTHER_FILE.search(text_of(body)))


@dataclass
class Bundle:
    descriptions: list[str] = field(default_factory=list)  # by URL
    viewer: str = ""  # the program that shows them to people, if there is one
    texts: dict[str, str] = field(default_factory=dict)  # by URL; empty if it cannot be had

    def __post_init__(self) -> None:
        self._wanted = list(self.descriptions)

    @classmethod
    def of(cls, body: Body) -> Self:
        if body.content_type == BUNDLE_TYPE:
            return cls(**json.loads(body.data))
        return cls([body.url], texts={body.url: text_of(body)})

    def next_missing(self, most_bytes: int) -> str:
        """The URL of a file to put into `texts`, or nothing once all are there."""
        if len(self.texts) > MAX_FILES:
            raise PageError(Code.TOO_COMPLEX, f"over {MAX_FILES} files")
        if sum(map(len, self.texts.values())) > most_bytes:
            raise PageError(Code.DATA_TOO_LARGE, f"over {most_bytes} bytes")
        while self._wanted and self._wanted[-1] in self.texts:
            url = self._wanted.pop()
            names = (quoted or bare for quoted, bare in _OTHER_FILE.findall(self.texts[url]))
            files = {resolve(url, name.replace("\\/", "/")) for name in set(names)}
            self._wanted += sorted(files - {"", *self.texts, *self._wanted})
        return self._wanted[-1] if self._wanted else ""

    def as_body(self, page_url: str) -> Body:
        return Body(page_url + _SUFFIX, BUNDLE_TYPE, json.dumps(asdict(self)).encode())
