"""The anchor that each platform gives a heading."""

import re
import unicodedata
from collections import Counter


def github(heading: str) -> str:
    return _without_signs(heading.lower()).replace(" ", "-")


def docsify(heading: str) -> str:
    slug = re.sub(r"\s", "-", _without_signs(heading.strip().lower()))
    return f"_{slug}" if slug[:1].isdigit() else slug


def gitbook(heading: str) -> str:
    words = re.sub("['’]", "", heading.lower().replace("&", "and"))
    slug = re.sub(r"[^\w.]+", "-", words).strip("-.")
    return f"id-{slug}" if slug[:1].isdigit() else slug


def mintlify(heading: str) -> str:
    return re.sub(r"[\s.-]+", "-", re.sub(r"[?,;:!'\"()\[\]{}]", "", heading.lower())).strip("-")


def mkdocs(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def vitepress(heading: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", heading))
    slug = (
        re.sub(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""", "-", plain).strip("-").lower()
    )
    return f"_{slug}" if slug[:1].isdigit() else slug


def docutils(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading.lower()).encode("ascii", "ignore").decode()
    return re.sub(r"^[-\d]+|-+$", "", re.sub(r"[^a-z0-9]+", "-", plain))


OF_GENERATORS = {"mkdocs": mkdocs, "sphinx": docutils, "vitepress": vitepress}
WITH_ANCHORED_TITLES = ("mkdocs", "sphinx", "vitepress", "mdbook", "hugo", "jekyll")


def unique(slug: str, used: Counter[str], generator: str = "") -> str:
    """`used` counts the slugs so far."""
    if generator == "sphinx" and (used[slug] or not slug):
        used[""] += 1
        return f"id{used['']}"
    used[slug] += 1
    number = used[slug] - bool(slug or generator != "mkdocs")
    return f"{slug}{'_' if generator == 'mkdocs' else '-'}{number}" if number else slug


def _without_signs(text: str) -> str:
    """The vowel marks of scripts such as Devanagari are no signs."""
    return "".join(char for char in text if char in " -_" or unicodedata.category(char)[0] in "LNM")
