"""A module's API, whatever its language, and the page that shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent

from docsrag.convert.markdown.fences import OBJECT_DIRECTIVE
from docsrag.core.syntax import fenced


@dataclass
class ApiObject:
    name: str  # in full, as its heading and its anchor
    code: str  # its signature, with those of the members that have no text
    text: str = ""
    members: list["ApiObject"] = field(default_factory=list)


@dataclass
class ApiModule:
    name: str
    url: str  # of its file
    language: str
    text: str = ""
    objects: list[ApiObject] = field(default_factory=list)
    borrowed: list[str] = field(default_factory=list)  # what it exports of other packages
    is_rst: bool = False  # its texts are, and not Markdown

    def parts(self) -> Iterator[str]:
        """The page's opening, and then each object."""
        title = (
            f"``{self.name}``\n{'=' * (len(self.name) + 4)}" if self.is_rst else f"# `{self.name}`"
        )
        names = ", ".join(f"``{name}``" for name in self.borrowed)
        borrowed = names and f"From other packages, it also exports {names}."
        yield "\n\n".join(filter(None, (title, self.text, borrowed)))
        yield from map(self._as_rst if self.is_rst else self._as_markdown, self.objects)

    def _as_markdown(self, shown: ApiObject) -> str:
        code = shown.code and fenced(shown.code, self.language)
        body = "\n\n".join([code, shown.text, *map(self._as_markdown, shown.members)])
        return fenced(body, f"{{{OBJECT_DIRECTIVE}}} {shown.name}")

    def _as_rst(self, shown: ApiObject) -> str:
        code = (
            shown.code and f".. code-block:: {self.language}\n\n{indent(shown.code, '   ')}\n\n.."
        )
        body = "\n\n".join([code, shown.text, *map(self._as_rst, shown.members)])
        return f".. py:object:: {shown.name}\n\n{indent(body, '   ')}"
