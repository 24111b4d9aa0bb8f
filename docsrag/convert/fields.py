"""A documented parameter as a list item, from a component or from the HTML made of one."""

from docsrag.convert import dom
from docsrag.convert.dom import Element


def as_item(body: Element, name: str, notes: list[str]) -> None:
    """Turn the element into ``- **`name`** (notes)`` above its text, in one list with its like."""
    lead = dom.label(dom.make("code", name))
    if notes:
        lead[0].tail = f" ({', '.join(notes)})"
    item = dom.make("li", body.text or "")
    item.extend(list(body))
    dom.prepend(item, lead)
    dom.become(body, "ul")
    body.append(item)
