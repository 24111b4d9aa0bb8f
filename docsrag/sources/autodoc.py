"""Sphinx's `auto*` directives, as the plain directives that autodoc makes of them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from textwrap import indent

from docsrag.convert.data import as_fields, as_text
from docsrag.sources.docstrings import with_plain_sections
from docsrag.sources.expansion import Expansion
from docsrag.sources.python_api import Object

KINDS = {
    "automodule", "autoclass", "autoexception", "autofunction", "autodecorator", "autodata",
    "automethod", "autoattribute", "autoproperty", "autosummary",
}  # fmt: skip
_MOST_LEVELS = 4  # of objects within objects
_MARKS = ("async", "classmethod", "staticmethod", "abstractmethod")

# Expands the text of a docstring or of a directive, within the class that it names.
Expand = Callable[[Expansion, str, str], str]


@dataclass(frozen=True)
class Request:
    kind: str
    argument: str
    options: dict[str, str]
    body: str
    owner: str  # the class that the directive stands in


def expand(page: Expansion, request: Request, expand_text: Expand) -> str:
    defaults = as_fields(page.settings.get("autodoc_default_options"))
    options = {key: as_text(value) for key, value in defaults.items() if value is not False}
    options = {
        k: v for k, v in (options | request.options).items() if f"no-{k}" not in request.options
    }
    writer = _Writer(page, options, expand_text)
    if request.kind == "autosummary":
        return "\n\n".join(writer.summary(f"{request.argument}\n{request.body}".split()))
    name, parenthesis, parameters = request.argument.partition("(")
    name = name.strip().replace("::", ".")
    if not (located := _locate(page, name, request.owner, is_module=request.kind == "automodule")):
        body = f"{page.note(name, '``')}\n\n{request.body}"
        return f".. {request.kind}:: {request.argument}\n\n{indent(body, '   ')}"
    module, local, found = located
    if request.kind == "automodule":
        page.module = module
    signature = parenthesis and f"{local}({parameters}"
    return writer.write(module, local, found, request.body, signature, owner=request.owner)


def _locate(
    page: Expansion, name: str, owner: str, *, is_module: bool = False
) -> tuple[str, str, Object] | None:
    """The module that a name is documented in, the name within that module, and its object."""
    scopes = [""] if is_module else [f"{page.module}.{owner}", owner, page.module, ""]
    for path in (f"{scope}.{name}".strip(".") for scope in scopes):
        if (found := page.python.find(path)) is None:
            continue
        module = path
        while module and not getattr(page.python.find(module), "is_module", False):
            module = module.rpartition(".")[0]
        return module, path.removeprefix(module).lstrip("."), found
    return None


class _Writer:
    def __init__(self, page: Expansion, options: dict[str, str], expand_text: Expand) -> None:
        self._page, self._python = page, page.python
        self._options, self._expand = options, expand_text

    def summary(self, names: list[str]) -> Iterator[str]:
        """With `toctree`, Sphinx makes a page of each object. Here each is a section."""
        for name in (name.lstrip("~") for name in names):
            if not (located := _locate(self._page, name, "")):
                yield f"- {self._page.note(name, '``')}"
            elif "toctree" in self._options:
                yield _Writer(self._page, {"members": ""}, self._expand).write(*located)
            else:
                first = self._python.docstring(located[2]).partition("\n\n")[0]
                yield f"- :py:obj:`{name}`: {' '.join(first.split()).removesuffix(':')}"

    def write(
        self,
        module: str,
        name: str,
        found: Object,
        body: str = "",
        signature: str = "",
        *,
        owner: str = "",
    ) -> str:
        """`name` is that within the module, and `owner` the class whose directive is around."""
        page, path = self._page, f"{module}.{name}".rstrip(".")
        page.objects += [path] * self._options.keys().isdisjoint({"noindex", "no-index"})
        outer, page.module = page.module, module
        parts = [self._text(found, name if found.is_class else owner)]
        parts.append(self._expand(page, body, name if found.is_class else owner))
        if name.count(".") < _MOST_LEVELS and (found.is_module or found.is_class):
            inner = self._options | dict.fromkeys({"members"} & self._options.keys(), "")
            for key, member in self._members(found):
                writer = _Writer(page, inner, self._expand)
                parts.append(writer.write(module, f"{name}.{key}".lstrip("."), member, owner=name))
        page.module = outer
        text = "\n\n".join(filter(str.strip, parts))
        if found.is_module:
            return f".. py:module:: {module}\n\n{text}"
        shown = name.removeprefix(f"{owner}.") if owner else name
        signature = " ".join((signature or self._python.signature(shown, found)).split())
        marks = "".join(f"   :{mark}:\n" for mark in _MARKS if mark in found.labels)
        head = f".. py:{_kind_of(found, name)}:: {signature}\n   :module: {module}\n{marks}"
        return f"{page.spend(head)}\n{indent(text, '   ')}"

    def _text(self, found: Object, owner: str) -> str:
        page, texts = self._page, [self._python.docstring(found)]
        wanted = self._options.get("class-doc-from") or page.settings.text("autoclass_content")
        if wanted in ("both", "init") and (constructor := self._python.constructor(found)):
            texts.append(self._python.docstring(constructor))
        described = self._python.parameter_texts(found).items()
        texts += (f":param {name}: {' '.join(text.split())}" for name, text in described)
        text = page.spend("\n\n".join(with_plain_sections(text, is_rst=True) for text in texts))
        if not page.may_enter(page.path, f"{found.path}\n{text}"):
            return ""
        with page.within(page.path, f"{found.path}\n{text}"):
            return self._expand(page, text, owner)

    def _members(self, owner: Object) -> Iterator[tuple[str, Object]]:
        def listed(option: str) -> list[str]:
            return re.findall(r"\w+", self._options.get(option, ""))

        options, python = self._options, self._python
        named = [*listed("members"), *listed("special-members"), *listed("private-members")]
        own = python.members(owner, inherited="inherited-members" in options)
        exported = set(map(str, owner.exports or ())) if owner.is_module else set()
        for name, member in python.members(owner, inherited=True).items():
            if name in listed("exclude-members") or member.is_module:
                continue
            kind = "special-" if name.endswith("__") else "private-" if name[0] == "_" else ""
            is_asked = f"{kind}members" in options and not listed(f"{kind}members")
            is_public = name in exported if exported else member.parent is owner or owner.is_class
            is_documented = "undoc-members" in options or bool(python.docstring(member))
            is_in_scope = name in own and (is_public or "imported-members" in options)
            if name in named or (is_asked and is_in_scope and is_documented):
                yield name, member


def _kind_of(found: Object, name: str) -> str:
    if found.is_class:
        return "class"
    if found.is_function:
        return "method" if "." in name else "function"
    return "attribute" if "." in name else "data"
