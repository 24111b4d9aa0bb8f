"""What CSS does to running text: it keeps words apart, strikes them out and sets readings above."""

import re
from collections.abc import Iterator

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element

_INLINE = ("span", "a", "b", "strong", "em", "i", "code", "small", "label", "abbr", "mark", "var")
_EMPHASIS = ("b", "strong", "em", "i", "var")
_LITERAL = ("pre", "code", "tt", "kbd", "samp", "verbatim")
_STRIKING_TAGS = ("s", "strike", "del")
_OWN_LINE = re.compile(r"display: ?(block|flex|list-item)\b")
_FLEX = re.compile(r"display: ?(inline-)?(flex|grid)\b")
# Word processors split words between spans with numbered classes, such as `c12`.
_MEANT_CLASS = re.compile(r"[A-Za-z]{3}")
_SENTENCE_START = re.compile(r"[A-Z][a-z]* [a-z]")
_LABEL = re.compile(r"[^\W\d_]{2}:$")


def separate_words(content: Content) -> None:
    """Put a space where the page has none, since a margin or a line break stood there."""
    for element in content.find("@style"):
        style = element.get("style", "")
        if element.tag == "span" and _OWN_LINE.search(style) and not dom.inside(element, *_LITERAL):
            element.addprevious(dom.make("br"))
            element.append(dom.make("br"))
        if _FLEX.search(style):
            _pad_children(element)
    for row in (*content.find("flex"), *content.tags("button")):
        _pad_children(row)
    for button in content.tags("button"):
        is_in_row = (following := button.getnext()) is not None and following.tag == "button"
        button.tail = button.tail or (", " if is_in_row else " ")
    for kind in content.find("classifier"):  # a parameter's type, which follows its name
        is_parted = (before := kind.getprevious()) is not None and dom.text(before) == ":"
        dom.set_text_before(kind, dom.text_before(kind) + (" " if is_parted else " : "))
    for badge in content.find("badge"):
        if badge.tag in _INLINE and not dom.inside(badge, *_LITERAL):
            dom.pad(badge)
    for separator in filter(_stands_between_words, content.find("separator")):
        separator.text = " "
    for element in [part for part in content.root.iter(*_INLINE) if part.tail is None]:
        following = element.getnext() if element.tail is None else None
        if following is None or following.tag not in _INLINE:
            continue
        is_alike = element.tag == following.tag and element.get("class") == following.get("class")
        if element.tag == following.tag == "code" or (is_alike and element.tag in _EMPHASIS):
            _join_run(element)
        elif _are_apart(element, following) or (
            _ends_in_code(element) and _begins_in_code(following)
        ):
            element.tail = " "
    for name in content.root.iter("b", "strong"):
        if _SENTENCE_START.match(name.tail or "") and dom.is_first(name) and dom.length(name) > 1:
            name.tail = f" {name.tail}"
    for part in content.root.iter("kbd", "sub"):
        following = part.getnext()
        is_key_before_key = not part.tail and following is not None and following.tag == "kbd"
        if is_key_before_key or (part.tag == "sub" and (part.tail or "")[:1].isdigit()):
            part.tail = " " + (part.tail or "")
    for link in content.root.iter("a"):
        labelled = (link.text or " ")[0].isupper() and _LABEL.search(dom.text_before(link)[-3:])
        if labelled and not dom.inside(link, *_LITERAL):
            dom.set_text_before(link, dom.text_before(link) + " ")


def _pad_children(row: Element) -> None:
    if row.tag not in _LITERAL and not dom.inside(row, *_LITERAL):
        for child in row[:-1]:
            child.tail = child.tail or " "


def _stands_between_words(separator: Element) -> bool:
    """The separator is empty, as a style sheet draws it."""
    if separator.text or len(separator) or separator.tag not in _INLINE:
        return False
    return not dom.is_first(separator) and not dom.inside(separator, *_LITERAL)


def _join_run(first: Element) -> None:
    """Markdown cannot put one code span, or one bold or italic run, right after another."""
    while first.tail is None and (other := first.getnext()) is not None and other.tag == first.tag:
        first.tail, other.tail = other.tail, None
        other.tag = "span"
        first.append(other)


def _begins_in_code(element: Element) -> bool:
    while element.tag != "code" and len(element) and not element.text:
        element = element[0]
    return element.tag == "code"


def _ends_in_code(element: Element) -> bool:
    while element.tag != "code" and len(element) and not element[-1].tail:
        element = element[-1]
    return element.tag == "code"


def _are_apart(left: Element, right: Element) -> bool:
    """Two words in elements that are styled differently, as a name and its type are."""
    names = left.get("class", ""), right.get("class", "")
    if (left.tag, names[0]) == (right.tag, names[1]) and left.tag != "a":
        return False
    before = dom.raw_text(left)
    if not (before[-1:].isalnum() or (before.endswith(":") and _LABEL.search(before[-3:]))):
        return False
    if not _MEANT_CLASS.search(" ".join(names)) and not left.tag == right.tag == "a":
        return False
    after = dom.raw_text(right)
    unspaced = before[-1:] >= "\u2e80" and after[:1] >= "\u2e80"
    if unspaced or not (after[:1].isalnum() or after[:1] in tuple("{\"'‘“")):
        return False
    # A first letter may be drawn larger, and code is exact.
    return len(before) > 1 and not dom.inside(left, *_LITERAL)


def mark_literals(content: Content) -> None:
    """Code that is a `span`, which a style sheet sets in a fixed width."""
    for span in content.find("literal"):
        if (
            span.tag == "span"
            and not dom.has(span, "code", "a")
            and not dom.inside(span, *_LITERAL)
        ):
            span.tag = "code"


def write_readings(content: Content) -> None:
    """A reading that is set above a word follows it, in brackets."""
    for ruby in content.tags("ruby"):
        reading = "".join(map(dom.text, ruby.iter("rt")))
        dom.drop_all(ruby.iter("rt"))
        content.remove_all(ruby.iter("rp"), "the brackets of a reading")
        if reading:
            ruby.append(dom.make("span", f"({reading})"))


def mark_struck(content: Content) -> None:
    """Each run of text that is struck out, by a tag, a style or a class, goes in a `del`."""
    for element in filter(content.holds, list(_struck(content))):
        if (pre := next(element.iterancestors("pre"), None)) is not None:
            _note_after(pre, element)
        elif (code := next(element.iterancestors(*_LITERAL), None)) is not None:
            _strike_in_code(code, element)
        elif dom.has(element, *dom.BLOCKS):
            _strike_blocks(element)
        elif element.tag not in _STRIKING_TAGS:
            _wrap(element)


def _struck(content: Content) -> Iterator[Element]:
    yield from content.tags(*_STRIKING_TAGS)
    yield from (element for element in content.find("struck") if element.tag not in _STRIKING_TAGS)
    yield from (e for e in content.find("@style") if "line-through" in e.get("style", ""))
    yield from filter(_is_removed_line, content.find("removed"))


def _is_removed_line(element: Element) -> bool:
    """A listing may show a change by colours alone, with no sign before its lines."""
    is_line = any("line" in name for name in dom.classes(element)) and dom.inside(element, "pre")
    return is_line and not dom.text(element).startswith(("-", "<"))


def _wrap(element: Element) -> None:
    element.addprevious(struck := dom.make("del"))
    struck.tail, element.tail = element.tail, None
    struck.append(element)


def _strike_blocks(element: Element) -> None:
    if element.tag == "pre":
        _note_after(element, element)
        return
    if element.tag in _STRIKING_TAGS:
        element.tag = "div"
    children = list(element)
    if (element.text or "").strip():
        element.insert(0, dom.make("del", element.text or ""))
        element.text = None
    for child in children:
        if (child.tail or "").strip():
            text, child.tail = child.tail or "", None
            child.addnext(dom.make("del", text))
        if dom.has(child, *dom.BLOCKS):
            _strike_blocks(child)
        elif dom.has_text(child):
            _wrap(child)


def _strike_in_code(code: Element, element: Element) -> None:
    """Markdown cannot strike a part of a code span, so the span is split around it."""
    if element.getparent() is not code or dom.text(code) == dom.text(element):
        _wrap(code)
        return
    rest = dom.make("code", element.tail or "")
    element.tail = None
    rest.extend(list(element.itersiblings()))
    rest.tail, code.tail = code.tail, None
    code.addnext(rest)
    code.addnext(dom.make("del", "", dom.make("code", dom.raw_text(element))))
    dom.drop(element)


def _note_after(pre: Element, element: Element) -> None:
    """Code stays exact, so a line after it says what in it is struck out."""
    if not dom.has_text(element):
        return
    note = pre.getnext()
    if note is None or note.get("data-struck") is None:
        pre.addnext(note := dom.make("p", "Struck out above:", **{"data-struck": ""}))
    note.append(dom.make("span", " ", dom.make("del", "", dom.make("code", dom.text(element)))))
