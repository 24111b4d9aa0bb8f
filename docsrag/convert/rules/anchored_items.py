"""Options and settings that are the items of a list, or that each open with a table."""

from docsrag.convert import anchors, declarations, dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.rules import objects

_FEWEST_ALIKE = 3


def from_lists(content: Content) -> None:
    """Each item opens with its name in code, which links to the item's own anchor."""
    for holder in () if content.authored else content.tags("ul"):
        if len(holder) < _FEWEST_ALIKE or _own_link(content, holder[0]) is None:
            continue
        links = [link for item in holder if (link := _own_link(content, item)) is not None]
        if len(links) < len(holder) or dom.inside(holder, "li", "td", "blockquote"):
            continue
        holder.tag = "div"
        for item, link in zip(list(holder), links, strict=True):
            section = objects.open_section(item)
            name = dom.text(link)
            link.tail = (link.tail or "").lstrip(" -–—:")
            item.tag = "div"
            section.extend([objects.heading(name, content.fragment(link)), item])
            dom.drop(link)


def _own_link(content: Content, item: Element) -> Element | None:
    name = anchors.first_text_after(item)
    if name is None or name.tag != "code" or not dom.contains(item, name):
        return None
    link = next(name.iterancestors())
    if link.tag != "a" or dom.text(link) != dom.text(name) or dom.inside(link, *dom.HEADINGS):
        return None
    return link if content.fragment(link) in anchors.within(item)[:2] else None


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
        dom.drop(row)
        section = objects.open_section(head)
        section.extend([objects.heading(anchor, anchor), syntax, head, *body])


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
