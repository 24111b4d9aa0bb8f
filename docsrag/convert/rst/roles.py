"""Sphinx's roles, which docutils does not know, as the HTML that shows their text."""

import re
from html import escape

from docutils import nodes

_ROLE = re.compile(r":([\w:.+-]+):`(.*)`|`(.*)`:([\w:.+-]+):", re.S)
_TITLED = re.compile(r"(.*\S)\s+<([^<>]+)>")
_OF_PROSE = {"ref", "term", "numref", "any", "abbr", "guilabel", "menuselection", "dfn", "keyword"}
_VERBATIM = {"samp", "file", "command", "kbd", "regexp"}
_CALLED = {"func", "meth"}
_NUMBERED = {"issue", "pr", "pull"}


class Roles:
    def __init__(self, document: nodes.document, root: str) -> None:
        self._document, self._root = document, root

    def as_html(self, source: str) -> str:
        """Any other markup that docutils could not read stays as it was typed."""
        if not (found := _ROLE.fullmatch(source)):
            # A reference may be to a label in another file.
            link = re.fullmatch(r"`([^`]+)`__?", source)
            return escape(link[1] if link else source)
        role = (found[1] or found[4]).lower().rpartition(":")[2]
        text = " ".join((found[2] or found[3] or "").split())
        if role in _VERBATIM:
            return f"<code>{escape(text)}</code>"
        title, target = titled.groups() if (titled := _TITLED.fullmatch(text)) else ("", text)
        if role in ("doc", "download"):
            path = self._root + target[1:] if target.startswith("/") else target
            path += ".rst" * (role == "doc" and ":" not in target)
            return _link(path, title or target.lstrip("/"))
        if role == "ref" and (anchor := self._document.nameids.get(target.lower())):
            place = self._document.ids[anchor]
            heading = place[0].astext() if isinstance(place, nodes.section) else ""
            return _link(f"#{anchor}", title or (target if "`" in heading else heading) or target)
        if role in _OF_PROSE or " " in title:
            return escape((title or target).replace(" --> ", " > "))
        if role in _NUMBERED:
            return escape(title or f"#{target}")
        name = target.lstrip("!.")
        name = name[1:].rpartition(".")[2] if name.startswith("~") else name
        is_called = role in _CALLED and not name.endswith(")")
        return f"<code>{escape(title or name + '()' * is_called)}</code>"


def _link(target: str, text: str) -> str:
    return f'<a href="{escape(target)}">{escape(text)}</a>'
