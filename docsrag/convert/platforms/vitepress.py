import re
import unicodedata

from docsrag.convert.platforms.base import Platform


def _slug(heading: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading))
    slug = (
        re.sub(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""", "-", plain).strip("-").lower()
    )
    return f"_{slug}" if slug[:1].isdigit() else slug


VITEPRESS = Platform(
    "vitepress",
    generators=("VitePress",),
    marks=('id="VPContent"',),
    content=("main.main .vp-doc", ".VPHome"),
    markdown_mark=r"\A---\nurl: \S+\.md'?\n|(?m:^::: code-group)",
    slug=_slug,
)
