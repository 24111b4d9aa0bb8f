"""What a page held, for the gate to compare with what came out."""

from dataclasses import dataclass

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import all_roles, is_declared_furniture, roles_of
from docsrag.convert.sentences import find_sentences

_AROUND = ("script", "style", "nav", "header", "footer", "aside", "template", "noscript", "svg")
_MAX_SEARCHES = 2000


@dataclass(frozen=True)
class Outside:
    """The running text that a strategy left behind."""

    length: float = 0
    # Sentences that have a heading or code beside them, as a part of the article has.
    sentences: tuple[str, ...] = ()

    @classmethod
    def of(cls, body: Element, *, with_sentences: bool) -> "Outside":
        """`body` is used up."""
        dom.drop_all(body.iter(*_AROUND))
        length = sum(map(dom.unlinked_length, body.iter("p", "pre")))
        if not with_sentences:
            return cls(length)
        headed = {part.getparent() for part in body.iter("h2", "h3", "pre")}
        sentences = (
            text
            for block, text in find_sentences(body).items()
            if block.getparent() in headed and not _in_frame(block)
        )
        return cls(length, tuple(sentences))


@dataclass(frozen=True)
class Evidence:
    # Of the sentences that the page had before any rule ran: the share left, and the bytes gone.
    kept: float
    dropped: int
    share: float  # of the page's running text, in what the strategy found
    # Of the content as the rules left it.
    text: str
    code: list[str]
    items: int
    rows: int

    @classmethod
    def of(cls, content: Content, outside: Outside) -> "Evidence":
        root = content.root
        in_cells = {part for table in root.iter("table") for part in table.iter("pre", "li")}
        text = dom.spaced_text(root)
        own = len(text) - text.count(" ") - text.count("\n")
        lost = _size((*_dropped(content), *outside.sentences))
        written = _size((*content.sentences.values(), *outside.sentences)) if lost else 0
        return cls(
            1 - lost / written if lost else 1.0,
            lost,
            own / (own + outside.length) if outside.length else 1.0,
            text,
            [pre.text or "" for pre in root.iter("pre") if pre not in in_cells],
            sum(1 for item in root.iter("li") if item not in in_cells and dom.has_text(item)),
            sum(1 for row in root.iter("tr") if dom.has_text(row)),
        )


def _dropped(content: Content) -> tuple[str, ...]:
    """The sentences that the rules removed, but for those that the page marks as furniture."""
    left = set(content.root.iter(*{block.tag for block in content.sentences} or ["p"]))
    gone = [
        text
        for block, text in content.sentences.items()
        if block not in left and not is_declared_furniture(block) and not _is_tooltip(block)
    ]
    squeezed = _squeezed(dom.raw_text(content.root)) if gone else ""
    # A rule may have moved the text into another element.
    searched = (text for text in gone[:_MAX_SEARCHES] if _squeezed(text)[:40] not in squeezed)
    return (*searched, *gone[_MAX_SEARCHES:])


def _is_tooltip(block: Element) -> bool:
    """The popups within a listing quote other pages."""
    return any("popup" in roles_of(part) for part in block.iterancestors())


def _in_frame(block: Element) -> bool:
    named = (all_roles(outer) & {"menu", "widget", "frame"} for outer in block.iterancestors())
    return is_declared_furniture(block) or any(named)


def _size(sentences: tuple[str, ...]) -> int:
    """In bytes, which weigh scripts more evenly than characters do."""
    return len(" ".join(" ".join(sentences).split()).encode())


def _squeezed(text: str) -> str:
    return "".join(text.split())
