"""A table's cells on a rectangular grid, so that each row stands alone."""

import re

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of

# A place holds no cell, one, or in the header one from each of several header rows.
GridRow = list[tuple[Element, ...]]

# How many times its own cells a table's spans and padding may fill.
_MAX_GROWTH = 20


def table_rows(table: Element) -> list[Element]:
    """The table's own rows, in the order shown."""
    own = [row for row in table.iter("tr") if next(row.iterancestors("table"), None) is table]
    order = {"thead": 0, "tfoot": 2}
    return sorted(own, key=lambda row: order.get(str(next(row.iterancestors()).tag), 1))


def cells(row: Element) -> list[Element]:
    return [cell for cell in row if cell.tag in ("td", "th")]


def rows(table: Element) -> tuple[list[GridRow], list[str]]:
    """The header row and then the others, and the reason codes of any flaws."""
    source = [row for row in table_rows(table) if cells(row)]
    if not source:
        return [], []
    flaws = []
    allowance = _MAX_GROWTH * sum(len(cells(row)) for row in source) + 100
    placed = _place(source, allowance)
    if placed is None:
        flaws.append("SPANS_IGNORED")
        placed = [dict(enumerate(cells(row))) for row in source]
    # A column that only spans reach says nothing of its own.
    columns = sorted({c for row in placed for c in row if row[c] is not row.get(c - 1)})
    if any(len(row) < len(columns) for row in placed if len(set(row.values())) > 1):
        flaws.append("RAGGED_TABLE")
    depth = _header_depth(source)
    header = [tuple(dict.fromkeys(r[c] for r in placed[:depth] if c in r)) for c in columns]
    pad = len(columns) * len(placed) <= allowance
    return [header, *(_body_row(row, columns, pad) for row in placed[depth:])], flaws


def _body_row(row: dict[int, Element], columns: list[int], pad: bool) -> GridRow:
    if len(set(row.values())) == 1:
        row = {min(row): row[min(row)]}  # a band across the table is said once
    return [(row[c],) if c in row else () for c in (columns if pad else sorted(row))]


def _header_depth(source: list[Element]) -> int:
    """Header rows are merged, since Markdown has one. Where there is none, that one is empty."""
    if not _is_header(source[0], source[1:]):
        return 0
    for depth, row in enumerate(source):
        in_head = next(row.iterancestors()).tag == "thead"
        above = cells(source[depth - 1]) if depth else []
        grouped = any(cell.get("colspan") or cell.get("rowspan") for cell in above)
        if not in_head and not (all(c.tag == "th" for c in cells(row)) and (grouped or not depth)):
            return max(depth, 1)
    return 1


def _is_header(row: Element, others: list[Element]) -> bool:
    """The row is marked as a header, or is all in bold where the next row is not."""
    if next(row.iterancestors()).tag == "thead":
        return True
    worded = [cell for cell in cells(row) if dom.has_text(cell)]
    if all(cell.tag == "th" or "header" in roles_of(cell) for cell in worded):
        return bool(worded)
    if "header" in roles_of(row):
        return True
    below = [cell for other in others[:1] for cell in cells(other) if dom.has_text(cell)]
    return all(map(_is_bold, worded)) and not all(map(_is_bold, below))


def _is_bold(cell: Element) -> bool:
    return sum(map(dom.length, cell.iter("b", "strong"))) >= dom.length(cell)


def _place(source: list[Element], allowance: int) -> list[dict[int, Element]] | None:
    placed: list[dict[int, Element]] = [{} for _ in source]
    for number, row in enumerate(source):
        column = 0
        for cell in cells(row):
            while column in placed[number]:
                column += 1
            width = _span(cell, "colspan") or 1
            below = range(
                number, min(number + (_span(cell, "rowspan") or len(source)), len(source))
            )
            allowance -= width * len(below)
            if allowance < 0:
                return None
            for other in below:
                if source[other].getparent() is row.getparent():
                    placed[other].update(dict.fromkeys(range(column, column + width), cell))
            column += width
    return placed


def _span(cell: Element, attribute: str) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.get(attribute, ""))
    return int(digits[1]) if digits else 1
