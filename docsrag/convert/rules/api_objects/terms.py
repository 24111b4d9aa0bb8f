"""Terms of a definition list that are API objects, options or settings, each as a section."""

import re
from dataclasses import dataclass, field

from docsrag.convert import anchors, declarations, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import SIGNATURE_PART
from docsrag.convert.rules.api_objects import objects

_LANGUAGES = {"py": "python", "c": "c", "cpp": "cpp", "js": "javascript"}
_NAME_PARTS = {"sig-prename", "sig-name", "descclassname", "descname"}
# A shorter list of options, or of other names with less text, is read whole in one chunk.
_FEWEST_OPTIONS = 6
_LONG_LIST = 1600
_SHORT_PARAMETER = 250


@dataclass
class _Definition:
    terms: list[Element] = field(default_factory=list)
    bodies: list[Element] = field(default_factory=list)


def join_continuations(content: Content) -> None:
    """Converted man pages go on with a definition, or indent it further, under an empty term."""
    for term in content.tags("dt"):
        if not dom.has_text(term) and not len(term) and not term.get("id"):
            dom.drop(term)
    for holder in content.tags("dl"):
        if holder.find("dt") is None and holder.find("div") is None:
            for part in (holder, *holder.iterchildren("dd")):
                part.tag = "div"


def make_sections(content: Content) -> None:
    for holder in dict.fromkeys(next(term.iterancestors()) for term in content.tags("dt")):
        entries = _entries(holder)
        for entry in entries:
            if _is_signature(entry.terms[0]):
                _write_signature(content, entry, holder)
        entries = [entry for entry in entries if entry.terms[0].getparent() is holder]
        named = [e for e in entries if _is_defined(content, e)]
        if named and _are_sections(content, holder, named):
            for entry, anchor in [(entry, _anchor(content, entry)) for entry in named]:
                _move_prose_to_body(entry)
                section = objects.open_section(entry.terms[0])
                objects.write_head(content, section, entry.terms, anchor)
                _add_bodies(section, entry)


def _entries(holder: Element) -> list[_Definition]:
    entries: list[_Definition] = []
    for part in holder:
        if part.tag == "dt":
            if not entries or entries[-1].bodies:
                entries.append(_Definition())
            entries[-1].terms.append(part)
        elif entries and (part.tag == "dd" or (entries[-1].bodies and dom.has_text(part))):
            # What follows a definition that was closed too early is the rest of it.
            entries[-1].bodies.append(part)
    return entries


def _is_defined(content: Content, entry: _Definition) -> bool:
    """The term has text to define it, or needs none, as an anchored declaration."""
    if not any(map(dom.has_text, entry.terms)):
        return False
    return bool(entry.bodies or (dom.has(entry.terms[0], "code") and _anchor(content, entry)))


def _are_sections(content: Content, holder: Element, entries: list[_Definition]) -> bool:
    if "glossary" in dom.classes(holder) and any(entry.terms[0].get("id") for entry in entries):
        return True
    if content.authored or dom.inside(holder, "td", "blockquote", "li"):
        return False
    names = [dom.text(entry.terms[0]) for entry in entries]
    if not any(re.search(r"[^\W\d]", name) and not name.startswith("[") for name in names):
        return False  # notes or citations
    if _lists_parameters(holder) and dom.length(holder) < _SHORT_PARAMETER * len(entries):
        return False
    anchored = [entry for entry in entries if _anchor(content, entry)]
    in_object = any(outer.get(objects.OBJECT) for outer in holder.iterancestors("div"))
    long = dom.length(holder) > _LONG_LIST
    if 2 * len(anchored) >= len(entries) and not all(name.endswith(":") for name in names):
        return long or not in_object or any(map(declarations.is_signature, names))
    if any(anchors.within(term) for body in holder.iterchildren("dd") for term in body.iter("dt")):
        return not in_object  # the term groups other objects
    if len(entries) < _FEWEST_OPTIONS or dom.inside(holder, "dd"):
        return False
    options = sum(name.startswith("-") for name in names)
    code = sum(_is_code(entry.terms[0], name) for entry, name in zip(entries, names, strict=True))
    return 2 * options > len(entries) or (long and not in_object and 2 * code > len(entries))


def _lists_parameters(holder: Element) -> bool:
    """Whether the heading right above the list is an object's "Parameters"."""
    for inner in (holder, *anchors.opened_by(holder)):
        if (above := inner.getprevious()) is not None and above.tag in dom.HEADINGS:
            return bool(SIGNATURE_PART.fullmatch(dom.text(above)))
    return False


def _is_code(term: Element, name: str) -> bool:
    first_word = re.split(r"[ =(<\[,]", name)[0]
    if name.endswith(":") or dom.link_density(term) > 0.9:
        return False
    marked = dom.first(term, "code", "tt", "samp")
    if marked is not None and name.startswith(dom.text(marked)):
        return True
    return declarations.is_code_name(first_word)


def _anchor(content: Content, entry: _Definition) -> str:
    own = [name for term in entry.terms for name in anchors.within(term)]
    own += [
        n
        for n in anchors.just_before(entry.terms[0])
        if n in content.ids and content.ids[n].tag == "a"
    ]
    holder = next(entry.terms[0].iterancestors())
    if holder.tag == "div" and holder.get("id") and len(holder) == len(entry.terms + entry.bodies):
        own.append(holder.get("id", ""))
    linked = (content.fragment(link) for term in entry.terms for link in term.iter("a"))
    return next((name for name in linked if name in own), own[0] if own else "")


def _move_prose_to_body(entry: _Definition) -> None:
    """A term may hold its own description, after its name."""
    for term in filter(dom.has_own_text, entry.terms):
        for box in [box for box in term.iterchildren("div") if dom.has(box, "p")]:
            dom.drop(box)
            entry.bodies.append(box)


def _add_bodies(section: Element, entry: _Definition) -> None:
    for body in entry.bodies:
        if body.tag == "dd":
            body.tag = "div"
        section.append(body)


def _is_signature(term: Element) -> bool:
    """Sphinx marks the parts of a signature, which tell its qualified name and its language."""
    if "sig" in dom.classes(term) or "signature" in dom.classes(term):
        return True
    named = any(_NAME_PARTS.intersection(dom.classes(part)) for part in term)
    in_code = term.get("id") and len(term) == 1 and term[0].tag == "code"
    return named or bool(in_code and declarations.is_plain_call(dom.text(term)))


def _write_signature(content: Content, entry: _Definition, holder: Element) -> None:
    section = objects.open_section(entry.terms[0])
    if (anchored := next((term for term in entry.terms if term.get("id")), None)) is not None:
        section.append(objects.heading(content, _name(anchored), anchored.get("id", "")))
    domain = next((_LANGUAGES[c] for c in dom.classes(holder) if c in _LANGUAGES), "")
    section.append(dom.make("pre", "\n".join(map(_signature, entry.terms)), lang=domain))
    dom.drop_all(entry.terms)
    _add_bodies(section, entry)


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
    for line_break in term.iter("br"):
        line_break.text = " "
    return dom.text(term).replace(" → ", " -> ")
