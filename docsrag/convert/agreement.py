"""Whether a Markdown copy, such as a twin or an entry of llms-full.txt, says what its page says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape

from docsrag.convert.sentences import is_sentence
from docsrag.core.document import Document
from docsrag.core.syntax import FenceTracker
from docsrag.core.text import letters_in, without_targets, words_in

# A site renders these with other words than its source has.
_NOT_COMPARED = re.compile(r"!\[[^\]]*\]|\[\^[^\]]*\]:?|<br>|^[> ]*(?:\d+\.|\[!\w+\])|\[[ x]\]")
_FULL_STOPS = (".", "!", "。")
_SHORTEST_CODE = 6
_MOST_PASSAGES = 400


@dataclass(frozen=True)
class Differences:
    lacking: list[str]  # the page's sentences and lines of code that the copy has not
    surplus: list[str]  # the copy's that are nowhere in the page, hidden or shown
    lacks_code: bool
    is_unrelated: bool  # it is no version of the page, but another document


def compare(page: Document, html: str, copy: Document, markdown: str) -> Differences:
    """`html` and `markdown` are what the two were converted from."""
    own, copied = _passages(page), _passages(copy)
    lacking, surplus = _missing(own, copy, markdown), _missing(copied, page, html)
    shares_title = words_in(page.about.title) == words_in(copy.about.title)
    shares_text = 2 * len(lacking) < len(own) or 2 * len(surplus) < len(copied)
    is_unrelated = bool(lacking or surplus) and not shares_text and not shares_title
    lacks_code = "```" in page.markdown and "```" not in copy.markdown
    return Differences(lacking, surplus, lacks_code, is_unrelated)


def _passages(document: Document) -> list[str]:
    """Of a long document, an even sample."""
    found = list(dict.fromkeys(_lines(document)))
    return found[:: len(found) // _MOST_PASSAGES + 1]


def _lines(document: Document) -> Iterator[str]:
    fences = FenceTracker()
    for line in document.markdown.split("\n"):
        if fences.is_code(line):
            if "```" not in line and len(letters_in(line)) >= _SHORTEST_CODE:
                yield line.strip()
        elif not line.startswith("#") and "$" not in line:
            text = _plain(line).strip(" >")
            if is_sentence(text) or (text.endswith(_FULL_STOPS) and " " in text):
                yield text


def _plain(line: str) -> str:
    return _NOT_COMPARED.sub(" ", without_targets(line))


def _missing(passages: list[str], other: Document, source: str) -> list[str]:
    shown = letters_in("\n".join(map(_plain, other.markdown.split("\n"))) + other.about.title)
    absent = [passage for passage in passages if letters_in(passage) not in shown]
    if not absent:
        return []
    # The source has more: panels that a script fills, and words that markup has moved.
    written = set(words_in(unescape(re.sub(r"\\(n|u[\da-f]{4})", " ", source))))
    written.update(words_in(other.markdown))
    return [passage for passage in absent if not written.issuperset(words_in(passage))]
