"""Code that a page lays out in a `div`, a `code` or a table of lines, as a `pre`."""

import re
from collections.abc import Iterator

from docsrag.convert import dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.rules.code import DECORATION

_KEEPS_SPACE = re.compile(r"white-space:\s*pre(-wrap)?\s*(;|$)")
_NUMBERS = re.compile(r"[\d\s.:|]*")
_CODE_TAGS = ("code", "tt", "samp")
_NOT_CODE = (*dom.HEADINGS, "pre", "p", "ul", "ol", "table", "img")


def find_blocks(content: Content) -> None:
    """Take line numbers out, and make a `pre` of code that is not in one."""
    for table in content.tags("table"):
        _unnumber_table(content, table)
    around_blocks = dom.with_ancestors(content.root.iter("pre"))
    broken = {code for br in content.root.iter("br") for code in br.iterancestors(*_CODE_TAGS)}
    for code in list(content.root.iter(*_CODE_TAGS)):
        has_lines = code in broken and _has_inner_break(code)
        may_be_block = code.tag == "code" or (has_lines and not dom.inside(code, "td"))
        if code in around_blocks and not dom.inside(code, "pre"):
            code.tag = "div"
        elif may_be_block and _stands_as_block(code) and not dom.inside(code, "pre"):
            _make_pre(code)
        elif has_lines and not dom.inside(code, "pre"):
            for line_break in code.iter("br"):
                line_break.text = " "
    for element in _look_alikes(content):
        if not dom.inside(element, "pre") and not dom.has(element, *_NOT_CODE):
            _make_pre(element)


def _has_inner_break(code: Element) -> bool:
    line_break = dom.first(code, "br")
    return line_break is not None and (bool(line_break.tail) or line_break.getnext() is not None)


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
    yield from (box for box in content.find("code") if box.tag == "div" and _holds_lines(box))
    yield from (part for part in content.find("diagram") if part.tag == "div")
    yield from (part for part in content.find("signature") if part.tag == "div")
    yield from (area for area in content.tags("textarea") if "code" in roles_of(area))
    yield from content.tags("xmp", "listing")


def _holds_lines(box: Element) -> bool:
    """A box that is named for code, with lines of its own that are no sentences."""
    if (
        "title" in roles_of(box)
        or dom.has(box, *_NOT_CODE, "button", "dl")
        or not dom.has_text(box)
    ):
        return False
    rows = list(box.iterdescendants("div"))
    if rows and (dom.has_own_text(box) or any(row.getparent() is not box for row in rows)):
        return False
    text = dom.raw_text(box).strip()
    labelled = box.get("data-lang") or box.get("data-language")
    if rows:
        several = len(rows) > 1 and len({row.get("class") for row in rows}) == 1
    else:
        several = "\n" in text or dom.has(box, "br")
    is_prose = text.endswith((".", "。")) and not re.search(r"[{};=]|\w\(", text)
    return bool(labelled and not rows) or (several and not is_prose and dom.link_density(box) < 0.6)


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
    in_grid = "grid" in roles_of(next(parent.iterancestors(), parent))
    return broken or styled or framed or ("\n" in dom.raw_text(code).strip() and not in_grid)


def _make_pre(element: Element) -> None:
    """Outside a `pre`, spaces are no-break ones and the HTML's own newlines are layout."""
    element.tag = "pre"
    by_breaks = dom.has(element, "br")
    for part in element.iter():
        for place in ("text", "tail") if part is not element else ("text",):
            value = getattr(part, place) or ""
            value = re.sub(r"(?<![ \t])[ \t]*+\n[ \t]*+", "", value) if by_breaks else value
            setattr(part, place, value.replace("\xa0", " "))


def _unnumber_table(content: Content, table: Element) -> None:
    """A table of line numbers beside code, in one row or a row a line, is a code block."""
    rows = [grid.cells(row) for row in grid.table_rows(table)]
    title = rows.pop(0)[0] if len(rows) == 2 and len(rows[0]) == 1 else None
    if len(rows) > 1 and all(len(row) == 1 and row[0].tag == "td" for row in rows):
        if _is_named_code(table, rows[0][0]) and not dom.has(table, "p", "ul", *dom.HEADINGS):
            _join_rows(table, [row[0] for row in rows])
        return
    if not rows or any(len(row) != 2 or not _NUMBERS.fullmatch(dom.text(row[0])) for row in rows):
        return
    numbers = rows[0][0]
    marked = any("gutter" in roles_of(part) for part in numbers.iter()) or dom.has(numbers, "pre")
    counted = [dom.text(row[0]) for row in rows] == [str(n + 1) for n in range(len(rows))]
    if len(rows) == 1 and len(numbers) > 1:
        counted = list(map(dom.text, numbers)) == [str(n + 1) for n in range(len(numbers))]
    marked |= counted and _is_named_code(table, rows[0][1])
    if not marked and not dom.inside(table, "pre") and numbers.get("data-line-number") is None:
        return
    content.remove_all((row[0] for row in rows), DECORATION, is_certain=True)
    if title is not None:
        table.set("data-title", dom.text(title))
        dom.drop(title)
    _join_rows(table, [row[1] for row in rows])


def _is_named_code(table: Element, cell: Element) -> bool:
    around = (cell, table, next(table.iterancestors()))
    return any(roles_of(part) & {"code", "line"} for part in around)


def _join_rows(table: Element, cells: list[Element]) -> None:
    for part in table.iter("table", "tbody", "tr", "td", "th"):
        part.tag = "div" if part.tag == "tr" or part is table else "span"
        if part is not table:
            part.attrib.pop("class", None)
    if len(cells) > 1 or not dom.has(table, "pre"):
        for part in table.iter("pre"):
            part.tag = "span"
        for cell in cells:
            cell.tail = next(cell.iterancestors()).text = None
        if not dom.inside(table, "pre"):
            _make_pre(table)
