"""A filter on the pages' metadata. In any doubt, a page does not pass."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from docsrag.core.errors import UsageProblem
from docsrag.core.metadata import MetadataFields, as_texts

Conditions = str | Sequence[str] | Mapping[str, str]

_CONDITION = re.compile(r"([^=!]+)(!?)==?([^=].*)", re.S)
_MOST_CONDITIONS = 50


class Condition(NamedTuple):
    key: str
    value: str
    is_wanted: bool

    def holds_for(self, fields: MetadataFields) -> bool:
        values = {_folded(text) for text in as_texts(fields.get(self.key, []))}
        if self.is_wanted:
            return self.value in values
        # People type a list as `a, b`, here and in front matter.
        parts = {_folded(part) for text in values for part in text.split(",")}
        return parts.isdisjoint(map(_folded, self.value.split(",")))


@dataclass(frozen=True)
class Where:
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, typed: Conditions) -> Self:
        """Each is `KEY=VALUE` or `KEY!=VALUE`."""
        if isinstance(typed, Mapping):
            typed = [f"{key}={value}" for key, value in typed.items()]
        elif isinstance(typed, str):
            typed = [typed] if typed else []
        if len(typed) > _MOST_CONDITIONS:
            raise UsageProblem(f"A filter may have {_MOST_CONDITIONS} conditions.")
        return cls(tuple(map(_condition, typed)))

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def __and__(self, other: "Where") -> "Where":
        return Where(self.conditions + other.conditions)

    def passes(self, fields: MetadataFields | None) -> bool:
        """`fields` are None for a page whose metadata is not wholly known."""
        return fields is not None and all(one.holds_for(fields) for one in self.conditions)


NO_FILTER = Where()


def _condition(typed: str) -> Condition:
    found = _CONDITION.fullmatch(typed.strip())
    if not found or not _folded(found[3]):
        raise UsageProblem(f"The filter {typed[:100]!r} should be KEY=VALUE or KEY!=VALUE.")
    return Condition(found[1].strip().lower(), _folded(found[3]), not found[2])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip().strip("\"'").strip()
