"""A generator's configuration as plain values, whatever language it is written in."""

import ast
import re
import tomllib
from contextlib import suppress
from posixpath import dirname
from typing import Any

from docsrag.convert.data import Fields, as_fields, as_list, as_text, load
from docsrag.core.errors import PageError
from docsrag.sources.files import Files, joined

_MOST_PARENTS = 5
_COMMENT = re.compile(r"""(?m)^[ \t]*//.*""")
_STRING = r"""["'`]([^"'`\n]*)["'`]"""
_PROPERTY = re.compile(rf"\b(\w+)[\"']?: *(?:{_STRING}|(true|false)\b|\[([^\[\]{{}}]{{0,2000}})\])")
_REWRITES = re.compile(r"\brewrites: *\{([^{}]*)\}")
_DOCS_OPTIONS = re.compile(r"\bdocs[\"']?: *\{|plugin-content-docs[\"'], *\n? *\{")


class Settings:
    """Values by dotted name. A list of plugins counts as a mapping from their names."""

    def __init__(self, values: Fields) -> None:
        self._values = values

    def get(self, name: str) -> Any:
        value: Any = self._values
        for step in re.split(r"(?<!pymdownx)\.", name):
            fields = as_fields(value)
            for item in as_list(value):
                fields |= item if isinstance(item, dict) else {as_text(item): {}}
            # Hugo's names are in any case.
            value = next((v for key, v in fields.items() if key.lower() == step.lower()), None)
        return value

    def text(self, name: str) -> str:
        value = self.get(name)
        return str(value).lower() if isinstance(value, bool) else as_text(value)

    def texts(self, name: str) -> list[str]:
        """A list, or the lines of a text."""
        value = self.get(name)
        if items := as_list(value):
            return list(map(as_text, items))
        return [line.strip() for line in as_text(value).splitlines()]


def read_settings(files: Files, path: str, text: str) -> Settings:
    """A configuration that cannot be read leaves the generator's defaults."""
    with suppress(PageError, SyntaxError, ValueError, RecursionError, MemoryError):
        if path.endswith(".py"):
            return Settings(_of_python(text))
        if path.endswith(".toml"):
            return Settings(tomllib.loads(text))
        return Settings(_of_yaml(files, path) if path.endswith("ml") else _of_javascript(text))
    return Settings({})


def _of_python(text: str) -> Fields:
    """The names that are given a literal, or another such name."""
    values: Fields = {}
    for statement in ast.parse(text).body:
        if not isinstance(statement, ast.Assign | ast.AnnAssign) or not statement.value:
            continue
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        with suppress(ValueError, TypeError, KeyError):
            source = statement.value
            value = values[source.id] if isinstance(source, ast.Name) else ast.literal_eval(source)
            values |= {target.id: value for target in targets if isinstance(target, ast.Name)}
    return values


def _of_yaml(files: Files, path: str) -> Fields:
    """With the files that MkDocs' `INHERIT` names."""
    values: Fields = {}
    for _ in range(_MOST_PARENTS):
        own = as_fields(load(files.text(path, is_configuration=not values) or ""))
        values = own | values
        if not (parent := as_text(own.get("INHERIT"))):
            break
        path = joined(dirname(path), parent)
    return values


def _of_javascript(text: str) -> Fields:
    """The first literal of each property, and those of Docusaurus's `docs` by themselves."""
    text = _COMMENT.sub("", text)
    values = _properties(text)
    if opening := _DOCS_OPTIONS.search(text):
        own, depth = [], 1
        for piece in re.split(r"([{}])", text[opening.end() :]):
            depth += {"{": 1, "}": -1}.get(piece, 0)
            if depth == 1:
                own.append(piece)
            if not depth:
                break
        values["docs"] = _properties("".join(own))
    if rewrites := _REWRITES.search(text):
        values["rewrites"] = dict(re.findall(rf"{_STRING} *: *{_STRING}", rewrites[1]))
    return values


def _properties(text: str) -> Fields:
    return {
        name: re.findall(_STRING, items) if items else string or flag
        for name, string, flag, items in reversed(_PROPERTY.findall(text))
    }
