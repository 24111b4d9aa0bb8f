"""The documentation platforms that have a module of their own."""

import re

from docsrag.convert.dom import Element
from docsrag.convert.platforms import (
    docsify,
    docusaurus,
    gitbook,
    mdbook,
    mintlify,
    mkdocs,
    nextra,
    sphinx,
    starlight,
    vitepress,
)
from docsrag.convert.platforms.base import Platform

__all__ = ["GENERIC", "PLATFORMS", "Platform", "detect", "detect_markdown"]

GENERIC = Platform("generic")
PLATFORMS = {
    platform.name: platform
    for platform in (
        docsify.DOCSIFY,
        docusaurus.DOCUSAURUS,
        gitbook.GITBOOK,
        gitbook.LEGACY,
        mdbook.MDBOOK,
        mintlify.MINTLIFY,
        mkdocs.MKDOCS,
        nextra.NEXTRA,
        sphinx.SPHINX,
        starlight.STARLIGHT,
        vitepress.VITEPRESS,
        GENERIC,
    )
}


def detect(tree: Element, html: str) -> Platform:
    generators = [meta.get("content", "") for meta in tree.iterfind(".//meta[@name='generator']")]
    for platform in PLATFORMS.values():
        if any(generator.startswith(platform.generators) for generator in generators):
            return platform
    return next((p for p in PLATFORMS.values() if any(mark in html for mark in p.marks)), GENERIC)


def detect_markdown(text: str) -> Platform:
    lines = f"\n{text}"
    marked = (p for p in PLATFORMS.values() if any(re.search(m, lines) for m in p.markdown_marks))
    return next(marked, GENERIC)
