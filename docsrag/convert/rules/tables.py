"""Tables that are not `table` elements, and `table` elements that are not tables."""

import re
from copy import deepcopy
from itertools import groupby, takewhile

from docsrag.convert import dom, grid
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import names, roles_of
from docsrag.convert.rules.api_objects.signatures import SIGNATURE

_CELLS = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_LONGEST_ROW = 3000
_LINK_SIZE = 80
_PARTS = ("p", "div", "li", "br", "a")
_COLUMNS = re.compile(r"grid-template-columns:\s*(?:repeat\(\s*(\d+)|([^;]+))|\bgrid-cols-(\d+)\b")
_DISPLAY = re.compile(r"display:\s*table(?:-(row|cell))?\s*(?:;|$)")


def from_grids(content: Content) -> None:
    for table in content.find("role=table", "role=grid", "role=treegrid"):
        rows = [row for row in table.iterdescendants() if row.get("role") == "row"]
        if table.tag != "table" and rows:
            _rebuild(table, [[c for c in row.iter() if c.get("role") in _CELLS] for row in rows])
    for table in content.find("@style", "grid"):
        if table.tag == "div" and (found := _css_rows(table)):
            _rebuild(table, found)


def split_at_headings(content: Content) -> None:
    """A heading in a row of its own, in a table of data, heads the rows that follow it."""
    for table in content.tags("table"):
        headings = list(table.iter("h2", "h3"))
        rows = grid.table_rows(table) if headings else []
        bands = set(filter(_is_band, rows))
        if not bands or len(bands) < len(headings) or dom.has(table, "h1", "pre"):
            continue
        if not any(len(grid.cells(row)) > 1 for row in rows):
            continue
        parts: list[Element] = []
        for is_band, run in groupby(rows, bands.__contains__):
            if is_band:
                parts += (dom.make("div", "", *row.iter("h2", "h3")) for row in run)
            else:
                parts.append(dom.make("table", "", *run))
        for rest in table.iter("table", "thead", "tbody", "tr", "td", "th"):
            rest.tag = "div"
        table.extend(parts)


def unwrap_unfit(content: Content) -> None:
    """Layout is unwrapped; data that a Markdown table would spoil becomes a list of records."""
    for table in reversed(list(content.tags("table"))):
        for caption in table.findall("caption"):
            table.addprevious(dom.label(caption))
        rows = [grid.cells(row) for row in grid.table_rows(table)]
        in_cells = sum(dom.length(cell) for row in rows for cell in row)
        if _is_layout(table, rows) or in_cells < dom.length(table):
            for part in [table, *grid.table_rows(table), *(cell for row in rows for cell in row)]:
                part.tag = "div"
        elif _holds_blocks(table) or _has_long_row(table):
            _as_records(table)
            content.reasons.append("TABLE_AS_LIST")


def _is_band(row: Element) -> bool:
    heading = dom.first(row, "h2", "h3")
    return heading is not None and dom.text(heading) == dom.text(row)


def _holds_blocks(table: Element) -> bool:
    nested = next(table.iterdescendants("table"), None) is not None
    return nested or any(
        "\n" in (pre.text or "") or pre.get(SIGNATURE) for pre in table.iter("pre")
    )


def _has_long_row(table: Element) -> bool:
    """A row cannot be split between chunks, where a list item can."""

    def size(row: Element) -> int:
        return len(dom.raw_text(row).encode()) + _LINK_SIZE * len(row.findall(".//a"))

    return any(size(row) > _LONGEST_ROW and dom.has(row, *_PARTS) for row in table.iter("tr"))


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    if table.get("role") in ("presentation", "none") or not any(rows):
        return True
    if any(cell.tag == "th" for row in rows for cell in row) or table.find("thead") is not None:
        return False
    if max(sum(1 for cell in row if dom.text(cell)) for row in rows) <= 1:
        return True
    if dom.has(table, "h1", "h2", "h3") or any(pre.get(SIGNATURE) for pre in table.iter("pre")):
        return True
    blocks = _holds_blocks(table) or dom.has(table, "ul", "ol", "pre", "p", "div")
    return len(rows) == 1 and blocks


def _as_records(table: Element) -> None:
    (header, *body), _ = grid.rows(table)
    titled = any(header) and bool(body)
    records = dom.make("ul")
    for row in body if titled or not any(header) else [header]:
        record = dom.make("li")
        for names_, cells in zip(header, row, strict=False):
            name = " / ".join(map(dom.text, names_)) if titled else ""
            for cell in map(deepcopy, cells):
                cell.tag, cell.tail = "div", None
                if name and dom.text(cell):
                    opens_with_p = len(cell) and cell[0].tag == "p" and dom.is_first(cell[0])
                    lead = cell[0] if opens_with_p else cell
                    lead.text = " " + (lead.text or "")
                    dom.prepend(lead, dom.make("strong", f"{name}:"))
                record.append(cell)
        records.append(record)
    dom.become(table, "div")
    table.append(records)


def _css_rows(table: Element) -> list[list[Element]]:
    """The cells of a `div` that its style or its class names lay out as a table."""
    style = table.get("style", "")
    spelt = " ".join(names(table.get("class", "")))
    is_named_table = re.search(r"(^|[ -])table( |$)", spelt)
    cells, rows = list(table), [list(row) for row in table]
    if columns := _COLUMNS.search(f"{style};{spelt}"):
        count = int(columns[1] or columns[3] or len(re.sub(r"\([^()]*\)", "", columns[2]).split()))
        rows = [cells[start : start + count] for start in range(0, len(cells), max(count, 1))]
        # A grid of cards or pictures is layout: a table's cells are short, and few are links.
        plain = not dom.has(table, "img", "ul", "pre") and dom.link_density(table) < 0.5
        has_cards = any(len(cell.findall(".//p") + cell.findall("div")) > 1 for cell in cells)
        is_table = plain and not has_cards
    elif headers := sum(1 for _ in takewhile(lambda cell: "header" in roles_of(cell), table)):
        # Cells in one flat run, which opens with the header's.
        if 1 < headers < len(cells) and not dom.has_own_text(table):
            rows = [cells[start : start + headers] for start in range(0, len(cells), headers)]
        is_table = bool(is_named_table)
    else:
        are_rows = all(row.tag == "div" and not (row.text or "").strip() for row in table)
        is_table = bool(_DISPLAY.search(style) or is_named_table) and are_rows
    if not is_table:
        return []
    regular = len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
    whole = regular and sum(dom.length(cell) for row in rows for cell in row) == dom.length(table)
    return rows if whole and not dom.has(table, "table", *dom.HEADINGS) else []


def _rebuild(table: Element, rows: list[list[Element]]) -> None:
    if sum(dom.length(cell) for row in rows for cell in row) < 0.9 * dom.length(table):
        return
    for row in rows:
        for cell in row:
            in_header = "header" in roles_of(next(cell.iterancestors())) and row is rows[0]
            cell.tag = _CELLS.get(cell.get("role", ""), "th" if in_header else "td")
            for span in ("colspan", "rowspan"):
                if value := cell.get(f"aria-{span}"):
                    cell.set(span, value)
    made = [dom.make("tr", "", *row) for row in rows]
    dom.become(table, "table")
    table.extend(made)
