import re
import unicodedata

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.platforms.base import Platform


def _slug(heading: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading))
    slug = (
        re.sub(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""", "-", plain).strip("-").lower()
    )
    return f"_{slug}" if slug[:1].isdigit() else slug


def _part_hero(root: Element) -> None:
    """Its name and its motto are two lines of one heading."""
    for name in dom.select(root, ".VPHero h1 > .name"):
        name.tail = ": " if name.getnext() is not None else ""


VITEPRESS = Platform(
    "vitepress",
    generators=("VitePress",),
    marks=('id="VPContent"',),
    content=("main.main .vp-doc", ".VPHome"),
    furniture=".VPFeature .icon",
    prepare=_part_hero,
    markdown_marks=(r"\A\n---\nurl: \S+\.md'?\n", r"\n::: code-group"),
    slug=_slug,
)
