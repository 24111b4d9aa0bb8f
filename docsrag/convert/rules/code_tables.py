"""Code and signatures that a page lays out as a table, as a fence."""

from textwrap import dedent

from docsrag.convert import anchors, declarations, dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.rules.api_objects import objects, signatures
from docsrag.convert.rules.api_objects.signatures import NAME, PUNCTUATION, SIGNATURE
from docsrag.convert.sentences import word_count

_SHORT_NOTE = 40


def fence_tables(content: Content) -> None:
    for table in () if content.authored else content.tags("table"):
        if dom.has(table, "th", "pre", "ul", "img", "verbatim", *dom.HEADINGS):
            continue
        rows = [list(filter(dom.has_text, grid.cells(row))) for row in grid.table_rows(table)]
        rows = [row for row in rows if row]
        if not rows:
            continue
        if "prototype" in roles_of(table) and not dom.has(table, "p"):
            signatures.fence(table)
        elif len(rows) == 1 and _is_call_with_note(rows[0]):
            dom.become(table, "pre", "  ".join(map(dom.text, rows[0])))
        elif all(len(row) == 1 for row in rows) and _is_code(table, len(rows)):
            _fence_lines(content, table)


def _is_call_with_note(cells: list[Element]) -> bool:
    """Code that is a call, and a word on what it is."""
    opening = anchors.first_text_after(cells[0])
    if len(cells) != 2 or opening is None or dom.length(cells[1]) > _SHORT_NOTE:
        return False
    return opening.tag in ("code", "tt") and (opening.tail or "").lstrip().startswith("(")


def _is_code(table: Element, rows: int) -> bool:
    """Nearly all of its text is in a fixed width or in tokens, with brackets or indentation."""
    marked = [
        part for part in table.iter("tt", "code", "span") if part.tag != "span" or part.get("class")
    ]
    inner = set(marked)
    outermost = [part for part in marked if inner.isdisjoint(part.iterancestors())]
    labels = sum(1 for line in table.iter("p") if not len(line)) * 10  # such as "procedure"
    if sum(map(dom.length, outermost)) + labels < 0.8 * dom.length(table):
        return False
    if any(word_count(line.text or "") > 2 for line in table.iter("td", "div", "p")):
        return False
    punctuated = sum((part.text or "").strip() in PUNCTUATION for part in marked) > 1
    indented = rows > 1 and any((part.text or "").startswith("\xa0") for part in marked)
    fixed_width = rows > 1 and all(part.tag != "span" for part in outermost)
    return punctuated or indented or (fixed_width and dom.link_density(table) < 0.9)


def _fence_lines(content: Content, table: Element) -> None:
    """An anchor that the code links to itself by makes it an object's signature."""
    names = (
        (anchor, dom.text(link))
        for anchor in anchors.within(table)[:3]
        for link in objects.links_to(content, table, anchor)
        if dom.has_text(link)
    )
    anchor, name = next(names, ("", ""))
    for cell in table.iter("td"):
        cell.tag = "span"
    code = dedent(declarations.code_of(table))
    dom.become(table, "pre", code, **{SIGNATURE: "true"})
    if anchor:
        table.attrib.update({"id": anchor, NAME: name})
        content.ids[anchor] = table
