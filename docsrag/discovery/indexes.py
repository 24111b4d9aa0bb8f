"""Back-of-book indexes, known by their shape in any language."""

import re
import unicodedata
from bisect import bisect_right

from docsrag.core.document import Document
from docsrag.core.text import words_in

_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]\(([^\s()]*+)\)")
_FEWEST_ENTRIES = 20
_FEWEST_LETTERS = 6
_MOST_UNLINKED_WORDS = 4  # for each link
_SENTENCE = re.compile(r"(?:[^\W\d]+,? ){4}[^\W\d]+[.!](?!\S)|。")
_MOST_SENTENCES = 2  # before an index that has its letters
_LINKS_PER_STRAY_SENTENCE = 200  # a term may read like one


def is_index(document: Document) -> bool:
    """Terms in the order of the alphabet, each with only links to where it is mentioned.

    A list of pages, or of names with a description each, is an author's.
    """
    markdown = document.markdown
    if markdown.count("](") < _FEWEST_ENTRIES * (1 + 5 * markdown.count("```")):
        return False
    lines = [line for line in markdown.split("\n") if line.strip()]
    links = _LINK.findall(markdown)
    elsewhere = [target for _, target in links if not target.startswith(f"{document.url}#")]
    pages = {target.partition("#")[0] for target in elsewhere}
    points_into_pages = len(pages) > 1 and 2 * len(pages) <= len(elsewhere)
    has_anchors = 2 * sum("#" in target for target in elsewhere) > len(elsewhere)
    if len(elsewhere) < _FEWEST_ENTRIES or not (points_into_pages or has_anchors):
        return False
    unlinked = _LINK.sub("", "\n".join(line for line in lines if line[0] != "#"))
    if len(words_in(unlinked)) > _MOST_UNLINKED_WORDS * len(links):
        return False
    sentences = len(_SENTENCE.findall(unlinked)) - len(links) // _LINKS_PER_STRAY_SENTENCE
    if sentences > _MOST_SENTENCES or _describes_its_links(lines):
        return False
    # The letters head their entries, or are links to them.
    own = (label for label, target in links if target.startswith(f"{document.url}#"))
    labels = (text.strip("#*- ").lower() for text in (*own, *lines))
    letters = list(dict.fromkeys(label for label in labels if len(label) == 1 and label.isalpha()))
    if _is_alphabetical(letters, _FEWEST_LETTERS, 0.9):
        return True
    if sentences > 0 or any(line.startswith("| ---") for line in lines):
        return False
    terms = (words_in(_LINK.sub(r"\1", line)) for line in lines if line[0] not in " #")
    initials = [term[0][0] for term in terms if term]
    return points_into_pages and _is_alphabetical(initials, 2 * _FEWEST_LETTERS, 0.7)


def _describes_its_links(lines: list[str]) -> bool:
    """In an index, an entry ends with its links."""
    endings = [_LINK.split(line)[-1] for line in lines if "](" in line]
    return 2 * sum(bool(words_in(ending)) for ending in endings) > len(endings)


def _is_alphabetical(letters: list[str], fewest_distinct: int, share: float) -> bool:
    """Whether this share of them is in order. Entries under a term interrupt it."""
    in_order: list[str] = []  # as long as the longest sequence in order so far
    for letter in filter(str.isalpha, letters):
        plain = unicodedata.normalize("NFD", letter)[0]
        at = bisect_right(in_order, plain)
        in_order[at : at + 1] = [plain]
    return len(set(in_order)) >= fewest_distinct and len(in_order) >= share * len(letters)
