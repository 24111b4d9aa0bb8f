"""What conversion hands to chunking: a page as an ordered list of sections."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Heading(NamedTuple):
    level: int
    text: str


@dataclass(frozen=True)
class Section:
    """Markdown under one path of headings.

    It starts with its heading, unless it comes before the first one or resumes a parent's text
    after an API object.
    """

    path: tuple[Heading, ...]
    anchor: str
    markdown: str


@dataclass
class About:
    """What a page declares about itself."""

    title: str = ""
    language: str = ""
    version: str = ""
    author: str = ""
    published: str = ""
    modified: str = ""


@dataclass
class Document:
    url: str
    about: About
    sections: list[Section]
    platform: str = "generic"
    strategy: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    passed: bool = True

    @property
    def markdown(self) -> str:
        return "\n\n".join(section.markdown for section in self.sections)
