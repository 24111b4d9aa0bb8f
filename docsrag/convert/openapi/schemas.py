"""A schema with its references followed and its `allOf` merged, and the schemas that have names."""

from dataclasses import dataclass, field
from typing import Any

from docsrag.convert.data import Fields, as_fields, as_list, as_text
from docsrag.convert.openapi.anchors import Anchors
from docsrag.convert.openapi.references import References


@dataclass(eq=False)
class Definition:
    """A schema that has a name, and so a section."""

    name: str
    anchor: str
    node: Fields


@dataclass
class Schema:
    fields: Fields = field(default_factory=dict)
    properties: Fields = field(default_factory=dict)
    required: list[Any] = field(default_factory=list)
    choices: list[tuple[str, list[Any]]] = field(default_factory=list)  # oneOf or anyOf, each
    definition: Definition | None = None  # the one that it only stands for
    included: list[Definition] = field(default_factory=list)  # the definitions that it adds to
    unread: str = ""  # a reference that leads nowhere


class Schemas:
    def __init__(self, references: References, anchors: Anchors) -> None:
        self._references, self._anchors = references, anchors
        self._by_node: dict[int, Definition] = {}
        self.definitions: list[Definition] = []  # grows as references reach other files
        root = references.root
        own = as_fields(as_fields(root.get("components")).get("schemas") or root.get("definitions"))
        for name, node in own.items():
            # A description in many files may only list its schemas here.
            target = references.target(as_fields(node))
            is_elsewhere = target and len(node) == 1 and not target.written.startswith("#")
            self._define(as_text(name), target.fields or node if target and is_elsewhere else node)
        # A schema's own `$defs` are part of the description, also where nothing refers to them.
        for definition in self.definitions:
            for name, node in as_fields(definition.node.get("$defs")).items():
                self._define(as_text(name), node)

    def read(self, node: Any) -> Schema:
        schema = Schema()
        has_own_parts = self._merge(as_fields(node), schema, set(), is_own=True)
        if len(schema.included) == 1 and not has_own_parts:
            schema.definition = schema.included.pop()
        return schema

    def _define(self, name: str, node: Any) -> Definition:
        if id(node) not in self._by_node:
            definition = Definition(name, self._anchors.of_schema(name), as_fields(node))
            self._by_node[id(node)] = definition
            self.definitions.append(definition)
        return self._by_node[id(node)]

    def _merge(self, node: Fields, schema: Schema, merged: set[int], *, is_own: bool) -> bool:
        """Add a node to the schema. Tells if it has parts that no definition gave it."""
        if id(node) in merged:
            return False
        merged.add(id(node))
        parts = list(as_list(node.get("allOf")))
        has_own_parts = bool(node.keys() & {"properties", "items"})
        for keyword in ("oneOf", "anyOf"):
            options = as_list(node.get(keyword))
            real = [option for option in options if not _is_null(option)]
            if len(real) < len(options):
                schema.fields["nullable"] = True
            if len(real) == 1:
                parts += real
            elif real:
                schema.choices.append((keyword, real))
                has_own_parts = True
        if target := self._references.target(node):
            if target.fields is None:
                schema.unread = target.written
            elif target.is_definition:
                definition = self._define(target.name, target.fields)
                if is_own:
                    schema.included.append(definition)
                self._merge(target.fields, schema, merged, is_own=False)
            else:
                parts.insert(0, target.fields)
        for part in parts:
            has_own_parts |= self._merge(as_fields(part), schema, merged, is_own=is_own)
        for name, value in as_fields(node.get("properties")).items():
            earlier = schema.properties.get(name)
            schema.properties[name] = value if earlier is None else {"allOf": [earlier, value]}
        schema.required += as_list(node.get("required"))
        schema.fields |= node
        return has_own_parts


def _is_null(option: Any) -> bool:
    return as_fields(option).get("type", "") in ("null", None)
