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
        whole = not in_article and dom.has(column, "pre", "h2", "h3")
        before = True
        for child in list(node):
            before &= child is not column
            if child is column or _is_authors(content, child, column):
                continue
            if (
                _is_side_column(content, child, column, before)
                or _is_named_frame(content, child, in_article)
                or (
                    not in_article
                    and (
                        _is_beside_article(content, child, column)
                        or _is_unnamed_frame(content, child, before, whole)
                    )
                )
            ):
                content.drop(child)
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


def _is_side_column(content: Content, element: Element, column: Element, before: bool) -> bool:
    """A menu under the title's band: a cell beside the text, or a column with a search field."""
    if element.tag != "td" and not (before and element in content.with_controls):
        return False
    if content.has_sentences(element) or dom.link_density(column) > 0.5:
        return False
    return len(element.findall(".//a")) >= _LONG_MENU // 2 and dom.link_density(element) > 0.6


def _is_named_frame(content: Content, element: Element, in_article: bool) -> bool:
    roles = all_roles(element)
    edge = "frame" in roles or element.tag in ("header", "footer")
    if not edge and "menu" not in roles and element.tag != "aside":
        return False
    linked = dom.link_density(element)
    if in_article:
        return linked > 0.5 and not content.has_sentences(element) and not dom.has(element, "h2")
    if content.has_sentences(element):
        return edge or linked > 0.4
    return edge or linked > 0.3 or dom.length(element) < _SHORT


def _is_beside_article(content: Content, element: Element, column: Element) -> bool:
    """The page marks the column as its article, and this is small and no section."""
    article = dom.first(column, "article", "main")
    if article is None or dom.has(element, "article"):
        return False
    if dom.has(element, "h2", "h3", "table") and content.has_sentences(element):
        return False
    small = dom.unlinked_length(element) < 0.3 * dom.unlinked_length(column)
    return small and (content.title is None or content.holds_title(article))


def _is_unnamed_frame(content: Content, element: Element, before: bool, whole: bool) -> bool:
    """`whole` says that the column is an article in itself, and not only its opening."""
    linked = dom.link_density(element) > 0.5
    if content.has_sentences(element):
        return (
            before
            and dom.link_density(element) > 0.4
            and len(element.findall(".//a")) >= _LONG_MENU
        )
    if before:
        return linked or (dom.length(element) < _SHORT and not dom.has(element, *dom.HEADINGS))
    anchored = any(heading.get("id") for heading in element.iter(*dom.HEADINGS))
    return linked and whole and not anchored and not dom.has(element, "h2")
