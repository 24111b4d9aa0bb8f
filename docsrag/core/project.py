"""What a page's conversion needs to know of the project that the page is in."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

from docsrag.core.bodies import Body

FACTS_TYPE = "application/vnd.docsrag.project.v1+json"


class Link(NamedTuple):
    url: str
    title: str  # of the section or the page there, if it has one


@dataclass
class ProjectFacts:
    """The facts travel with the page as its second body, so a change in them changes the page."""

    generator: str = ""
    title: str = ""  # from the navigation, for a page that has none of its own
    links: dict[str, Link] = field(default_factory=dict)  # by `ref:x`, `doc:x` or `obj:x`
    constants: dict[str, str] = field(default_factory=dict)  # the files that MDX imports as text
    unread: list[str] = field(default_factory=list)  # includes and objects
    default_role: str = ""
    has_unicode_anchors: bool = False

    @classmethod
    def of(cls, body: Body) -> Self:
        values = json.loads(body.data)
        return cls(**values | {"links": {key: Link(*v) for key, v in values["links"].items()}})

    def as_body(self, file_url: str) -> Body | None:
        if self == ProjectFacts():
            return None
        return Body(f"{file_url}#project", FACTS_TYPE, json.dumps(asdict(self)).encode())
