"""One operation's section, from OpenAPI 3 or from Swagger 2."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from docsrag.convert.data import Fields, as_fields, as_list, as_text
from docsrag.convert.openapi import access
from docsrag.convert.openapi.field_lists import FieldLists
from docsrag.convert.openapi.references import References
from docsrag.convert.openapi.writing import (
    Prose,
    blocks,
    code,
    code_block,
    entry,
    fits_a_span,
    items,
    one_line,
    words,
)

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    fields: Fields
    shared: Fields  # with the other operations on its path

    @property
    def tag(self) -> str:
        return one_line(next(iter(as_list(self.fields.get("tags"))), ""))


def operations_in(paths: Any, references: References) -> Iterator[Operation]:
    for path, node in references.followed(paths).items():
        shared = {} if path.startswith("x-") else references.followed(node)
        for method, fields in shared.items():
            if method.lower() in _METHODS:
                yield Operation(method.lower(), one_line(path), references.followed(fields), shared)


@dataclass
class OperationWriter:
    references: References
    prose: Prose
    lists: FieldLists
    depth: int  # of the named schemas that are written out

    def write(self, operation: Operation, *, is_callback: bool = False) -> str:
        fields, shared, root = operation.fields, operation.shared, self.references.root
        summaries = (self.prose(part.get("summary")) for part in (fields, shared))
        descriptions = (self.prose.of(part) for part in (fields, shared))
        security = fields.get("security", None if is_callback else root.get("security"))
        name = one_line(fields.get("operationId"))
        parameters = self._parameters(operation)
        return blocks(
            *dict.fromkeys([*summaries, *descriptions]),
            "**Deprecated**" if fields.get("deprecated") is True else "",
            name and f"**Operation ID**: {code(name)}",
            access.servers(fields if "servers" in fields else shared, self.prose),
            access.requirements(security, self.references),
            self._listed("**Parameters**", [p for p in parameters if p.get("in") != "body"]),
            *self._request_body(fields, parameters),
            *self._responses(fields),
            *(() if is_callback else self._callbacks(fields)),
            *_code_samples(fields),
        )

    def _parameters(self, operation: Operation) -> list[Fields]:
        """The operation's own replace those of its path."""
        nodes = (
            n for f in (operation.shared, operation.fields) for n in as_list(f.get("parameters"))
        )
        found = map(self.references.followed, nodes)
        return list({(as_text(p.get("name")), as_text(p.get("in"))): p for p in found}.values())

    def _listed(self, label: str, parameters: list[Fields]) -> str:
        return blocks(label, items(list(map(self._parameter, parameters)))) if parameters else ""

    def _parameter(self, parameter: Fields) -> str:
        media = as_fields(next(iter(as_fields(parameter.get("content")).values()), None))
        # In Swagger 2, a parameter is its own schema.
        schema = parameter.get("schema") or media.get("schema") or parameter
        notes = [f"in {words(parameter['in'])}"] if "in" in parameter else []
        notes += (flag for flag in ("required", "deprecated") if parameter.get(flag) is True)
        notes += (
            f"{key} {code(parameter[key])}" for key in ("style", "explode") if key in parameter
        )
        example = [parameter["example"]] if "example" in parameter else []
        notes += (f"example {code(value)}" for value in example if fits_a_span(value))
        label, text = code(parameter.get("name", "")), self.prose.of(parameter)
        others = (
            {"examples": parameter.get("examples")} if all(map(fits_a_span, example)) else parameter
        )
        return blocks(
            self.lists.field(label, schema, self.depth, notes, text), *self._examples(others)
        )

    def _request_body(self, fields: Fields, parameters: list[Fields]) -> Iterator[str]:
        bodies = [p for p in parameters if p.get("in") == "body"]
        for body in filter(None, [self.references.followed(fields.get("requestBody")), *bodies]):
            label = "**Request body**" + (" (required)" if body.get("required") is True else "")
            yield entry(label, self.prose.of(body))
            yield from self._content(body, fields, "consumes")

    def _responses(self, fields: Fields) -> Iterator[str]:
        for status, node in as_fields(fields.get("responses")).items():
            if status.startswith("x-"):
                continue
            response = self.references.followed(node)
            yield entry(f"**Response {words(status)}**", self.prose.of(response))
            yield from self._content(response, fields, "produces")
            headers = as_fields(response.get("headers")).items()
            named = [self.references.followed(header) | {"name": name} for name, header in headers]
            yield self._listed("Headers:", named)
            for name, node in as_fields(response.get("links")).items():
                link = self.references.followed(node)
                to = code(link.get("operationId") or link.get("operationRef") or "")
                given = f", with {code(link['parameters'])}" if "parameters" in link else ""
                yield entry(f"Link {code(name)} to {to}{given}", self.prose.of(link))

    def _content(self, holder: Fields, operation: Fields, swagger_key: str) -> Iterator[str]:
        """Media types that have the same schema and examples are told of once."""
        content = as_fields(holder.get("content"))
        if not content and holder.keys() & {"schema", "examples"}:
            types = as_list(operation.get(swagger_key) or self.references.root.get(swagger_key))
            examples = {k: {"value": v} for k, v in as_fields(holder.get("examples")).items()}
            media = {"schema": holder.get("schema"), "examples": examples}
            content = dict.fromkeys(map(as_text, types or [""]), media)
        told: list[Any] = []
        for media in content.values():
            if media not in told:
                told.append(media)
                label = ", ".join(code(name) for name in content if name and content[name] == media)
                yield self.lists.field(label, as_fields(media).get("schema"), self.depth)
                yield from self._examples(as_fields(media))

    def _examples(self, holder: Fields) -> Iterator[str]:
        if "example" in holder:
            yield blocks("Example:", code_block(holder["example"]))
        for name, node in as_fields(holder.get("examples")).items():
            example = self.references.followed(node)
            told = blocks(self.prose(example.get("summary")), self.prose.of(example))
            yield entry(f"Example {code(name)}", told)
            if "value" in example:
                yield code_block(example["value"])
            elif "externalValue" in example:
                yield f"See {code(example['externalValue'])}."

    def _callbacks(self, fields: Fields) -> Iterator[str]:
        for name, paths in as_fields(fields.get("callbacks")).items():
            for callback in operations_in(paths, self.references):
                request = code(f"{callback.method.upper()} {callback.path}")
                yield f"**Callback** {code(name)}: {request}"
                yield self.write(callback, is_callback=True)


def _code_samples(fields: Fields) -> Iterator[str]:
    samples = as_list(fields.get("x-codeSamples") or fields.get("x-code-samples"))
    for sample in map(as_fields, samples):
        if source := as_text(sample.get("source")):
            language = one_line(sample.get("lang"))
            yield entry("**Example**", words(sample.get("label") or language))
            yield code_block(source, language)
