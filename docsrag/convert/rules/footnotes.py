"""Footnotes as `[^1]` in the text and `[^1]: ...` where the page has them."""

import re
from urllib.parse import unquote

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of


def write_marks(content: Content) -> None:
    notes: dict[Element, str] = {}
    marks = set()
    for link in content.root.iterfind(".//a[@href]"):
        href = link.get("href", "")
        if not href.startswith("#") or not _is_reference(link, href):
            continue
        name = re.sub(r"\W", "", dom.text(link))
        note = content.ids.get(unquote(href[1:]))
        if name and len(name) < 20 and note is not None and not dom.contains(note, link):
            notes.setdefault(note, name)
            marks.add((link, name))
    for link, name in marks:
        parent = next(link.iterancestors())
        mark = parent if parent.tag == "sup" and dom.text(parent) == dom.text(link) else link
        dom.become(mark, "verbatim", f"[^{name}]")
    for note, name in notes.items():
        if content.holds(note):
            _write_note(note, name)


def _is_reference(link: Element, href: str) -> bool:
    if "backref" in roles_of(link) or re.match("#(user-content-)?fnref", href):
        return False
    parent = next(link.iterancestors())
    if link.get("role") == "doc-noteref" or link.get("data-footnote-ref") is not None:
        return True
    return "noteref" in roles_of(link) or (
        (parent.tag == "sup" or dom.has(link, "sup"))
        and bool(re.search("fn|note|ftn", href + parent.get("class", "")))
    )


def _write_note(note: Element, name: str) -> None:
    if note.tag == "dt" and (body := note.getnext()) is not None:
        dom.become(note, "span")
        note = body
    for part in list(note.iterdescendants("a", "span", "sup")):
        back = "backref" in roles_of(part) or part.get("role") == "doc-backlink"
        number = dom.is_first(part) and re.sub(r"\W", "", dom.text(part)) == name
        if back or number or (part.tag == "a" and dom.text(part).startswith(("↩", "↑"))):
            dom.drop(part)
    holder = next(note.iterancestors())
    if holder.tag in ("ol", "ul", "dl", "aside"):
        holder.tag = "div"
        holder.attrib.clear()
        dom.drop_all(
            rule for rule in holder.itersiblings("hr", preceding=True) if dom.is_first(rule)
        )
    note.tag = "div"
    note.attrib.clear()
    first = note[0] if len(note) and note[0].tag == "p" and dom.is_first(note[0]) else note
    dom.prepend(first, dom.make("verbatim", f"[^{name}]: "))
