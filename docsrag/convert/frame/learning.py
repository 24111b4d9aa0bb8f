"""Learning a site's frame from a sample of its pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from docsrag.convert import dom
from docsrag.convert.about import read_about
from docsrag.convert.dom import Element
from docsrag.convert.frame.blocks import (
    Saying,
    checksum,
    is_date_line,
    is_instance,
    is_like_pager,
    names_of,
    prose_in,
    sentence_key,
)
from docsrag.convert.frame.model import FEWEST_PAGES, Block, Frame, Place
from docsrag.convert.frame.surroundings import Candidate, Surroundings
from docsrag.convert.options import ConvertOptions
from docsrag.convert.parsing import base_of, parse, prepared_body
from docsrag.convert.roles import is_declared_furniture
from docsrag.convert.titles.declared import SEPARATOR
from docsrag.convert.untrusted import redact
from docsrag.core.text import masked_words
from docsrag.core.urls import origin, page_key, resolve

_MOST_BLOCKS = 60
_MOST_LINKS_TO_NEIGHBOURS = 4
_EXAMPLE_LENGTH = 200
# What stands among the author's text on fewer pages than this is a note that some pages need.
_NEARLY_ALL = 0.8
# A sentence and then a few words with a number, such as the page's or a revision's.
_STAMPED = re.compile(r"\D{30,}[.。] ?[^.。]{1,30}")
_PAGE_ADDRESS = re.compile(r"(/[^/.]*|\.(x?html?|php|aspx?|jsp)|\.\d\w*)(\?.*)?$", re.I)

Item = TypeVar("Item", bound=Hashable)


@dataclass(eq=False)
class _Page:
    url: str
    base: str
    title: str
    body: Element
    prose: dict[Element, str]


@dataclass
class _Sighting:
    page: _Page
    candidate: Candidate
    saying: Saying


def learn_frame(sample: Iterable[tuple[str, str]], options: ConvertOptions) -> Frame | None:
    """`sample` has each page's URL and HTML. Nothing, if too few have text of their own."""
    # Copies of a page would make its text look like the frame.
    read = (_read(url, html, options) for url, html in sample)
    pages = list({tuple(page.prose.values()): page for page in read}.values())
    keys = {page: {part: sentence_key(text) for part, text in page.prose.items()} for page in pages}
    repeated = _on_several(by_part.values() for by_part in keys.values())
    exact = _on_several(page.prose.values() for page in pages)
    own = {page: _own_prose(page, keys[page], repeated, exact) for page in pages}
    pages = [page for page in pages if own[page]]
    if len(pages) < FEWEST_PAGES:
        return None
    named = (page.body.xpath(".//*[@class or @id]") for page in pages)
    names = _on_most(
        ([name for e in elements for name in names_of(e)] for elements in named), len(pages)
    )
    headings = _on_most(
        (map(dom.text, page.body.iter(*dom.HEADINGS)) for page in pages), len(pages)
    )
    around = {
        page: Surroundings(page.body, own[page], _title(page, own[page][0], headings), names)
        for page in pages
    }
    blocks = _blocks(around, repeated)
    return Frame(
        len(pages),
        names,
        tuple(
            replace(b, example=redact(b.example, options.redact)[:_EXAMPLE_LENGTH]) for b in blocks
        ),
        *_site_name([redact(page.title, options.redact) for page in pages]),
        repeated,
    )


def _read(url: str, html: str, options: ConvertOptions) -> _Page:
    tree = parse(html, options)
    base, title = base_of(tree, url), read_about(tree).title
    body = prepared_body(tree, options)
    prose = prose_in(body)
    in_order = {part: prose[part] for part in body.iter() if part in prose}
    return _Page(url, base, title, body, in_order)


def _on_several(by_page: Iterable[Iterable[Item]]) -> frozenset[Item]:
    return _on_most(by_page, 2)


def _on_most(by_page: Iterable[Iterable[Item]], pages: int) -> frozenset[Item]:
    counts = Counter(item for items in by_page for item in set(items))
    return frozenset(item for item, count in counts.items() if 2 * count > pages)


def _mostly(answers: Iterable[bool]) -> bool:
    counts = Counter(answers)
    return counts[True] > counts[False]


def _own_prose(
    page: _Page, keys: dict[Element, int], repeated: frozenset[int], exact: frozenset[str]
) -> list[Element]:
    """What no other page says. Where pages differ only in their numbers, those count."""
    unique = [p for p, text in page.prose.items() if text not in exact and not is_date_line(text)]
    unique = [part for part in unique if part is not page.body]
    own = [part for part in unique if keys[part] not in repeated] or unique
    while own and is_declared_furniture(own[-1]):
        own.pop()
    while own and is_declared_furniture(own[0]):
        own.pop(0)
    return own


def _title(page: _Page, first: Element, common: frozenset[str]) -> Element | None:
    """The main heading before the page's first sentence, of those that most pages lack."""
    found = []
    for element in page.body.iter():
        if element is first:
            break
        if element.tag in dom.HEADINGS and (text := dom.text(element)) and text not in common:
            found += [] if dom.inside(element, "nav", "aside") else [element]
    return min(found, key=lambda heading: str(heading.tag), default=None)


def _blocks(around: dict[_Page, Surroundings], repeated: frozenset[int]) -> list[Block]:
    authored_paths = {path for page in around.values() for path in page.authored_paths}
    by_place: dict[Place, dict[_Page, Candidate]] = defaultdict(dict)
    for page, surroundings in around.items():
        for candidate in surroundings.candidates(authored_paths):
            by_place[candidate.place].setdefault(page, candidate)
    blocks: list[Block] = []
    taken: set[Element] = set()
    for place, found in sorted(by_place.items(), key=lambda item: (len(item[0].path), item[0])):
        free = {p: c for p, c in found.items() if taken.isdisjoint(c.element.iterancestors())}
        if 2 * len(free) <= len(around) or len(blocks) == _MOST_BLOCKS:
            continue
        sightings = [_Sighting(p, c, Saying.of(c.element, p.title)) for p, c in free.items()]
        for block in _proposals(place, sightings, len(around)):
            seen = [
                s
                for s in sightings
                if (block.is_pager or not s.candidate.looks_authored)
                and is_instance(s.candidate.element, s.saying, block, repeated)
            ]
            is_in_text = not block.is_pager and not _mostly(s.candidate.is_apart for s in seen)
            if len(seen) > (_NEARLY_ALL if is_in_text else 0.5) * len(around):
                example = seen[-1].saying.text or "(a picture)"
                blocks.append(replace(block, pages=len(seen), example=example))
                taken.update(s.candidate.element for s in seen)
                break
    return blocks


def _proposals(place: Place, sightings: list[_Sighting], pages: int) -> list[Block]:
    """The block that these could be: a pager, or else one that is much the same on each page."""
    words = _on_most(([*s.saying.words, *s.saying.numbers] for s in sightings), pages)
    is_apart = _mostly(s.candidate.is_apart for s in sightings)
    numbers_vary = _mostly(
        s.candidate.numbers_may_vary or bool(_STAMPED.fullmatch(s.saying.text)) for s in sightings
    )
    block = Block(place, words, is_pager=False, numbers_vary=numbers_vary, pages=0, example="")
    bars = [s for s in sightings if is_like_pager(s.candidate.element, s.saying)]
    is_pager = 2 * len(bars) > pages and _turns_pages(bars, words, is_apart)
    return [replace(block, is_pager=True)] * is_pager + [block] * bool(words)


def _turns_pages(bars: list[_Sighting], words: frozenset[int], is_apart: bool) -> bool:
    """Whether its links lead to each page's neighbours, and are not an author's "See also"."""
    targets = {page_key(bar.page.url): _targets(bar) for bar in bars}
    usual = _on_most(targets.values(), len(bars))
    varying = {key: found.keys() - usual for key, found in targets.items()}
    if max(map(len, varying.values())) > _MOST_LINKS_TO_NEIGHBOURS or 2 * sum(
        map(bool, varying.values())
    ) <= len(bars):
        return False
    known = [
        (key, other) for key, others in varying.items() for other in others if other in varying
    ]
    mutual = sum(key in varying[other] for key, other in known)
    if 2 * mutual > len(known) and 2 * mutual > len(bars):
        return True
    # Or they have the same label on every page, as "Next" has in any language.
    labelled = [
        sum(_has_fixed_label(targets[key][other], words) for other in others)
        for key, others in varying.items()
    ]
    is_chain = 2 * len({other for _, other in known}) > len(bars)
    is_bare_link = is_chain and _mostly(not bar.saying.unlinked for bar in bars)
    return _mostly(count >= (1 if is_apart or is_bare_link else 2) for count in labelled)


def _targets(bar: _Sighting) -> dict[str, Element]:
    """Its links to other pages of the site, by their keys."""
    urls = {
        resolve(bar.page.base, link.get("href", "")).partition("#")[0]: link
        for link in bar.saying.links
    }
    home = origin(bar.page.url) + "/"
    pages = {
        page_key(u): link
        for u, link in urls.items()
        if u.startswith(home) and _PAGE_ADDRESS.search(u)
    }
    pages.pop(page_key(bar.page.url), None)
    return pages


def _has_fixed_label(link: Element, words: frozenset[int]) -> bool:
    """All of its text may be the label, or a part of its own, or what comes before a colon."""
    labels = [masked_words(piece.partition(":")[0]) for piece in map(str, link.itertext())]
    labels = [label for label in labels if label and label != ["#"]]
    return not labels or any(words.issuperset(map(checksum, label)) for label in labels)


def _site_name(titles: list[str]) -> tuple[str, str]:
    """The longest start and end that most titles share, each with its separator."""
    starts, ends = [], []
    for title in set(titles):
        separators = list(SEPARATOR.finditer(title))
        starts.append([title[: separator.end()] for separator in separators])
        ends.append([title[separator.start() :] for separator in separators])
    start, end = (
        max(
            sorted(_on_most(parts, max(len(parts) * 4 // 3, 2 * FEWEST_PAGES - 1))),
            key=len,
            default="",
        )
        for parts in (starts, ends)
    )
    return start, end
