"""Code blocks as a `pre` that holds exactly the author's characters."""

import re
from itertools import islice, takewhile

from lxml import etree

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.sentences import word_count

_UNSELECTABLE = re.compile(r"user-select:\s*none")
_NUMBERS = re.compile(r"[\d\s.:|]*")
_DECORATIONS = ("gutter", "popup", "copy", "unseen", "menu", "role=tooltip", "@style")
_CELL_NUMBER = re.compile(r"\s*+(In|Out)?\s?\[[\d *]*+\]:")
_BLOCK_STYLE = re.compile(r"display: ?block")
_ANCHORS = etree.XPath(".//@id | .//a[not(@href)]/@name")
DECORATION = "a decoration of code"
_LABELS = {"title", "code"}


def remove_decorations(content: Content) -> None:
    for element in content.find(*_DECORATIONS):
        within = element.tag not in ("pre", "code") and dom.inside(element, "pre")
        if within and _is_decoration(element):
            content.remove(element, DECORATION)
    for pre in content.tags("pre"):
        _move_toolbar_out(content, pre)
        content.remove_all([*pre.iter("button"), *_line_numbers(pre)], DECORATION)


def _line_numbers(pre: Element) -> list[Element]:
    """Where each line is a row that opens with the next number."""
    rows = [row for row in pre.iter("div") if len(row) > 1 and not (row.text or "").strip()]
    numbers = [row[0] for row in rows if not len(row[0]) and row[0].tag in ("span", "div")]
    counts = all(dom.text(number) == str(n) for n, number in enumerate(numbers, 1))
    return numbers if counts and len(numbers) > 1 else []


def flatten(content: Content) -> None:
    lines = set(content.find("line"))
    for pre in content.tags("pre"):
        _move_anchor_out(pre)
        blocks = list(pre.iter("code"))
        if len(blocks) == 1 and dom.has_text(blocks[0]):
            _move_labels_out(content, pre, blocks[0])
        inner = dom.first(pre, "code")
        source = _source(pre, lines)
        attributes = dict(pre.items())
        if inner is not None:
            attributes = {**attributes, **dict(inner.items())}
            attributes["class"] = f"{inner.get('class', '')} {pre.get('class', '')}"
        dom.become(pre, "pre", source)
        pre.attrib.update({k: v for k, v in attributes.items() if re.fullmatch(r"[a-z][a-z-]*", k)})
        if not source.strip() or _is_cell_number(pre) or _is_gutter(pre):
            content.remove(pre, DECORATION, is_certain=True)


def _is_cell_number(pre: Element) -> bool:
    """A notebook's `In [1]:`, in a block of its own beside the cell."""
    around = (pre, *islice(pre.iterancestors(), 3))
    return bool(_CELL_NUMBER.fullmatch(pre.text or "")) and any(
        "prompt" in roles_of(e) for e in around
    )


def _is_gutter(pre: Element) -> bool:
    """Line numbers, in a block of their own beside the code."""
    is_marked = any("gutter" in roles_of(part) for part in (pre, next(pre.iterancestors())))
    return is_marked and all(map(str.isdecimal, (pre.text or "").split()))


def _move_anchor_out(pre: Element) -> None:
    """A single anchor names the code, where one on each line only counts the lines."""
    named = _ANCHORS(pre)
    if len(set(named)) == 1:
        pre.addprevious(dom.make("a", id=str(named[0]), **{anchors.FROM_CODE: "true"}))


def _move_toolbar_out(content: Content, pre: Element) -> None:
    """A bar above the code, with its buttons, names the language or the file."""
    bar = next((next(b.iterancestors()) for b in pre.iter("button")), pre)
    opens = bar.tag == "div" and pre in anchors.opened_by(bar)
    if opens and bar.getnext() is not None and not dom.has(bar, "code", "br"):
        content.remove_all(bar.iter("button"), DECORATION)
        if dom.length(bar) < 60:
            is_title = re.search(r"[./ ]", dom.text(bar))
            pre.set("data-title" if is_title else "data-language", dom.text(bar))
            dom.drop(bar)


def _is_decoration(element: Element) -> bool:
    roles = roles_of(element)
    if "popup" in roles and _is_output(element):
        return False
    if (
        "popup" in roles
        or ("copy" in roles and "token" not in roles)
        or element.get("role") == "tooltip"
    ):
        return True
    if "menu" in roles:
        return element.tag == "ul"
    if "gutter" in roles or _UNSELECTABLE.search(element.get("style", "")):
        number = dom.text(element)
        return bool(_NUMBERS.fullmatch(number)) and (number != "" or "gutter" in roles)
    return "unseen" in roles and "hidden" not in dom.classes(element) and "line" not in roles


def _is_output(popup: Element) -> bool:
    """Lines of highlighted code that a click shows between the others, and no word's tooltip."""
    between_lines = popup.tag == "div" and next(popup.iterancestors()).tag == "pre"
    return between_lines and not dom.has(popup, "a") and popup.find("div") is None


def _move_labels_out(content: Content, pre: Element, code: Element) -> None:
    """What a theme puts in the `pre` beside the `code` is a title, a label or a link."""
    for inner in (code, *takewhile(lambda outer: outer is not pre, code.iterancestors())):
        holder = next(inner.iterancestors())
        if (holder.text or "").strip() or any((child.tail or "").strip() for child in holder):
            return
        for other in [child for child in holder if child is not inner]:
            roles, words = roles_of(other), dom.text(other)
            if words and (len(words) > 160 or not (other.tag in ("div", "a") or roles & _LABELS)):
                return
            if words and roles & {"title", "code"}:
                pre.set("data-title" if "title" in roles else "data-language", words)
            elif other.tag == "div" and word_count(words) > 2:
                pre.set("data-title", words)
            content.remove(other, DECORATION)
        holder.text = inner.tail = None


def _source(pre: Element, marked: set[Element]) -> str:
    for line_break in pre.iter("br"):
        line_break.text = "\n"
    for power in pre.iter("sup"):
        if dom.text_before(power)[-1:].isalnum() and not len(power):
            power.text = f"^{power.text or ''}"
    for level in list(pre.iter("ul")):  # a JSON viewer's tree, which indents by nesting
        depth = sum(1 for _ in level.iterancestors("ul")) - sum(1 for _ in pre.iterancestors("ul"))
        level.text, level.tail = "\n", "\n" + "  " * depth + (level.tail or "")
        for item in level:
            item.text = "  " * (depth + 1) + (item.text or "")
            item.tail = "\n" if item.getnext() is not None else ""
        for part in level.iter("li", "div"):
            part.tag = "span"
    for part in pre.iterdescendants("code"):
        if _BLOCK_STYLE.search(part.get("style", "")):
            part.tag = "div"
    candidates = pre.iter() if marked else pre.iter("div", "p", "li")
    lines = [part for part in candidates if part.tag in ("div", "p", "li") or part in marked]
    # Some highlighters also call the rest of a line, after a diff's sign, a line.
    lines = [line for line in lines if line.tag != "span" or "token" not in dom.classes(line)]
    if (
        all(line.tag == "span" for line in lines)
        and dom.raw_text(pre).count("\n") >= len(lines) - 1
    ):
        lines = []  # the newlines are all there
    outer = {ancestor for line in lines for ancestor in line.iterancestors()}
    for line in lines:
        if line not in outer and line is not pre:
            _end_line(line, pre)
    source = dom.raw_text(pre).replace("\r\n", "\n").replace("\r", "\n")
    source = _without_template_indent(source, pre)
    if "\xa0" in source:
        source = re.sub(r"(?m)^[ \t\xa0]+", lambda run: run[0].replace("\xa0", " "), source)
    if "\u200b" in source:
        source = re.sub(r"(?m)^\u200b$|\u200b(?=\()", "", source)
    return re.sub(r"\A(?:[ \t]*\n)+", "", source).rstrip()


def _without_template_indent(source: str, pre: Element) -> str:
    """A template that indents the page's HTML also indents each line of code but the first."""
    first, *others = source.split("\n")
    margin = others[-1] if others else ""
    if len(margin) < 6 or margin.strip(" ") or first[:1] in ("", " "):
        return source
    before = pre.getprevious()
    around = next(pre.iterancestors()).text if before is None else before.tail
    if not (around or "").endswith(margin) or any(t and not t.startswith(margin) for t in others):
        return source
    return "\n".join([first, *(line.removeprefix(margin) for line in others)])


def _end_line(line: Element, pre: Element) -> None:
    """Leave exactly one newline after an element that is a line, however the theme broke it."""
    text = dom.raw_text(line)
    text = text.removesuffix("\n") if text.strip("\n") else ""
    if line.tag == "div" and _follows_text_on_its_line(line):
        text = "\n" + text
    dom.become(line, "span", text)
    last = line
    while not last.tail and last.getnext() is None and last.getparent() is not pre:
        last = next(last.iterancestors())
    following = last.getnext()
    broken = not last.tail and following is not None and following.tag == "br"
    if not broken and not (last.tail or "").startswith("\n"):
        line.text = text + "\n"


def _follows_text_on_its_line(block: Element) -> bool:
    previous = block.getprevious()
    before = dom.text_before(block) or ("" if previous is None else dom.raw_text(previous))
    return bool(before.rpartition("\n")[2].strip())
