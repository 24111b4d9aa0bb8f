"""Code and signatures that a page lays out as a table, as a fence."""

import re
from textwrap import dedent

from docsrag.convert import anchors, declarations, dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.rules import objects
from docsrag.convert.rules.signatures import NAME, PUNCTUATION, SIGNATURE
from docsrag.convert.sentences import is_sentence, word_count

_SHORT_NOTE = 40


def fence_tables(content: Content) -> None:
    for table in () if content.authored else content.tags("table"):
        if dom.has(table, "th", "pre", "ul", "img", "verbatim", *dom.HEADINGS):
            continue
        rows = [list(filter(dom.has_text, grid.cells(row))) for row in grid.table_rows(table)]
        rows = [row for row in rows if row]
        if not rows:
            continue
        heading, lead = _heading_above(table)
        if _is_prototype(table, rows, heading):
            lines = [_tidied(" ".join(map(dom.text, row))) for row in rows]
            code = "\n".join([*map(dom.text, lead), "\n    ".join(lines)])
            dom.drop_all(lead)
            dom.become(table, "pre", code.replace("\n    )", "\n)"))
        elif _is_call_with_note(rows, heading):
            dom.become(table, "pre", "  ".join(map(dom.text, rows[0])))
        elif all(len(row) == 1 for row in rows) and _is_code(table, len(rows)):
            _fence_lines(content, table)


def _is_prototype(table: Element, rows: list[list[Element]], heading: Element | None) -> bool:
    """It has the type, the name, the brackets and each parameter in a cell of its own."""
    if dom.has(table, "p") or table.find(".//table") is not None:
        return False
    if "prototype" in roles_of(table):
        return True
    if heading is None or dom.length(table) > 2 * declarations.MAX_LINE:
        return False
    texts = [list(map(dom.text, row)) for row in rows]
    if any(text.endswith(".") and not text.endswith("...") for row in texts for text in row):
        return False
    name = re.split(r"[ (\[]", dom.text(heading))[0]
    is_one_cell = len(texts) == len(texts[0]) == 1 and bool(heading.get("id"))
    return name in " ".join(texts[0]) and ("(" in texts[0] or is_one_cell)


def _is_call_with_note(rows: list[list[Element]], heading: Element | None) -> bool:
    """One row: code that is a call, or that the heading names, and a word on what it is."""
    if len(rows) > 1 or len(rows[0]) != 2 or dom.length(rows[0][1]) > _SHORT_NOTE:
        return False
    cell = rows[0][0]
    opening = anchors.first_text_after(cell)
    if opening is None or opening.tag not in ("code", "tt"):
        return False
    if (opening.tail or "").lstrip().startswith("("):
        return True
    if heading is None or dom.text(opening) != dom.text(cell):
        return False
    return dom.text(heading).rpartition(" ")[2] in dom.text(cell)


def _heading_above(table: Element) -> tuple[Element | None, list[Element]]:
    """The heading that the table follows, and the lines between, such as a template's."""
    lead: list[Element] = []
    for inner in [table, *table.iterancestors()][:8]:
        for before in filter(dom.has_text, inner.itersiblings(preceding=True)):
            if before.tag in dom.HEADINGS:
                return before, lead
            is_line = before.tag == "div" and not dom.has(before, "p", "pre", "table")
            if not is_line or len(lead) > 2 or not declarations.is_signature(dom.text(before)):
                return None, []
            lead.insert(0, before)
    return None, []


def _tidied(code: str) -> str:
    return re.sub(r"(?<=\() | (?=[,)])|(?<=\w) (?=\()", "", code)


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
    texts = ((part.text or "").rstrip() for part in outermost if part.tag == "span")
    if any(text.endswith(".") and is_sentence(text) for text in texts):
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
