"""The labels, pages and objects of a project, for the references between its pages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from posixpath import dirname, splitext

from docutils.nodes import make_id

from docsrag.convert.sphinx_roles import PRIVATE_MODULE
from docsrag.core.project import Link
from docsrag.sources.files import joined

_RST_TITLE = r"(?:[^\w\s]{3,} *\n)? *([^\s.=~^*#-].*)\n *(?:([^\w\s])\2{2,}) *$"
_RST_LABEL = re.compile(r"(?m)^ *\.\. _`?([^:`\n]+)`?: *$")
_MYST_LABEL = re.compile(r"(?m)^\(([\w.:-]+)\)= *$")
_BETWEEN = r"(?:\s*(?:\.\. (?:_|index::|rst-class::).*|\([\w.:-]+\)=)\n)*\s*"
_TITLE = re.compile(rf"{_RST_TITLE}|^#{{1,6}} +(.*)", re.M)
_TITLE_AFTER_LABEL = re.compile(rf"{_BETWEEN}(?:{_TITLE.pattern})", re.M)
_NAME_AS_HEADING = re.compile(r"(?m)^#{1,6} +`?([a-z][\w$]*)(?:\(.*\))?`? *$")
_ROLE = re.compile(r"(?::([\w:]+):|\{([\w:]+)\})?`(?:[^`<]{0,300}<([^<>`]+)>|([^`]{1,300}))`")
_TOCTREE = re.compile(r"(?:toctree::|\{toctree\}).*\n((?:[ \t].*\n|\n|[\w:./].*\n(?![-=~]{3}))*)")
_AUTOREF = re.compile(r"\[`?([\w.]+)`?\]\[\]|\]\[([\w.-]+)\]")
_MYST_LINK = re.compile(r"\]\(#?([\w.:-]+)\)")


class References:
    def __init__(self, content: str) -> None:
        """`content` is the folder from which a page's name counts, if it begins with a slash."""
        self._content = content
        # Each gives the path of a page, an anchor and a title.
        self._labels: dict[str, tuple[str, str, str]] = {}
        self._pages: dict[str, tuple[str, str, str]] = {}
        self._objects: dict[str, tuple[str, str, str]] = {}
        self._by_last_name: dict[str, list[str]] = defaultdict(list)

    def add(self, path: str, targets: "Targets") -> None:
        self._pages[splitext(path)[0]] = path, "", targets.title
        for label, title in targets.labels.items():
            self._labels.setdefault(label, (path, make_id(label) or label, title))
        for name in targets.objects:
            if name not in self._objects:
                self._objects[name] = path, name, ""
                self._by_last_name[name.rpartition(".")[2]].append(name)

    def used_by(self, path: str, text: str, address_of: Callable[[str], str]) -> dict[str, Link]:
        """By `ref:label`, `doc:name` or `obj:name`, as the page writes the target."""
        links = {}
        for kind, target in dict.fromkeys(_targets_in(text)):
            if kind == "ref":
                found = self._labels.get(target.lower())
            elif kind == "doc":
                folder = self._content if target.startswith("/") else dirname(path)
                found = self._pages.get(joined(folder, re.sub(r"\.(md|rst|txt)$", "", target)))
            else:
                found = self._object(target, path)
            if found:
                page, anchor, title = found
                links[f"{kind}:{target}"] = Link(
                    address_of(page) + (anchor and f"#{anchor}"), title
                )
        return links

    def _object(self, target: str, path: str) -> tuple[str, str, str] | None:
        """A short name must fit only one object of this page or, after a dot, of the project."""
        name = target.lstrip("~.").removesuffix("()")
        if name in self._objects:
            return self._objects[name]
        name = PRIVATE_MODULE.sub("", name)
        longer = self._by_last_name.get(name.rpartition(".")[2], ())
        fitting = [self._objects[other] for other in longer if other.endswith(f".{name}")]
        near = [found for found in fitting if found[0] == path]
        may_be_far = target.lstrip("~").startswith(".") or name[:1].isupper()
        return next((some[0] for some in (near, fitting * may_be_far) if len(some) == 1), None)


class Targets:
    """What one page offers to references."""

    def __init__(self, text: str, objects: list[str]) -> None:
        self.objects = objects
        self.names_in_headings = _NAME_AS_HEADING.findall(text)
        self.title = _title(_TITLE.search(text))
        self.labels = {
            label[1].lower(): _title(
                _TITLE_AFTER_LABEL.match(text, label.end(), label.end() + 2000)
            )
            for pattern in (_RST_LABEL, _MYST_LABEL)
            for label in pattern.finditer(text)
        }


def _title(heading: re.Match[str] | None) -> str:
    words = (heading[1] or heading[3]) if heading else ""
    return re.sub(r":[\w:]+:(?=`)[`~.]*|[`*\\]", "", words).strip()


def _targets_in(text: str) -> Iterator[tuple[str, str]]:
    for rst_role, myst_role, titled, plain in _ROLE.findall(text.replace("``", "")):
        role = (rst_role or myst_role).rpartition(":")[2]
        target = " ".join((titled or plain).split())
        if role in ("ref", "doc"):
            yield role, target
        elif role in ("", "any"):
            yield from (("ref", target), ("doc", target), ("obj", target))
        else:
            yield "obj", target
    for entries in _TOCTREE.findall(text):
        yield from (
            ("doc", line.split()[-1].strip("<>")) for line in entries.split("\n") if line.strip()
        )
    yield from (("obj", short or full) for short, full in _AUTOREF.findall(text))
    yield from (("ref", target) for target in _MYST_LINK.findall(text))
