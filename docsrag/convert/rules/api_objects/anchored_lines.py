"""API objects, options and settings that open with an anchored line, and have no heading."""

import re
from collections import Counter
from dataclasses import dataclass

from docsrag.convert import anchors, declarations, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.rules.api_objects import objects
from docsrag.convert.rules.api_objects.signatures import NAME
from docsrag.convert.writing.render import SCOPE

_LINES = ("p", "div", "summary", "pre")
_NO_LINE_IN = ("pre", "td", "th", "dt", "blockquote", "figure", *dom.HEADINGS)
# "Table 8.2. ", or a changelog's "[bug]"
_CAPTION = re.compile(r"[^\W\d_]{1,20}+\.?\s[A-Z]?[\d.-]{1,20}+[.:]?\s|\[")
_FEWEST_ALIKE = 3
_MAX_NAME = 80
_MAX_SIGNATURE_LINES = 12


@dataclass(frozen=True)
class _Line:
    element: Element
    head: Element  # the outermost element that holds nothing but the line
    anchor: str
    text: str
    is_marked: bool  # the line links to itself, or is otherwise plainly an object's

    @property
    def shape(self) -> tuple[object, ...]:
        return self.element.tag, self.element.get("class"), self.head.tag


def make_sections(content: Content) -> None:
    if content.authored:
        return
    found = _lines(content)
    alike = Counter(line.shape for line in found)
    in_runs = {line for line in found if alike[line.shape] >= _FEWEST_ALIKE}
    lines = [
        line
        for line in found
        if _is_certain(line) or (line in in_runs and not _is_entry_of_contents(content, line))
    ]
    heads = {line.head for line in lines}
    for line, body in [(line, _body(line.head, heads)) for line in lines]:
        loose_text, line.head.tail = line.head.tail, None
        section = objects.open_section(line.head)
        if line.element.tag == "pre":
            section.extend([objects.heading(content, line.text, line.anchor), line.element])
            line.element.tail = None
        else:
            objects.write_head(content, section, [line.element], line.anchor)
        section.append(dom.make("div", loose_text or ""))
        section[-1].extend(body)


def _lines(content: Content) -> list[_Line]:
    names: dict[Element, list[Element]] = {}
    for anchor in reversed(content.anchored()):
        if anchor.tag in ("dt", *dom.HEADINGS) or not anchors.name_of(anchor):
            continue
        if anchor.tag == "section" and "-" in anchors.name_of(anchor):
            continue  # a slug of words, which names no object
        holder = anchors.first_text_after(anchor)
        if holder is not None and (line := _line_around(holder)) is not None:
            names.setdefault(line, []).append(anchor)
    order = content.root.iter(*_LINES) if names else ()
    lines = (
        _read_fence(line, names[line][0])
        if line.tag == "pre"
        else _read(content, line, names[line])
        for line in order
        if line in names
    )
    return [line for line in lines if line]


def _line_around(holder: Element) -> Element | None:
    line = next((e for e in (holder, *holder.iterancestors()) if e.tag in dom.BLOCKS), None)
    if line is None or line.tag not in _LINES or line.getparent() is None:
        return None
    return line


def _read(content: Content, line: Element, elements: list[Element]) -> _Line | None:
    names = list(map(anchors.name_of, elements))
    text = dom.text(line)
    bold = dom.first(line, "b", "strong")
    is_bold = bold is not None and dom.text(bold) == text and not text.endswith(":")
    is_sentence = text.endswith((".", ":", "。")) and not text.endswith("...")
    permalink = line.get(anchors.PERMALINK, "")
    linked = [name for name in (permalink, *map(content.fragment, line.iter("a"))) if name in names]
    if len(line.findall("span[@class]")) > 1 and (permalink or not dom.has_own_text(line)):
        is_sentence = text.endswith(".") and is_sentence  # Python's declarations end in a colon
    if len(text) > declarations.MAX_LINE or (is_sentence and not is_bold) or _CAPTION.match(text):
        return None
    inner = line.iterdescendants(*(("p",) if permalink else dom.BLOCKS))
    if dom.inside(line, *_NO_LINE_IN) or any(map(dom.has_text, inner)):
        return None
    marked = anchors.first_text_after(line) is not line or "code" in roles_of(line)
    if not marked or dom.has(line, "verbatim"):
        return None
    named = [name for name in names if declarations.name_in(text, name)]
    anchor = next(iter(linked or named or names))
    if not is_bold and not ((linked or named or " " not in text) and _declares(line, text, anchor)):
        return None
    head = _head(line)
    return None if head is None else _Line(line, head, anchor, text, bool(linked))


def _read_fence(pre: Element, element: Element) -> _Line | None:
    """A signature that links to itself, opens a list's item, or has its anchor's name in it.

    `element` has the anchor. The line's `text` is the object's name.
    """
    code, name, anchor = pre.text or "", pre.get(NAME, ""), anchors.name_of(element)
    is_certain = bool(name)
    if not name and code.count("\n") < _MAX_SIGNATURE_LINES:
        in_item = any(outer.tag == "li" for outer in anchors.opened_by(pre))
        if in_item and code.rstrip().endswith((";", ")")):
            name, is_certain = declarations.called_in(code), True
        elif not pre.get("lang") and declarations.is_named_after(anchor, code):
            # An index's anchor that only stands before an example does not make it an object.
            is_own = element.get(anchors.PERMALINK) or dom.length(element) > dom.length(pre)
            is_certain = dom.contains(element, pre) and bool(is_own)
            if is_certain or (element.get(anchors.FROM_CODE) and code[0].isalpha()):
                name = declarations.name_in(code.partition("\n")[0], anchor)
    head = _head(pre) if name else None
    if head is None or dom.inside(head, *_NO_LINE_IN):
        return None
    return _Line(pre, head, pre.get("id") or anchor, name, is_certain)


def _head(line: Element) -> Element | None:
    """The outermost element that holds nothing but the line, if a section can begin there."""
    head = line
    for outer in anchors.opened_by(line):
        if outer.tag == "li" or dom.length(outer) > dom.length(line):
            break
        head = outer
    if any(outer.get(SCOPE) == "closed" for outer in head.iterancestors("div")):
        return None  # the line is within a tab
    item = next(head.iterancestors("li"), None)
    return head if item is None or item in anchors.opened_by(head) else None


def _declares(line: Element, text: str, anchor: str) -> bool:
    """The line is code or a name, and not a paragraph that happens to have an anchor."""
    plain = [piece for piece in (line.text, *(part.tail for part in line)) if piece]
    if any(map(declarations.has_plain_words, plain)):
        return "code" in roles_of(line)
    return len(text) <= _MAX_NAME or declarations.is_signature(text, anchor)


def _is_entry_of_contents(content: Content, line: _Line) -> bool:
    """The line is only a link to another page, and no text of its own follows."""
    links = (a for a in line.element.iter("a") if a.get("href") and not content.fragment(a))
    if not any(dom.text(link) == line.text for link in links):
        return False
    following = next(filter(dom.has_text, line.head.itersiblings()), None)
    return following is None or dom.link_density(following) > 0.8


def _is_certain(line: _Line) -> bool:
    """With few like it, it must link to itself, be code that its anchor names, or head code."""
    following = next(filter(dom.has_text, line.head.itersiblings()), None)
    if line.is_marked:
        return (
            following is not None
            or line.element.tag == "pre"
            or declarations.is_signature(line.text, line.anchor)
        )
    code = dom.first(line.element, "code")
    is_code = code is not None and dom.text(code) == line.text and " " in line.text
    if is_code and declarations.is_named_after(line.anchor, line.text):
        return declarations.is_signature(line.text, line.anchor)
    is_linked_name = " " not in line.text and dom.has(line.element, "a")
    return is_linked_name and following is not None and dom.has(following, "pre")


def _body(head: Element, heads: set[Element]) -> list[Element]:
    """What follows the line: all of the element that it opens, or up to the next of its like."""
    body: list[Element] = []
    for sibling in head.itersiblings():
        if sibling in heads:
            return _before_heading(body)
        body.append(sibling)
    return body if dom.is_first(head) else _before_heading(body)


def _before_heading(body: list[Element]) -> list[Element]:
    headed = (number for number, part in enumerate(body) if dom.has(part, *dom.HEADINGS))
    return body[: next(headed, len(body))]
