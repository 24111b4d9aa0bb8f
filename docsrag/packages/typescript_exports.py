"""What a TypeScript declaration file exports, followed through its package's other files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import dirname

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from docsrag.sources.files import Files, joined

NAMESPACES = ("internal_module", "module")
_WRAPPERS = ("ambient_declaration", "expression_statement")
_NAMELESS = re.compile(r"(?m)^export default function *(?=[(<])")
_WHOLE = "*"  # in place of a name: the module itself
_MOST_STEPS = 30  # from an exported name to its declaration


@dataclass(frozen=True)
class Declaration:
    node: Node
    comment: str
    path: str  # of its file


@dataclass(eq=False)
class Scope:
    """A file, or a namespace in one."""

    path: str
    declared: dict[str, list[Declaration]] = field(default_factory=lambda: defaultdict(list))
    # Each name with the module that it comes from, if any, and its name there.
    imported: dict[str, tuple[str, str]] = field(default_factory=dict)
    exported: dict[str, tuple[str, str]] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)  # the modules that it exports all of
    assigned: str = ""  # by `export = name`
    lists_its_exports: bool = False  # or else all that it declares is exported


# What a name stands for: declarations, a whole module, or the name of another package.
Target = list[Declaration] | Scope | str


class Exports:
    def __init__(self, files: Files) -> None:
        self._files, self._scopes = files, dict[str, Scope | None]()
        self._parser = Parser(Language(tree_sitter_typescript.language_typescript()))

    def file_for(self, path: str) -> str | None:
        """The declaration file of a module that is named as in an import."""
        stem, kind = re.split(r"(?:\.d)?\.([cm]?)[jt]sx?$|$", path, maxsplit=1)[:2]
        names = (f"{stem}.d.{kind or ''}ts", f"{stem}.d.ts", joined(stem, "index.d.ts"))
        return next(filter(None, map(self._files.find, names)), None)

    def scope_at(self, path: str) -> Scope | None:
        if path not in self._scopes:
            text = self._files.text(path)
            # The grammar knows no default function without a name, so it gets TypeScript's own.
            text = text and _NAMELESS.sub("export default function _default", text)
            root = None if text is None else self._parser.parse(text.encode()).root_node
            self._scopes[path] = root and scope_of(root, path)
        return self._scopes[path]

    def referenced_by(self, path: str) -> list[str]:
        names = re.findall(r"""/// *<reference +path=["'](.+?)["']""", self._files.text(path) or "")
        return list(filter(None, (self.file_for(joined(dirname(path), name)) for name in names)))

    def of(self, scope: Scope) -> dict[str, Target]:
        found: dict[str, Target] = {}
        scopes = [scope]
        for current in scopes:
            names = {} if current.lists_its_exports else {n: ("", n) for n in current.declared}
            for name, link in (names | current.exported).items():
                if name != "default" or current is scope:
                    found.setdefault(name, self._target(current, link, 0))
            others = (self._module(current, source) for source in current.stars)
            scopes += (other for other in others if other and other not in scopes)
        if scope.assigned:
            found[scope.assigned] = self._target(scope, ("", scope.assigned), 0)
        return found

    def _target(self, scope: Scope, link: tuple[str, str], steps: int) -> Target:
        source, name = link
        if steps > _MOST_STEPS:
            return []
        if not source:
            is_imported = name not in scope.declared and name in scope.imported
            if is_imported:
                return self._target(scope, scope.imported[name], steps + 1)
            return scope.declared.get(name, [])
        if not (module := self._module(scope, source)):
            return [] if source.startswith(".") else source
        if name in (_WHOLE, "default") and module.assigned:
            return self._target(module, ("", module.assigned), steps + 1)
        if name == _WHOLE:
            return module
        scopes = [module]
        for current in scopes:
            if name in current.exported or name in current.declared:
                return self._target(current, current.exported.get(name, ("", name)), steps + 1)
            others = (self._module(current, star) for star in current.stars)
            scopes += (other for other in others if other and other not in scopes)
        return []

    def _module(self, scope: Scope, source: str) -> Scope | None:
        is_own = source.startswith(".")
        path = self.file_for(joined(dirname(scope.path), source)) if is_own else None
        return self.scope_at(path) if path else None


def scope_of(block: Node, path: str) -> Scope:
    scope = Scope(path)
    for statement, comment in with_comments(block):
        if statement.type == "import_statement":
            scope.imported |= _names_in(statement)
        elif statement.type == "export_statement":
            _add_export(scope, statement, comment)
        else:
            _declare(scope, statement, comment)
    return scope


def with_comments(block: Node) -> Iterator[tuple[Node, str]]:
    """Each statement or member, with the `/** comment */` before it."""
    comment = ""
    for child in block.named_children:
        if child.type != "comment":
            yield child, comment
            comment = ""
        elif text_of(child).startswith("/**"):
            comment = text_of(child)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _add_export(scope: Scope, statement: Node, comment: str) -> None:
    kinds = [child.type for child in statement.children]
    if declaration := statement.child_by_field_name("declaration"):
        for name in _declare(scope, declaration, comment):
            scope.exported["default" if "default" in kinds else name] = "", name
        return
    if "namespace" in kinds:  # `export as namespace X` names a global
        return
    scope.lists_its_exports = True
    if "=" in kinds:
        scope.assigned = text_of(statement.named_children[0])
    elif "default" in kinds:
        scope.exported["default"] = "", text_of(statement.child_by_field_name("value"))
    elif "*" in kinds:
        scope.stars.append(_source_of(statement))
    else:
        scope.exported |= _names_in(statement)


def _declare(scope: Scope, node: Node, comment: str) -> list[str]:
    while node.type in _WRAPPERS and node.named_children:
        node = node.named_children[0]
    variables = [child for child in node.named_children if child.type == "variable_declarator"]
    names = [text_of(named.child_by_field_name("name")) for named in variables or [node]]
    for name in filter(None, names):
        scope.declared[name.strip("\"'")].append(Declaration(node, comment, scope.path))
    return list(filter(None, names))


def _names_in(statement: Node) -> dict[str, tuple[str, str]]:
    """Those that an import or an export binds, each with its module and its name there."""
    source, names = _source_of(statement), {}
    waiting = list(statement.named_children)
    for node in waiting:
        if node.type.endswith("_specifier"):
            name, alias = (text_of(node.child_by_field_name(key)) for key in ("name", "alias"))
            names[alias or name] = source, name
        elif node.type == "import_require_clause":
            names[text_of(node.named_children[0])] = _source_of(node), _WHOLE
        elif node.type.startswith("namespace_") and node.named_children:
            names[text_of(node.named_children[0])] = source, _WHOLE
        elif node.type == "identifier":
            names[text_of(node)] = source, "default"
        else:
            waiting += node.named_children
    return names


def _source_of(statement: Node) -> str:
    return text_of(statement.child_by_field_name("source")).strip("\"'")
