"""Putting sources into a project file, and making their corpora."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from docsrag.api.places import Folder
from docsrag.api.syncing import SyncResult, output_for, sync
from docsrag.core.errors import UsageProblem
from docsrag.core.repositories import is_path
from docsrag.options.output_folder import PROJECT_FILE


@dataclass
class Added:
    output_dir: Path
    results: list[SyncResult] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # a sentence for each package left out


def add(
    sources: Sequence[str] = (),
    *,
    project: str | os.PathLike[str] = PROJECT_FILE,
    jobs: int = 4,
    output_dir: Folder = None,
    on_crawled: Callable[[SyncResult], object] | None = None,
) -> Added:
    """Put sources into the project file, and sync just those, with no vectors.

    A source is `pypi:NAME`, `npm:NAME`, a URL, `./folder` or `git+URL`. With none, they are the
    direct dependencies of the project that the file is in. A new source that gives no page is
    taken out again.
    """
    from docsrag.corpus.definitions import stored_definition
    from docsrag.corpus.state.database import StateLocation
    from docsrag.corpus.upkeep import erase
    from docsrag.options.project import corpus_arguments, read_project
    from docsrag.options.project_writing import append_corpora, restore
    from docsrag.packages.dependencies import MANIFESTS, direct_dependencies

    file, folder = Path(project), Path(project).resolve().parent
    sources = [sources] if isinstance(sources, str) else sources or direct_dependencies(folder)
    if not sources:
        raise UsageProblem(
            f"{folder} has no dependency in {', '.join(MANIFESTS)}. Name a source, as in: "
            "docsrag add pypi:httpx"
        )
    listed = read_project(file, may_be_empty=True) if file.exists() else {}
    added = Added(output_for(file, output_dir))
    location = StateLocation(added.output_dir)
    # A corpus that the file does not name must not be replaced by another source's.
    stored = {name: stored_definition(location, name) for name in location.names()}
    taken = stored | listed
    new_tables, names = {}, []
    for source in sources:
        table = _table_of(source.strip(), folder)
        arguments = corpus_arguments("new", table, folder)
        try:
            name = _name_for(arguments, taken, listed)
            table |= _about_package(taken.get(name, arguments) if name in listed else arguments)
        except UsageProblem as problem:
            added.missing.append(str(problem))
            continue
        if name not in listed:
            new_tables[name] = table
            taken[name] = listed[name] = arguments
        names.append(name)
    if not names:
        return added
    earlier = file.read_bytes() if file.exists() else None
    append_corpora(file, new_tables)
    options: dict[str, Any] = {"jobs": jobs, "vectors": False, "on_crawled": on_crawled}
    results = sync(file, only=names, output_dir=added.output_dir, **options)
    added.results = [result for result in results if result.name in names]
    # A mistyped address would fail every later sync.
    failed = {result.name for result in added.results if _gave_nothing(result)}
    if failed := (failed & new_tables.keys()) - stored.keys():
        restore(file, earlier)
        append_corpora(file, {name: new_tables[name] for name in new_tables if name not in failed})
        for name in failed:
            erase(location, name)
    return added


def _gave_nothing(result: SyncResult) -> bool:
    return result.has_failed and not result.counts.get("corpus_pages")


def _table_of(source: str, folder: Path) -> dict[str, Any]:
    if re.match(r"(?i)(pypi|npm):", source):
        return {"package": source}
    if source.startswith("git+"):
        return {"repo": source.removeprefix("git+")}
    if is_path(source):
        path = Path(source.replace("\\", "/")).resolve()
        if not path.exists():
            raise UsageProblem(f"There is no folder or file {source}.")
        return {
            "path": (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
        }
    if re.fullmatch(r"git@.*|(https|ssh)://.*\.git", source):
        raise UsageProblem("To add a repository, put git+ before its address.")
    if not re.search(r"^[^@]*[.:]", source):
        raise UsageProblem(f"Say where {source!r} is: pypi:{source}, npm:{source} or ./{source}")
    return {"urls": [source]}


def _about_package(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Raises `UsageProblem` if the package is not installed, or has nothing to read."""
    from docsrag.packages import api_pages
    from docsrag.packages.installed import find_installed

    if "package" not in arguments:
        return {}
    package = find_installed(_checked(arguments).place, arguments["installed_in"])
    may_have_docs = package.readme or package.repository or "repo" in arguments
    if not may_have_docs and not api_pages.of_package(package, ()).bodies:
        raise UsageProblem(f"{package} names no repository, and has no README or API to read.")
    return {"description": package.summary} if package.summary else {}


def _name_for(
    arguments: Mapping[str, Any], taken: Mapping[str, Mapping[str, Any]], listed: Mapping[str, Any]
) -> str:
    """The name that the file has for this source, or else a free one."""
    place = _checked(arguments).place
    same = (name for name, other in listed.items() if _checked(other).place == place)
    places = {name.casefold(): _checked(other).place for name, other in taken.items()}
    free = (name for name in _names(arguments) if places.get(name.casefold(), place) == place)
    return next(same, None) or next(free)


def _names(arguments: Mapping[str, Any]) -> Iterator[str]:
    checked = _checked(arguments)
    yield (name := checked.default_name())
    if "package" in arguments:
        yield f"{checked.place.partition(':')[0]}-{name}"
    yield from (f"{name}-{number}" for number in count(2))


def _checked(arguments: Mapping[str, Any]) -> Any:
    from docsrag.options.file_arguments import model_for
    from docsrag.options.validation import validated

    model = model_for(arguments)
    places = {
        key: arguments[key] for key in ("urls", "path", "repo", "package") if key in arguments
    }
    return validated(model, places, "source")
