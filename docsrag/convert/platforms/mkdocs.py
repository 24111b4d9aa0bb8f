import re
import unicodedata

from docsrag.convert.platforms.base import Platform


def _slug(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


MKDOCS = Platform(
    "mkdocs",
    generators=("mkdocs", "zensical"),
    marks=("data-md-component=", "MkDocs version :"),
    content=("article.md-content__inner", "div[role=main]"),
    furniture=".md-content__button, .md-feedback, .md-source-file, .md-tags",
    markdown_marks=(r'\n(!!! \w|=== ")',),
    slug=_slug,
)
