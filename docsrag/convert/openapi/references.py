"""Following `$ref`, within a description and into the files that came with it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from docsrag.convert.data import Fields, as_fields, as_text, containers_in, load
from docsrag.core.errors import PageError
from docsrag.core.formats import media_type_of
from docsrag.core.urls import path_of, resolve

_LONGEST_CHAIN = 20


@dataclass(frozen=True)
class Target:
    """What a reference leads to."""

    written: str
    name: str
    fields: Fields | None  # nothing, if it is in a file that was not read, or nowhere
    is_definition: bool  # the target has a name of its own, and is no part of something else


class References:
    def __init__(self, url: str, texts: dict[str, str]) -> None:
        self._url, self._texts = url, texts
        self.root = as_fields(load(texts[url]))
        self._files: dict[str, Any] = {url: self.root}
        self._homes: dict[int, str] = {}  # for each reference, its file
        self._schema_with_defs: dict[int, Fields] = {}  # for each reference, the nearest around it
        self.has_unread = False
        self._prepare(self.root, url)

    def target(self, node: Fields) -> Target | None:
        """Nothing, if the node is no reference."""
        if not isinstance(written := node.get("$ref"), str):
            return None
        file, _, pointer = written.partition("#")
        home = self._homes.get(id(node), self._url)
        value = self._file(url := resolve(home, file) if file else home)
        steps = [s.replace("~1", "/").replace("~0", "~") for s in unquote(pointer).split("/") if s]
        if steps[:1] == ["$defs"] and "$defs" not in as_fields(value):
            value = self._schema_with_defs.get(id(node))  # JSON Schema's root is the schema
        for step in steps:
            items = {str(n): v for n, v in enumerate(value)} if isinstance(value, list) else value
            value = as_fields(items).get(step)
        self.has_unread |= value is None
        return Target(
            as_text(written),
            as_text(steps[-1] if steps else PurePosixPath(path_of(url)).stem),
            None if value is None else as_fields(value),
            len(steps) <= 1 or steps[-2] in ("schemas", "definitions", "$defs"),
        )

    def followed(self, node: Any) -> Fields:
        """What a node stands for, with any fields that it has beside its reference."""
        fields = as_fields(node)
        own: Fields = {}
        for _ in range(_LONGEST_CHAIN):
            if not (target := self.target(fields)):
                return fields | own
            own = {name: value for name, value in fields.items() if name != "$ref"} | own
            if target.fields is None:
                return {"name": target.name, "description": f"See `{target.written}`."} | own
            fields = target.fields
        return own

    def _file(self, url: str) -> Any:
        if url not in self._files:
            self._files[url] = None
            with suppress(PageError):
                self._files[url] = load(self._texts.get(url, ""))
            self._prepare(self._files[url], url)
        return self._files[url]

    def _prepare(self, root: Any, url: str) -> None:
        """Note where each reference stands, and put text files in the places that refer to them."""
        level: list[tuple[Any, Fields]] = [(root, {})]
        while level:
            node, schema = level.pop()
            fields = as_fields(node)
            schema = fields if "$defs" in fields else schema
            if "$ref" in fields:
                self._homes[id(node)], self._schema_with_defs[id(node)] = url, schema
            file = as_text(as_fields(fields.get("description")).get("$ref"))
            if media_type_of(file).startswith("text/"):
                text = self._texts.get(resolve(url, file))
                fields["description"] = text or f"See `{file}`."
                self.has_unread |= not text
            level += ((part, schema) for part in containers_in(node))
