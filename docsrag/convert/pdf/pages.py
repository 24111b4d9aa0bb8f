"""Reading one page of a PDF: its text in every direction, its ruled tables and its links."""

import re
from collections import Counter, defaultdict
from math import atan2, degrees
from typing import Any

from pdfplumber.page import Page
from pdfplumber.table import Table
from pdfplumber.utils.text import extract_words

from docsrag.convert.checking.account import Account
from docsrag.convert.html.parsing import without_controls
from docsrag.convert.pdf import direction
from docsrag.convert.pdf.lines import HUGE, Line, Word

_Object = dict[str, Any]  # a character, a word or a link, as pdfplumber gives it

_FIXED_WIDTH = re.compile(
    r"mono(?!type)|courier|consol|menlo|typewriter|nimbusmon|code|tt\d|txtt", re.I
)
_WORD_GAP = 0.12  # of the type's size
_WORDS: dict[str, Any] = {
    "use_text_flow": True,
    "extra_attrs": ["fontname", "size"],
    "x_tolerance_ratio": _WORD_GAP,
}
_FEWEST_CHARACTERS = 20  # of a page that has been read


def read_lines(page: Page, account: Account) -> list[Line]:
    """Text that runs sideways is read with the page turned, and follows the upright text."""
    angles = Counter(map(_angle, page.chars))
    askew = "".join(char["text"] for char in page.chars if _angle(char) % 90)
    account.set_aside("slanted text, such as a watermark", without_controls(askew))
    lines = _upright_lines(page, account)
    for angle in sorted(angles.keys() & {90, 180, 270}):
        source = page.page_obj
        source.rotate = source.attrs["Rotate"] = (page.rotation + angle) % 360
        lines += _upright_lines(Page(page.pdf, source, page.page_number), account)
    return lines


def is_unread(page: Page, lines: list[Line]) -> bool:
    """The page shows something, as a scan or text without a usable font does, and gave no text."""
    if sum(len(line.text) for line in lines if not line.margin) >= _FEWEST_CHARACTERS:
        return False
    pictured = sum(image["width"] * image["height"] for image in page.images)
    unknown = sum(char["text"].startswith("(cid:") for char in page.chars)
    is_drawn = pictured > page.width * page.height / 4 or len(page.curves) > 10 * _FEWEST_CHARACTERS
    return is_drawn or unknown >= _FEWEST_CHARACTERS


def _angle(char: _Object) -> int:
    """Text that leans a little, as that of a scan does, is straight."""
    angle = degrees(atan2(char["matrix"][1], char["matrix"][0]))
    nearest = 90 * round(angle / 90)
    return round(nearest if abs(angle - nearest) < 10 else angle) % 360


def _upright_lines(whole: Page, account: Account) -> list[Line]:
    chars = _without_overprints([char for char in whole.chars if not _angle(char)])
    account.set_aside("a watermark", "".join(c["text"] for c in filter(_is_watermark, chars)))
    chars = [char for char in chars if not _is_watermark(char)]
    kept = set(map(id, chars))
    page = whole.filter(lambda part: part["object_type"] != "char" or id(part) in kept)
    tables = [t for t in page.find_tables() if len(t.rows) > 1 and len(t.columns) > 1]
    links = whole.hyperlinks
    lines: list[Line] = []
    by_table: dict[Table, Line] = {}
    for found in extract_words(chars, **_WORDS):
        if not (word := _word(found, links)):
            continue
        middle, last = (found["top"] + found["bottom"]) / 2, lines[-1] if lines else None
        if table := next((t for t in tables if _holds(t.bbox, word.left, middle)), None):
            if table not in by_table:
                by_table[table] = Line(page.page_number, middle, [], table=_rows(table))
                lines.append(by_table[table])
            by_table[table].words.append(word)
        elif last and not last.table and _goes_on(last, word, middle):
            last.words.append(word)
        else:
            margin = not 0.12 < middle / page.height < 0.88
            lines.append(Line(page.page_number, middle, [word], margin))
    for line in lines:
        if any(direction.has_right_to_left(word.text) for word in line.words):
            drawn = sorted(line.words, key=lambda word: word.left)
            read = direction.line_as_read(drawn, lambda word: word.text)
            line.words = [word._replace(text=direction.word_as_read(word.text)) for word in read]
    return lines


def _without_overprints(chars: list[_Object]) -> list[_Object]:
    """Bold type and shadows may be made by printing a letter again, a little to the side."""
    places: dict[tuple[str, int], list[_Object]] = defaultdict(list)
    kept = []
    for char in chars:
        text, column, slack = char["text"], int(char["x0"]), min(char["width"] / 3, 1)
        near = (other for x in (column - 1, column, column + 1) for other in places[text, x])
        beside = (other for other in near if abs(other["top"] - char["top"]) <= 1)
        if not any(abs(other["x0"] - char["x0"]) < slack for other in beside):
            places[text, column].append(char)
            kept.append(char)
    return kept


def _is_watermark(char: _Object) -> bool:
    """The character is very large, and a light grey."""
    match char["non_stroking_color"] if char["size"] > HUGE else None:
        case (float(shade), *others) if len(others) < 3:
            return 0.6 < shade < 1 and all(other == shade for other in others)
    return False


def _word(found: _Object, links: list[_Object]) -> Word | None:
    if not (text := without_controls(re.sub(r"\(cid:\d+\)", "", found["text"]))):
        return None
    fixed = bool(_FIXED_WIDTH.search(found["fontname"].rpartition("+")[2]))
    # TeX's typewriter fonts draw the ASCII quotes curly.
    text = text.replace("’", "'").replace("‘", "`") if fixed else text
    x, y = (found["x0"] + found["x1"]) / 2, (found["top"] + found["bottom"]) / 2
    around = (a for a in links if _holds((a["x0"], a["top"], a["x1"], a["bottom"]), x, y))
    target = next((without_controls(link["uri"]) for link in around), "")
    return Word(text, found["x0"], found["x1"], max(found["size"], 1), fixed, target)


def _goes_on(line: Line, word: Word, middle: float) -> bool:
    sizes = word.size, line.words[0].size
    return abs(middle - line.top) < 0.6 * max(sizes) and max(sizes) < 3 * min(sizes)


def _rows(table: Table) -> list[list[str]]:
    def text_of(cell: str | None) -> str:
        return " ".join(direction.text_as_read(without_controls(cell or "")).split())

    return [list(map(text_of, row)) for row in table.extract(x_tolerance_ratio=_WORD_GAP)]


def _holds(box: tuple[float, float, float, float], x: float, y: float) -> bool:
    return box[0] - 1 <= x <= box[2] and box[1] <= y <= box[3]
