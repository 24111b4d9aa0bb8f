"""Markup of one platform that neither a selector nor a shared rule can read."""

import re
from urllib.parse import parse_qs, urlsplit

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.fields import as_item

_NEXTRA_KINDS = {
    "blue": "info",
    "green": "tip",
    "yellow": "warning",
    "red": "error",
    "purple": "important",
}


def gitbook(root: Element) -> None:
    for image in root.iter("img"):
        if "~gitbook/image" in (source := image.get("src", "")):
            image.set("src", parse_qs(urlsplit(source).query).get("url", [source])[0])
    for hint in dom.select(root, "div.hint"):
        if kind := re.search(r"\bbg-(info|warning|danger|success)", hint.get("class", "")):
            hint.set("data-type", kind[1])


def gitbook_legacy(root: Element) -> None:
    for term in dom.select(root, "a.glossary-term"):
        term.tag = "span"


def mdbook(root: Element) -> None:
    """mdBook wraps Rust in a hidden `main` of its own; other hidden lines are the author's."""
    for code in root.iter("code"):
        hidden = {dom.text(line): line for line in code if "boring" in dom.classes(line)}
        if "#![allow(unused)]" in hidden:
            added = ["#![allow(unused)]", "fn main() {", "}"] if "fn main() {" in hidden else []
            for line in hidden.keys() & (added or ["#![allow(unused)]"]):
                hidden[line].set("class", "added-main")


def mintlify(root: Element) -> None:
    for title in _parts(root, "step-title", "card-title"):
        if not dom.inside(title, "a"):
            title.tag = "span"
            title.attrib.clear()
            dom.make_label(title)
    for field in reversed(dom.select(root, "div.field")):
        if names := _parts(field, "field-name"):
            pills = _parts(
                field[0], "field-info-pill", "field-required-pill", "field-deprecated-pill"
            )
            notes = [" ".join(filter(None, map(str.strip, pill.itertext()))) for pill in pills]
            name = dom.text(names[0])
            dom.drop(field[0])
            as_item(field, name, notes)


def _parts(element: Element, *names: str) -> list[Element]:
    return dom.select(element, ", ".join(f"[data-component-part={name}]" for name in names))


def nextra(root: Element) -> None:
    """A callout's kind shows only as its colour."""
    for callout in dom.select(root, ".nextra-callout"):
        if colour := re.search(r"bg-([a-z]+)-", callout.get("class", "")):
            callout.set("data-type", _NEXTRA_KINDS.get(colour[1], ""))


def vitepress(root: Element) -> None:
    """A home page's name and motto are two lines of one heading."""
    for name in dom.select(root, ".VPHero h1 > .name"):
        name.tail = ": " if name.getnext() is not None else ""
