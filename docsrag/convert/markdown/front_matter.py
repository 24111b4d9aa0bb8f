"""The YAML, TOML or JSON block that opens a Markdown file."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import yaml

from docsrag.core.metadata import Metadata, as_texts

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[^\n]*\n){0,200}?)---[ \t]*(?:\n|\Z)")
_TOML = re.compile(r"\s*\+\+\+[ \t]*\n((?:[^\n]*\n){0,200}?)\+\+\+[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)", re.M)
_OPENS_WITH_A_FIELD = re.compile(r"""\s*(#.*\n\s*)*["']?[\w-]+["']?:(\s|$)|\s*\Z""")
_MAY_BE_MEANT_AS_IT = re.compile(
    r"""\s*(?:---|\+\+\+).*\n\s*(?:#.*\n\s*){0,50}[{\["' \w.-]{1,80}[:=\]]"""
)
_COMMENTS = re.compile(r"(?:\s*+<!--.*?-->)*+", re.S)
_WITHOUT_DASHES = re.compile(r"(?:[\w-]+:[ \t].*\n(?: {4}.*\n)*+)++(?=\n|#)")
_MOST_VALUES, _MOST_LEVELS = 2000, 10  # as aliases can stand for any number
_TOO_DEEP = "\0"  # in place of a name

Pairs = list[tuple[str, str | list[str]]]


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields by lower-case name, with `a.b` for nested ones, and the text after them."""
    pairs, _, rest = _read(text)
    return {name.lower(): ", ".join(as_texts(value)) for name, value in pairs}, rest


def metadata_in(text: str, *, is_file: bool) -> Metadata:
    """Also what its author meant as front matter, though it stays in the text: a filter such as
    `audience!=internal` must not let that page pass.
    """
    comments = _COMMENTS.match(text)
    assert comments
    pairs, is_whole, _ = _read(text[comments.end() :])
    if is_file and (lines := _WITHOUT_DASHES.match(text)):  # as MkDocs allows
        pairs = [(name, value.strip()) for name, value in _FIELD.findall(lines[0])]
    return Metadata.of(pairs, is_whole=is_whole)


def metadata_in_other_format(text: str) -> Metadata:
    """Jekyll and Hugo also take front matter in HTML and reStructuredText."""
    opening = text[:20_000].replace("\r", "")
    has_block = FRONT_MATTER.match(opening) or _TOML.match(opening)
    return metadata_in(opening, is_file=False) if has_block else Metadata()


def _read(text: str) -> tuple[Pairs, bool, str]:
    """The fields, whether they are all that the author wrote, and the text after them."""
    if hugos := _TOML.match(text):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return *_flat(tomllib.loads(hugos[1])), text[hugos.end() :]
    if re.match(r'\{\s*\n\s*"', text):
        with suppress(ValueError, RecursionError):
            fields, end = json.JSONDecoder().raw_decode(text)
            if text[end:].strip():  # or else the JSON is the page
                return *_flat(fields), text[end:]
    found = FRONT_MATTER.match(text)
    # A rule, a blank line, and text such as "Warning: unplug it" are no front matter.
    is_prose = (
        found and not found[1].partition("\n")[0].strip() and re.search(r"(?m)^[A-Z]", found[1])
    )
    if not found or is_prose or not _OPENS_WITH_A_FIELD.match(found[1]):
        return [], not _MAY_BE_MEANT_AS_IT.match(text), text
    try:
        # Nodes are all texts, with no tags or dates, and a name that is given twice stays so.
        return *_flat(yaml.compose(found[1], yaml.BaseLoader)), text[found.end() :]
    except (yaml.YAMLError, RecursionError):
        # Exporters write titles that hold a colon without quotes.
        pairs: Pairs = [(name, value.strip("\"' ")) for name, value in _FIELD.findall(found[1])]
        return pairs, False, text[found.end() :]


def _flat(fields: Any) -> tuple[Pairs, bool]:
    found = list(islice(_values_in(fields, "", 0), _MOST_VALUES))
    pairs = [(name, value) for name, value in found if name and value is not None]
    is_whole = len(found) < _MOST_VALUES and all(name != _TOO_DEEP for name, _ in found)
    return pairs, is_whole


def _values_in(node: Any, name: str, level: int) -> Iterator[tuple[str, str | list[str] | None]]:
    """Of TOML's values or YAML's nodes. Each step gives something, so that the caller can stop."""
    value = node.value if isinstance(node, yaml.Node) else node
    yield (_TOO_DEEP if level > _MOST_LEVELS else name), None
    if level > _MOST_LEVELS or node is None:
        return
    if isinstance(node, yaml.MappingNode | dict):
        for key, inner in value.items() if isinstance(node, dict) else value:
            step = _as_text(key)
            yield from _values_in(
                inner, name if step == "<<" else f"{name}.{step}".lstrip("."), level + 1
            )
    elif isinstance(value, list):
        nested = (yaml.CollectionNode, dict, list)
        yield name, [_as_text(item) for item in value if not isinstance(item, nested)] or None
        for item in (item for item in value if isinstance(item, nested)):
            yield from _values_in(item, name, level + 1)
    else:
        yield name, _as_text(node)


def _as_text(node: Any) -> str:
    if isinstance(node, yaml.CollectionNode):
        return "?"
    value = node.value if isinstance(node, yaml.Node) else node
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("\0", "").encode(errors="replace").decode()
