"""A signature as a fence, where the site lays it out as a heading or a line of spans."""

import re
from collections import Counter

from docsrag.convert import anchors, declarations, dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.writing.render import BADGE

# Marks a `pre` that is a signature, which a table must not turn into a code span.
SIGNATURE = "data-docsrag-signature"
# On such a `pre`, the name of the object that it declares.
NAME = "data-docsrag-name"
_MARKS = {"(", ")", "{", "}", ";", "()", ");", "();", "=", "<", ">", "::", "->", "=>"}
PUNCTUATION = {spaced for mark in _MARKS for spaced in (mark, f"{mark} ", f" {mark} ")}

_SPACE_BETWEEN_CELLS = re.compile(r"(?<=\() +|(?<=\S) +(?=[ ,)])|(?<=\w) +(?=\()")
_SHORT_NOTE = 40


def from_platform(content: Content) -> None:
    for signature in filter(content.holds, dom.select(content.root, content.platform.signatures)):
        fence(signature)


def fence(signature: Element) -> None:
    """A signature's badges, such as "inline", follow the fence."""
    badges = [part for part in signature.iter("span") if "badge" in roles_of(part)]
    signature.addnext(dom.make("p", "", *badges))
    for cell in signature.iter("td"):
        cell.tag, cell.tail = "span", " "
    code = _SPACE_BETWEEN_CELLS.sub("", declarations.code_of(signature))
    # The rows after an open bracket are its parameters.
    head, bracket, rest = code.partition("(")
    code = head + bracket + re.sub(r"\n *(?!\))", "\n    ", rest)
    dom.become(signature, "pre", code, **{SIGNATURE: "true"})


def from_headings(content: Content) -> None:
    """`pub fn len(&self) -> usize` is the heading `len`, above a fence."""
    for heading in () if content.authored else content.tags(*dom.HEADINGS):
        coded = bool(roles_of(heading) & {"code", "signature"})
        typed = any("token" in roles_of(part) for part in heading.iter("span"))
        called = "(" in heading.get("id", "") and dom.text(heading).endswith(")")
        if heading is content.title or not (coded or typed or called):
            continue
        for link in heading.iter("a"):
            link.attrib.pop("href", None)
        badges = [part for part in heading.iter() if part.get(BADGE)]
        if badges and declarations.is_signature(dom.text(heading)):
            heading.addnext(dom.make("p", "", *badges))
        text = dom.text(heading)
        name = declarations.called_in(text)
        if not name or not declarations.is_signature(text) or dom.inside(heading, "td"):
            continue
        if not text.startswith(name):
            anchor = heading.get("id", "")
            if (
                anchor
                and not anchor.startswith(name)
                and declarations.name_in(text, anchor) != name
            ):
                continue
            heading.addnext(dom.make("pre", declarations.code_of(heading), **{SIGNATURE: "true"}))
            dom.become(heading, str(heading.tag), name, id=heading.get("id", ""))
        elif not declarations.is_plain_call(text):
            heading.addnext(dom.make("pre", text))
            content.account.note([text])


def from_lines(content: Content) -> None:
    """A block that is one line of highlighted tokens."""
    if content.authored:
        return
    marks = (span for span in content.root.iter("span") if span.text in PUNCTUATION)
    punctuated = Counter(_line_of(mark) for mark in marks if mark.get("class"))
    named = (line for line in content.find("code", "monospace", "signature") if len(line))
    for span in content.find("signature"):
        if span.tag == "span" and dom.text(line := dom.block_around(span)) == dom.text(span):
            punctuated[line] += 2 * declarations.is_signature(dom.text(span))
    for line in dict.fromkeys([*(line for line, count in punctuated.items() if count > 1), *named]):
        if line.tag in ("div", "p") and _is_code_line(line, punctuated[line]) and _has_room(line):
            for link in list(line.iter("a")):
                if dom.text(link) == "#":
                    dom.drop(link)
            dom.become(line, "pre", declarations.code_of(line), **{SIGNATURE: "true"})


def _line_of(token: Element) -> Element:
    line = dom.block_around(token)
    in_span = line.tag == "p" and next(line.iterancestors()).tag == "span"
    return dom.block_around(line) if in_span else line


def _is_code_line(line: Element, punctuation: int) -> bool:
    if dom.has(line, "pre", "img", "code", "verbatim") or "title" in roles_of(line):
        return False
    # A wiki breaks highlighted code into paragraphs at its blank lines.
    wrapped = len(line) == 1 and line[0].tag == "span" and not dom.has_own_text(line)
    blocks = {block.tag for block in line.iterdescendants(*dom.BLOCKS)}
    if blocks - ({"p"} if wrapped else set()) or anchors.within(line):
        return False
    text = dom.text(line)
    own = (piece for piece in (line.text, *(part.tail for part in line)) if piece)
    if text.endswith((".", ":", "。")) or any(map(declarations.has_plain_words, own)):
        return False
    tokens = any("token" in roles_of(part) for part in line.iter("span"))
    return punctuation > 1 or tokens or declarations.is_signature(text)


def _has_room(line: Element) -> bool:
    """In a table, it stays in its cell, unless the rest of its row is only a short note."""
    row = next(line.iterancestors("tr"), None)
    if row is None:
        return True
    alone = len(grid.cells(row)) == 1
    return alone or (dom.is_first(line) and dom.length(row) - dom.length(line) < _SHORT_NOTE)
