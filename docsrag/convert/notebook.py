"""A Jupyter notebook to a Document, by way of Markdown."""

import re
from dataclasses import replace
from typing import Any

from docsrag.convert.data import Fields, as_fields, as_list, as_text, load
from docsrag.convert.markdown.document import convert_markdown
from docsrag.convert.options import ConvertOptions
from docsrag.core.document import Document
from docsrag.core.errors import Code, PageError
from docsrag.core.syntax import FenceTracker, fenced

_MOST_LINES, _MOST_CHARACTERS = 30, 2000  # of one output
# What Python prints for a picture or a widget, or for an object that has nothing to say.
_PLACEHOLDER = re.compile(r"\[?<(Figure |Axes|IPython\.|matplotlib\.|[^<>]* at 0x).*>\]?", re.S)
_ENCODED_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")
_CELL_LANGUAGE = re.compile(r"%%(bash|sh|javascript|js|html|latex|perl|ruby|sql|R|cython)\b")


def convert_notebook(text: str, url: str, options: ConvertOptions, base: str = "") -> Document:
    notebook = as_fields(load(text))
    # Before format 4, the cells were in worksheets.
    sheets = map(as_fields, [notebook, *as_list(notebook.get("worksheets"))])
    cells = [as_fields(cell) for sheet in sheets for cell in as_list(sheet.get("cells"))]
    if "nbformat" not in notebook and not cells:
        raise PageError(Code.NOT_A_DOCUMENT, "JSON, and no notebook")
    language = _kernel_language(as_fields(notebook.get("metadata")))
    markdown = "\n\n".join(_cell(cell, language) for cell in cells)
    document = convert_markdown(_ENCODED_DATA.sub("…", markdown), url, options, base)
    return replace(document, platform="notebook", strategy="notebook")


def _kernel_language(metadata: Fields) -> str:
    kernel, info = as_fields(metadata.get("kernelspec")), as_fields(metadata.get("language_info"))
    name = as_text(kernel.get("language") or info.get("name") or metadata.get("language"))
    return "python" if not name and "python" in as_text(kernel.get("name")) else name


def _joined(lines: Any) -> str:
    return "".join(map(as_text, lines)) if isinstance(lines, list) else as_text(lines)


def _cell(cell: Fields, language: str) -> str:
    source = _joined(cell.get("source") or cell.get("input")).replace("\r\n", "\n").strip("\n")
    if not source.strip():
        return ""
    match cell.get("cell_type"):
        case "markdown":
            return _closed(source)
        case "heading":
            level = cell.get("level") if cell.get("level") in range(1, 7) else 1
            return f"{'#' * int(level or 1)} {' '.join(source.split())}"
        case "code":
            magic = _CELL_LANGUAGE.match(source)
            name = magic[1] if magic else as_text(cell.get("language")) or language
            label = re.sub(r"[^\w+#-]", "", name.lower())
            outputs = (_output(as_fields(output)) for output in as_list(cell.get("outputs")))
            printed = _shortened("\n".join(filter(None, outputs)))
            shown = f"\n\nOutput:\n\n{fenced(printed, 'text')}" if printed else ""
            tables = (_table(as_fields(output)) for output in as_list(cell.get("outputs")))
            return fenced(source, label) + shown + "".join(tables)
    # A raw cell may hold front matter.
    return source if source.startswith("---\n") and source.endswith("\n---") else fenced(source)


def _closed(markdown: str) -> str:
    """A fence ends with its cell."""
    fences = FenceTracker()
    for line in markdown.split("\n"):
        fences.is_code(line)
    return f"{markdown}\n{fences.fence}"


def _output(output: Fields) -> str:
    if "ename" in output:
        return f"{as_text(output['ename'])}: {as_text(output.get('evalue'))}"
    data = as_fields(output.get("data"))
    if any(kind.startswith(("image/", "application/vnd.jupyter.widget")) for kind in data):
        return ""
    text = _joined(data.get("text/markdown") or data.get("text/plain") or output.get("text"))
    # A progress bar writes over its line again and again.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    text = "\n".join(lines).strip("\n")
    return "" if _PLACEHOLDER.fullmatch(text.strip()) else text.rstrip()


def _table(output: Fields) -> str:
    """A small one that has no form in plain text."""
    html = _joined(as_fields(output.get("data")).get("text/html"))
    start, end = html.find("<table"), html.find("</table>")
    if not 0 <= start < end or _output(output) or html.count("<tr") > _MOST_LINES:
        return ""
    return f"\n\n{' '.join(html[start:end].split())}</table>"


def _shortened(printed: str) -> str:
    beginning = "\n".join(printed[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return printed if beginning == printed else f"{beginning}\n…"
