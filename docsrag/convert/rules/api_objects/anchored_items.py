"""Options and settings that each open with a table."""

from docsrag.convert import anchors, declarations, dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.rules.api_objects import objects


def from_tables(content: Content) -> None:
    """After an anchor, a table's first row gives the syntax of what the anchor names."""
    if content.authored:
        return
    found = list(filter(None, map(_head_of, content.tags("table"))))
    heads = {head for head, _, _ in found}
    for head, anchor, row in found:
        body = []
        for sibling in head.itersiblings():
            if sibling in heads or dom.has(sibling, *dom.HEADINGS):
                break
            body.append(sibling)
        syntax = dom.make("pre", declarations.code_of(grid.cells(row)[1]))
        dom.drop(row[1])
        content.remove(row, "the label of a signature")
        section = objects.open_section(head)
        section.extend([objects.heading(content, anchor, anchor), syntax, head, *body])


def _head_of(table: Element) -> tuple[Element, str, Element] | None:
    """The element that holds only the table, the anchor before it, and the row of the syntax."""
    row = dom.first(table, "tr")
    if row is None or [cell.tag for cell in row] != ["th", "td"] or not dom.has(row, "code"):
        return None
    parent = next(table.iterancestors())
    head = parent if parent.tag == "div" and len(parent) == 1 else table
    name = dom.text(row[1]).partition(" ")[0].rstrip(";")
    is_named = name in anchors.just_before(head) and not dom.inside(head, "td", "li")
    return (head, name, row) if is_named else None
