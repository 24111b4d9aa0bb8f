"""Where a page's content is: each strategy, best first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import Platform
from docsrag.convert.roles import roles_in, roles_of

_CONTAINERS = ("div", "section", "article", "main", "form", "center", "span", "body")
_LAYOUT = (*_CONTAINERS, "table", "tbody", "tr", "td")
_TITLE_CLASS = re.compile(r"(^|\s)((page|post|article|entry|doc)[-_]?)?title(\s|$)", re.I)
_WRITTEN = ("p", "pre", "blockquote", "dl", "h2", "h3")


@dataclass(frozen=True)
class Strategy:
    name: str
    find: Callable[[Element], list[Element]]
    # Whether what it finds may still have side columns and footers around the text.
    narrows: bool = False


def strategies(platform: Platform, options: ConvertOptions) -> Iterator[Strategy]:
    if options.content_css:
        yield Strategy("content_css", lambda body: dom.select(body, options.content_css))
    if platform.content:
        yield Strategy(platform.name, platform.find_content)
    yield Strategy("landmarks", _landmarks, narrows=True)
    yield Strategy("density", lambda body: [body], narrows=True)
    yield Strategy("body", lambda body: [body])


def gathered(parts: list[Element]) -> Element:
    """One root for all that a strategy found."""
    found = set(parts)
    outermost = [part for part in parts if found.isdisjoint(part.iterancestors())]
    return dom.make("div", "", *outermost)


def promote_title(body: Element, title: str) -> None:
    """Some themes write the page's title in a `div`, and leave `h1` to its sections."""
    parts = {title, *re.split(r"\s+[|·•–—-]\s+|:\s+", title)}
    if any(dom.text(heading) in title for heading in body.iter("h1") if dom.text(heading)):
        return
    for element in body.iterfind(".//*[@class]"):
        named = element.tag in ("div", "p", "span") and _TITLE_CLASS.search(
            element.get("class", "")
        )
        if (
            named
            and dom.text(element) in parts - {""}
            and not dom.inside(element, "a", "nav", "li")
        ):
            element.tag = "h1"
            return


def prose_length(element: Element) -> float:
    return dom.length(element) * (1 - dom.link_density(element))


def _landmarks(body: Element) -> list[Element]:
    mains = body.xpath(".//main[not(@hidden)] | .//*[@role='main']")
    articles = [a for a in body.iter("article") if not dom.inside(a, "article", "aside", "footer")]
    candidates = mains or (articles if len(articles) == 1 else [])
    if not candidates:
        return []
    main = max(candidates, key=prose_length)
    titles = [title for title in body.iter("h1") if dom.text(title) and dom.link_density(title) < 1]
    # Some themes set the title in a band of its own, above the landmark.
    above = [title for title in titles if not dom.inside(title, "nav", "footer")]
    if not dom.has(main, "h1") and len(above) == 1 and _comes_before(above[0], main):
        return [above[0], main]
    return [main]


def _comes_before(one: Element, other: Element) -> bool:
    order = one.getroottree().getroot().iter(str(one.tag), str(other.tag))
    return next(part for part in order if part is one or part is other) is one


def narrow(content: Content) -> None:
    """Follow the column that has the text inwards, dropping the frame beside it."""
    node = content.root
    while not any(child.tag in _WRITTEN and dom.text(child) for child in node):
        children = [child for child in node if dom.text(child)]
        if not children:
            return
        weights = {child: prose_length(child) for child in children}
        column = max(children, key=weights.__getitem__)
        titled = [child for child in children if dom.has(child, "h1")]
        plain = column.tag in _LAYOUT or "-" in str(column.tag)
        if not plain or weights[column] < 0.5 * sum(weights.values()):
            return
        if column.tag == "table" and dom.has(column, "th") and not dom.has(column, "h1", "h2"):
            return
        for child in children:
            if child is not column and _is_frame(child, column, titled):
                dom.drop(child)
        node = column


def _is_frame(element: Element, column: Element, titled: list[Element]) -> bool:
    if dom.has(element, "pre") or (element in titled and column not in titled):
        return False
    if (element.tag, element.get("class")) == (column.tag, column.get("class")) and dom.has(
        element, *dom.HEADINGS
    ):
        return False
    roles = roles_of(element) | roles_in(element.get("id", ""))
    linked = dom.link_density(element)
    if column not in titled and titled and _follows(element, titled[0]):
        # Between the title and the text, or after a text that has no frame of its own.
        return bool(roles & {"menu", "frame"}) and linked > 0.3
    if "menu" in roles and column in titled and not dom.has(element, "p", "table"):
        return dom.has(element, "li", "a") or dom.length(element) < 100
    if "frame" in roles or element.tag in ("aside", "header", "footer") or linked > 0.4:
        return True
    if column.tag in ("article", "main") and element.tag != column.tag:
        return prose_length(element) < 0.3 * prose_length(column)
    return not dom.has(element, *_WRITTEN, "li", "table") and dom.length(element) < 100


def _follows(element: Element, sibling: Element) -> bool:
    return element in sibling.itersiblings()
