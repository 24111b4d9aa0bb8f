"""The anchors that lead to an element: its own, and those that come just before its text."""

from collections.abc import Iterator

from docsrag.convert import dom
from docsrag.convert.dom import Element

# Marks an anchor that stood within the code block that now follows it.
FROM_CODE = "data-docsrag-from-code"
# On a line that had a permalink, the anchor that it led to.
PERMALINK = "data-docsrag-permalink"
_MAX_STEPS = 30


def name_of(element: Element) -> str:
    """A link's `name` may only say what it leads to."""
    is_target = element.tag == "a" and element.get("href", "#").startswith("#")
    return element.get("id") or (element.get("name", "") if is_target else "")


def within(element: Element) -> list[str]:
    return list(filter(None, map(name_of, element.iter())))


def just_before(element: Element) -> list[str]:
    """The anchors between the element and the text before it, nearest first."""
    names = []
    for _, previous in zip(range(_MAX_STEPS), element.itersiblings(preceding=True), strict=False):
        if (previous.tail or "").strip() or previous.tag == "img":
            break
        if dom.has_text(previous):
            names += _at_end_of(previous)
            break
        if not dom.has(previous, "form", "input", "button"):  # or it is a search box
            names += filter(None, map(name_of, previous.iter("a", "span")))
    return names


def opened_by(element: Element) -> Iterator[Element]:
    """The ancestors whose text begins with the element's, innermost first."""
    inner = element
    for outer in element.iterancestors():
        if outer.tag in ("body", "main") or outer.getparent() is None or not dom.is_first(inner):
            return
        yield outer
        inner = outer


def block_before(element: Element) -> Element | None:
    """The block with the text that comes right before the element's."""
    for inner in (element, *opened_by(element)):
        if dom.text_before(inner).strip():
            return None
        before = next(filter(dom.has_text, inner.itersiblings(preceding=True)), None)
        if before is not None:
            return before
    return None


def _at_end_of(element: Element) -> list[str]:
    """A paragraph that is never closed takes in the anchor of what follows it."""
    while len(element) and not (element[-1].tail or "").strip():
        if not dom.has_text(element[-1]):
            own = [name_of(element[-1])] if element[-1].tag == "a" else []
            return [name for name in own if name] + just_before(element[-1])
        element = element[-1]
    return []


def first_text_after(anchor: Element) -> Element | None:
    """The element that holds the first text at or after the anchor."""
    node: Element | None = anchor
    for _ in range(_MAX_STEPS):
        if node is None:
            break
        if dom.has_text(node):
            if dom.visible(node.text or "").strip():
                return node
            node = node[0]
            continue
        while not (node.tail or "").strip() and node.getnext() is None:
            if (node := node.getparent()) is None:
                return None
        if (node.tail or "").strip():
            return node.getparent()
        node = node.getnext()
    return None
