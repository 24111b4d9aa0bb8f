"""Sphinx's roles, in reStructuredText and in MyST, as the HTML that shows their text."""

import re
from collections.abc import Mapping
from html import escape

from docsrag.convert.options import ConvertOptions
from docsrag.core.project import Link

# A project's own short name for a module, which its site does not show.
PRIVATE_MODULE = re.compile(r"^_[a-z]+\.(?=[A-Za-z])")
_TITLED = re.compile(r"(.*\S)\s*<([^<>]+)>")
_OF_PROSE = {"ref", "term", "numref", "any", "abbr", "guilabel", "menuselection", "dfn", "keyword"}
_VERBATIM = {"samp", "file", "command", "kbd", "regexp", "code", "literal"}
_TAGS = {"sub": "sub", "sup": "sup", "emphasis": "em", "strong": "strong"}
_CALLED = {"func", "meth"}
_NUMBERED = {"issue", "pr", "pull", "ticket"}


class Roles:
    def __init__(self, options: ConvertOptions, own_labels: Mapping[str, Link] = {}) -> None:
        self._root = options.addresses.root if options.addresses else "/"
        self._links, self._own_labels = options.project.links, own_labels

    def as_html(self, name: str, content: str) -> str:
        role, text = name.lower().rpartition(":")[2], " ".join(content.split())
        if role in _VERBATIM or role in _TAGS:
            tag = _TAGS.get(role, "code")
            return f"<{tag}>{escape(text)}</{tag}>"
        if role == "math":
            return f'<span class="math">${escape(text)}$</span>'
        title, target = titled.groups() if (titled := _TITLED.fullmatch(text)) else ("", text)
        kinds = ("ref", "doc") if role == "any" else (role,)
        known = next(filter(None, (self._links.get(f"{kind}:{target}") for kind in kinds)), None)
        if link := (self._own_labels.get(target.lower()) if role == "ref" else None) or known:
            return _link(link.url, escape(title or link.title or target.lstrip("/")))
        if role in ("doc", "download"):
            path = self._root + target[1:] if target.startswith("/") else target
            if role == "doc" and ":" not in target:
                path += ".rst"
            return _link(path, escape(title or target.lstrip("/")))
        if role in _NUMBERED:
            return escape(title or f"#{target}")
        if role in ("pep", "rfc"):
            return escape(title or f"{role.upper()} {target}")
        is_prose = (role in _OF_PROSE and role != "any") or " " in (title or target)
        shown = escape((title or target).replace(" --> ", " > "))
        if not is_prose or (role not in _OF_PROSE and not title):
            shown = f"<code>{escape(title or _short_name(target, role))}</code>"
        link = None if role in _OF_PROSE - {"any"} else self._links.get(f"obj:{target}")
        return _link(link.url, shown) if link else shown


def _short_name(target: str, role: str) -> str:
    name = PRIVATE_MODULE.sub("", target.lstrip("!."))
    name = name[1:].rpartition(".")[2] if name.startswith("~") else name
    return name + ("()" if role in _CALLED and not name.endswith(")") else "")


def _link(target: str, html: str) -> str:
    return f'<a href="{escape(target)}">{html}</a>'
