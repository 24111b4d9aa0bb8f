import re

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.platforms.base import Platform

_KINDS = {
    "blue": "info",
    "green": "tip",
    "yellow": "warning",
    "red": "error",
    "purple": "important",
}


def _name_callouts(root: Element) -> None:
    """A callout's kind shows only as its colour."""
    for callout in dom.select(root, ".nextra-callout"):
        if colour := re.search(r"bg-([a-z]+)-", callout.get("class", "")):
            callout.set("data-type", _KINDS.get(colour[1], ""))


NEXTRA = Platform(
    "nextra",
    marks=('id="nextra-skip-nav"', "nextra-nav-container"),
    content=("article main",),
    prepare=_name_callouts,
)
