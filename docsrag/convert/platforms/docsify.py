import re

from docsrag.convert.platforms.base import Platform

# Discovery puts this in the Markdown files that it reads for a Docsify site.
MARK = "<!-- docsify -->"


def _slug(heading: str) -> str:
    slug = re.sub(r"\s", "-", re.sub(r"[^\w\s-]", "", heading.strip().lower()))
    return f"_{slug}" if slug[:1].isdigit() else slug


DOCSIFY = Platform(
    "docsify",
    marks=("window.$docsify",),
    content=("article.markdown-section",),
    markdown_marks=(re.escape(MARK),),
    slug=_slug,
)
