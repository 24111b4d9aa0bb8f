"""Back-of-book indexes, known by their shape in any language."""

import re
import unicodedata
from itertools import pairwise

from docsrag.core.document import Document
from docsrag.core.text import words_in

_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.)*+)\]\(([^\s()]*+)\)")
_FEWEST_ENTRIES = 20
_FEWEST_LETTERS = 6
_MOST_UNLINKED_WORDS = 4  # for each link


def is_index(document: Document) -> bool:
    """Terms in the order of the alphabet, each with only links to where it is mentioned.

    A list of pages, or of names with a description each, is an author's.
    """
    markdown = document.markdown
    if markdown.count("](") < _FEWEST_ENTRIES or "```" in markdown:
        return False
    lines = [line for line in markdown.split("\n") if line.strip()]
    entries = [line for line in lines if "](" in line]
    if len(entries) < _FEWEST_ENTRIES or 2 * len(entries) < len(lines) - 2 * len(document.sections):
        return False
    targets = [target for _, target in _LINK.findall(markdown)]
    if len(words_in(_LINK.sub("", markdown))) > _MOST_UNLINKED_WORDS * len(targets):
        return False
    elsewhere = [target for target in targets if not target.startswith(f"{document.url}#")]
    if len(elsewhere) < _FEWEST_ENTRIES:
        return False
    letters = {words[0] for words in map(words_in, lines) if len(words) == 1 and len(words[0]) == 1}
    pages = {target.partition("#")[0] for target in elsewhere}
    points_into_pages = len(pages) > 1 and 2 * len(pages) <= len(elsewhere)
    if len(letters) >= _FEWEST_LETTERS:
        return points_into_pages or 2 * sum("#" in url for url in elsewhere) > len(elsewhere)
    return points_into_pages and _is_alphabetical(entries)


def _is_alphabetical(entries: list[str]) -> bool:
    terms = (words_in(_LINK.sub(r"\1", line)) for line in entries if not line.startswith(" "))
    initials = [unicodedata.normalize("NFD", term[0])[0] for term in terms if term]
    steps = [(one, other) for one, other in pairwise(initials) if one != other]
    forward = sum(one < other for one, other in steps)
    return forward >= 2 * _FEWEST_LETTERS and forward >= 0.85 * len(steps)
