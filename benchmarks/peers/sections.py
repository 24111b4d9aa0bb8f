"""What both peers share: a sitemap's URLs in, and a row for each H2 section out."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

CONCURRENCY = 10
_MAX_CHARACTERS = 16_000  # a longer section is cut at H3, then at paragraphs


def urls_in(sitemap: str) -> list[str]:
    with urlopen(sitemap) as reply:
        return re.findall(r"<loc>(.*?)</loc>", reply.read().decode())


def write(pages: list[tuple[str, str]], output: str) -> None:
    with Path(output).open("w", encoding="utf-8") as file:
        for url, markdown in pages:
            for text in _sections(markdown):
                print(json.dumps({"sourceUrl": url, "markdownChunk": text}), file=file)


def _sections(markdown: str) -> Iterator[str]:
    for section in filter(str.strip, re.split(r"(?m)^(?=## )", markdown)):
        too_long = len(section) > _MAX_CHARACTERS
        for part in re.split(r"(?m)^(?=### )", section) if too_long else [section]:
            chunk = ""
            for paragraph in part.split("\n\n"):
                if chunk and len(chunk) + len(paragraph) > _MAX_CHARACTERS:
                    yield chunk.rstrip("\n")
                    chunk = ""
                chunk += paragraph + "\n\n"
            yield chunk.rstrip("\n")
