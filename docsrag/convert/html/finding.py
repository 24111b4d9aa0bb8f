"""Where a page's content is: each strategy, best first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from docsrag.convert import dom
from docsrag.convert.checking.blocks import read_blocks, sentences_among
from docsrag.convert.checking.ownership import is_marked_as_furniture
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import Platform
from docsrag.convert.roles import all_roles

_BESIDE_TEXT = ("nav", "header", "footer", "aside", "template", "noscript", "svg")
_LONGEST_BLURB = 300  # in bytes, of a motto or a notice
_OUTERMOST_FRAME = (
    "(.//nav | .//aside | .//footer)[not(ancestor::nav or ancestor::aside or ancestor::footer)]"
)


@dataclass(frozen=True)
class Strategy:
    name: str
    find: Callable[[Element], list[Element]]
    # What it finds is a guess, and may still have side columns and footers around the text.
    guesses: bool = False


def strategies(platform: Platform, options: ConvertOptions) -> Iterator[Strategy]:
    if options.content_css:
        yield Strategy("content_css", lambda body: dom.select(body, options.content_css))
    if platform.content:
        yield Strategy(platform.name, platform.find_content)
    yield Strategy("landmarks", _landmarks, guesses=True)
    yield Strategy("density", lambda body: [body], guesses=True)


def with_title(parts: list[Element], title: Element | None) -> list[Element]:
    """Some themes set the title, and a line under it, in a band above the content."""
    if title is None or any(dom.contains(part, title) for part in parts):
        return parts
    if parts[0].tag == "article":
        return []  # the article is one entry of the page, or only a part of the page
    if not dom.comes_before(title, parts[0]):
        return parts
    lead = [other for other in title.itersiblings("p") if dom.comes_before(other, parts[0])]
    return [title, *lead, *parts]


def gathered(parts: list[Element]) -> Element:
    """One root for all that a strategy found."""
    found = set(parts)
    outermost = [part for part in parts if found.isdisjoint(part.iterancestors())]
    return dom.make("div", "", *outermost)


def share_found(root: Element, rest: Element) -> float:
    """Of the page's running text. `rest` is the body, once the root has been taken out of it."""
    blocks = (block for block in rest.iter("p", "pre") if not dom.inside(block, *_BESIDE_TEXT))
    left = sum(map(dom.unlinked_length, blocks))
    return (found := dom.length(root)) / (found + left) if left else 1.0


def leaves_sections(root: Element, rest: Element) -> bool:
    """Whether sentences under a heading or beside code, as an article has, were left behind."""
    headed = {part.getparent() for part in rest.iter("h2", "h3", "pre")}
    left = [
        text
        for block, text in (sentences_among(read_blocks(rest)) if headed else {}).items()
        if block.getparent() in headed and not _is_beside_text(block)
    ]
    size = len(" ".join(left).encode())
    return size > _LONGEST_BLURB and size > 0.1 * dom.length(root)


def _is_beside_text(block: Element) -> bool:
    named = (all_roles(outer) & {"menu", "widget", "edge"} for outer in block.iterancestors())
    return dom.inside(block, *_BESIDE_TEXT) or is_marked_as_furniture(block) or any(named)


def _landmarks(body: Element) -> list[Element]:
    mains = body.xpath(".//main[not(@hidden)] | .//*[@role='main']")
    articles = [a for a in body.iter("article") if not dom.inside(a, "article", "aside", "footer")]
    if mains:
        return [max(mains, key=dom.unlinked_length)]
    return articles if len(articles) == 1 and _is_whole_page(articles[0], body) else []


def _is_whole_page(article: Element, body: Element) -> bool:
    """A page's only article may be one function of many, under a title of the page's own."""
    if dom.has(article, "h1"):
        return True
    around = sum(map(dom.unlinked_length, body.xpath(_OUTERMOST_FRAME)))
    return dom.unlinked_length(article) > 0.7 * (dom.unlinked_length(body) - around)
