"""The addresses that a generator gives a project's pages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from posixpath import basename, dirname, relpath, split

from docsrag.convert.data import as_fields
from docsrag.core.addresses import PAGE_ENDING, Addresses
from docsrag.sources import permalinks
from docsrag.sources.configuration import Settings
from docsrag.sources.files import inside, joined
from docsrag.sources.generators import NUMBER_PREFIX
from docsrag.sources.site import Site

# The fields of front matter that an address may depend on.
FIELDS = ("slug", "id", "url", "permalink", "parse_number_prefixes", *permalinks.FIELDS)
_MOST_PARAMETERS = 3
_PARAMETER = re.compile(r":([a-zA-Z]\w*)(\*|\(\.\*\))?")


def addresses_of(
    site: Site, plain: Addresses, folder: str, front_matter: Mapping[str, Mapping[str, str]]
) -> Addresses:
    """`plain` are the addresses with no generator, of the files under the crawled `folder`."""
    root, prefix = plain.root, _prefix(site)
    above = inside(folder, site.content) or ""  # the way down to the pages, if there is one
    rewrites = []
    if root.endswith(f"/{prefix}"):  # the user has given the docs' address, and not the site's
        prefix = ""
    if above:
        rewrites.append((f"^{re.escape(above)}/", prefix.replace("\\", "")))
    elif folder == site.content:
        root += prefix
    rules = [(r"\.txt$", ".rst")] if site.has_rst_in_txt else []
    rules += [*_own_rewrites(site.settings), *site.generator.rewrites]
    usual = Addresses(root, rewrites=(*rules, *_endings(site, plain.is_clean)))
    if site.settings.text("docs.numberPrefixParser") == "false":
        usual = _with_numbers(usual)
    below, own = inside(site.content, folder) or "", {}
    for path, fields in front_matter.items():
        name = inside(above, path)
        if name is None:  # the site has no such page, so it must not take a page's address
            own[path] = path
            continue
        by_pattern = _by_pattern(site, joined(below, name), fields)
        route = _from(below, by_pattern or _own_route(site, name, fields, usual))
        if route != usual.route_of(name):
            own[path] = (prefix if above else "") + route
    return replace(plain, root=root, rewrites=(*rewrites, *usual.rewrites), own=own)


def _prefix(site: Site) -> str:
    """Docusaurus puts the docs under a path, and those that are not yet released further."""
    if site.generator.name != "docusaurus" or site.content == site.folder:
        return ""
    has_versions = site.files.find(joined(site.folder, "versions.json"))
    is_next = has_versions and site.settings.text("docs.lastVersion") != "current"
    base = (site.settings.text("docs.routeBasePath") or "docs").strip("/")
    return (f"{base}/" if base else "") + ("next/" if is_next else "")


def _endings(site: Site, is_clean: bool) -> list[tuple[str, str]]:
    setting, value, other = site.generator.ending_setting
    ending = site.generator.endings[is_clean]
    if setting and site.settings.text(setting) == value:
        ending = other
    of_index = "" if site.settings.text("trailingSlash") == "false" else r"\1"
    return [(rf"(^|/)_?index{PAGE_ENDING}", of_index), (PAGE_ENDING, ending)]


def _with_numbers(routes: Addresses) -> Addresses:
    return replace(routes, rewrites=tuple(r for r in routes.rewrites if r != NUMBER_PREFIX))


def _by_pattern(site: Site, path: str, fields: Mapping[str, str]) -> str | None:
    if not re.search(PAGE_ENDING, path):
        return None
    if site.generator.name == "jekyll":
        return permalinks.of_jekyll(path, fields, site.settings)
    if site.generator.name == "hugo" and "url" not in fields:
        return permalinks.of_hugo(path, fields, site)
    return None


def _own_route(site: Site, path: str, fields: Mapping[str, str], routes: Addresses) -> str:
    """By the page's path and its front matter. A route may begin with `/`, the pages' folder."""
    generator = site.generator
    routes = _with_numbers(routes) if fields.get("parse_number_prefixes") == "false" else routes
    usual = routes.route_of(path)
    whole = next(filter(None, map(fields.get, generator.address_fields)), "")
    name = next(filter(None, map(fields.get, generator.name_fields)), "")
    is_index = usual == routes.route_of(joined(dirname(path), "index.md"))
    if whole and (whole.startswith("/") or generator.name != "docusaurus"):
        is_complete = whole.endswith(("/", ".html"))
        ending = "" if is_complete else routes.route_of("a.md").removeprefix("a")
        return f"/{whole.lstrip('/')}{ending}"
    if whole or (name and not is_index):
        # The rules are for the folders alone: a number stays in a name that the author gave.
        folder, last = split(joined(dirname(path), whole or name))
        return routes.route_of(joined(folder, "\0.md")).replace("\0", last)
    if name and generator.name == "hugo" and basename(path).startswith("index."):
        return routes.route_of(joined(dirname(dirname(path)), f"{name}.md"))
    return usual.lower().replace(" ", "-") if generator.name in ("hugo", "starlight") else usual


def _own_rewrites(settings: Settings) -> Iterator[tuple[str, str]]:
    """VitePress's, such as `'en/:rest*': ':rest*'`, as regular expressions and replacements."""
    for source, target in as_fields(settings.get("rewrites")).items():
        names = [name for name, _ in _PARAMETER.findall(source)]
        is_plain = re.fullmatch(r"[\w./@ -]*", _PARAMETER.sub("", f"{source}/{target}"))
        is_known = {name for name, _ in _PARAMETER.findall(target)} <= set(names)
        if is_plain and is_known and len(set(names)) == len(names) <= _MOST_PARAMETERS:
            pattern = _PARAMETER.sub(lambda p: f"(?P<{p[1]}>{'.*' if p[2] else '[^/]+'})", source)
            yield f"^{pattern}$", _PARAMETER.sub(r"\\g<\1>", target)


def _from(folder: str, route: str) -> str:
    """A route, as seen from the crawled folder where that lies below the pages' own."""
    if not route.startswith("/") or not folder:
        return route.lstrip("/")
    return relpath(route, f"/{folder}") + ("/" if route.endswith("/") else "")
