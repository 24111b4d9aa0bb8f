"""Sphinx's directives, which docutils does not know, read so that they keep their text."""

import re
from importlib.resources import files
from itertools import groupby
from textwrap import dedent
from typing import Any

from docutils import nodes
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.parsers.rst.states import SubstitutionDef
from docutils.statemachine import StringList

_NAME = re.compile(r"\.\.\s+(?:\|[^|\n]+\|\s+)?(\w[\w:.+-]{0,60}?)\s?::")
_ROLE = re.compile(r":([\w:.+-]{1,60}):`")
_STANDARD_FILE = re.compile(r"<([\w-]+\.txt)>")  # docutils' own, with substitutions for signs
_OPTION = re.compile(r":([\w -]+):(?:\s+(.*)|$)")
_OF_DOCUTILS = {
    "image", "figure", "topic", "sidebar", "parsed-literal", "rubric", "epigraph",
    "highlights", "pull-quote", "compound", "container", "table", "csv-table", "list-table",
    "replace", "unicode", "title", "line-block",
}  # fmt: skip
# Directives that only instruct the generator, or would change docutils for the next document too.
_UNSEEN = {
    "raw", "index", "meta", "contents", "sectnum", "section-numbering", "header", "footer", "date",
    "role", "default-role", "default-domain", "tabularcolumns", "rst-class", "cssclass",
    "testsetup", "testcleanup", "target-notes", "spelling", "highlightlang", "program",
    "changelog_imports",
}  # fmt: skip
_CODE = {"code", "code-block", "sourcecode", "code-tab", "code-cell", "prompt"}
_CODE_IN = {
    "doctest": "pycon", "testcode": "python", "testoutput": "text", "ipython": "python",
    "jupyter-execute": "python", "plot": "python", "productionlist": "text", "mermaid": "mermaid",
    "graphviz": "dot", "digraph": "dot", "uml": "plantuml", "autosummary": "text",
}  # fmt: skip
_OBJECTS = {
    "class", "function", "method", "classmethod", "staticmethod", "attribute", "property", "data",
    "exception", "decorator", "type", "member", "macro", "struct", "var", "enum", "option",
    "cmdoption", "envvar", "confval", "describe", "object", "setting", "signal", "directive",
}  # fmt: skip
_CHANGES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}
_MARKS = ("abstractmethod", "final", "async", "classmethod", "staticmethod")
_KINDS = ("attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning")
_CALLOUTS = {"seealso": "See also", "todo": "To do"} | {kind: kind.title() for kind in _KINDS}
# Directives whose argument is for the generator, and is no title.
_WRAPPERS = {"only", "ifconfig", "grid", "grid-item", "hlist", "tabs", "tab-set", "glossary"}


class api_object(nodes.General, nodes.Element):
    """With `signatures`, `marks` (async), a `domain` (py) and a `kind` (class)."""


class setting(nodes.General, nodes.Element):
    """A node that sets the `language` of literal blocks, or the `module` of later objects."""


class markdown(nodes.General, nodes.Element):
    """With the `text` of a Markdown file that the page includes."""


class role(nodes.Inline, nodes.TextElement):
    """One of Sphinx's roles, as it was typed."""


def register_directives(text: str) -> None:
    """docutils has one registry for a process, and no way to ask for any unknown name."""
    for name in {name.lower() for name in _NAME.findall(text)} - _OF_DOCUTILS:
        directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in _ROLE.findall(text)} - en.roles.keys():
        roles.register_local_role(name, _any_role)  # type: ignore[arg-type]


def _any_role(name: str, typed: str, *_: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    return [role(typed, typed)], []


class _AnyDirective(Directive):
    """A directive with no arguments or options, so that none can be wrong: all is its content."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        domain, _, kind = self.name.lower().rpartition(":")
        is_object = domain != "" or kind.removeprefix("auto") in _OBJECTS
        arguments, options, body = self._parts(has_many_arguments=is_object or kind == "admonition")
        argument = " ".join(arguments)
        if isinstance(self.state, SubstitutionDef):
            # A substitution must give some node. Raw HTML is most often there for a line break.
            return [nodes.inline(text=" ", is_break="<br" in self.block_text)]
        if kind == "raw" and argument == "html":
            return [nodes.raw(text="\n".join(body))]
        if not domain and kind in _UNSEEN:
            return []
        if kind in ("module", "currentmodule", "automodule"):
            synopsis = self._parsed(StringList([options.get("synopsis", "")]))
            return [
                setting(module=argument, is_target=kind == "module"),
                *synopsis,
                *self._parsed(body),
            ]
        if kind == "highlight":
            return [setting(language=argument)]
        if kind in _CODE or kind in _CODE_IN:
            language = _CODE_IN.get(kind) or argument.partition(" ")[0]
            return self._code("\n".join(body), language, options.get("caption", ""))
        if kind == "math":
            return [nodes.math_block(text="\n".join([argument, *body]).strip())]
        if kind == "markdown":
            return [markdown(text="\n".join(body))]
        if kind == "include" and (standard := _STANDARD_FILE.fullmatch(argument)):
            file = files("docutils.parsers.rst") / "include" / standard[1]
            lines = file.read_text("utf-8").splitlines() if file.is_file() else []
            return self._parsed(StringList(lines))
        if kind in ("include", "literalinclude"):
            link = nodes.reference("", "", nodes.literal(text=argument), refuri=argument)
            return [nodes.paragraph("", "Included: ", link)]
        if kind == "toctree":
            return [] if "hidden" in options else self._contents(body, options.get("caption", ""))
        if is_object:
            fields = self._field_list(options)
            marks = [mark for mark in _MARKS if mark in options]
            attributes = {
                "signatures": arguments,
                "marks": marks,
                "domain": domain,
                "module": options.get("module", ""),
                "kind": kind.removeprefix("auto"),
            }
            return [api_object("", *fields, *self._parsed(body), **attributes)]
        return self._prose(kind, argument or options.get("version", ""), body)

    def _parts(self, *, has_many_arguments: bool) -> tuple[list[str], dict[str, str], StringList]:
        """What stands on its first line and goes on from there, its options, and its body."""
        lines, first, *rest = self.content, *self.block_text.split("\n")
        arguments: list[str] = []
        options: dict[str, str] = {}
        at = 0
        has_argument = bool(first.partition("::")[2].strip())
        # Options come before the first blank line.
        while (
            at < len(lines) and lines[at].strip() and (has_argument or (rest and rest[0].strip()))
        ):
            if option := _OPTION.fullmatch(lines[at].strip()):
                options[option[1]] = option[2] or ""
            elif options and lines[at].startswith(" "):
                options[next(reversed(options))] += f" {lines[at].strip()}"
            elif has_argument and not options and (at == 0 or has_many_arguments):
                arguments.append(lines[at].strip())
            else:
                break
            at += 1
        return arguments, options, lines[at:]

    def _parsed(self, body: StringList) -> list[nodes.Node]:
        holder = nodes.Element()
        self.state.nested_parse(body, self.content_offset, holder)
        return list(holder.children)

    def _inline(self, text: str) -> list[Any]:
        return self.state.inline_text(text, self.lineno)[0]

    def _label(self, text: str) -> list[nodes.Node]:
        return [nodes.rubric("", "", *self._inline(text))] if text else []

    def _code(self, text: str, language: str, caption: str) -> list[nodes.Node]:
        block = nodes.literal_block(text=dedent(text).strip("\n"), language=language)
        return [*self._label(caption), block] if text.strip() else []

    def _field_list(self, options: dict[str, str]) -> list[nodes.Node]:
        """The options of an object that Sphinx shows."""
        shown = (name for name in ("type", "value", "default", "synopsis") if options.get(name))
        return self._parsed(StringList([f":{name}: {options[name]}" for name in shown]))

    def _contents(self, body: StringList, caption: str) -> list[nodes.Node]:
        pages = [line.strip() for line in body if line.strip() and "*" not in line]
        return [*self._label(caption), *self._parsed(StringList([f"- :doc:`{p}`" for p in pages]))]

    def _prose(self, kind: str, argument: str, body: StringList) -> list[nodes.Node]:
        if kind in _CHANGES or kind in _CALLOUTS:
            version, _, text = argument.partition(" ") if kind in _CHANGES else ("", "", argument)
            parts = self._parsed(StringList([text, *body]))
            title = f"{_CHANGES.get(kind) or _CALLOUTS[kind]} {version}".strip()
            return [nodes.admonition("", nodes.title(text=title), *parts)]
        if kind == "admonition":
            heading = nodes.title("", "", *self._inline(argument))
            return [nodes.admonition("", heading, *self._parsed(body))]
        if kind == "glossary":  # where several terms may share a definition
            body = StringList(_with_terms_joined(list(body)))
        label = [] if kind in _WRAPPERS else self._label(argument)
        return [nodes.container("", *label, *self._parsed(body), classes=[kind])]


def _with_terms_joined(lines: list[str]) -> list[str]:
    runs = groupby(lines, lambda line: line[:1].strip() != "" and not line.startswith(".."))
    return [line for is_term, run in runs for line in ([", ".join(run)] if is_term else run)]
