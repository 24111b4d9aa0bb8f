"""The addresses of the server's own pages, and how a corpus's addresses are shown and followed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlencode

from docsrag.server.json_api import Parameters
from docsrag.server.tools import Tools
from docsrag.server.web.reader import PLACE_ID
from docsrag.terminal import printable


@dataclass
class Links:
    """For one request. Each link carries the search on, so that the form stays as it was."""

    tools: Tools
    asked: Parameters
    only: list[str]  # the corpora that the search is narrowed to

    def search(self, **changes: object) -> str:
        return _address("/", self._search | {"corpus": self.only} | changes)

    def read(self, url: str, corpus: str, chunk: str = "", part: int | None = None) -> str:
        place = {"url": url, "corpus": corpus, "chunk": chunk, "part": part}
        has_place = chunk or "#" in url or "?id=" in url
        address = _address("/read", place | self._search | {"only": self.only})
        return address + (f"#{PLACE_ID}" if has_place else "")

    def browse(self, corpus: str, start: int = 0) -> str:
        return _address("/browse", {"corpus": corpus, "start": start or None})

    def within(self, corpus: str) -> Callable[[str], str]:
        """Gives where each link in a text of this corpus leads, or nothing."""

        def href_of(url: str) -> str:
            if holder := self._holder_of(url, corpus):
                return self.read(url, holder)
            return url if re.match("(?i)https?://|mailto:", url) else ""

        return href_of

    def shown(self, url: str, corpus: str) -> str:
        """An address for a person. A file's is its path within its folder or its package."""
        if url.startswith("file:"):
            place = self.tools.place_of(corpus)
            top = (
                place if place.startswith("file:") or not place else Path(place).absolute().as_uri()
            )
            inside = url.removeprefix(f"{top}/") if url.startswith(f"{top}/") else ""
            url = inside or re.sub(r".*/(site-packages|node_modules)/|.*/", "", url, count=1)
        return printable(unquote(url))

    @property
    def _search(self) -> dict[str, object]:
        return self.asked.model_dump(
            include={"q", "mode", "url_prefix", "where"}, exclude_defaults=True
        )

    @cached_property
    def _holder_of(self) -> Callable[[str, str], str]:
        return self.tools.holders()


def _address(path: str, values: dict[str, object]) -> str:
    given = {name: value for name, value in values.items() if value not in ("", None, [])}
    return f"{path}?{urlencode(given, doseq=True)}".rstrip("?")
