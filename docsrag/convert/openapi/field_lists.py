"""Schemas as nested lists of their fields, for one section."""

from collections.abc import Iterator, Sequence
from typing import Any

from docsrag.convert.data import as_fields, as_list, as_text
from docsrag.convert.openapi import writing
from docsrag.convert.openapi.schemas import Definition, Schema, Schemas
from docsrag.convert.openapi.writing import Prose, blocks, code, entry, items, words
from docsrag.core.text import letters_in
from docsrag.core.urls import at_anchor

_FLAGS = {
    "nullable": "may be null",
    "x-nullable": "may be null",
    "readOnly": "read-only",
    "writeOnly": "write-only",
    "deprecated": "deprecated",
    "uniqueItems": "unique items",
}
_LIMITS = {
    "const": "always {}",
    "default": "default {}",
    "minimum": "minimum {}",
    "maximum": "maximum {}",
    "exclusiveMinimum": "exclusive minimum {}",
    "exclusiveMaximum": "exclusive maximum {}",
    "multipleOf": "a multiple of {}",
    "minLength": "minimum length {}",
    "maxLength": "maximum length {}",
    "minItems": "minimum items {}",
    "maxItems": "maximum items {}",
    "minProperties": "minimum fields {}",
    "maxProperties": "maximum fields {}",
    "pattern": "pattern {}",
    "collectionFormat": "joined as {}",
}
_CHOICES = {"oneOf": "One of", "anyOf": "Any of"}
_OTHER_PARTS = {
    "not": "Not",
    "if": "If",
    "then": "Then",
    "else": "Otherwise",
    "contains": "Contains",
    "propertyNames": "Each field's name",
    "additionalProperties": "Any other field",
}
_PARTS = {*_OTHER_PARTS, "patternProperties", "prefixItems", "discriminator"}
_MOST_ARRAYS_IN_A_TYPE = 5


class FieldLists:
    """No schema is written out twice in a section, which is also how recursion ends.

    `depth` is how many more named schemas, one within another, are written out. Beyond that a
    name is a link to its own section.
    """

    def __init__(self, schemas: Schemas, prose: Prose, url: str) -> None:
        self._schemas, self._prose, self._url = schemas, prose, url
        self._written: dict[int, Any] = {}  # by id; holding a node keeps its id its own
        self.was_cut = False  # a greater depth would show more

    def definition(self, definition: Definition) -> str:
        schema = self._schemas.read(definition.node)
        title = words(schema.fields.get("title"))
        facts, below = self._facts_and_parts(definition.node, schema, depth=0)
        listed = ", ".join(filter(None, facts))
        return blocks(
            title if title != words(definition.name) else "",
            self._prose.of(schema.fields),
            listed and f"Type: {listed}",
            *below,
        )

    def field(
        self, label: str, node: Any, depth: int, notes: Sequence[str] = (), text: str = ""
    ) -> str:
        """`notes` and `text` come from what holds the schema, such as a parameter."""
        schema = self._schemas.read(node)
        facts, below = self._facts_and_parts(node, schema, depth)
        facts[1:1] = notes
        own = self._prose.of(schema.fields)
        if title := "" if schema.definition else words(schema.fields.get("title")):
            is_only_the_name = letters_in(title) == letters_in(label)
            own = own or ("" if is_only_the_name else title)
        listed = ", ".join(dict.fromkeys(filter(None, facts)))
        label = f"{label} ({listed})" if label and listed else label or listed
        return entry(label, text if own in text else blocks(text, own), *below)

    def _facts_and_parts(
        self, node: Any, schema: Schema, depth: int
    ) -> tuple[list[str], list[str]]:
        """An array is told of together with its items."""
        layers = [schema]
        while isinstance(inner := layers[-1].fields.get("items"), dict):
            if len(layers) > _MOST_ARRAYS_IN_A_TYPE or layers[-1].properties:
                break
            node = inner
            layers.append(self._schemas.read(node))
        last = layers[-1]
        node = last.definition.node if last.definition else node
        cost = int(any(layer.definition for layer in layers))
        is_shown = cost <= depth and id(node) not in self._written
        self.was_cut |= cost > depth and bool(last.properties or last.choices)
        types = (self._type(layer, is_linked=not is_shown) for layer in layers)
        facts = [" of ".join(filter(None, types))]
        below = []
        item_fields = as_fields(schema.fields.get("items")) if last.definition else last.fields
        if last is not schema and (text := self._prose.of(item_fields)):
            below.append(entry("Each item", text))
        for layer in layers:
            facts += _limits(layer)
        if is_shown or not cost:
            for layer in layers:
                examples = _examples(layer)
                facts += (f"example {code(e)}" for e in examples if writing.fits_a_span(e))
                long = [e for e in examples if not writing.fits_a_span(e)]
                below += (blocks("Example:", writing.code_block(e)) for e in long)
        if is_shown and (last.properties or last.choices or last.fields.keys() & _PARTS):
            self._written[id(node)] = node
            below.insert(0, items(list(self._parts(last, depth - cost))))
        elif not cost and (last.properties or last.choices):
            facts.append("as above")
        return facts, below

    def _type(self, schema: Schema, *, is_linked: bool) -> str:
        fields = schema.fields
        kinds = as_list(fields.get("type")) or [fields.get("type")]
        name = " or ".join(filter(None, map(words, kinds)))
        name = name or ("object" if schema.properties else "array" if "items" in fields else "")
        if schema.unread:
            return f"see {code(schema.unread)}"
        if schema.definition:
            own = self._link(schema.definition) if is_linked else code(schema.definition.name)
            return own if name in ("", "object") else f"{own} {name}"
        if schema.included:
            return f"{name} with all of {' and '.join(map(self._link, schema.included))}".strip()
        return name

    def _link(self, definition: Definition) -> str:
        return self._prose.link(code(definition.name), _as_target(self._url, definition.anchor))

    def _parts(self, schema: Schema, depth: int) -> Iterator[str]:
        for name, node in schema.properties.items():
            yield self.field(
                code(name), node, depth, ["required"] if name in schema.required else []
            )
        if others := [name for name in schema.required if as_text(name) not in schema.properties]:
            yield f"Requires {', '.join(map(code, others))}"
        for pattern, node in as_fields(schema.fields.get("patternProperties")).items():
            yield self.field(f"Fields that match {code(pattern)}", node, depth)
        for number, node in enumerate(as_list(schema.fields.get("prefixItems")), 1):
            yield self.field(f"Item {number}", node, depth)
        for keyword, label in _OTHER_PARTS.items():
            if as_fields(node := schema.fields.get(keyword)):
                yield self.field(label, node, depth)
        discriminator = as_fields(schema.fields.get("discriminator"))
        telling = discriminator.get("propertyName")
        if (mapping := as_fields(discriminator.get("mapping"))) and not schema.included:
            meanings = (
                f"{code(k)} for {code(as_text(v).rpartition('/')[2])}" for k, v in mapping.items()
            )
            yield f"{code(telling)} is {', '.join(meanings)}"
        for keyword, options in schema.choices:
            label = _CHOICES[keyword] + (f", told apart by {code(telling)}" if telling else "")
            yield entry(f"{label}:", "", items([self.field("", o, depth) for o in options]))


def _limits(schema: Schema) -> Iterator[str]:
    fields = schema.fields
    if "format" in fields:
        yield f"format {words(fields['format'])}"
    if values := as_list(fields.get("enum")):
        yield f"{'one of' if values[1:] else 'always'} {', '.join(map(code, values))}"
    yield from (note for flag, note in _FLAGS.items() if fields.get(flag) is True)
    yield from (form.format(code(fields[name])) for name, form in _LIMITS.items() if name in fields)
    if any(fields.get(name) is False for name in ("additionalProperties", "unevaluatedProperties")):
        yield "no other fields"
    if schema.required and not schema.properties and not schema.choices:
        yield f"with {' and '.join(map(code, schema.required))}"


def _examples(schema: Schema) -> list[Any]:
    one = [schema.fields[name] for name in ("example", "x-example") if name in schema.fields]
    return one + as_list(schema.fields.get("examples"))


def _as_target(url: str, anchor: str) -> str:
    return at_anchor(url, anchor).replace("(", "%28").replace(")", "%29")
