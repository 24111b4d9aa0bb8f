"""Tables that have no rules, and tables that go on over several pages."""

from itertools import groupby, pairwise

from docsrag.convert.pdf.lines import Line, Word

_FEWEST_ROWS = 3
_LONGEST_CELL = 6  # words, on average, where two columns of prose have more


def with_unruled_tables(lines: list[Line]) -> list[Line]:
    """A run of lines with wide gaps is a table, if the gaps stand under one another."""
    joined: list[Line] = []
    for (_, has_gaps), group in groupby(lines, lambda line: (line.page, len(_cells(line)) > 1)):
        run = list(group)
        if has_gaps and len(run) >= _FEWEST_ROWS and (rows := _rows(list(map(_cells, run)))):
            run = [Line(run[0].page, run[0].top, run[0].words[:1], table=rows)]
        joined += run
    return joined


def repeat_headers(lines: list[Line]) -> None:
    """A table that opens a page, after one of its width that ends the last, is the rest of it."""
    for before, line in pairwise(lines):
        if not (before.table and line.table and line.page == before.page + 1):
            continue
        if len(before.table[0]) == len(line.table[0]) and before.table[0] != line.table[0]:
            line.table.insert(0, before.table[0])


def _cells(line: Line) -> list[list[Word]]:
    # The first word of a line of code may be its number.
    is_code = all(word.fixed_width for word in line.words[line.words[0].text.isdigit() :])
    if line.table or line.level or is_code or line.is_code:
        return []
    cells = [[line.words[0]]]
    for before, word in pairwise(line.words):
        if word.left - before.right > 1.5 * word.size:
            cells.append([])
        cells[-1].append(word)
    return cells


def _rows(lines: list[list[list[Word]]]) -> list[list[str]]:
    """Each cell in the column that it stands in, so that an empty cell moves no other."""
    cells = sorted((cell for line in lines for cell in line), key=lambda cell: cell[0].left)
    edges: list[float] = []  # where each column ends
    for cell in cells:
        if edges and cell[0].left <= edges[-1]:
            edges[-1] = max(edges[-1], cell[-1].right)
        else:
            edges.append(cell[-1].right)
    if len(edges) < 2 or sum(map(len, cells)) > _LONGEST_CELL * len(cells):
        return []
    rows = []
    for line in lines:
        row = [""] * len(edges)
        for cell in line:
            column = sum(edge < cell[0].left for edge in edges)
            row[column] = f"{row[column]} {Line(0, 0, cell).text}".strip()
        rows.append(row)
    return rows
