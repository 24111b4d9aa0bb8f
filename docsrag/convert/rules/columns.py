"""The frame of a page that does not mark its content: side columns, banners and footers."""

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import all_roles

_LAYOUT = (
    "div", "section", "article", "main", "form", "center", "span", "body", "table", "tbody", "tr",
    "td",
)  # fmt: skip
_WRITTEN = ("p", "pre", "blockquote", "dl", *dom.HEADINGS[1:])
_SHORT = 100
_LONG_MENU = 10


def drop_frame(content: Content) -> None:
    """Follow the column that has the text inwards, and drop the frame beside it."""
    node = content.root
    # Within the article, an author's list of links looks like a menu, so only a name convicts.
    in_article = False
    while content.guessed and (column := _text_column(node)) is not None:
        if content.title is not None:
            in_article = not content.holds_title(column)
        earlier = set(column.itersiblings(preceding=True))
        for other in list(node):
            if other is column or _is_authors(content, other, column):
                continue
            if _is_frame(content, other, column, before=other in earlier, in_article=in_article):
                content.remove(other, "furniture")
        in_article |= any(content.has_sentences(c) for c in node if c is not column)
        node = column


def _text_column(node: Element) -> Element | None:
    """The child with most of the text, where the node is only layout."""
    children = [child for child in node if dom.text(child)]
    if not children or dom.has_own_text(node) or any(c.tag in _WRITTEN for c in children):
        return None
    weights = {child: dom.unlinked_length(child) for child in children}
    column = max(children, key=weights.__getitem__)
    plain = column.tag in _LAYOUT or "-" in str(column.tag)
    if not plain or weights[column] < 0.5 * sum(weights.values()):
        return None
    data = column.tag == "table" and not dom.has(column, "h1", "h2")
    return None if data else column


def _is_authors(content: Content, element: Element, column: Element) -> bool:
    if not dom.text(element) or dom.has(element, "pre") or content.holds_title(element):
        return True
    alike = (element.tag, element.get("class")) == (column.tag, column.get("class"))
    return alike and dom.has(element, *dom.HEADINGS) and dom.has(column, *dom.HEADINGS[1:])


def _is_frame(
    content: Content, element: Element, column: Element, *, before: bool, in_article: bool
) -> bool:
    if _is_side_column(content, element, column, before):
        return True
    if in_article:
        return _is_named_menu(content, element)
    return (
        _is_named_frame(content, element)
        or _is_beside_article(content, element, column)
        or _is_unnamed_frame(content, element, column, before)
    )


def _is_side_column(content: Content, element: Element, column: Element, before: bool) -> bool:
    """A menu under the title's band: a cell beside the text, or a column with a search field."""
    if element.tag != "td" and not (before and element in content.with_controls):
        return False
    if content.has_sentences(element) or dom.link_density(column) > 0.5:
        return False
    return len(element.findall(".//a")) >= _LONG_MENU // 2 and dom.link_density(element) > 0.6


def _is_edge(element: Element) -> bool:
    return "frame" in all_roles(element) or element.tag in ("header", "footer")


def _is_named(element: Element) -> bool:
    return _is_edge(element) or "menu" in all_roles(element) or element.tag == "aside"


def _is_named_menu(content: Content, element: Element) -> bool:
    written = content.has_sentences(element) or dom.has(element, "h2")
    return _is_named(element) and not written and dom.link_density(element) > 0.5


def _is_named_frame(content: Content, element: Element) -> bool:
    if _is_edge(element):
        return True
    if not _is_named(element):
        return False
    if content.has_sentences(element):
        return dom.link_density(element) > 0.4
    return dom.link_density(element) > 0.3 or dom.length(element) < _SHORT


def _is_beside_article(content: Content, element: Element, column: Element) -> bool:
    """The page marks the column as its article, and this is small and no section."""
    article = dom.first(column, "article", "main")
    if article is None or dom.has(element, "article"):
        return False
    if dom.has(element, "h2", "h3", "table") and content.has_sentences(element):
        return False
    small = dom.unlinked_length(element) < 0.3 * dom.unlinked_length(column)
    return small and (content.title is None or content.holds_title(article))


def _is_unnamed_frame(content: Content, element: Element, column: Element, before: bool) -> bool:
    linked = dom.link_density(element)
    if content.has_sentences(element):
        return before and linked > 0.4 and len(element.findall(".//a")) >= _LONG_MENU
    if before:
        is_label = dom.length(element) < _SHORT and not dom.has(element, *dom.HEADINGS)
        return is_label or linked > 0.5
    # After a column that is only a title and a line, the links are the page's content.
    is_section = dom.has(element, "h2") or any(h.get("id") for h in element.iter(*dom.HEADINGS))
    return linked > 0.5 and not is_section and dom.has(column, "pre", "h2", "h3")
