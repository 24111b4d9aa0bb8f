"""An API description to a Document: a section for each operation, and one for each schema."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from docsrag.convert.checking import gate
from docsrag.convert.checking.account import Account
from docsrag.convert.data import Fields, as_fields, as_list, as_text
from docsrag.convert.openapi import access
from docsrag.convert.openapi.anchors import Anchors
from docsrag.convert.openapi.bundle import REFERENCE_UNREAD, Bundle
from docsrag.convert.openapi.field_lists import FieldLists
from docsrag.convert.openapi.operations import Operation, OperationWriter, operations_in
from docsrag.convert.openapi.references import References
from docsrag.convert.openapi.schemas import Schemas
from docsrag.convert.openapi.writing import Prose, blocks, code, one_line, words
from docsrag.convert.options import ConvertOptions
from docsrag.core.document import About, Document, Heading, Section
from docsrag.core.errors import Code, PageError
from docsrag.core.syntax import HEADING_LINE
from docsrag.core.urls import path_of

# An operation's schemas are written out one level, and then further while it stays this short.
_ROOMY_SECTION, _GREATEST_DEPTH = 6000, 4
# Every operation repeats the schemas that it uses, so a small file could give any amount of text.
MAX_GROWTH, _GROWTH_OF_ANY_FILE = 30, 5_000_000
_NOT_PROSE = ("x-", "example", "default", "enum", "const")

Path = tuple[Heading, ...]


def convert_openapi(bundle: Bundle, url: str, options: ConvertOptions) -> Document:
    anchors = Anchors(bundle.viewer)
    most = MAX_GROWTH * sum(map(len, bundle.texts.values())) + _GROWTH_OF_ANY_FILE
    document = Document(url, About(), [], platform="openapi", strategy="openapi")
    account, size = Account(), 0
    for address in bundle.descriptions:
        references = References(address, bundle.texts)
        if not references.root.keys() & {"openapi", "swagger"}:
            raise PageError(Code.NOT_A_DOCUMENT, "no OpenAPI description")
        prose = Prose(url, address, replace(options, explanation=None))
        description = _Description(references, prose, anchors, url)
        document.about.title = document.about.title or description.title
        try:
            for section in description.sections():
                document.sections.append(section)
                if (size := size + len(section.markdown)) > most:
                    raise PageError(Code.TOO_COMPLEX, f"over {most} characters of Markdown")
            parts = [references.root.get(key) for key in ("info", "tags", "paths", "webhooks")]
            parts += (definition.node for definition in description.schemas.definitions)
            account.note(map(prose, dict.fromkeys(_descriptions_in(parts))))
        except RecursionError:
            raise PageError(Code.TOO_COMPLEX, "references within references") from None
        if references.has_unread:
            document.reasons = [REFERENCE_UNREAD]
    return gate.best_of([gate.judge(document, account, options)])


def _descriptions_in(node: Any, is_names: bool = False) -> Iterator[str]:
    """What its authors wrote. With `is_names`, the node's keys are theirs, and no keywords."""
    for key, value in as_fields(node).items():
        if key in ("description", "summary") and isinstance(value, str):
            yield value
        elif is_names or not key.startswith(_NOT_PROSE):
            yield from _descriptions_in(value, key == "properties" and not is_names)
    for part in as_list(node):
        yield from _descriptions_in(part)


class _Description:
    def __init__(self, references: References, prose: Prose, anchors: Anchors, url: str) -> None:
        self._references, self._prose, self._anchors, self._url = references, prose, anchors, url
        self.schemas = Schemas(references, anchors)
        self._info = references.followed(references.root.get("info"))
        self.title = one_line(self._info.get("title")) or path_of(url).rpartition("/")[2] or "API"
        self._top: Path = (Heading(1, self.title),)

    def sections(self) -> Iterator[Section]:
        root = self._references.root
        yield from self._introduction()
        if schemes := access.schemes(self._references, self._prose):
            yield _section(
                self._top, "Authentication", self._anchors.unique("authentication"), schemes
            )
        yield from self._by_tag(list(operations_in(root.get("paths"), self._references)))
        webhooks = list(
            operations_in(root.get("webhooks") or root.get("x-webhooks"), self._references)
        )
        if webhooks:
            yield (group := _section(self._top, "Webhooks", self._anchors.unique("webhooks"), ""))
            yield from (self._operation(group.path, webhook) for webhook in webhooks)
        if self.schemas.definitions:
            yield (group := _section(self._top, "Schemas", self._anchors.unique("schemas"), ""))
            for definition in self.schemas.definitions:
                text = FieldLists(self.schemas, self._prose, self._url).definition(definition)
                yield _section(group.path, one_line(definition.name), definition.anchor, text)

    def _introduction(self) -> Iterator[Section]:
        info, root = self._info, self._references.root
        # Under the title, so that text before the description's first heading stays apart from it.
        opening, *parts = self._prose.sections(
            f"# {words(self.title)}\n\n{as_text(info.get('description'))}"
        )
        lead = opening.markdown.partition("\n\n")[2]
        version = one_line(info.get("version"))
        text = blocks(
            self._prose(info.get("summary")),
            lead,
            self._prose.of({"externalDocs": root.get("externalDocs")}),
            version and f"**Version**: {words(version)}",
            access.servers(root, self._prose),
            *_small_print(info),
        )
        yield _section((), self.title, "", text)
        for part in parts:
            names = (heading.text for heading in part.path if heading not in opening.path)
            path = self._top + tuple(Heading(min(n, 6), name) for n, name in enumerate(names, 2))
            markdown = part.markdown
            if HEADING_LINE.match(markdown):
                markdown = "#" * path[-1].level + markdown.lstrip("#")
            yield Section(path, part.anchor and self._anchors.unique(part.anchor), markdown)

    def _by_tag(self, operations: list[Operation]) -> Iterator[Section]:
        """Each operation stands under its first tag."""
        declared = map(as_fields, as_list(self._references.root.get("tags")))
        tags = {one_line(tag.get("name")): tag for tag in declared}
        groups: dict[str, list[Operation]] = {name: [] for name in ("", *tags)}
        for operation in operations:
            groups.setdefault(operation.tag, []).append(operation)
        for name, members in groups.items():
            tag, above = tags.get(name, {}), self._top
            text = self._prose.of(tag)
            if name and (members or text):
                title = one_line(tag.get("x-displayName")) or name
                yield (group := _section(above, title, self._anchors.of_tag(name), text))
                above = group.path
            yield from (self._operation(above, operation) for operation in members)

    def _operation(self, above: Path, operation: Operation) -> Section:
        text = ""
        for depth in range(1, _GREATEST_DEPTH + 1):
            lists = FieldLists(self.schemas, self._prose, self._url)
            fuller = OperationWriter(self._references, self._prose, lists, depth).write(operation)
            text = fuller if depth == 1 or len(fuller) <= _ROOMY_SECTION else text
            if not lists.was_cut or len(fuller) > _ROOMY_SECTION:
                break
        method, path, name = operation.method, operation.path, operation.fields.get("operationId")
        anchor = self._anchors.of_operation(method, path, one_line(name), operation.tag)
        return _section(above, f"{method.upper()} {path}", anchor, text)


def _section(above: Path, title: str, anchor: str, text: str) -> Section:
    heading = Heading(len(above) + 1, title)
    return Section((*above, heading), anchor, blocks(f"{'#' * heading.level} {words(title)}", text))


def _small_print(info: Fields) -> Iterator[str]:
    for key, label in (("contact", "Contact"), ("license", "License")):
        fields = as_fields(info.get(key))
        told = (words(fields.get(name)) for name in ("name", "email", "url"))
        if text := ", ".join(filter(None, told)):
            yield f"**{label}**: {text}"
    if terms := one_line(info.get("termsOfService")):
        yield f"**Terms of service**: {code(terms)}"
