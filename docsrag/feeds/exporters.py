"""Feed formats. In those that spreadsheets open, a site's text must stay text."""

import json
import shutil
from tempfile import TemporaryFile
from typing import Any

from scrapy.exporters import BaseItemExporter, CsvItemExporter, JsonLinesItemExporter

from docsrag.corpus.rows import json_line
from docsrag.items import Row, RowLines

# Excel counts UTF-16 units, of which a character has at most two.
_CELL_UNITS = 32_767
_PART = 16_000
_SHEET_ROWS = 1_048_576


def _plain(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


class JsonLinesExporter(JsonLinesItemExporter):
    """The lines of chunks.jsonl, written quickly, unless the feed asks for something else."""

    def export_item(self, item: Any) -> None:
        if isinstance(item, RowLines):
            self.file.write(item.lines)
        elif isinstance(item, Row) and not self.fields_to_export and self.encoding == "utf-8":
            self.file.write(json_line(item))
        else:
            super().export_item(item)


class CsvExporter(CsvItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        appending = hasattr(file, "seekable") and file.seekable() and file.tell() > 0
        options.setdefault("include_headers_line", not appending)
        super().__init__(file, **options)

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")):
            return "'" + value
        return _plain(value)


class ExcelExporter(BaseItemExporter):
    """What does not fit in a cell goes on, in parts, on a sheet of its own."""

    def __init__(self, file: Any, **options: Any) -> None:
        from xlsxwriter import Workbook

        super().__init__(dont_fail=True, **options)
        as_text = {"strings_to_formulas": False, "strings_to_urls": False}
        # A zip file is written with seeks, which a file that `-o` has opened for appending ignores.
        self._file, self._draft = file, TemporaryFile()  # noqa: SIM115
        self._book = Workbook(self._draft, {"constant_memory": True, "use_zip64": True, **as_text})
        self._sheets: dict[str, tuple[Any, int]] = {}

    def export_item(self, item: Any) -> None:
        fields = {name: _plain(value) for name, value in self.get_serialized_fields(item)}
        overflow = []
        for name, value in fields.items():
            if isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * _CELL_UNITS:
                fields[name] = value[:_PART] + "\n[continued on the sheet 'overflow']"
                for part, start in enumerate(range(_PART, len(value), _PART), 2):
                    place = {"chunkId": fields.get("chunkId"), "field": name, "part": part}
                    overflow.append(place | {"text": value[start : start + _PART]})
        self._append("rows", fields)
        for record in overflow:
            self._append("overflow", record)

    def finish_exporting(self) -> None:
        with self._draft:
            self._book.close()
            self._draft.seek(0)
            shutil.copyfileobj(self._draft, self._file)

    def _append(self, title: str, record: dict[str, Any]) -> None:
        sheet, row = self._sheets.get(title, (None, _SHEET_ROWS))
        if row == _SHEET_ROWS:
            number = len(self._book.worksheets()) + 1
            sheet, row = self._book.add_worksheet(f"{title} {number}" if sheet else title), 1
            sheet.write_row(0, 0, list(record))
            sheet.freeze_panes(1, 0)
        for column, value in enumerate(record.values()):
            # `write` would take `{=...}` for a formula, whatever the workbook's options say.
            (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)
        self._sheets[title] = sheet, row + 1
