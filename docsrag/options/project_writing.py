"""Adding corpora to a project file. They go at its end, so that all else stays as it was typed."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from w3lib.encoding import read_bom

from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.options.output_folder import HIDDEN_OUTPUT
from docsrag.options.saved_text import read_text

_OPENING = f'# `docsrag sync` keeps these corpora current.\noutput = "{HIDDEN_OUTPUT}"\n'


def append_corpora(file: Path, tables: Mapping[str, Mapping[str, Any]]) -> None:
    if not tables:
        return
    if file.is_symlink() and not file.resolve().is_relative_to(file.parent.resolve()):
        raise UsageProblem(f"{file} is a link out of its folder, so it is not written to.")
    earlier = read_text(file, "the project file") if file.exists() else None
    text = _OPENING if earlier is None else ""
    if earlier and not earlier.endswith("\n"):
        text = "\n"
    for name, table in tables.items():
        key = name if re.fullmatch(r"[\w-]+", name, re.A) else _as_toml(name)
        text += f"\n[corpora.{key}]\n" + "".join(f"{k} = {_as_toml(v)}\n" for k, v in table.items())
    try:
        tomllib.loads(re.sub(r"\r\n?", "\n", earlier or "") + text)
    except tomllib.TOMLDecodeError:
        raise UsageProblem(f"Write each corpus in {file} as a table, [corpora.NAME].") from None
    encoding = read_bom(file.read_bytes())[0] if earlier is not None else None
    try:
        with file.open("ab") as end:
            line_break = "\r\n" if "\r\n" in (earlier or "") else "\n"
            end.write(text.replace("\n", line_break).encode(encoding or "utf-8"))
    except OSError as error:
        raise StorageProblem(f"Cannot write {file}: {error.strerror}.") from None


def restore(file: Path, earlier: bytes | None) -> None:
    """Undo `append_corpora`. `earlier` is None if there was no file."""
    if earlier is None:
        file.unlink()
    else:
        os.truncate(file, len(earlier))


def _as_toml(value: object) -> str:
    """JSON's texts and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
