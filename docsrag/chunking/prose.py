"""Where a paragraph may be cut: between sentences, then words, and never inside a link or span."""

import re
from collections.abc import Iterator

from docsrag.chunking.blocks import size

# Each span is bounded, so that a paragraph of stray marks is not searched again from every one.
_SPAN = r"""
      \\.
    | (?<!`)(?P<ticks>`++).{1,4000}?(?<!`)(?P=ticks)(?!`)
    | !?\[(?:\\.|[^\[\]\\]|\[[^\[\]]{0,2000}\]){0,2000}+\]\([^\s()]*\)
    | (?P<mark>\*{1,3}+|~~|\$\$?+)(?=\S).{1,4000}?(?<![\s\\])(?P=mark)
"""
_SENTENCE_END = r"""
    (?P<cut> (?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)[.!?…]["'’”)\]]*+\s++(?![a-z])
           | [。！？؟۔।॥։።။។][」』”）]*+\s*+ | \n)
"""
_SENTENCES = re.compile(
    rf"(?=[\\`!\[*~$.?…。！？؟۔।॥։።။។\n]) (?:{_SPAN} | {_SENTENCE_END})", re.X | re.S
)
_WORDS = re.compile(rf"{_SPAN} | (?P<cut>[ \t\n]+ | [，、；：] | [\u3040-\u9fff])", re.X | re.S)
_DEEPEST_SPAN = 5  # a link, struck out, bold, italic and code; any deeper marks are stray ones
_WRAPPED = re.compile(
    r"(\W{0,8}?)(\*{1,3}|~~|`++|(!?\[))(.+)((?(3)\]\([^\s()]*+\)|\2))(\W{0,8}\s*+)", re.S
)


def sentences(text: str) -> list[str]:
    """The text in pieces that join to it again."""
    return _cut(text, _SENTENCES)


def words(text: str, limit: int, *, adds_marks: bool = True, depth: int = 0) -> Iterator[str]:
    """The text in pieces of at most `limit` bytes. With `adds_marks`, each is valid Markdown."""
    for word in _cut(text, _WORDS):
        if size(word) <= limit:
            yield word
            continue
        span = _WRAPPED.fullmatch(word) if adds_marks and depth < _DEEPEST_SPAN else None
        if span and size(word) - size(span[4]) < limit // 2:
            yield from _rewrapped(span, limit - (size(word) - size(span[4])) - 1, depth)
        else:
            for part in re.findall(r"\S+\s*", word):
                yield from slices(part, limit)


def tail(text: str, limit: int) -> str:
    """The whole sentences, or else words, that end the text within `limit` bytes."""
    for pattern in (_SENTENCES, _WORDS):
        kept = ""
        for piece in reversed(_cut(text, pattern)):
            if size(piece) + size(kept) > limit:
                break
            kept = piece + kept
        if kept:
            return kept
    return ""


def _cut(text: str, pattern: re.Pattern[str]) -> list[str]:
    ends = [found.end() for found in pattern.finditer(text) if found["cut"]]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [text[start:end] for start, end in spans if start < end]


def _rewrapped(span: re.Match[str], limit: int, depth: int) -> Iterator[str]:
    """A span that no chunk can hold, as several spans."""
    before, opening, _, inner, closing, after = span.groups()
    runs = [""]
    for word in words(inner, limit, depth=depth + 1):
        if size(runs[-1]) + size(word) > limit:
            runs.append("")
        runs[-1] += word
    for number, run in enumerate(runs, 1):
        yield before + opening + run.strip() + closing + (after if number == len(runs) else " ")
        before = ""


def slices(word: str, limit: int) -> Iterator[str]:
    data, start = word.encode(), 0
    while start < len(data):
        piece = data[start : start + max(limit, 4)].decode(errors="ignore")
        start += size(piece)
        yield piece
