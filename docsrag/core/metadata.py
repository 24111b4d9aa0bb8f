"""What a page says of itself in its front matter or its head: texts and lists of texts, by name."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

MOST_BYTES = 4096  # as JSON
INCOMPLETE_FLAG = "metadata_incomplete"

MetadataFields = dict[str, str | list[str]]


@dataclass(frozen=True)
class Metadata:
    fields: MetadataFields = field(default_factory=dict)
    is_whole: bool = True  # or else the page passes no filter

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str | list[str]]], *, is_whole: bool = True) -> Self:
        """A name that is given twice keeps both values. What is over the limit is left out."""
        given: dict[str, list[str | list[str]]] = defaultdict(list)
        for name, value in pairs:
            if value not in (values := given[name.strip().lower()]):
                values.append(value)
        fields, room = MetadataFields(), MOST_BYTES
        for name, values in given.items():
            value = [text for one in values for text in as_texts(one)] if values[1:] else values[0]
            size = len(json.dumps({name: value}, ensure_ascii=False).encode())
            if size <= room:
                fields[name], room = value, room - size
        return cls(fields, is_whole and len(fields) == len(given))

    def __or__(self, other: "Metadata") -> "Metadata":
        pairs = [*self.fields.items(), *other.fields.items()]
        return Metadata.of(pairs, is_whole=self.is_whole and other.is_whole)

    def with_texts(self, change: Callable[[str], str]) -> "Metadata":
        def changed() -> Iterator[tuple[str, str | list[str]]]:
            for name, value in self.fields.items():
                texts = list(map(change, as_texts(value)))
                yield change(name), texts[0] if isinstance(value, str) else texts

        return Metadata.of(changed(), is_whole=self.is_whole)


def as_texts(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
