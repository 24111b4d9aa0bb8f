"""The files of a project that are no pages: drafts, partials, translations and old versions."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache

from pathspec import GitIgnoreSpec

from docsrag.core.errors import StorageProblem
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
# These also name departments and programming languages, so one or two shared names prove nothing.
_AMBIGUOUS, _ENOUGH_SHARED = ("it", "hr", "cs", "id", "pl", "no", "ms", "em", "el", "ar", "ca"), 3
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
    return name.startswith("_drafts/") or _is_named_in("draft_docs", name, site)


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
    is_excluded = any(_is_named_in(setting, name, site) for setting in generator.exclude_settings)
    is_no_chapter = generator.name == "mdbook" and site.titles and path not in site.titles
    is_no_chapter = is_no_chapter and name.endswith(".md")
    if is_excluded or is_no_chapter or re.fullmatch(r"requirements.*\.txt", name):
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
        if code in _AMBIGUOUS and len(mirrored) < _ENOUGH_SHARED:
            is_beside = False
        if languages_differ(code, language) and (is_beside or names & defaults.get(parent, set())):
            translations |= {f"{parent}{code}/{name}" for name in names}
    by_suffix = defaultdict(set)
    for path in paths:
        suffix = _LANGUAGE_SUFFIX.search(path)
        originals = {_LANGUAGE_SUFFIX.sub(own, path) for own in ("", f".{language}")}
        if suffix and languages_differ(suffix[1], language) and originals & paths:
            by_suffix[suffix[1]].add(path)
    for code, found_paths in by_suffix.items():
        if code not in _AMBIGUOUS or len(found_paths) >= _ENOUGH_SHARED:
            translations |= found_paths
    return translations


def _is_index(name: str) -> bool:
    return name.lower().startswith(("index.", "_index.", "readme."))


def _is_named_in(setting: str, path: str, site: Site) -> bool:
    """MkDocs' patterns are as in .gitignore. Other generators' start from the pages' folder."""
    patterns = site.settings.texts(setting)
    if site.generator.name != "mkdocs":
        patterns = [re.sub(r"^(?!\*\*)(\.?/)?", "/", pattern) for pattern in patterns]
    return any(patterns) and _spec_of(tuple(patterns)).match_file(path)


@lru_cache(maxsize=8)
def _spec_of(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError:
        raise StorageProblem(f"The site's configuration has a bad pattern in {patterns}.") from None
