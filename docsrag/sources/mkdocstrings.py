"""`::: package.name`, as the sections that mkdocstrings makes of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import indent

from docsrag.convert.data import Fields, as_fields, as_list, as_text, load
from docsrag.convert.markdown.fences import OBJECT_DIRECTIVE
from docsrag.core.errors import PageError
from docsrag.core.syntax import FenceTracker, fenced
from docsrag.sources.docstrings import with_fenced_sessions, with_plain_sections
from docsrag.sources.expansion import Expansion
from docsrag.sources.python_api import Object

_DEFAULT_FILTERS = ["!^_[^_]"]
_MOST_LEVELS = 4  # of objects within objects
# A project's filter is used only if it is as plain as this, since a regular expression can hang.
_PLAIN_FILTER = re.compile(r"!?[\w^$\[\]|.-]{0,100}(\.[*+])?[\w$]{0,40}")


def expand(page: Expansion, name: str, yaml: str) -> str:
    options = as_fields(page.settings.get("plugins.mkdocstrings.handlers.python.options"))
    with suppress(PageError):
        own = as_fields(load(yaml))
        options = options | as_fields(own.get("rendering")) | as_fields(own.get("options"))
    if (found := page.python.find(name)) is None:
        return f"\n{page.note(name)}\n"
    if found.is_module and not options.get("show_root_heading"):
        page.objects.append(name)
        return f'\n<a id="{name}"></a>\n\n{_body(page, name, found, options, 0)}\n'
    return f"\n{_section(page, name, found, options, 0)}\n"


def _section(page: Expansion, path: str, found: Object, options: Fields, level: int) -> str:
    page.objects.append(path)
    return fenced(_body(page, path, found, options, level), f"{{{OBJECT_DIRECTIVE}}} {path}")


def _body(page: Expansion, path: str, found: Object, options: Fields, level: int) -> str:
    python, name = page.python, path.rpartition(".")[2]
    keyword = "class " if found.is_class else "async " if "async" in found.labels else ""
    signature = keyword + python.signature(name, found)
    parts = [] if signature == name else [fenced(signature, "python")]
    texts = [python.docstring(found)]
    constructor = python.constructor(found) if options.get("merge_init_into_class") else None
    if constructor and constructor.parent is found:
        texts.append(python.docstring(constructor))
    text = with_fenced_sessions(with_plain_sections("\n\n".join(texts), is_rst=False))
    opening, sections = _before_its_headings(text)
    parts.append(opening)
    if name != "__init__" and (described := python.parameter_texts(found)):
        items = (f"- `{key}`: {indent(text, '  ').lstrip()}" for key, text in described.items())
        parts += "**Parameters:**", "\n".join(items)
    parts.append(sections)
    page.spend("".join(parts))
    if level < _MOST_LEVELS and (found.is_module or found.is_class):
        inner = options | {"members": None}
        members = _shown_members(page, found, options)
        parts += (_section(page, f"{path}.{key}", m, inner, level + 1) for key, m in members)
    return "\n\n".join(parts)


def _before_its_headings(markdown: str) -> tuple[str, str]:
    """The text up to the first heading, and the rest."""
    fences, lines = FenceTracker(), markdown.split("\n")
    headings = (n for n, line in enumerate(lines) if not fences.is_code(line) and line[:2] == "##")
    first = next(headings, len(lines))
    return "\n".join(lines[:first]), "\n".join(lines[first:])


def _shown_members(page: Expansion, owner: Object, options: Fields) -> Iterator[tuple[str, Object]]:
    named, python = options.get("members"), page.python
    if named is False:
        return
    is_listed = isinstance(named, list)
    members = python.members(owner, inherited=is_listed or bool(options.get("inherited_members")))
    if is_listed:
        yield from ((key, members[key]) for key in map(as_text, as_list(named)) if key in members)
        return
    filters = list(map(as_text, as_list(options.get("filters", _DEFAULT_FILTERS))))
    exported = set(map(str, owner.exports or ())) if owner.is_module else set()
    for name, member in members.items():
        is_imported = owner.is_module and member.parent is not owner and name not in exported
        is_merged = name == "__init__" and options.get("merge_init_into_class")
        if member.is_module or is_imported or is_merged or not _passes(name, filters):
            continue
        inner = python.members(member).values() if member.is_class else ()
        has_text = any(map(python.docstring, (member, *inner))) or python.parameter_texts(member)
        if has_text or options.get("show_if_no_docstring"):
            yield name, member


def _passes(name: str, filters: list[str]) -> bool:
    """The last filter that matches decides."""
    passes = any(pattern.startswith("!") for pattern in filters) or not filters
    for pattern in filter(_PLAIN_FILTER.fullmatch, filters):
        with suppress(re.error):
            if re.search(pattern.removeprefix("!"), name):
                passes = not pattern.startswith("!")
    return passes
