import re
from urllib.parse import parse_qs, urlsplit

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.platforms.base import Platform


def _prepare(root: Element) -> None:
    for image in root.iter("img"):
        if "~gitbook/image" in (source := image.get("src", "")):
            image.set("src", parse_qs(urlsplit(source).query).get("url", [source])[0])
    for hint in dom.select(root, "div.hint"):
        if kind := re.search(r"\bbg-(info|warning|danger|success)", hint.get("class", "")):
            hint.set("data-type", kind[1])


def _slug(heading: str) -> str:
    slug = re.sub(r"[^\w.]+", "-", re.sub("['’]", "", heading.lower().replace("&", "and"))).strip(
        "-."
    )
    return f"id-{slug}" if slug[:1].isdigit() else slug


def _unlink_glossary(root: Element) -> None:
    for term in dom.select(root, "a.glossary-term"):
        term.tag = "span"


GITBOOK = Platform(
    "gitbook",
    generators=("GitBook (",),
    content=("main > header, main > div.whitespace-pre-wrap",),
    furniture="header nav, header button, div.hash",
    prepare=_prepare,
    markdown_marks=(
        r"\{% end(hint|tabs|stepper|content-ref|code) %\}",
        r"\.gitbook/assets",
        r"\?ask=",
    ),
    slug=_slug,
)

LEGACY = Platform(
    "gitbook-legacy",
    generators=("HonKit", "GitBook "),
    marks=("gitbook.page.hasChanged(",),
    content=("section.markdown-section",),
    prepare=_unlink_glossary,
)
