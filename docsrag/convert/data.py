"""JSON or YAML as plain values, within limits, and ways to read values of unknown shape."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from docsrag.convert.html.parsing import without_controls
from docsrag.core.errors import Code, PageError

MAX_DEPTH = 100
MAX_VALUES_FROM_ALIASES = 1_000_000

Fields = dict[str, Any]

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# YAML 1.2's, as OpenAPI asks. To PyYAML's own loaders, `no` and `on` are booleans too.
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?")
# libyaml refuses a tab as the first character of a block of text, so a mark is put before it.
_TAB_THAT_OPENS, _BEFORE_TAB = re.compile(r"[|>][-+]? *+\r?\n(?: *+\r?\n)*+ ++(?=\t)"), "\ue000"


class _Decimal(float):
    """A number that prints as it was written, since version 1.10 is not version 1.1."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


def load(text: str) -> Any:
    try:
        if not text.lstrip().startswith(("{", "[")):
            return _load_yaml(_TAB_THAT_OPENS.sub(rf"\g<0>{_BEFORE_TAB}", without_controls(text)))
        value = json.loads(text, strict=False, parse_float=_Decimal)
    except json.JSONDecodeError as error:
        raise PageError(Code.BAD_SYNTAX, f"line {error.lineno}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PageError(Code.BAD_SYNTAX, f"line {line}") from None
    except (yaml.YAMLError, ValueError):
        raise PageError(Code.BAD_SYNTAX) from None
    except RecursionError:
        raise _too_deep() from None
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [part for outer in level for part in containers_in(outer)]
    if level:
        raise _too_deep()
    return value


def containers_in(value: Any) -> list[Any]:
    parts = value.values() if isinstance(value, dict) else as_list(value)
    return [part for part in parts if isinstance(part, dict | list)]


def as_fields(value: Any) -> Fields:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """A string or a number, as text that can be stored."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    return without_controls(str(value)).encode(errors="replace").decode()


def _too_deep() -> PageError:
    return PageError(Code.TOO_COMPLEX, f"over {MAX_DEPTH} levels")


@dataclass
class _Open:
    """A mapping or a sequence whose end has not come yet."""

    anchor: str | None = None
    parts: list[Any] = field(default_factory=list)
    size: int = 1  # the number of values, counting what aliases stand for


def _load_yaml(text: str) -> Any:
    """From the parser's events, so that depth and aliases are refused before they cost anything."""
    stack = [_Open()]
    anchored: dict[str | None, tuple[Any, int]] = {}
    from_aliases = 0
    for event in yaml.parse(text, _PARSER):
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                raise _too_deep()
            stack.append(_Open(event.anchor))
            continue
        if isinstance(event, yaml.ScalarEvent):
            anchor, value, size = event.anchor, _scalar(event), 1 + len(event.value) // 100
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            value = _mapping(ended.parts) if is_mapping else ended.parts
            anchor, size = ended.anchor, ended.size
        elif isinstance(event, yaml.AliasEvent):
            # An alias within its own anchor is left empty.
            anchor, (value, size) = None, anchored.get(event.anchor, (None, 1))
            if (from_aliases := from_aliases + size) > MAX_VALUES_FROM_ALIASES:
                detail = f"aliases for over {MAX_VALUES_FROM_ALIASES} values"
                raise PageError(Code.TOO_COMPLEX, detail)
        else:
            continue
        if anchor:
            anchored[anchor] = value, size
        stack[-1].parts.append(value)
        stack[-1].size += size
    return next(iter(stack[0].parts), None)


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value.replace(f"{_BEFORE_TAB}\t", "\t")
    if event.style or event.tag:
        return text
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return _Decimal(text) if number[2] or number[3] else int(text)
    return text


def _mapping(parts: list[Any]) -> Fields:
    keys = (
        as_text(key) if key not in (None, True, False) else json.dumps(key) for key in parts[::2]
    )
    own = dict(zip(keys, parts[1::2], strict=True))
    if (merged := own.pop("<<", None)) is not None:
        for other in as_list(merged) or [merged]:
            own = as_fields(other) | own
    return own
