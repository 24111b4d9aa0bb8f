"""Whether an element holds what an author wrote, which no rule may remove."""

from docsrag.convert import dom, grid, phrases
from docsrag.convert.blocks import read_blocks, sentences_among
from docsrag.convert.dom import Element
from docsrag.convert.roles import FURNITURE_ARIA_ROLES, all_roles, is_hidden

_FURNITURE_TAGS = ("nav", "dialog", "noscript", "template", "select", "textarea")
_SECTIONS = ("main", "article", "section", "blockquote", "figure")
# The content stands in a root that is marked so, where the page or its platform names it.
NAMED_CONTENT = "data-docsrag-content"


def is_authors(element: Element) -> bool:
    """It has code, a table or a sentence, and the page does not mark those as furniture."""
    if dom.inside(element, "pre"):
        return False  # a line number, a button or a popup
    if any(map(dom.has_text, element.iter("pre"))):
        return True
    sentences = sentences_among(read_blocks(element))
    written = [block for block, text in sentences.items() if not phrases.is_stock(text)]
    written += filter(_is_data_table, element.iter("table"))
    return not all(map(is_marked_as_furniture, written))


def is_marked_as_furniture(element: Element) -> bool:
    """Whether the page itself says so, of the element or of what holds it."""
    return any(
        outer.tag in _FURNITURE_TAGS
        or outer.get("role") in FURNITURE_ARIA_ROLES
        or all_roles(outer) & {"comments", "consent"}
        or is_hidden(outer)
        or _is_edge_of_site(outer)
        for outer in (element, *element.iterancestors())
        if outer.tag not in ("body", "html")
    )


def _is_edge_of_site(element: Element) -> bool:
    """As HTML has it, a header or a footer is the site's unless a part of the text holds it."""
    roles = all_roles(element)
    is_banner = (element.tag == "header" or "banner" in roles) and dom.has(element, "a")
    if not (is_banner or element.tag == "footer" or "footer" in roles):
        return False
    return not any(
        outer.tag in _SECTIONS or outer.get("role") == "main" or outer.get(NAMED_CONTENT)
        for outer in element.iterancestors()
    )


def _is_data_table(table: Element) -> bool:
    """Several rows of several cells, where a menu in a table has only links."""
    rows = [list(filter(dom.has_text, grid.cells(row))) for row in grid.table_rows(table)]
    return sum(len(row) > 1 and min(map(dom.link_density, row)) < 0.5 for row in rows) > 1
