"""Each API object as a section: its qualified name, its signature in a fence, its description."""

import re

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.render import SCOPE

_LANGUAGES = {"py": "python", "c": "c", "cpp": "cpp", "js": "javascript"}
_NAME_PARTS = {"sig-prename", "sig-name", "descclassname", "descname"}


def make_sections(content: Content) -> None:
    # Objects nest, and come out one level below the heading or the object that they follow.
    level = 1
    levels: dict[Element, int] = {}
    for element in content.tags(*dom.HEADINGS, "dt"):
        outer = next((levels[a] for a in element.iterancestors("div") if a in levels), None)
        if element.tag != "dt":
            level = int(str(element.tag)[1]) if outer is None else level
        elif _is_signature(element) or _is_glossary_term(element):
            depth = min((outer or level) + 1, 6)
            levels[_make_section(element, depth)] = depth


def _is_signature(term: Element) -> bool:
    if "sig" in dom.classes(term) or "signature" in dom.classes(term):
        return True
    named = any(_NAME_PARTS.intersection(dom.classes(part)) for part in term)
    called = term.get("id") and len(term) == 1 and term[0].tag == "code" and "(" in dom.text(term)
    return bool(named or called)


def _is_glossary_term(term: Element) -> bool:
    return bool(term.get("id")) and "glossary" in dom.classes(next(term.iterancestors()))


def _make_section(first: Element, level: int) -> Element:
    terms = [first]
    bodies: list[Element] = []
    for sibling in first.itersiblings():
        if sibling.tag == "dt" and not bodies:
            terms.append(sibling)
        elif sibling.tag == "dd":
            bodies.append(sibling)
        else:
            break
    holder = next(first.iterancestors())
    section = dom.make("div", **{SCOPE: "nested"})
    first.addprevious(section)
    anchored = next((term for term in terms if term.get("id")), None)
    if not _is_signature(first):
        section.append(
            dom.make(f"h{level}", ", ".join(map(dom.text, terms)), id=first.get("id", ""))
        )
    else:
        if anchored is not None:
            section.append(dom.make(f"h{level}", _name(anchored), id=anchored.get("id", "")))
        domain = next((_LANGUAGES[c] for c in dom.classes(holder) if c in _LANGUAGES), "")
        section.append(dom.make("pre", "\n".join(map(_signature, terms)), lang=domain))
    dom.drop_all(terms)
    for body in bodies:
        body.tag = "div"
        section.append(body)
    return section


def _name(term: Element) -> str:
    anchor = term.get("id", "")
    parts = [part for part in term if _NAME_PARTS.intersection(dom.classes(part))]
    own = next((dom.text(p) for p in parts if {"sig-name", "descname"} & set(dom.classes(p))), "")
    if own and anchor.endswith(f".{own}") and re.fullmatch(r"[\w.$]+", anchor):
        return anchor.removeprefix("c.")
    if own and re.search("option|envvar", anchor):
        return own
    return "".join(map(dom.text, parts)) or dom.text(term).partition("(")[0].strip() or anchor


def _signature(term: Element) -> str:
    for link in list(term.iter("a")):
        if dom.text(link).strip("[]") in ("source", "src"):
            dom.drop(link)
    for line_break in term.iter("br"):
        line_break.text = " "
    return dom.text(term).replace(" → ", " -> ")
