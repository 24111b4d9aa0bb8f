"""A page's title: the visible element that best agrees with `<title>`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from urllib.parse import unquote, urlsplit

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.roles import all_roles, is_hidden
from docsrag.convert.sentences import is_sentence

_SEPARATOR = re.compile(r"( (?:[|·•–—»«/\\<>~-]|--|::) |: | ?[｜：] ?| \((?=[^()]*\)$))")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_NUMBER = re.compile(r"^(?:Chapter |Part |Section )?[A-Z]?[\d.]++:? (?=\S)")
_HOME = re.compile(r"(https?://[^/]+)?[./]*(index\.\w+)?")
_NAMED_TITLES = etree.XPath(
    "(.//@class | .//@id)[contains(., 'itle') or contains(., 'aption') or contains(., 'eading')]/.."
)
_LOOK_ALIKE_TAGS = ("div", "p", "span", "td", "font", "b", "strong", "big", "center", "header")
_MAX_TITLE = 300
_MAX_CANDIDATES = 40
_AGREES = 0.75
_FEWEST_MENU_LINKS = 3


@dataclass(frozen=True)
class Title:
    element: Element | None  # nothing, if the page does not show its title
    declared: str  # `<title>`, without the site's name where the page tells which part that is


@dataclass(frozen=True)
class _Candidate:
    element: Element
    words: frozenset[str]
    part: str  # the part of `<title>` that it agrees with, if any
    in_frame: bool
    in_address: bool


def choose(body: Element, content: list[Element], declared: str, url: str) -> Title:
    """`content` is what a strategy found, before any rule has changed it."""
    declared = declared[:_MAX_TITLE]
    parts = {part: _words(part) for part in _parts(declared)}
    address = _words(_file_name(url))

    def candidates(elements: Iterator[Element]) -> Iterator[_Candidate]:
        for element in islice(filter(_is_shown, elements), _MAX_CANDIDATES):
            if words := _words(_label(element)):
                part = _agreeing_part(element, words, parts)
                in_address = bool(address) and (address <= words or words <= address)
                yield _Candidate(element, words, part, _in_frame(element, content), in_address)

    first = next(candidates(body.iter("h1")), None)
    opens_content = first and first.element in _opening_headings(content)
    if (
        first
        and opens_content
        and first.part
        and declared.startswith(first.part)
        and not first.in_frame
    ):
        _prepare(first, parts)
        return Title(first.element, declared)
    headings = list(candidates(body.iter(*dom.HEADINGS)))
    best = _best_agreeing(headings)
    if best is None or best.element.tag != "h1" or not declared.startswith(best.part):
        named = (e for e in _NAMED_TITLES(body) if _looks_like_title(e, parts))
        order = {element: number for number, element in enumerate(body.iter())}
        headings = sorted([*headings, *candidates(named)], key=lambda c: order[c.element])
        best = _best_agreeing(headings)
    best = best or _main_heading(headings, declared)
    if best is None and not dom.has(body, "h1", "h2"):
        plain = islice(body.iter(*_LOOK_ALIKE_TAGS), 10 * _MAX_CANDIDATES)
        best = _best_agreeing(list(candidates(e for e in plain if _looks_like_title(e, parts))))
    if best is not None:
        _prepare(best, parts)
    return Title(best.element if best else None, _own_part(declared, headings, address))


def _opening_headings(content: list[Element]) -> list[Element | None]:
    """The first heading of each part, where a strategy found less than the whole page."""
    return [dom.first(part, *dom.HEADINGS) for part in content if part.tag != "body"]


def _parts(declared: str) -> Iterator[str]:
    """The whole title, each piece between its separators, and all before or after a separator."""
    pieces = _SEPARATOR.split(declared)
    yield from pieces[::2]
    for separator in range(1, len(pieces), 2):
        yield "".join(pieces[:separator])
        yield "".join(pieces[separator + 1 :])
    yield declared


def _words(text: str) -> frozenset[str]:
    """Without a chapter's number, which a heading may have where `<title>` has none."""
    return frozenset(_WORD.findall(_NUMBER.sub("", text).lower()))


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))


def _label(element: Element) -> str:
    return (element.text or "" if _has_subtitle(element) else dom.text(element))[: 2 * _MAX_TITLE]


def _has_subtitle(element: Element) -> bool:
    """Whether its own text is followed by a block, such as the groups that the page is in."""
    follows = (
        len(element) == 1 and element[0].tag in dom.BLOCKS and not (element[0].tail or "").strip()
    )
    return follows and element.tag not in dom.HEADINGS and bool((element.text or "").strip())


def _file_name(url: str) -> str:
    path = re.sub(r"(/index)?(\.\w{2,5})?/?$", "", unquote(urlsplit(url).path)[-_MAX_TITLE:])
    return path.rpartition("/")[2]


def _agreeing_part(
    element: Element, words: frozenset[str], parts: dict[str, frozenset[str]]
) -> str:
    def agreement(part: str) -> float:
        return 2 * len(words & parts[part]) / (len(words) + len(parts[part]))

    if agreement(closest := max(parts, key=agreement)) >= _AGREES:
        return closest
    spelling = _letters(_label(element))
    if glued := next((part for part in parts if _letters(part) == spelling), ""):
        return glued  # a style sheet draws what separates its words
    if element.tag not in dom.HEADINGS:
        return next((part for part, own in parts.items() if _is_most_of(words, own)), "")
    # A main heading may say more: `Class ArrayList<E>` for `ArrayList`.
    within = (part for part, own in parts.items() if own and own <= words)
    return next(within, "") if element.tag == "h1" else ""


def _is_shown(element: Element) -> bool:
    around = (element, *element.iterancestors())
    return not any(
        e.tag in ("template", "noscript", "dialog", "svg") or is_hidden(e) for e in around
    )


def _looks_like_title(element: Element, parts: dict[str, frozenset[str]]) -> bool:
    if element.tag not in _LOOK_ALIKE_TAGS or len(element) > 8:
        return False
    if dom.inside(element, "a", "li", "pre", "button", *dom.HEADINGS):
        return False
    if dom.has(element, *dom.HEADINGS):
        return False
    if dom.link_density(element) > 0.5 and not _has_subtitle(element):
        return False
    beside = (element.tail or "").strip() or not dom.is_first(element)
    in_sentence = element.tag not in dom.BLOCKS and beside
    words = _words(_label(element))
    if "title" in all_roles(element):  # it may leave out what `<title>` adds, such as "Source File"
        return not in_sentence and any(_is_most_of(words, part) for part in parts.values())
    return not in_sentence and words in parts.values()


def _is_most_of(words: frozenset[str], part: frozenset[str]) -> bool:
    return words == part or (words < part and len(words) > 1 and 2 * len(words) >= len(part))


def _in_frame(element: Element, content: list[Element]) -> bool:
    """Whether it stands where sites put their name: in a banner, a menu or a link home."""
    linked = dom.link_density(element) == 1 or dom.inside(element, "a")
    targets = (link.get("href") for link in (*element.iter("a"), *element.iterancestors("a")))
    if linked and any(target and _HOME.fullmatch(target) for target in targets):
        return True
    for outer in (element, *element.iterancestors()):
        if outer.tag == "body":
            break
        if outer in content or outer.tag in ("main", "article"):
            return False
        if (
            outer.tag in ("nav", "aside", "footer")
            or "brand" in all_roles(outer)
            or _is_menu(outer)
        ):
            return True
        if outer.tag == "header" or outer.get("role") == "banner":
            return not dom.inside(outer, "main", "article", "section")
    # Outside the content, and in no band of its own that opens it.
    return not any(dom.contains(part, element) for part in content) and element.tag != "h1"


def _is_menu(element: Element) -> bool:
    return "menu" in all_roles(element) and dom.link_density(element) > 0.7


def _best_agreeing(candidates: list[_Candidate]) -> _Candidate | None:
    best = None
    others: list[_Candidate] = []  # the headings so far that do not agree
    for later in (candidate for candidate in candidates if not candidate.in_frame):
        if not later.part:
            if best is not None and later.element.tag in dom.HEADINGS[:2]:
                break  # the sections have begun
            others.append(later)
        elif best is None:
            best = None if _is_in_text(later, others) else later
        elif _replaces(best, later):
            best = later
    return best


def _is_in_text(candidate: _Candidate, earlier: list[_Candidate]) -> bool:
    """A section may be named after the site, but it comes after other headings and their text."""
    if not earlier or (candidate.in_address and candidate.element.tag == "h1"):
        return False
    main = next((other for other in earlier if other.element.tag == "h1"), None)
    if main is not None and not candidate.in_address:
        return _between(main, candidate)[0] > 0
    return candidate.element.tag != "h1" and _between(earlier[0], candidate)[0] > 1


def _replaces(earlier: _Candidate, later: _Candidate) -> bool:
    """Of two that agree, the earlier may be the site's name, or a label above the heading."""
    sentences, links = _between(earlier, later)
    if earlier.part != later.part and earlier.in_address != later.in_address:
        return later.in_address and (sentences <= 1 or later.element.tag == "h1")
    if earlier.element.tag not in dom.HEADINGS and later.element.tag in dom.HEADINGS:
        return not sentences or later.element.tag == "h1"
    if earlier.element.tag == "h1" and earlier.part == later.part and later.element.tag != "h1":
        return False
    return links >= _FEWEST_MENU_LINKS and sentences <= 1 and later.element.tag in dom.HEADINGS


def _between(earlier: _Candidate, later: _Candidate) -> tuple[int, int]:
    """How many paragraphs of prose, and how many other links to other pages, stand between."""
    sentences = links = 0
    elements = earlier.element.getroottree().iter()
    next(element for element in elements if element is earlier.element)
    for element in elements:
        if element is later.element or sentences > 1:
            break
        if element.tag == "pre" or (element.tag == "p" and is_sentence(dom.text(element))):
            sentences += 1
        elif element.tag == "a" and not element.get("href", "#").startswith("#"):
            links += not dom.inside(element, "p", *dom.HEADINGS)
    return sentences, links


def _main_heading(candidates: list[_Candidate], declared: str) -> _Candidate | None:
    """Where nothing agrees: the only h1, since the first of several is just a section."""
    mains = [candidate for candidate in candidates if candidate.element.tag == "h1"]
    own = [main for main in mains if not main.in_frame]
    site_wide = any(other.in_frame and other.part == declared for other in candidates)
    if own and (len(own) == 1 or own[0].in_address or site_wide or not declared):
        return own[0]
    first = next((candidate for candidate in candidates if not candidate.in_frame), None)
    if first and not own:
        level = str(first.element.tag)
        outranks = all(
            str(c.element.tag) > level for c in candidates if c is not first and not c.in_frame
        )
        opens = len(candidates) < _MAX_CANDIDATES and not _has_text_before(first.element)
        if level in dom.HEADINGS and ((outranks and opens) or (level == "h2" and first.in_address)):
            return first
    # A header of the page's own, such as a title block, is no site's banner.
    banners = (main for main in mains if dom.link_density(main.element) < 1)
    return next(
        (
            main
            for main in banners
            if not dom.inside(main.element, "nav", "aside", "footer")
            and not any(map(_is_menu, main.element.iterancestors()))
            and ((main.part and declared.startswith(main.part)) or not (declared or own))
        ),
        None,
    )


def _has_text_before(heading: Element) -> bool:
    earlier = takewhile(
        lambda e: e is not heading, heading.getroottree().iter("p", "pre", *dom.HEADINGS)
    )
    return any(part.tag == "pre" or is_sentence(dom.text(part)) for part in earlier)


def _prepare(title: _Candidate, parts: dict[str, frozenset[str]]) -> None:
    """Leave the element with the title's words alone."""
    element = title.element
    if _has_subtitle(element):
        element.addnext(element[0])
    if (
        title.part
        and title.words != parts[title.part]
        and _letters(title.part) == _letters(_label(element))
    ):
        dom.become(element, str(element.tag), title.part, id=element.get("id", ""))
    text = dom.text(element)
    for link in element.iter("a"):
        if dom.text(link) == text and not link.get("href", "#").startswith("#"):
            del link.attrib["href"]
    _mark_badges(element, parts)


def _mark_badges(title: Element, parts: dict[str, frozenset[str]]) -> None:
    """What ends the heading in an element of its own, where `<title>` ends without it."""
    if not len(title) or (title[-1].tail or "").strip() or _words(_label(title)) in parts.values():
        return
    last = title[-1]
    rest = dom.text(title).removesuffix(dom.text(last))
    if last.tag in ("span", "sup", "small", "div") and rest and _words(rest) in parts.values():
        last.set("class", "badge")


def _own_part(declared: str, candidates: list[_Candidate], address: frozenset[str]) -> str:
    pieces = _SEPARATOR.split(declared)
    if len(pieces) == 1 or pieces[-2].endswith("("):
        return declared
    before_last, after_first = "".join(pieces[:-2]), "".join(pieces[2:])
    for site_name, own in ((pieces[-1], before_last), (pieces[0], after_first)):
        if address and address <= _words(site_name):
            continue
        if any(other.in_frame and other.part == site_name for other in candidates):
            return own
        if address and address == _words(own):
            return own
    return declared
