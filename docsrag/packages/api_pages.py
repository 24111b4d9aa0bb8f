"""A page for each module of a package's public API, up to a limit."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec

from docsrag.core.bodies import Body
from docsrag.core.counts import counted
from docsrag.core.extras import install_command
from docsrag.core.formats import content_type_of
from docsrag.packages import python_modules
from docsrag.packages.api_objects import ApiModule
from docsrag.packages.installed import Installed, types_package

MOST_MODULES, MOST_CHARACTERS = 300, 1_000_000


@dataclass
class ApiPages:
    bodies: list[Body] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # of what is missing


def reads_typescript() -> bool:
    return bool(find_spec("tree_sitter") and find_spec("tree_sitter_typescript"))


def of_package(package: Installed, described: Collection[str]) -> ApiPages:
    """`described` are the names of the objects that its docs have."""
    if package.registry == "npm" and not reads_typescript():
        return ApiPages(
            notes=[f"No API: the extra 'packages' is missing; {install_command('packages')}"]
        )
    if package.registry == "pypi":
        count, modules = python_modules.read(package, described, MOST_MODULES)
    else:
        from docsrag.packages import typescript_modules

        count, modules = typescript_modules.read(package, described, MOST_MODULES)
    pages, is_cut = _within_limit(modules)
    if is_cut or count > MOST_MODULES:
        pages.notes.append(
            f"The API is cut at its limit of {MOST_MODULES} modules or {MOST_CHARACTERS:,} "
            f"characters. It has {counted(count, 'module')}, and the outermost were taken."
        )
    elif not count and package.registry == "npm":
        pages.notes.append(f"No API: it has no types; install {types_package(package.name)}.")
    elif not count:
        pages.notes.append("No API: it has no Python source in the environment.")
    return pages


def _within_limit(modules: Iterator[ApiModule]) -> tuple[ApiPages, bool]:
    pages, room = ApiPages(), MOST_CHARACTERS
    for module in (
        module for module in modules if module.objects or module.text or module.borrowed
    ):
        parts = [part for part in module.parts() if (room := room - len(part)) >= 0]
        content_type = content_type_of("page.rst" if module.is_rst else "page.md")
        if parts:
            text = "\n\n".join(parts).encode(errors="replace")
            pages.bodies.append(Body(module.url, content_type, text))
        if room < 0:
            break
    return pages, room < 0
