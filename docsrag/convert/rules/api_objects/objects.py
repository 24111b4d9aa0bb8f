"""An API object, option or setting as a section: its name, its signature in a fence, its text."""

from docsrag.convert import declarations, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.writing.render import SCOPE

# Marks the element that holds one object. Its heading gets its level once all are known.
OBJECT = "data-docsrag-object"
DOCSTRING = "data-docsrag-docstring"  # on an object that was made from code
_MARKS = ("#", "¶", "§", "🔗")
_MAX_HEADING = 120
_SHORT_CALL = 40


def open_section(before: Element) -> Element:
    section = dom.make("div", **{SCOPE: "nested", OBJECT: "true"})
    before.addprevious(section)
    return section


def heading(content: Content, name: str, anchor: str) -> Element:
    content.account.note([name])  # or it would make up for a lost signature
    return dom.make("h6", name, id=anchor)


def write_head(content: Content, section: Element, lines: list[Element], anchor: str) -> None:
    """Turn the lines that declare an object into the section's heading and signature."""
    names = [dom.text(link) for line in lines for link in links_to(content, line, anchor)]
    for line in lines:
        _drop_marks(content, line)
    texts = list(filter(None, map(dom.text, lines))) or [anchor]
    whole = ", ".join(dict.fromkeys(texts))
    name = next((name for name in names if name and name not in _MARKS), "")
    name = name or declarations.name_in(texts[0], anchor) or declarations.called_in(texts[0])
    if any(dom.has(line, "pre") for line in lines):
        section.append(heading(content, name or _shortened(texts[0]), anchor))
        for line in lines:
            line.tag = "div"
            section.append(dom.make("div", "", line))
    elif anchor and name and _needs_fence(lines[0], whole, anchor):
        code = "\n".join(map(declarations.code_of, lines))
        section.extend([heading(content, name, anchor), dom.make("pre", code)])
        dom.drop_all(lines)
    elif len(whole) > _MAX_HEADING:
        section.append(heading(content, name or _shortened(texts[0]), anchor))
        section.extend(map(dom.label, lines))
    else:
        section.append(_heading_of(lines, anchor))


def _needs_fence(line: Element, whole: str, anchor: str) -> bool:
    """A short call such as `abs(X)` is a heading as it stands."""
    if len(whole) <= _SHORT_CALL and declarations.is_plain_call(whole):
        return False
    text = dom.text(line)
    return ("code" in roles_of(line) and " " in text) or declarations.is_signature(text, anchor)


def links_to(content: Content, line: Element, anchor: str) -> list[Element]:
    """The line's links to its own anchor, and the anchor itself where it has words."""
    links = line.iter("a")
    return [
        a for a in links if anchor and anchor in (content.fragment(a), a.get("id"), a.get("name"))
    ]


def _drop_marks(content: Content, line: Element) -> None:
    for link in list(line.iter("a")):
        if content.fragment(link) and dom.text(link) in _MARKS:
            dom.drop(link)


def _heading_of(lines: list[Element], anchor: str) -> Element:
    """The lines as they are written, code spans included, without links or bold."""
    made = dom.make("h6", id=anchor)
    worded = [line for line in lines if dom.has_text(line)]
    dom.drop_all(lines)
    for line in worded:
        for part in line.iter(*dom.BLOCKS, "a", "b", "strong", "br"):
            if part is not line and (part.tag in dom.BLOCKS or part.tag == "br"):
                dom.pad(part)
            part.tag = "span"
        _strip_end(line)
        line.tail = "" if line is worded[-1] else ", "
        made.append(line)
    return made


def _strip_end(element: Element) -> None:
    """Take the space off its end, where a comma is to follow."""
    while len(element) and not (element[-1].tail or "").strip():
        element[-1].tail = None
        if dom.has_text(element[-1]):
            element = element[-1]
        else:
            element.remove(element[-1])
    if len(element):
        element[-1].tail = (element[-1].tail or "").rstrip()
    else:
        element.text = (element.text or "").rstrip()


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_HEADING else text[:_MAX_HEADING].rpartition(" ")[0] + " …"
