"""The programs that build documentation sites, and which of them built a page."""

import re

from docsrag.convert.dom import Element
from docsrag.convert.platforms.known import KNOWN, Platform

__all__ = ["GENERIC", "PLATFORMS", "Platform", "detect", "detect_markdown"]

GENERIC = Platform("generic")
PLATFORMS = {platform.name: platform for platform in (*KNOWN, GENERIC)}


def detect(tree: Element, html: str) -> Platform:
    metas = (meta for meta in tree.iter("meta") if meta.get("name", "").lower() == "generator")
    generators = [meta.get("content", "") for meta in metas]
    for platform in PLATFORMS.values():
        if any(generator.startswith(platform.generators) for generator in generators):
            return platform
    return next((p for p in PLATFORMS.values() if any(mark in html for mark in p.marks)), GENERIC)


def detect_markdown(text: str) -> Platform:
    lines = f"\n{text}"
    marked = (p for p in PLATFORMS.values() if any(re.search(m, lines) for m in p.markdown_marks))
    return next(marked, GENERIC)
