"""Links that are controls, such as the "source" and "Run" beside every heading or example."""

import re
from collections import defaultdict
from itertools import chain

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import LINK_CONTROL
from docsrag.convert.roles import roles_of

_MAX_LABEL = 30
_FEWEST_REPEATS = 3
_SEPARATORS = " \t\n\xa0·|•"
_ITEMS = ("pre", *dom.HEADINGS)


def drop_controls(content: Content) -> None:
    if content.authored:
        return
    by_label: dict[str, list[Element]] = defaultdict(list)
    for link in content.root.iter("a"):
        if len(link) and link[0].tag == "code":
            continue  # a name
        ends_line = not (link.tail or "").strip(_SEPARATORS + "])")
        if (ends_line or _runs_script(link)) and (link.get("href") or link.get("onclick")):
            label = dom.text(link)
            if len(label) <= _MAX_LABEL:
                by_label[label].append(link)
    found = [_controls_among(content, label, links) for label, links in by_label.items()]
    for link in chain(chain.from_iterable(found), _toggles_in_code(content)):
        _drop_with_separators(content, link)


def _controls_among(content: Content, label: str, links: list[Element]) -> list[Element]:
    if not label:
        return list(filter(_is_arrow_up, links))
    if LINK_CONTROL.fullmatch(label):
        return _known_controls(content, label, links)
    if not re.search(r"\w", label):  # a fold's mark
        return [link for link in links if _runs_script(link) and _stands_apart(content, link)]
    return _repeated_controls(content, label, links) if len(links) >= _FEWEST_REPEATS else []


def _known_controls(content: Content, label: str, links: list[Element]) -> list[Element]:
    apart = [a for a in links if _stands_apart(content, a) and not _is_name(content, a, label)]
    repeats = len(apart) >= _FEWEST_REPEATS

    def is_control(link: Element) -> bool:
        if dom.block_around(link).tag != "p" or _runs_script(link):
            return True
        # An author writes paragraphs, so one of those needs two signs more.
        return sum((repeats, _has_own_class(link), _is_beside_item(link))) >= 2

    return list(filter(is_control, apart))


def _repeated_controls(content: Content, label: str, links: list[Element]) -> list[Element]:
    """In any language. A name that comes again leads to one place, or to places named after it."""
    targets = {link.get("href", "") for link in links}
    varied = [t for t in targets if not t.startswith("#") and label.lower() not in t.lower()]
    if len(varied) < max(_FEWEST_REPEATS, 0.7 * len(links)):
        return []
    apart = (a for a in links if _stands_apart(content, a) and not dom.inside(a, "td"))
    return list(filter(_is_beside_item, apart))


def _toggles_in_code(content: Content) -> list[Element]:
    """A link at the start of a line, in code that has a popup for it to open."""
    blocks = {pre for popup in content.find("popup") for pre in popup.iterancestors("pre")}
    links = (link for pre in blocks for link in pre.iterchildren("a") if _runs_script(link))
    return [
        link for link in links if dom.text_before(link)[-1:] in ("", "\n") and link.get("class")
    ]


def _is_name(content: Content, link: Element, label: str) -> bool:
    """A command, a function or a setting may be called `source` or `run` too."""
    href = link.get("href", "")
    if "top" in label.lower() or href.startswith("javascript:"):
        return False
    if href.startswith("#") and href != "#":
        return True
    target = content.url if href == "#" else href
    return bool(re.search(rf"\b{re.escape(label)}(\.html?|/)?$", target[-100:], re.I))


def _runs_script(link: Element) -> bool:
    href = link.get("href", "#").strip()
    return href == "#" or href.startswith("javascript:")


def _is_arrow_up(link: Element) -> bool:
    picture = dom.first(link, "img")
    leads_up = picture is not None and LINK_CONTROL.fullmatch(picture.get("alt", ""))
    return bool(leads_up) and link.get("href", "").startswith("#")


def _stands_apart(content: Content, link: Element) -> bool:
    """It is no part of code or of a sentence, nor an item of an author's list."""
    if dom.has(link, "code") or dom.inside(link, "pre", "code"):
        return False
    block = dom.block_around(link)
    if block.tag in dom.HEADINGS:
        leads_up = link.get("href", "").startswith("#top") and "top" in dom.text(link).lower()
        return (link.get("class") is not None or leads_up) and dom.text(block) != dom.text(link)
    if "control" in roles_of(link):
        return True
    if block in content.sentences and dom.text(block).endswith((".", "。", ":")):
        return False
    listed = block.tag in ("li", "td", "dd") or next(block.iterancestors(), block).tag == "li"
    return not listed or (_has_own_class(link) and dom.text(block) != dom.text(link))


def _has_own_class(link: Element) -> bool:
    """Authors give their links no class, apart from those that a generator gives to all."""
    return any(not re.search("reference|internal|external", name) for name in dom.classes(link))


def _is_beside_item(link: Element) -> bool:
    """It ends the line of a heading or a signature, or stands next to one or to an example."""
    block = dom.block_around(link)
    if block.tag in dom.HEADINGS:
        return True
    if dom.text(block) == dom.text(link):
        if block.tag == "p" and block.get("class") is None:
            return False
        outer = block
    elif dom.has(block, *_ITEMS):
        outer = next(part for part in (link, *link.iterancestors()) if part.getparent() is block)
    else:
        return link.get("class") is not None and any(part.get("id") for part in block.iter())
    beside = (outer.getprevious(), outer.getnext())
    return any(other is not None and dom.has(other, *_ITEMS) for other in beside)


def _drop_with_separators(content: Content, link: Element) -> None:
    if not dom.inside(link, "pre"):
        before = dom.text_before(link)
        after = link.tail or ""
        if before.endswith(("[", "(")) and after.startswith(("]", ")")):
            before, after = before[:-1], after[1:]
        link.tail = after if after.strip(_SEPARATORS) else " "
        dom.set_text_before(link, before.rstrip(_SEPARATORS) + " ")
    content.remove(link, "a control")
