"""API descriptions and the files that they refer to, gathered into one body.

A change in any of the files thus changes the page, and `reprocess` needs no other file.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from posixpath import dirname, join
from typing import Self
from urllib.parse import unquote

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
        # For each file, the relative path to it from the first description's folder, if any.
        self.ways = dict.fromkeys(self.descriptions[:1], "description")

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
            files = {resolve(url, name): name for name in (n.replace("\\/", "/") for n in names)}
            self._wanted += sorted(files.keys() - {"", *self.texts, *self._wanted})
            for file, name in files.items():
                if url in self.ways and not re.match(r"/|\w+:", name):
                    self.ways.setdefault(file, join(dirname(self.ways[url]), unquote(name)))
        return self._wanted[-1] if self._wanted else ""

    def as_body(self, page_url: str) -> Body:
        return Body(page_url + _SUFFIX, BUNDLE_TYPE, json.dumps(asdict(self)).encode())
