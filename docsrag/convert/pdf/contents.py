"""The lines of a PDF's contents and index, which lead with dots to a page's number."""

import re
from itertools import groupby

from docsrag.convert.checking.account import Account
from docsrag.convert.pdf.lines import Line

_WORD = re.compile(r"[^\W\d_]+")


def without_contents(lines: list[Line], page_count: int, account: Account) -> list[Line]:
    """A list of limits or prices has such dots too, so each page's dotted lines are judged."""
    dotted = [line for line in lines if not line.table and line.after_leaders]
    dotted_ids = set(map(id, dotted))
    vocabulary = {word for line in lines if id(line) not in dotted_ids for word in _words(line)}
    contents: set[int] = set()
    for _, group in groupby(dotted, lambda line: line.page):
        of_page = list(group)
        entries = sum(_is_entry(line, vocabulary, page_count) for line in of_page)
        if 2 * entries > len(of_page):
            for line in of_page:
                account.set_aside("a line of the contents or the index", line.text)
                contents.add(id(line))
    return [line for line in lines if id(line) not in contents]


def _is_entry(line: Line, vocabulary: set[str], page_count: int) -> bool:
    """An entry repeats words of the text, and names a page that the PDF has."""
    numbers = map(int, re.findall(r"\d+", line.after_leaders))
    return _words(line) <= vocabulary and all(number <= page_count for number in numbers)


def _words(line: Line) -> set[str]:
    return set(_WORD.findall(line.text.removesuffix(line.after_leaders).lower()))
