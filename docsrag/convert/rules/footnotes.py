"""Footnotes as `[^1]` in the text and `[^1]: ...` where the page has them."""

import re

from lxml import etree

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.html.parsing import parse
from docsrag.convert.options import ConvertOptions
from docsrag.convert.roles import roles_of
from docsrag.convert.sentences import is_sentence, word_count

_WAY_BACK = "a footnote's link back"
_NOTE_ATTRIBUTES = ("data-bs-content", "data-content", "data-tippy-content", "data-note", "title")


def from_attributes(content: Content) -> None:
    """A note that a script shows from an attribute follows the paragraph that has its mark."""
    last_notes: dict[Element, Element] = {}
    for number, mark in enumerate(filter(content.holds, _marks_with_notes(content)), 1):
        markup = next(filter(None, map(mark.get, _NOTE_ATTRIBUTES)), "")
        has_note = content.fragment(mark) in content.ids
        if has_note or mark.tag in dom.BLOCKS or dom.inside(mark, "pre", *dom.HEADINGS):
            continue
        note = parse(markup, ConvertOptions()).findall("body")[0]
        etree.strip_elements(note, "script", "style", with_tail=False)
        raised = dom.has(mark, "sup") or dom.inside(mark, "sup") or "noteref" in roles_of(mark)
        if not (is_sentence(dom.text(note)) or (raised and word_count(dom.text(note)) > 2)):
            continue
        name = re.sub(r"\W", "", dom.text(mark)) if raised else ""
        if raised and len(name) <= 3:
            dom.become(mark, "verbatim", f"[^{name or f'n{number}'}]")
        else:
            mark.append(dom.make("verbatim", f"[^n{number}]"))
            name = ""
        block = dom.block_around(mark)
        if block.tag == "p":
            last_notes.get(block, block).addnext(note)
        else:
            block.append(note)
        last_notes[block] = note
        content.account.note([dom.spaced_text(note)])
        _write_note(content, note, name or f"n{number}")


def _marks_with_notes(content: Content) -> list[Element]:
    raised = (
        part for mark in content.root.iter("sup") for part in mark.iter() if part.get("title")
    )
    return [*content.find(*(f"@{name}" for name in _NOTE_ATTRIBUTES[:-1])), *raised]


def write_marks(content: Content) -> None:
    notes: dict[Element, str] = {}
    for link in [link for link in content.root.iter("a") if _is_reference(link)]:
        name = re.sub(r"\W", "", dom.text(link))
        note = content.ids.get(content.fragment(link))
        if note is not None and note.tag == "a":  # the note's own number, which links back
            note = next(note.iterancestors(*dom.BLOCKS), None)
        if not name or len(name) > 20 or note is None or not content.holds(note):
            continue
        if (
            dom.has(note, "h1", "h2")
            or dom.contains(note, link)
            or notes.keys() & link.iterancestors()
        ):
            continue
        notes.setdefault(note, name)
        parent = next(link.iterancestors())
        mark = parent if parent.tag == "sup" and dom.text(parent) == dom.text(link) else link
        dom.become(mark, "verbatim", f"[^{name}]")
    for note, name in notes.items():
        if content.holds(note):
            _write_note(content, note, name)


def _is_reference(link: Element) -> bool:
    href = link.get("href", "")
    if "#" not in href:
        return False
    if link.get("role") == "doc-noteref" or link.get("data-footnote-ref") is not None:
        return True
    roles = roles_of(link)
    raised = next(link.iterancestors()).tag == "sup" or (len(link) == 1 and link[0].tag == "sup")
    if not raised and "noteref" not in roles:
        return False
    names = href.partition("#")[2] + next(link.iterancestors()).get("class", "")
    back = "backref" in roles or re.match("(user-content-)?fn-?ref", names)
    return not back and ("noteref" in roles or bool(re.search("fn|note|ftn|foot", names)))


def _write_note(content: Content, note: Element, name: str) -> None:
    if note.tag == "dt" and (body := note.getnext()) is not None:
        content.remove(note, _WAY_BACK)
        note = body
    for part in list(note.iterdescendants("a", "span", "sup")):
        back = "backref" in roles_of(part) or part.get("role") == "doc-backlink"
        number = dom.is_first(part) and re.sub(r"\W", "", dom.text(part)) == name
        if back or number or (part.tag == "a" and dom.text(part).startswith(("↩", "↑"))):
            content.remove(part, _WAY_BACK)
    holder = next(note.iterancestors())
    if holder.tag in ("ol", "ul", "dl", "aside") and note.tag != "body":
        holder.tag = "div"
        holder.attrib.clear()

    for outer in (note, *anchors.opened_by(note)):
        if (rule := outer.getprevious()) is not None and rule.tag == "hr":
            dom.drop(rule)
    note.tag = "div"
    note.attrib.clear()
    first = note[0] if len(note) and note[0].tag == "p" and dom.is_first(note[0]) else note
    dom.prepend(first, dom.make("verbatim", f"[^{name}]: "))
