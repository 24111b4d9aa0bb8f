"""How a page was converted: where its content was found, and what was removed or lost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from docsrag.convert import dom
from docsrag.convert.checking.account import Account, Removal
from docsrag.convert.dom import Element
from docsrag.core.document import Document

_SHOWN = 160


@dataclass
class Attempt:
    """What one strategy made of a page."""

    document: Document
    account: Account
    failures: list[str]  # the gate's reason codes
    lost: list[str]  # the blocks that are neither written nor recorded
    places: list[str] = field(default_factory=list)  # where its content and its title are


@dataclass
class Explanation:
    attempts: list[Attempt] = field(default_factory=list)
    result: str = ""

    def end(self, document: Document) -> None:
        reasons = f" ({', '.join(document.reasons)})" if document.reasons else ""
        self.result = f"{document.about.title!r}, by the strategy {document.strategy}{reasons}"

    def __str__(self) -> str:
        lines = [f"Platform: {attempt.document.platform}" for attempt in self.attempts[:1]]
        for attempt in self.attempts:
            verdict = f"failed ({', '.join(attempt.failures)})" if attempt.failures else "passed"
            lines += ["", f"Strategy {attempt.document.strategy}: {verdict}"]
            lines += (f"  {line}" for line in _details(attempt))
        return "\n".join([*lines, "", f"Result: {self.result}"]).lstrip()


def place_of(element: Element) -> str:
    """The way to an element, as a CSS selector."""
    way = [outer for outer in (element, *element.iterancestors()) if outer.tag != "html"]
    return " > ".join(map(_selector, reversed(way)))


def _selector(element: Element) -> str:
    if name := element.get("id"):
        return f"{element.tag!s}#{name}"
    return ".".join([str(element.tag), *dom.classes(element)[:2]])


def _details(attempt: Attempt) -> Iterator[str]:
    yield from attempt.places
    yield "Scores: " + ", ".join(f"{k} {v:g}" for k, v in attempt.document.scores.items())
    yield from _by_reason("Removed as {}:", attempt.account.removals)
    yield from _by_reason("Kept, though it looks like {}:", attempt.account.refusals)
    yield from _by_reason("Lost, wholly or in part:", [Removal("", text) for text in attempt.lost])


def _by_reason(caption: str, removals: list[Removal]) -> Iterator[str]:
    texts: dict[str, list[str]] = defaultdict(list)
    for reason, text in removals:
        texts[reason].append(text)
    for reason in texts:
        yield caption.format(reason)
        yield from (f"  {_shortened(text)}" for text in dict.fromkeys(texts[reason]))


def _shortened(text: str) -> str:
    more = len(text) - _SHOWN
    return f"{text[:_SHOWN]}… ({more:,} more characters)" if more > 20 else text
