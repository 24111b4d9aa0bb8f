"""A project's Python objects, from their source. griffe only parses it, and imports nothing."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from inspect import cleandoc
from pathlib import Path
from textwrap import dedent
from typing import Any

from docsrag.sources.files import Files, joined

# One of griffe's modules, classes, functions or attributes, and never an alias.
Object = Any

_MOST_STEPS = 40  # from a name, through imports and base classes, to its object
_MODULE_FILES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_LONGEST_VALUE = 200
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class PythonApi:
    def __init__(self, files: Files, folders: list[str]) -> None:
        """`folders` are those in which a package may be."""
        self._files, self._folders = files, list(dict.fromkeys(folders))
        self._modules: dict[str, Object] = {}
        self._sources: dict[str, list[str]] = {}  # each module's lines
        self._searched: set[str] = set()  # the names that are being looked up
        self._found: dict[str, Object] = {}
        self._lineages: dict[int, list[Object]] = {}  # by the class's id
        self._stars: dict[str, list[str]] = {}  # for each module, those that it imports all of

    def find(self, path: str) -> Object:
        """The object with this dotted name, or None."""
        if path in self._found or path in self._searched or len(self._searched) > _MOST_STEPS:
            return self._found.get(path)
        self._searched.add(path)
        owner, _, name = path.rpartition(".")
        # `from .app import app` gives a module's name to another object too, so both are tried.
        holders = (lookup(owner) for lookup in (self.module, self.find) if owner)
        members = (self._member(holder, name) for holder in holders if holder is not None)
        found = next((member for member in members if member is not None), None)
        self._found[path] = self.module(path) if found is None else found
        self._searched.remove(path)
        return self._found[path]

    def members(self, owner: Object, *, inherited: bool = False) -> dict[str, Object]:
        """In the order of the source, with what a module imports and a class may inherit."""
        holders = self._lineage(owner) if inherited else [owner]
        names = [name for holder in holders for name in holder.members]
        if owner.is_module:
            names += map(str, owner.exports or ())
        found = ((name, self._member(owner, name)) for name in dict.fromkeys(names))
        return {name: member for name, member in found if member is not None}

    def docstring(self, found: Object) -> str:
        """Its own, or its `#:` comment, or that of the member which it overrides."""
        holders = self._lineage(found.parent) if found.parent and found.parent.is_class else ()
        overridden = (holder.members.get(found.name) for holder in holders)
        for candidate in (found, *overridden):
            if candidate is not None and not candidate.is_alias:
                text = candidate.docstring.value if candidate.docstring else ""
                if text := text or self._comment(candidate):
                    return str(text)
        return ""

    def constructor(self, found: Object) -> Object:
        method = self._member(found, "__init__") if found.is_class else None
        return method if method is not None and method.is_function else None

    def signature(self, name: str, found: Object) -> str:
        if found.is_attribute:
            annotation = f": {_without_doc(found.annotation)}" if found.annotation else ""
            value = str(found.value or "")
            # What `__init__` assigns is how the attribute is made, and not its value.
            is_shown = 0 < len(value) <= _LONGEST_VALUE and found.labels != {"instance-attribute"}
            return name + annotation + (f" = {value}" if is_shown else "")
        function = found if found.is_function else self.constructor(found)
        if function is None:
            return name
        returns = f" -> {function.returns}" if found.is_function and function.returns else ""
        return f"{name}({', '.join(_parameters(function))}){returns}"

    def parameter_texts(self, found: Object) -> dict[str, str]:
        """What `Annotated[..., Doc("...")]` says of each parameter."""
        function = found if found.is_function else self.constructor(found)
        texts = {p.name: _doc_in(p.annotation) for p in function.parameters} if function else {}
        return {name: text for name, text in texts.items() if text}

    def _member(self, owner: Object, name: str) -> Object:
        for holder in self._lineage(owner):
            if (member := holder.members.get(name)) is None:
                continue
            if member.is_alias:
                return self.find(member.target_path)
            # `short = long_name` gives an object a second name.
            is_other_name = member.is_attribute and not self.docstring(member)
            target = getattr(member.value, "canonical_path", "") if is_other_name else ""
            is_name = target and re.fullmatch(r"[\w.]+", str(member.value))
            return (self.find(target) if is_name else None) or member
        paths = (f"{module}.{name}" for module in self._stars.get(owner.path, ()))
        return next((found for found in map(self.find, paths) if found is not None), None)

    def _lineage(self, found: Object) -> list[Object]:
        """An object and, if it is a class, its bases."""
        if id(found) not in self._lineages:
            self._lineages[id(found)] = lineage = [found]
            for holder in lineage:
                for base in holder.bases if holder.is_class and len(lineage) < _MOST_STEPS else ():
                    other = self.find(getattr(base, "canonical_path", ""))
                    if other is not None and other.is_class and other not in lineage:
                        lineage.append(other)
        return self._lineages[id(found)]

    def module(self, path: str) -> Object:
        if path not in self._modules and re.fullmatch(r"\w+(\.\w+)*", path):
            self._modules[path] = module = self._parse(path)
            members = module.members.items() if module is not None else ()
            stars = (m.target_path for name, m in members if name.endswith("*") and m.is_alias)
            self._stars[path] = [star.removesuffix(".*") for star in stars]
        return self._modules.get(path)

    def _parse(self, path: str) -> Object:
        import griffe

        owner, _, name = path.rpartition(".")
        parent = self.module(owner) if owner else None
        for stem in (joined(folder, path.replace(".", "/")) for folder in self._folders):
            for file in (stem + ending for ending in _MODULE_FILES):
                if self._files.find(file) and (text := self._read(file, stem)) is not None:
                    self._sources[path] = text.split("\n")
                    with suppress(*_UNPARSABLE, griffe.GriffeError):
                        return _with_overloads(griffe.visit(name, Path(file), text, parent=parent))
        folders = (joined(folder, path.replace(".", "/")) for folder in self._folders)
        is_namespace = any(self._files.find(folder, "folder") for folder in folders)
        return griffe.Module(name, filepath=[], parent=parent) if is_namespace else None

    def import_at(self, module: Object, number: int | None) -> str:
        """The text of the import that begins on this line."""
        first = (number or 1) - 1
        lines = self._sources.get(module.path, [])[first : first + 100]
        return (
            "\n".join(lines).partition(")")[0] if "(" in "".join(lines[:1]) else "".join(lines[:1])
        )

    def _read(self, file: str, stem: str) -> str | None:
        """A package's modules are fetched together, since most of them will be asked for."""
        files, real = self._files, self._files.find(file) or ""
        if not files.tree.is_at_hand(real):
            others = files.under(stem).files.values() if files.find(stem, "folder") else ()
            files.tree.prefetch(
                [real, *(path for path in others if path.endswith((".py", ".pyi")))]
            )
        return files.text(file)

    def _comment(self, found: Object) -> str:
        lines = self._sources.get(found.module.path)
        if not found.is_attribute or not lines or not found.lineno:
            return ""
        start = found.lineno - 1
        while start and lines[start - 1].lstrip().startswith("#:"):
            start -= 1
        above = [line.lstrip()[2:] for line in lines[start : found.lineno - 1]]
        return dedent("\n".join(above)) or lines[found.lineno - 1].partition(" #: ")[2]


def _with_overloads(holder: Object) -> Object:
    """In a stub a function may have only overloads, which griffe does not count as members."""
    for name, overloads in holder.overloads.items():
        if overloads and name not in holder.members:
            holder.set_member(name, overloads[0])
    for member in holder.members.values():
        if not member.is_alias and member.is_class:
            _with_overloads(member)
    return holder


def _parameters(function: Object) -> Iterator[str]:
    parameters = list(function.parameters)
    if function.parent.is_class and "staticmethod" not in function.labels:
        parameters = parameters[1:]
    earlier = ""
    for parameter in parameters:
        kind = parameter.kind.value
        if earlier == "positional-only" and kind != earlier:
            yield "/"
        if kind == "keyword-only" and earlier not in (kind, "variadic positional"):
            yield "*"
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(kind, "")
        annotation = f": {_without_doc(parameter.annotation)}" if parameter.annotation else ""
        has_default = parameter.default is not None and not stars
        default = f"{' = ' if annotation else '='}{parameter.default}" if has_default else ""
        yield f"{stars}{parameter.name}{annotation}{default}"
        earlier = kind
    if earlier == "positional-only":
        yield "/"


def _annotated(annotation: Any) -> list[Any]:
    """The parts of `Annotated[...]`."""
    is_annotated = str(getattr(annotation, "left", "")).endswith("Annotated")
    return list(getattr(annotation.slice, "elements", ())) if is_annotated else []


def _doc_in(annotation: Any) -> str:
    for part in _annotated(annotation):
        if str(getattr(part, "function", "")).endswith("Doc") and part.arguments:
            with suppress(*_UNPARSABLE):
                return cleandoc(str(ast.literal_eval(str(part.arguments[0]))))
    return ""


def _without_doc(annotation: Any) -> str:
    return str(_annotated(annotation)[0] if _doc_in(annotation) else annotation)


def source_of(code: str, name: str) -> str:
    """The lines that define a function or a class in this code, with its decorators."""
    node: Any = None
    with suppress(*_UNPARSABLE):
        node = ast.parse(code)
    for step in name.split("."):
        node = next((n for n in getattr(node, "body", ()) if getattr(n, "name", "") == step), None)
    if node is None:
        return ""
    first = min(part.lineno for part in (node, *node.decorator_list))
    return "\n".join(code.split("\n")[first - 1 : node.end_lineno])
