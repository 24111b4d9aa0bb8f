"""The exported declarations of an npm package, with their comments: a module for each entry."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from functools import partial
from textwrap import dedent, indent
from typing import Any

from tree_sitter import Node

from docsrag.convert.data import as_fields, as_list, as_text
from docsrag.core.syntax import FenceTracker, fenced
from docsrag.packages.api_objects import ApiModule, ApiObject
from docsrag.packages.installed import Installed
from docsrag.packages.typescript_exports import (
    NAMESPACES,
    Declaration,
    Exports,
    Scope,
    scope_of,
    text_of,
    with_comments,
)
from docsrag.sources.files import joined

_LONGEST_WHOLE = 1200  # characters of a class or a type that is shown in one piece
_LONGEST_CODE = 20_000
_BODIES = ("class_body", "interface_body", "object_type")
_LINK = re.compile(r"\{@link(?:code|plain)? +([^\s|}]+)[ |]*([^}]{0,200})\}")


def read(
    package: Installed, described: Collection[str], most: int
) -> tuple[int, Iterator[ApiModule]]:
    """How many entries the package has, and the first `most` of them."""
    own = _reading(package, package.name, described)
    names = [package.name, *(part.name.removeprefix("@types/") for part in package.types[1:])]
    from_types = zip(package.types, names, strict=False)
    readings = own or [
        each for holder, name in from_types for each in _reading(holder, name, described)
    ]
    return len(readings), (read_module() for read_module in readings[:most])


def _reading(
    holder: Installed, name: str, described: Collection[str]
) -> list[Callable[[], ApiModule]]:
    """For each entry, the function that reads it."""
    exports = Exports(holder.files)
    reader = _Reader(exports, described)
    entries = _entries(holder, exports, name).items()
    return [
        partial(reader.module, entry, path, (holder.top / path).as_uri()) for path, entry in entries
    ]


def _entries(holder: Installed, exports: Exports, name: str) -> dict[str, str]:
    """The name by which each declaration file is imported, by its path."""
    manifest, entries = holder.manifest, dict[str, str]()
    listed = as_fields(manifest.get("exports"))
    subpaths = {key: value for key, value in listed.items() if key.startswith("./")}
    main = [listed.get(".", None if subpaths else manifest.get("exports"))]
    main += [*map(manifest.get, ("types", "typings", "main")), "index"]
    for subpath, target in {".": main, **subpaths}.items():
        files = (exports.file_for(joined("", path)) for path in _paths_in(target))
        if path := next(filter(None, files), None):
            entries.setdefault(path, name + subpath[1:])
    for path in list(entries):
        for other in exports.referenced_by(path):
            entries.setdefault(other, f"{name}/{other.removesuffix('.d.ts')}")
    return entries


def _paths_in(target: Any, level: int = 0) -> Iterator[str]:
    """Those in a value of `exports`. A condition such as `types@<=5.0` is for an old compiler."""
    if isinstance(target, str):
        yield target
    conditions = [value for key, value in as_fields(target).items() if "@" not in as_text(key)]
    for inner in [*as_list(target), *conditions] if level < 10 else ():
        yield from _paths_in(inner, level + 1)


class _Reader:
    def __init__(self, exports: Exports, described: Collection[str]) -> None:
        self._exports, self._described = exports, described
        self._shown: set[object] = set()  # the declarations and modules that some page has

    def module(self, name: str, path: str, url: str) -> ApiModule:
        module, scope = ApiModule(name, url, "typescript"), self._exports.scope_at(path)
        waiting = deque([("", scope)] if scope else [])
        while waiting:
            prefix, scope = waiting.popleft()
            if scope in self._shown:
                continue
            self._shown.add(scope)
            for key, target in self._exports.of(scope).items():
                if isinstance(target, str):
                    module.borrowed.append(f"{key} of {target}")
                elif isinstance(target, Scope):
                    waiting.append((f"{prefix}{key}.", target))
                elif declarations := self._not_yet_shown(target):
                    is_the_module = key == scope.assigned or key in (name, f"node:{name}")
                    inner = prefix if is_the_module else f"{prefix}{key}."
                    waiting += ((inner, namespace) for namespace in _namespaces_in(declarations))
                    shown = name.rpartition("/")[2] if is_the_module else key
                    module.objects += self._objects(prefix, shown, declarations)
        return module

    def _not_yet_shown(self, declarations: list[Declaration]) -> list[Declaration]:
        places = {(d.path, d.node.start_byte): d for d in declarations}
        new = [declaration for place, declaration in places.items() if place not in self._shown]
        self._shown.update(places)
        return new

    def _objects(self, prefix: str, name: str, declarations: list[Declaration]) -> list[ApiObject]:
        own = [found for found in declarations if found.node.type not in NAMESPACES]
        if own and name == "default":
            name = text_of(own[0].node.child_by_field_name("name")) or name
            name = name.replace("_default", "default")
        # A heading of the docs describes a function. With a type's name, it is often about more.
        is_described = name in self._described and all("function" in d.node.type for d in own)
        if not own or is_described:
            return []
        return [_merged(prefix + name, [(found.node, found.comment) for found in own])]


def _namespaces_in(declarations: list[Declaration]) -> Iterator[Scope]:
    for found in declarations:
        if found.node.type in NAMESPACES and (body := found.node.child_by_field_name("body")):
            yield scope_of(body, found.path)


def _merged(name: str, nodes: list[tuple[Node, str]]) -> ApiObject:
    """Overloads, and a type and a value of one name, are one object."""
    codes, members = [], defaultdict[str, list[tuple[Node, str]]](list)
    for node, _ in nodes:
        body = next((child for child in node.named_children if child.type in _BODIES), None)
        if not body or node.end_byte - node.start_byte <= _LONGEST_WHOLE:
            codes.append(_code_of(node))
            continue
        plain = []
        for member, comment in with_comments(body):
            key = text_of(member.child_by_field_name("name")).strip("\"'")
            if re.match(r"private |#", text_of(member)):
                continue
            if comment and re.fullmatch(r"[\w$-]+", key):
                members[key].append((member, comment))
            else:
                plain.append(indent(f"{dedent(comment)}\n{_code_of(member)};".lstrip(), "  "))
        head = (node.text or b"")[: body.start_byte - node.start_byte].decode(errors="replace")
        codes.append("\n".join([f"{head}{{", *plain, "}"]) if plain else head.rstrip(" ="))
    texts = dict.fromkeys(_as_markdown(comment) for _, comment in nodes if comment)
    inner = [_merged(f"{name}.{key}", overloads) for key, overloads in members.items()]
    return ApiObject(name, "\n".join(codes), "\n\n".join(texts), inner)


def _code_of(node: Node) -> str:
    code = dedent(" " * node.start_point.column + text_of(node)).strip()
    return code if len(code) <= _LONGEST_CODE else f"{code[:_LONGEST_CODE]}\n// The rest is cut."


def _as_markdown(comment: str) -> str:
    text = dedent(re.sub(r"(?m)^[ \t]*\*(?: |$)", "", comment[3:-2])).strip()
    text = _LINK.sub(_link, text)
    fences, blocks = FenceTracker(), [[""]]
    for line in text.split("\n"):
        if not fences.is_code(line) and (tag := re.match(r" *@(\w+) ?(.*)", line)):
            blocks.append(list(tag.groups()))
        else:
            blocks[-1].append(line)
    return "\n\n".join(_tagged(tag, "\n".join(lines).strip("\n")) for tag, *lines in blocks)


def _link(found: re.Match[str]) -> str:
    target, words = found.groups()
    return f"[{words or target}]({target})" if "://" in target else words or f"`{target}`"


def _tagged(tag: str, text: str) -> str:
    if tag == "example" or text.startswith("```"):
        return (f"**{tag}:**\n\n" if tag else "") + (
            text if "```" in text else fenced(text, "typescript")
        )
    return f"**{tag}:** {text}" if tag else text
