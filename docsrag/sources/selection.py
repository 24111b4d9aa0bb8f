"""The files of a project that are no pages: drafts, partials, translations and old versions."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from docsrag.core.outcomes import LANGUAGE, OTHER_VERSION
from docsrag.core.pages import languages_differ
from docsrag.sources.files import inside, joined
from docsrag.sources.site import Site

DRAFT, PARTIAL, NOT_BUILT = "draft", "part of other pages", "not built by its generator"
REASONS = (DRAFT, PARTIAL, NOT_BUILT, LANGUAGE, OTHER_VERSION)

_LANGUAGE = (
    r"(?:ar|az|bg|bn|ca|cs|da|de|el|em|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|jp|ko|kr|lt|lv|ms|nb|nl"
    r"|no|pl|pt|ro|ru|sk|sl|sq|sr|sv|ta|th|tr|uk|ur|vi|yo|zh|cn)(?:[-_][A-Za-z]{2,4})?"
)
_LANGUAGE_FOLDER = re.compile(rf"(?:^|(?<=/))({_LANGUAGE})/")
_LANGUAGE_SUFFIX = re.compile(rf"\.({_LANGUAGE})(?=\.\w+$)")
_NAMED_AS_A_PART = re.compile(r"(^|/)(_|(snippets?|partials?|includes?|parts|shared)/)")
_MENU_OF_A_WIKI = re.compile(r"(?i)(^|/)_(sidebar|footer)\.md$")


def is_draft(fields: Mapping[str, str], path: str, site: Site | None) -> bool:
    """`fields` are the front matter of the file at this path in the tree."""
    if fields.get("draft", "").lower() in ("true", "yes") or fields.get("published") == "false":
        return True
    name = inside(site.content, path) if site else None
    if not site or not name:
        return False
    return name.startswith("_drafts/") or _matches(name, site.settings.texts("draft_docs"))


def why_not_built(path: str, site: Site | None, included: Collection[str]) -> str:
    """`included` are the files that pages include."""
    name = inside(site.content, path) if site else None
    if path in included and _NAMED_AS_A_PART.search(path if name is None else name):
        return PARTIAL
    if not site or not name:
        return PARTIAL if _MENU_OF_A_WIKI.search(path) else ""
    generator = site.generator
    if re.search(generator.partials, name):
        return PARTIAL
    globs = [
        glob for setting in generator.exclude_settings for glob in site.settings.texts(setting)
    ]
    is_no_chapter = generator.name == "mdbook" and site.titles and path not in site.titles
    is_no_chapter = is_no_chapter and name.endswith(".md")
    if _matches(name, globs) or is_no_chapter or re.fullmatch(r"requirements.*\.txt", name):
        return PARTIAL if path in included else NOT_BUILT
    return ""


def other_variants(paths: Collection[str], folder: str, site: Site | None) -> dict[str, str]:
    """For each path under the crawled folder that is a translation or an old version, which."""
    language = (site.language if site else "") or "en"
    found = dict.fromkeys(_translations(set(paths), language.replace("root", "en")), LANGUAGE)
    if site and site.generator.name == "docusaurus":
        for name, reason in (("versioned_docs", OTHER_VERSION), ("i18n", LANGUAGE)):
            if way := inside(folder, joined(site.folder, name)):
                found |= {path: reason for path in paths if inside(way, path)}
    return found


def _translations(paths: set[str], language: str) -> set[str]:
    """A folder such as `it` may be about anything, unless it mirrors the default language."""
    by_folder: dict[tuple[str, str], set[str]] = defaultdict(set)  # the paths after the language
    for path in paths:
        for found in _LANGUAGE_FOLDER.finditer(path):
            by_folder[path[: found.start()], found[1]].add(path[found.end() :])
    defaults = {
        parent: names
        for (parent, code), names in by_folder.items()
        if not languages_differ(code, language)
    }
    translations = set()
    for (parent, code), names in by_folder.items():
        mirrored = {name for name in names if parent + name in paths}
        is_beside = 2 * len(mirrored) > len(names) and not all(map(_is_index, mirrored))
        if languages_differ(code, language) and (is_beside or names & defaults.get(parent, set())):
            translations |= {f"{parent}{code}/{name}" for name in names}
    for path in paths:
        suffix = _LANGUAGE_SUFFIX.search(path)
        originals = {_LANGUAGE_SUFFIX.sub(own, path) for own in ("", f".{language}")}
        if suffix and languages_differ(suffix[1], language) and originals & paths:
            translations.add(path)
    return translations


def _is_index(name: str) -> bool:
    return name.lower().startswith(("index.", "_index.", "readme."))


def _matches(path: str, globs: list[str]) -> bool:
    """A glob names a file or a folder, at any depth if it has no slash before its end."""
    is_matched = False
    for glob in globs:
        pattern = glob.lstrip("!").removeprefix("./").replace("**/", "*").rstrip("/")
        places = [pattern.lstrip("/"), *([f"*/{pattern}"] if "/" not in pattern else [])]
        if any(fnmatchcase(path, place) or fnmatchcase(path, f"{place}/*") for place in places):
            is_matched = not glob.startswith("!")
    return is_matched
