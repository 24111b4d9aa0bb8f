"""A page's title: the visible element that best agrees with `<title>`."""

import re
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import NamedTuple

from docsrag.convert import dom
from docsrag.convert.checking.blocks import read_blocks, sentences_among
from docsrag.convert.checking.ownership import is_marked_as_furniture
from docsrag.convert.dom import Element
from docsrag.convert.html.titles.candidates import (
    Candidate,
    Finder,
    has_subtitle,
    is_beside_content,
    label_of,
)
from docsrag.convert.html.titles.declared import Declared, letters_of, words_of

_FEWEST_MENU_LINKS = 3


@dataclass(frozen=True)
class Title:
    element: Element | None  # nothing, if the page does not show its title
    declared: str  # `<title>`, without the site's name where the page tells which part that is


class _Gap(NamedTuple):
    """What stands between two elements."""

    paragraphs: int  # of prose or code, counted up to two
    links: int  # to other pages, outside those


def choose(
    body: Element, content: list[Element], title: str, url: str, named: Element | None
) -> Title:
    """`content` is what a strategy found, and `named` the title that the platform knows of."""
    declared = Declared(title, url)
    if named is not None and dom.has_text(named):
        return Title(_cleaned(named, "", declared), declared.title)
    finder = Finder(body, content, declared)
    first = next(finder.headings("h1"), None)
    if first and _is_obvious(first, finder):
        return Title(_cleaned(first.element, first.part, declared), declared.title)
    order = {element: number for number, element in enumerate(body.iter())}
    candidates = [*finder.headings(*dom.HEADINGS), *finder.named_as_titles()]
    candidates.sort(key=lambda candidate: order[candidate.element])
    if manual := _name_of_manual(candidates):
        return Title(None, declared.title or manual)
    own = [candidate for candidate in candidates if not candidate.in_frame]
    site_names = {candidate.part for candidate in candidates if candidate.in_frame}
    site_names = (site_names | set(finder.names_of_home())) - {""}
    best = (
        _best_agreeing(own)
        or _main_heading(own, is_site_wide=not title or declared.title in site_names)
        or _heading_in_header(candidates, declared)
    )
    if best is None and not dom.has(body, "h1", "h2"):
        lines = [line for line in finder.plain_lines() if not line.in_frame]
        best = _best_agreeing([line for line in lines if line.in_address] or lines)
    element = _cleaned(best.element, best.part, declared) if best else None
    return Title(element, declared.without_site_name(site_names))


def _name_of_manual(candidates: list[Candidate]) -> str:
    """A man page that opens with its section NAME says there: `ls - list a folder`."""
    first = next((candidate for candidate in candidates if not candidate.in_frame), None)
    if first is None or dom.text(first.element).upper() != "NAME":
        return ""
    following = islice(first.element.itersiblings(), 3)
    lines = [" ".join((first.element.tail or "").split()), *map(dom.text, following)]
    return re.split(r" [-–—]+ ", next(filter(None, lines), "")[:200])[0]


def _is_obvious(first: Candidate, finder: Finder) -> bool:
    """The first h1 opens content that the page marks, and says what `<title>` opens with."""
    openings = [dom.first(part, *dom.HEADINGS) for part in finder.content if part.tag != "body"]
    agrees = bool(first.part) and finder.declared.title.startswith(first.part)
    return agrees and first.element in openings and not first.in_frame


def _best_agreeing(candidates: list[Candidate]) -> Candidate | None:
    best = None
    others: list[Candidate] = []  # the headings so far that do not agree
    for candidate in candidates:
        if not candidate.part:
            if best is not None and candidate.tag in ("h1", "h2"):
                break  # the sections have begun
            others.append(candidate)
        elif best is None:
            best = None if _is_in_text(candidate, others) else candidate
        elif _gives_way(best, candidate):
            best = candidate
    return best


def _is_in_text(candidate: Candidate, earlier: list[Candidate]) -> bool:
    """A section may be named after the site, but it comes after other headings and their text."""
    if candidate.tag == "h1" and (candidate.in_address or not earlier):
        return False
    if not earlier:
        return _gap(candidate.element.getroottree().getroot(), candidate.element).paragraphs > 1
    main = next((other for other in earlier if other.tag == "h1"), None)
    if main is not None and not candidate.in_address:
        return _gap(main.element, candidate.element).paragraphs > 0
    is_late = _gap(earlier[0].element, candidate.element).paragraphs > 1
    return candidate.tag != "h1" and is_late


def _gives_way(earlier: Candidate, later: Candidate) -> bool:
    """Of two that agree, the earlier may be the site's name, or a label above the heading."""
    gap = _gap(earlier.element, later.element)
    if not earlier.is_heading and later.is_heading:
        return not gap.paragraphs or later.tag == "h1"
    says_more = words_of(label_of(earlier.element)) < words_of(label_of(later.element))
    if says_more and earlier.part == later.part:
        return False  # "Methods of Lamp" is a section of "Lamp"
    return gap.links >= _FEWEST_MENU_LINKS and gap.paragraphs <= 1 and later.is_heading


def _main_heading(candidates: list[Candidate], *, is_site_wide: bool) -> Candidate | None:
    """Where nothing agrees: the one heading that outranks the rest, as the first of several
    is only a section. Where `<title>` says nothing of the page, the first h1 has to do.
    """
    mains = [candidate for candidate in candidates if candidate.tag == "h1"]
    if mains:
        main = mains[0]
        if main is not candidates[0] and _gap(candidates[0].element, main.element).paragraphs > 1:
            return None  # the h1 is a later section
        return main if len(mains) == 1 or main.in_address or is_site_wide else None
    if not candidates or not candidates[0].is_heading:
        return None
    first = candidates[0]
    if first.tag == "h2" and first.in_address:
        return first
    top = first.element.getroottree().getroot()
    later = dropwhile(lambda heading: heading is not first.element, top.iter(*dom.HEADINGS))
    outranks = sum(str(heading.tag) <= first.tag for heading in later) == 1
    return first if outranks and not _gap(top, first.element).paragraphs else None


def _heading_in_header(candidates: list[Candidate], declared: Declared) -> Candidate | None:
    """A `header` may be the page's own title block, and no banner of the site's."""
    for candidate in candidates:
        if candidate.tag != "h1" or dom.link_density(candidate.element) == 1:
            continue
        opens_title = bool(candidate.part) and declared.title.startswith(candidate.part)
        beside = any(map(is_beside_content, candidate.element.iterancestors()))
        if (opens_title or not declared.title) and not beside:
            return candidate
    return None


def _gap(earlier: Element, later: Element) -> _Gap:
    paragraphs = links = 0
    elements = earlier.getroottree().iter()
    next(element for element in elements if element is earlier)
    for element in elements:
        if element is later or paragraphs > 1:
            break
        if element.tag == "pre" or (element.tag == "p" and _is_paragraph_of_text(element)):
            paragraphs += 1
        elif element.tag == "a" and not element.get("href", "#").startswith("#"):
            links += not dom.inside(element, "p", *dom.HEADINGS)
    return _Gap(paragraphs, links)


def _is_paragraph_of_text(paragraph: Element) -> bool:
    return bool(sentences_among(read_blocks(paragraph))) and not is_marked_as_furniture(paragraph)


def _cleaned(element: Element, part: str, declared: Declared) -> Element:
    """The element, with the title's words apart from what else it holds."""
    if has_subtitle(element):
        element.addnext(element[0])
    text = label_of(element)
    if not declared.is_part(text) and part and letters_of(part) == letters_of(text):
        # A style sheet draws what separates its words.
        dom.become(element, str(element.tag), part, id=element.get("id", ""))
    for link in element.iter("a"):
        if dom.text(link) == text and not link.get("href", "#").startswith("#"):
            del link.attrib["href"]
    if len(element) and not (element[-1].tail or "").strip() and not declared.is_part(text):
        # What ends the heading in an element of its own, where `<title>` ends without it.
        rest = text.removesuffix(dom.text(element[-1]))
        if element[-1].tag in ("span", "sup", "small", "div") and rest and declared.is_part(rest):
            element[-1].set("class", "badge")
    return element
