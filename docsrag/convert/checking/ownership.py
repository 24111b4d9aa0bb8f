"""Whether an element holds what an author wrote, which no rule may remove."""

from docsrag.convert import dom, grid, phrases
from docsrag.convert.checking.blocks import read_blocks, sentences_among
from docsrag.convert.dom import Element
from docsrag.convert.roles import FURNITURE_ARIA_ROLES, all_roles, is_hidden

_FURNITURE_TAGS = ("nav", "dialog", "noscript", "template", "select", "textarea")
_SECTIONS = ("main", "article", "section", "blockquote", "figure")
_LARGEST_BANNER = 800  # characters
# The content stands in a root that is marked so, where the page or its platform names it.
NAMED_CONTENT = "data-docsrag-content"


def is_authors(element: Element) -> bool:
    """The element has code, a table or a sentence that the page does not mark as furniture."""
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
    """A header, a footer or a side column is the site's unless a part of the text holds it."""
    roles = all_roles(element)
    is_side = "sidebar" in roles and dom.link_density(element) > 0.6
    if not (element.tag == "footer" or "footer" in roles or is_side or _is_banner(element)):
        return False
    return not any(
        outer.tag in _SECTIONS or outer.get("role") == "main" or outer.get(NAMED_CONTENT)
        for outer in element.iterancestors()
    )


def _is_banner(element: Element) -> bool:
    """A header with links, or a small box with the site's logo or its search field."""
    if element.tag == "header" or "banner" in all_roles(element):
        return dom.has(element, "a")
    if dom.is_longer(element, _LARGEST_BANNER) or dom.has(element, *dom.HEADINGS):
        return False
    return any("brand" in all_roles(part) for part in element.iter("div", "a", "img"))


def _is_data_table(table: Element) -> bool:
    """Several rows of several cells, where a menu in a table has only links and numbers."""

    def has_own_words(cell: Element) -> bool:
        return dom.link_density(cell) < 0.5 and any(map(str.isalpha, dom.raw_text(cell)))

    rows = [list(filter(dom.has_text, grid.cells(row))) for row in grid.table_rows(table)]
    has_links = dom.has(table, "a")
    return sum(len(row) > 1 and (not has_links or any(map(has_own_words, row))) for row in rows) > 1
