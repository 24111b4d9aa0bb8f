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
_DIGIT, _LETTER = re.compile(r"\d+"), re.compile(r"[^\W\d]")
_FULL_STOPS = (".", "!", "。")
_SHORTEST_CODE = 6
_MOST_PASSAGES = 400


@dataclass(frozen=True)
class Differences:
    lacking: list[str]  # the page's sentences and lines of code that the copy has not
    surplus: list[str]  # the copy's that are nowhere in the page, hidden or shown
    lacks_code_or_tables: bool
    has_other_numbers: bool  # a line of the page, of any kind, has other numbers in the copy
    is_unrelated: bool  # the copy is no version of the page, but another document


def compare(page: Document, html: str, copy: Document, markdown: str) -> Differences:
    """`html` and `markdown` are what the two were converted from."""
    own, copied = _passages(page), _passages(copy)
    lacking, surplus = _missing(own, copy, markdown), _missing(copied, page, html)
    shares_title = words_in(page.about.title) == words_in(copy.about.title)
    shares_text = 2 * len(lacking) < len(own) or 2 * len(surplus) < len(copied)
    is_unrelated = bool(lacking or surplus) and not shares_text and not shares_title
    lacks_code = "```" in page.markdown and "```" not in copy.markdown
    rows = [_plain(line) for line in page.markdown.split("\n") if line.startswith("| ")]
    rows = [row for row in rows[:_MOST_PASSAGES] if words_in(row)]
    lacks_tables = 2 * len(_missing(rows, copy, markdown)) > len(rows)
    has_other_numbers = _has_other_numbers(page, copy)
    return Differences(
        lacking, surplus, lacks_code or lacks_tables, has_other_numbers, is_unrelated
    )


def _has_other_numbers(page: Document, copy: Document) -> bool:
    own, copied = _lines_with_numbers(page), _lines_with_numbers(copy)
    only_own = {own[line] for line in own.keys() - copied.keys()}
    return any(copied[line] in only_own for line in copied.keys() - own.keys())


def _lines_with_numbers(document: Document) -> dict[str, str]:
    """Each one's words, and the same with the numbers masked."""
    lines = (_plain(line) for line in document.markdown.split("\n") if _DIGIT.search(line))
    spelt = (" ".join(words_in(line)) for line in lines)
    return {line: _DIGIT.sub("#", line) for line in spelt if _LETTER.search(line)}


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
