"""The routes that Hugo and Jekyll make from patterns such as `/:year/:title/`."""

import re
from collections.abc import Mapping
from posixpath import basename, dirname, splitext

from docsrag.convert.data import as_fields, as_list, as_text
from docsrag.sources.configuration import Settings
from docsrag.sources.files import inside, joined
from docsrag.sources.site import Site

Fields = Mapping[str, str]  # a page's front matter

FIELDS = ("title", "date", "categories", "category")  # that only a pattern needs
_PLACEHOLDER = re.compile(r":([a-z]+(?:_[a-z]+)*)")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_POST = re.compile(r"(.*?)(?:^|/)_posts/(?:.*/)?(\d{4}-\d\d-\d\d)-([^/]+)")
_JEKYLL_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "none": "/:categories/:title:output_ext",
}


def of_hugo(path: str, fields: Fields, site: Site) -> str | None:
    """None if no pattern applies to the page."""
    folder, name, settings = dirname(path), splitext(basename(path))[0], site.settings
    kind = "section" if name == "_index" else "page"
    if name == "index":  # a bundle is named as its folder is
        folder, name = dirname(folder), basename(folder)
    section = folder.partition("/")[0]
    pattern = as_fields(settings.get(f"permalinks.{kind}")).get(section or "/")
    if kind == "page":
        pattern = pattern or as_fields(settings.get("permalinks")).get(section or "/")
    name = basename(folder) if kind == "section" else name
    title = re.sub(r"[^\w\s./+~@-]", "", fields.get("title", ""))
    values = _parts_of(fields.get("date", "")) | {
        "section": section,
        "sections": _section_of(folder, site),
        "title": title,
        "slug": fields.get("slug") or title,
        **dict.fromkeys(("filename", "contentbasename"), name),
        **dict.fromkeys(("slugorfilename", "slugorcontentbasename"), fields.get("slug") or name),
    }
    route = _filled(as_text(pattern), values)
    return route and re.sub(r"-?\s[\s-]*", "-", route.lower()).rstrip("/") + "/"


def _section_of(folder: str, site: Site) -> str:
    """To Hugo, a folder below the top is a section only if it has an `_index.md`."""
    while "/" in folder and not site.files.find(joined(site.content, f"{folder}/_index.md")):
        folder = dirname(folder)
    return folder


def of_jekyll(path: str, fields: Fields, settings: Settings) -> str | None:
    """None if the pattern has a placeholder that is not known here."""
    stem = splitext(path)[0]
    style = settings.text("permalink") or "date"
    style = _JEKYLL_STYLES.get(style, style)
    ending = next(filter(style.endswith, ("/", ":output_ext")), "")
    name, date = basename(stem), fields.get("date", "")
    categories = re.split(r",? ", fields.get("categories") or fields.get("category", ""))
    if post := _POST.fullmatch(stem):
        collection, usual, name, date = "posts", style, post[3], date or post[2]
        categories = [*post[1].split("/"), *categories]
    elif stem.startswith("_") and "/" in stem:
        collection, _, stem = stem[1:].partition("/")
        usual = f"/:collection/:path{ending}"
    else:
        collection, stem = "pages", dirname(stem)
        usual = "/:path/" if name == "index" else f"/:path/:basename{ending}"
    pattern = (
        fields.get("permalink")
        or _default_of_jekyll(path, collection, settings)
        or settings.text(f"collections.{collection}.permalink")
        or usual
    )
    slug = fields.get("slug") or name
    values = _parts_of(date) | {
        "collection": collection,
        "path": stem,
        "basename": name,
        "name": re.sub(r"[\W_]+", "-", name).strip("-").lower(),
        "slug": re.sub(r"[\W_]+", "-", slug).strip("-").lower(),
        "title": re.sub(r"[^\w.~!$&'()+,;=@]+", "-", slug).strip("-"),
        "categories": "/".join(dict.fromkeys(categories)).lower(),
        "output_ext": ".html",
    }
    route = _filled(pattern, values)
    return route and re.sub(r"/index\.html$", "/", route)


def _default_of_jekyll(path: str, collection: str, settings: Settings) -> str:
    """Of the `defaults` that give the page a permalink, that with the narrowest scope."""
    found = {}
    for default in map(as_fields, as_list(settings.get("defaults"))):
        scope, values = as_fields(default.get("scope")), as_fields(default.get("values"))
        folder = as_text(scope.get("path")).strip("/")
        applies = inside(folder, path) is not None and scope.get("type", collection) == collection
        if applies and "permalink" in values:
            found[len(folder), "type" in scope] = as_text(values["permalink"])
    return found[max(found)] if found else ""


def _parts_of(date: str) -> dict[str, str]:
    found = _DATE.match(date)
    return dict(zip(("year", "month", "day"), found.groups(), strict=True)) if found else {}


def _filled(pattern: str, values: Mapping[str, str]) -> str | None:
    if not pattern or not values.keys() >= set(_PLACEHOLDER.findall(pattern)):
        return None
    return re.sub("/+", "/", "/" + _PLACEHOLDER.sub(lambda used: values[used[1]], pattern))
