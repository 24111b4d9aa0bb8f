"""The public objects of an installed Python package, each under its shortest name."""

import re
from collections.abc import Collection, Iterator
from textwrap import indent

from docsrag.packages.api_objects import ApiModule, ApiObject
from docsrag.packages.installed import Installed
from docsrag.sources.docstrings import with_fenced_sessions, with_plain_sections
from docsrag.sources.python_api import Object, PythonApi

_NOT_PUBLIC = re.compile(r"(^|\.)(_|(tests?|conftest|vendor(ed)?|extern)(\.|$)|test_)")
_OF_RST = re.compile(r"^ *:(param|returns?|rtype|raises)\b.*:|:\w+:`|^ *\.\. [\w-]+::|\w::$", re.M)
_MOST_LEVELS = 3  # of classes within classes


def read(
    package: Installed, described: Collection[str], most: int
) -> tuple[int, Iterator[ApiModule]]:
    """How many public modules there are, and the outermost `most` of them."""
    paths = {_module_name(path): path for path in reversed(package.modules)}
    public = [
        name
        for name in paths
        if re.fullmatch(r"\w+(\.\w+)*", name) and not _NOT_PUBLIC.search(name)
    ]
    public.sort(key=lambda name: (name.count("."), name))
    reader = _Reader(package, described, public[:most])
    urls = {name: (package.top / paths[name]).as_uri() for name in reader.objects}
    return len(public), (reader.module(name, url) for name, url in urls.items())


def _module_name(path: str) -> str:
    return re.sub(r"(/__init__)?\.pyi?$", "", path).replace("/", ".")


class _Reader:
    def __init__(self, package: Installed, described: Collection[str], modules: list[str]) -> None:
        self._python = python = PythonApi(package.files, [""])
        self._described = {id(found) for found in map(python.find, described) if found is not None}
        self._placed: set[int] = set()  # the ids of the objects that some module's page has
        # For each module, the objects that are shown on its page, by name.
        self.objects = {
            name: dict(self._unplaced_in(module))
            for name in modules
            if (module := python.module(name)) is not None
        }

    def module(self, name: str, url: str) -> ApiModule:
        found = self._python.module(name)
        text = "" if id(found) in self._described else self._python.docstring(found)
        shown = (
            self._object(f"{name}.{key}", member) for key, member in self.objects[name].items()
        )
        module = ApiModule(name, url, "python", text, list(filter(None, shown)))
        module.borrowed = list(self._borrowed_by(found))
        parts: list[ApiModule | ApiObject] = [module, *_with_members(module.objects)]
        module.is_rst = any(_OF_RST.search(part.text) for part in parts)
        for part in parts:
            part.text = with_plain_sections(part.text, is_rst=False)
            if not module.is_rst:
                part.text = with_fenced_sessions(part.text).strip()
            elif re.search(r"(?m)^ *```", part.text) and not _OF_RST.search(part.text):
                part.text = f".. markdown::\n\n{indent(part.text, '   ')}\n\n.."
        return module

    def _unplaced_in(self, module: Object) -> Iterator[tuple[str, Object]]:
        exported = set(map(str, module.exports or ()))
        for name, member in self._python.members(module).items():
            is_own = member.parent is module
            if exported:
                is_public = name in exported and not name.startswith("__")
            elif member.is_attribute and is_own:
                is_public = bool(re.fullmatch(r"[A-Z][A-Z\d_]{2,}", name) or member.docstring)
            else:
                is_public = not name.startswith("_") and (is_own or module.is_init_module)
            if is_public and not member.is_module and id(member) not in self._placed:
                self._placed.add(id(member))
                yield name, member

    def _borrowed_by(self, module: Object) -> Iterator[str]:
        """`from other import X as X` and `__all__` both say that an import is public."""
        exported = set(map(str, module.exports or ()))
        for name, member in module.members.items():
            if member.is_alias and self._python.find(member.target_path) is None:
                is_repeated = f"{name} as {name}" in self._python.import_at(
                    module, member.alias_lineno
                )
                if name in exported or is_repeated:
                    yield member.target_path

    def _object(self, path: str, found: Object, level: int = 0) -> ApiObject | None:
        """Nothing, if the docs have the object and all of its members."""
        python, is_described = self._python, id(found) in self._described
        members = (
            self._members(path, found, level) if found.is_class and level < _MOST_LEVELS else []
        )
        with_text = [member for member in members if member.text or member.members]
        if is_described:
            return ApiObject(path, "", "", with_text) if with_text else None
        keyword = "class " if found.is_class else "async " if "async" in found.labels else ""
        code = [keyword + python.signature(path.rpartition(".")[2], found)]
        code += (
            indent(member.code, "    ") for member in members if not (member.text or member.members)
        )
        texts = [python.docstring(found)]
        if (constructor := python.constructor(found)) is not None and constructor.parent is found:
            texts.append(constructor.docstring.value if constructor.docstring else "")
        if described := python.parameter_texts(found):
            items = (f"{name}: {indent(text, '    ').lstrip()}" for name, text in described.items())
            texts.append("Parameters:\n" + indent("\n".join(items), "    "))
        return ApiObject(path, "\n".join(code), "\n\n".join(filter(None, texts)), with_text)

    def _members(self, path: str, owner: Object, level: int) -> list[ApiObject]:
        """With those of the base classes that have no place of their own."""
        members = (
            self._object(f"{path}.{name}", member, level + 1)
            for name, member in self._python.members(owner, inherited=True).items()
            if (not name.startswith("_") or name == "__call__")
            and (member.parent is owner or id(member.parent) not in self._placed)
        )
        return list(filter(None, members))


def _with_members(objects: list[ApiObject]) -> Iterator[ApiObject]:
    for shown in objects:
        yield shown
        yield from _with_members(shown.members)
