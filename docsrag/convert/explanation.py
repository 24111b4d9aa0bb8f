"""How a page was converted: where its content was found, and which rule removed which text."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import groupby

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.core.document import Document

_Piece = tuple[Element, str, str]  # an element, `text` or `tail`, and that string
_SHOWN = 160


@dataclass
class Attempt:
    """What one strategy did."""

    strategy: str
    places: list[str]
    title: str
    removals: list[tuple[str, str]] = field(default_factory=list)  # the rule, and the text
    scores: dict[str, float] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def leave_out(self, rest: Element) -> None:
        """Record what is left of the page's body, once the content has been taken out of it."""
        if text := dom.spaced_line(rest):
            self.removals.append((f"the strategy {self.strategy}, as outside the content", text))

    @contextmanager
    def watching(self, root: Element, rule: str) -> Iterator[None]:
        """Record the text that leaves the tree meanwhile, in whatever way it is removed."""
        before = list(_pieces(root))
        yield
        after = list(_pieces(root))
        known, unchanged = set(before), set(after)
        # Text that was only moved or joined comes back in a new piece.
        new = "".join("".join(piece[2].split()) for piece in after if piece not in known)

        def is_gone(piece: _Piece) -> bool:
            return piece not in unchanged and "".join(piece[2].split()) not in new

        for gone, run in groupby(before, is_gone):
            if gone:
                self.removals.append((rule, " ".join(" ".join(p[2] for p in run).split())))


@dataclass
class Explanation:
    platform: str = ""
    attempts: list[Attempt] = field(default_factory=list)
    result: str = ""

    def begin(
        self, platform: str, strategy: str, parts: list[Element], title: Element | None
    ) -> Attempt:
        self.platform = platform
        shown = "" if title is None else f"{dom.text(title)!r} at {_place_of(title)}"
        self.attempts.append(Attempt(strategy, list(map(_place_of, parts)), shown))
        return self.attempts[-1]

    def end(self, document: Document) -> None:
        reasons = f" ({', '.join(document.reasons)})" if document.reasons else ""
        self.result = f"{document.about.title!r}, by the strategy {document.strategy}{reasons}"

    def __str__(self) -> str:
        lines = [f"Platform: {self.platform}"]
        for attempt in self.attempts:
            verdict = f"failed ({', '.join(attempt.failures)})" if attempt.failures else "passed"
            lines += ["", f"Strategy {attempt.strategy}: {verdict}"]
            lines += [f"  Content: {place}" for place in attempt.places]
            lines += [f"  Title: {attempt.title}"] if attempt.title else []
            lines += ["  Scores: " + ", ".join(f"{k} {v:g}" for k, v in attempt.scores.items())]
            for rule, removals in groupby(attempt.removals, lambda removal: removal[0]):
                lines.append(f"  Removed by {rule}:")
                lines += (f"    {_shortened(text)}" for _, text in removals)
        return "\n".join([*lines, "", f"Result: {self.result}"])


def watching(attempt: Attempt | None, root: Element, rule: str) -> AbstractContextManager[None]:
    return attempt.watching(root, rule) if attempt else nullcontext()


def _place_of(element: Element) -> str:
    """The way to an element, as a CSS selector."""
    way = [outer for outer in (element, *element.iterancestors()) if outer.tag != "html"]
    return " > ".join(map(_selector, reversed(way)))


def _selector(element: Element) -> str:
    if name := element.get("id"):
        return f"{element.tag!s}#{name}"
    return ".".join([str(element.tag), *dom.classes(element)[:2]])


def _pieces(element: Element) -> Iterator[_Piece]:
    if (element.text or "").strip():
        yield element, "text", element.text or ""
    for child in element:
        yield from _pieces(child)
        if (child.tail or "").strip():
            yield child, "tail", child.tail or ""


def _shortened(text: str) -> str:
    more = len(text) - _SHOWN
    return f"{text[:_SHOWN]}… ({more:,} more characters)" if more > 20 else text
