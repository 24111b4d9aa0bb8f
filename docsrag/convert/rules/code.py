"""Code blocks as a `pre` that holds exactly the author's characters."""

import re
from collections.abc import Iterator
from itertools import takewhile

from docsrag.convert import dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of

_KEEPS_SPACE = re.compile(r"white-space:\s*pre(-wrap)?\s*(;|$)")
_UNSELECTABLE = re.compile(r"user-select:\s*none")
_NUMBERS = re.compile(r"[\d\s.:|]*")
_DECORATIONS = ("gutter", "popup", "copy", "unseen", "menu", "role=tooltip", "@style")
_CHROME = {"title", "code"}
_NOT_CODE = (*dom.HEADINGS, "pre", "p", "ul", "ol", "table", "img")


def find_blocks(content: Content) -> None:
    """Take line numbers out, and make a `pre` of code that is not in one."""
    for table in content.tags("table"):
        _unnumber_table(content, table)
    for code in content.tags("code"):
        if len(code) and dom.has(code, "pre") and not dom.inside(code, "pre"):
            code.tag = "div"
        elif _stands_as_block(code) and not dom.inside(code, "pre"):
            _make_pre(code)
    for element in _look_alikes(content):
        if not dom.inside(element, "pre") and not dom.has(element, *_NOT_CODE):
            _make_pre(element)


def _look_alikes(content: Content) -> Iterator[Element]:
    for line in content.find("line"):
        holder = next(line.iterancestors())
        if line.tag == "div" and _is_codeish(content, holder):
            yield holder
    for element in content.find("@style"):
        style = element.get("style", "")
        fixed_width = re.search("mono|courier|consol", style, re.I)
        spaced = element.tag == "div" and _KEEPS_SPACE.search(style)
        if spaced and (fixed_width or _is_codeish(content, element)):
            yield element
    yield from (part for part in content.find("signature", "diagram") if part.tag == "div")
    yield from (area for area in content.tags("textarea") if "code" in roles_of(area))
    yield from content.tags("xmp", "listing")


def flatten(content: Content) -> None:
    for element in content.find(*_DECORATIONS):
        within = element.tag not in ("pre", "code") and dom.inside(element, "pre")
        if within and _is_decoration(element):
            dom.drop(element)
    lines = set(content.find("line"))
    for pre in content.tags("pre"):
        dom.drop_all(pre.iter("button"))
        blocks = list(pre.iter("code"))
        if len(blocks) == 1:
            _move_chrome_out(pre, blocks[0])
        inner = dom.first(pre, "code")
        source = _source(pre, lines)
        attributes = dict(pre.items())
        if inner is not None:
            attributes = {**attributes, **dict(inner.items())}
            attributes["class"] = f"{inner.get('class', '')} {pre.get('class', '')}"
        dom.become(pre, "pre", source)
        pre.attrib.update({k: v for k, v in attributes.items() if re.fullmatch(r"[a-z][a-z-]*", k)})
        if not source.strip():
            dom.drop(pre)
    for pre in content.tags("pre"):
        if _is_gutter_beside_code(pre):
            dom.drop(pre)


def _is_codeish(content: Content, element: Element) -> bool:
    near = [element, *content.ancestors(element)][:3]
    return any(other.tag == "code" or "code" in roles_of(other) for other in near)


def _stands_as_block(code: Element) -> bool:
    """A `code` of several lines, or a marked one, with a block to itself."""
    parent = code.getparent()
    if parent is None or (code.tail or "").strip() or parent.tag in (*dom.HEADINGS, "a", "dt"):
        return False
    broken = len(code) > 0 and dom.has(code, "br", "div")
    styled = bool(_KEEPS_SPACE.search(code.get("style", ""))) or "block" in code.get("class", "")
    if parent.tag in ("p", "li", "td", "th", "dd") or parent.tag not in dom.BLOCKS:
        return (broken or styled) and dom.text(parent) == dom.text(code)
    before = code.getprevious()
    if ((parent.text if before is None else before.tail) or "").strip():
        return False
    framed = "code" in roles_of(parent) and "title" not in roles_of(parent) and len(parent) == 1
    return broken or styled or framed or "\n" in dom.raw_text(code).strip()


def _make_pre(element: Element) -> None:
    """Outside a `pre`, spaces are no-break ones and the HTML's own newlines are layout."""
    element.tag = "pre"
    by_breaks = dom.has(element, "br")
    for part in element.iter():
        for place in ("text", "tail") if part is not element else ("text",):
            value = getattr(part, place) or ""
            value = re.sub(r"[ \t]*\n[ \t]*", "", value) if by_breaks else value
            setattr(part, place, value.replace("\xa0", " "))


def _unnumber_table(content: Content, table: Element) -> None:
    """A table of line numbers beside code, in one row or a row a line, is a code block."""
    rows = [grid.cells(row) for row in grid.table_rows(table)]
    title = rows.pop(0)[0] if len(rows) == 2 and len(rows[0]) == 1 else None
    if not rows or any(len(row) != 2 or not _NUMBERS.fullmatch(dom.text(row[0])) for row in rows):
        return
    numbers = rows[0][0]
    marked = any("gutter" in roles_of(part) for part in numbers.iter()) or dom.has(numbers, "pre")
    if not marked and not dom.inside(table, "pre") and numbers.get("data-line-number") is None:
        return
    for row in rows:
        dom.drop(row[0])
    if title is not None:
        table.set("data-title", dom.text(title))
        dom.drop(title)
    for part in table.iter("table", "tbody", "tr", "td", "th"):
        part.tag = "div" if part.tag == "tr" or part is table else "span"
        if part is not table:
            part.attrib.pop("class", None)
    if len(rows) > 1 or not dom.has(table, "pre"):
        for part in table.iter("pre"):
            part.tag = "span"
        for row in rows:
            row[1].tail = next(row[1].iterancestors()).text = None
        if not dom.inside(table, "pre"):
            _make_pre(table)


def _is_decoration(element: Element) -> bool:
    roles = roles_of(element)
    if "popup" in roles and _is_output(element):
        return False
    if roles & {"popup", "copy"} or element.get("role") == "tooltip":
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


def _move_chrome_out(pre: Element, code: Element) -> None:
    """What a theme puts in the `pre` beside the `code` is a title, a label or a link."""
    for inner in (code, *takewhile(lambda outer: outer is not pre, code.iterancestors())):
        holder = next(inner.iterancestors())
        if (holder.text or "").strip() or any((child.tail or "").strip() for child in holder):
            return
        for other in [child for child in holder if child is not inner]:
            roles, words = roles_of(other), dom.text(other)
            if words and (len(words) > 80 or not (other.tag in ("div", "a") or roles & _CHROME)):
                return
            if words and roles & {"title", "code"}:
                pre.set("data-title" if "title" in roles else "data-language", words)
            dom.drop(other)
        holder.text = inner.tail = None


def _source(pre: Element, marked: set[Element]) -> str:
    for line_break in pre.iter("br"):
        line_break.text = "\n"
    for level in list(pre.iter("ul")):  # a JSON viewer's tree, which indents by nesting
        depth = sum(1 for _ in level.iterancestors("ul")) - sum(1 for _ in pre.iterancestors("ul"))
        level.text, level.tail = "\n", "\n" + "  " * depth + (level.tail or "")
        for item in level:
            item.text = "  " * (depth + 1) + (item.text or "")
            item.tail = "\n" * (item.getnext() is not None)
        for part in level.iter("li", "div"):
            part.tag = "span"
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
        source = re.sub(r"(?m)^\u200b$", "", source)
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
    dom.become(line, "span", text)
    last = line
    while not last.tail and last.getnext() is None and last.getparent() is not pre:
        last = next(last.iterancestors())
    following = last.getnext()
    if re.fullmatch(r"[ \t]*\n[ \t]+", last.tail or "") and following is not None:
        last.tail = "\n"  # the indentation of the HTML, between lines
    broken = not last.tail and following is not None and following.tag == "br"
    if not broken and not (last.tail or "").startswith("\n"):
        line.text = text + "\n"


def _is_gutter_beside_code(pre: Element) -> bool:
    numbers = (pre.text or "").split()
    if not numbers[0].isdecimal() or not all(n.isdecimal() and len(n) < 7 for n in numbers):
        return False
    holder = pre if pre.getnext() is not None else next(pre.iterancestors())
    following = holder.getnext()
    code = None if following is None else dom.first(following, "pre")
    counts = list(map(int, numbers)) == list(range(int(numbers[0]), int(numbers[0]) + len(numbers)))
    marked = "gutter" in roles_of(pre) | roles_of(holder)
    return code is not None and counts and marked
