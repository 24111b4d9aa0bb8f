"""Replies that keep to a budget of tokens, and say how to go on."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from docsrag.api import Hit, OutlineEntry
from docsrag.chunking import estimate_tokens
from docsrag.core.errors import UsageProblem
from docsrag.core.urls import route_of
from docsrag.core.versions import version_of
from docsrag.search.query import Hits
from docsrag.search.reading.budget import fitted
from docsrag.server.tools import Fields, Tools

Item = TypeVar("Item")

NO_MATCH = "Nothing matches. Try other words, or outline."
_GO_ON = "Where is_part is true, read the anchorUrl for the whole section."
_CUT = "Cut to fit the budget; read an anchorUrl for the whole section."
_FOR_WEAK_HITS = 1000  # tokens
_TOKENS_FOR_A_NOTE = 25
_FEWEST_TOKENS_OF_AN_ENTRY = 10
_LONGEST_TITLE = 150


def tokens_of(value: object) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))


def hits_within(hits: Hits, query: str, budget: int) -> tuple[list[Fields], str]:
    """The hits, of which the last says how to go on, and what to tell of them all."""
    notice = " ".join(hits.notices)
    if hits.are_weak:
        budget = min(budget, _FOR_WEAK_HITS)
    room = budget - tokens_of({"notice": notice, "next": _CUT})
    for_hits = room
    while for_hits > 0:
        cut = fitted(hits, query, for_hits, lambda hit: tokens_of([_fields(replace(hit, text=""))]))
        if not (found := list(map(_fields, cut))):
            break
        if (over := tokens_of(found) - room) <= 0:
            found[-1]["next"] = _GO_ON if cut == hits else _CUT
            return found, notice
        for_hits -= over  # JSON's escapes take room too
    return [], "No hit fits; give a larger budget." if hits else f"{NO_MATCH} {notice}"[
        : 2 * budget
    ].strip()


def _fields(hit: Hit) -> Fields:
    return {
        "corpus": hit.corpus,
        "version": version_of(hit.corpus) or hit.docsVersion,
        "anchorUrl": hit.anchorUrl,
        "sectionBreadcrumb": hit.sectionBreadcrumb,
        "text": hit.text,
        "is_part": hit.is_part,
        "flags": hit.flags,
        "score": round(hit.score, 2),
    }


def first_within(items: Sequence[Item], budget: int, tokens: Callable[[Item], int]) -> list[Item]:
    """As many as leave room for a note on how to go on."""
    room = budget - _TOKENS_FOR_A_NOTE
    for count, item in enumerate(items):
        if (room := room - tokens(item)) < 0:
            if not count:
                raise UsageProblem(
                    "The budget is too small for the first entry; give a larger one."
                )
            return list(items[:count])
    return list(items)


def outline_within(
    tools: Tools,
    corpus: str,
    version: str,
    url: str,
    start: int,
    budget: int,
    tokens: Callable[[OutlineEntry], int],
    **narrowing: Any,
) -> tuple[list[OutlineEntry], int]:
    """The entries that fit, and where the next begins, or 0 after the last."""
    count = budget // _FEWEST_TOKENS_OF_AN_ENTRY
    entries = tools.outline(corpus, version, url, start=start, count=count, **narrowing)
    shown = first_within(entries, budget, tokens)
    return shown, start + len(shown) if len(shown) < len(entries) or len(shown) == count else 0


def outline_text(entries: list[OutlineEntry], how_to_go_on: str) -> str:
    lines = list(map(outline_line, entries)) or ["There is no such page."]
    if how_to_go_on:
        lines.append(f"(There is more: {how_to_go_on}.)")
    return "\n".join(lines)


def tokens_of_line(entry: OutlineEntry) -> int:
    return estimate_tokens(outline_line(entry) + "\n")


def outline_line(entry: OutlineEntry) -> str:
    """A section has only its own heading and anchor, since its place shows the rest."""
    title, url = entry.title, entry.url
    if entry.depth:
        title = title.rpartition(" > ")[2]
        url = url[url.index("#") :] if "#" in url and not route_of(url) else url
    indent = "  " * max(entry.depth - 1, 0)
    return f"{indent}- {title[:_LONGEST_TITLE]} ({entry.tokens} tokens) {url}".rstrip()
