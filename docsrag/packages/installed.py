"""A package as a project has it installed, read from its metadata."""

import csv
import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email import message_from_string
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from docsrag.convert.data import Fields, as_fields, as_text
from docsrag.core.bodies import Body
from docsrag.core.errors import UsageProblem
from docsrag.core.extras import tool_installer
from docsrag.core.formats import content_type_of
from docsrag.packages.forges import repository_in
from docsrag.sources.disk import DiskTree
from docsrag.sources.files import Files

_LARGEST_FILE = 10_000_000  # bytes
_VERSION = re.compile(r"\w[\w.+!-]{0,63}", re.A)
_NAMES_ITS_SOURCE = re.compile(r"(?i)source|repo|code|git")


@dataclass(frozen=True)
class Installed:
    registry: str  # pypi or npm
    name: str
    version: str
    summary: str
    repository: str  # an https address on a known host, or nothing
    directory: str  # its folder within that repository, if the metadata says
    top: Path  # site-packages, or its own folder in node_modules
    files: Files  # under `top`
    readme: Body | None
    modules: tuple[str, ...] = ()  # the paths of its Python files
    types: tuple["Installed", ...] = ()  # the packages in `@types` that describe it

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def manifest(self) -> Fields:
        return _manifest_in(self.files)

    def stamp(self) -> str:
        """The stamp changes with the files, as those of a linked package do under one version."""
        paths = self.modules if self.registry == "pypi" else self.files.under("").files.values()
        found = (self.top / real for path in paths if (real := self.files.find(path)))
        statuses = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in found]
        rest = self.version, self.repository, self.readme and self.readme.digest
        return sha256(
            repr((statuses, rest, [other.stamp() for other in self.types])).encode()
        ).hexdigest()


def find_installed(package: str, project: str | Path) -> Installed:
    """`package` is `pypi:NAME` or `npm:NAME`. Raises `UsageProblem` if the project lacks it."""
    registry, _, name = package.partition(":")
    if registry == "npm":
        if found := _in_node_modules(name, Path(project)):
            return found
        raise UsageProblem(f"{name} is not installed in {Path(project) / 'node_modules'}.")
    environment, folders = _python_environment(Path(project))
    for folder in folders:
        for info in sorted(folder.glob("*-info")):
            is_named = normalised(info.stem.partition("-")[0]) == normalised(name)
            if is_named and (found := _from_info(folder, info.name)):
                return found
    raise UsageProblem(f"{name} is not installed in {environment}.")


def normalised(name: str) -> str:
    """As PyPI compares names."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _python_environment(project: Path) -> tuple[str, list[Path]]:
    """The environment, and its site-packages."""
    active = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    for place in (project / ".venv", *map(Path, active), project / "venv"):
        patterns = ("lib/p*/site-packages", "Lib/site-packages")
        if folders := [folder for pattern in patterns for folder in sorted(place.glob(pattern))]:
            return str(place), folders
    if tool_installer():  # docsrag's own packages are not the project's
        return f"{project / '.venv'}, and no environment is active", []
    return sys.prefix, [Path(sysconfig.get_path("purelib"))]


def _files_in(top: Path) -> Files:
    return Files(DiskTree(top, lambda folder: False, uses_ignores=False), _LARGEST_FILE)


def _from_info(top: Path, info: str) -> Installed | None:
    files = _files_in(top)
    path = f"{info}/{'METADATA' if info.endswith('.dist-info') else 'PKG-INFO'}"
    fields = message_from_string(files.text(path) or "")
    if not _VERSION.fullmatch(version := str(fields.get("Version", "")).strip()):
        return None
    labelled = [str(line).partition(",") for line in fields.get_all("Project-URL", [])]
    labelled.sort(key=lambda parts: not _NAMES_ITS_SOURCE.search(parts[0]))
    urls = [url for *_, url in labelled] + [str(fields.get("Home-page", ""))]
    repository, directory = _first_repository(url for url in urls if "://" in url)
    text = str(fields.get_payload() or fields.get("Description", "")).strip()
    is_rst = "rst" in fields.get("Description-Content-Type", "text/x-rst")
    content_type = content_type_of("README.rst" if is_rst else "README.md")
    readme = Body((top / path).as_uri(), content_type, text.encode()) if text else None
    modules = _modules_in(files, info)
    files.is_excluded = lambda path: path not in modules  # they are the other packages'
    name, summary = (_one_line(fields.get(key, "")) for key in ("Name", "Summary"))
    return Installed(
        "pypi", name, version, summary, repository, directory, top, files, readme, tuple(modules)
    )


def _modules_in(files: Files, info: str) -> dict[str, None]:
    record = (files.text(f"{info}/RECORD") or "").splitlines()
    paths = [row[0] for row in csv.reader(line[:2000] for line in record) if row]
    for name in [] if paths else (files.text(f"{info}/top_level.txt") or "").split():
        inner = files.under(name).files.values() if files.find(name, "folder") else ()
        paths += [f"{name}.py", *inner]
    return dict.fromkeys(path for path in sorted(paths) if path.endswith((".py", ".pyi")))


def _in_node_modules(name: str, project: Path) -> Installed | None:
    """Where Node would find the package. With pnpm or a workspace, its folder is a link."""
    places = (folder / "node_modules" / name for folder in (project, *project.parents))
    if not (top := next((place.resolve() for place in places if place.is_dir()), None)):
        return None
    files = _files_in(top)
    manifest = _manifest_in(files)
    if not _VERSION.fullmatch(version := as_text(manifest.get("version"))):
        return None
    given = as_fields(manifest.get("repository")) or {"url": manifest.get("repository")}
    homepage = as_text(manifest.get("homepage"))
    repository, directory = _first_repository(
        [as_text(given.get("url")), homepage if "://" in homepage else ""]
    )
    directory = as_text(given.get("directory")).strip("./") or directory
    readme = None
    for file in files.names_in(""):
        if re.fullmatch(r"(?i)readme(\.md|\.markdown)?", file) and (text := files.text(file)):
            readme = Body((top / file).as_uri(), content_type_of("README.md"), text.encode())
    types = () if name.startswith("@types/") else tuple(_types_of(name, project))
    own_name, summary = (_one_line(manifest.get(key)) for key in ("name", "description"))
    name = own_name or name
    return Installed(
        "npm", name, version, summary, repository, directory, top, files, readme, (), types
    )


def _types_of(name: str, project: Path) -> Iterator[Installed]:
    """With any that hold a part of its types under its name, as `@types/express-...` do."""
    if main := _in_node_modules(types_package(name), project):
        yield main
        parts = as_fields(main.manifest.get("dependencies"))
        own = re.compile(rf"{re.escape(types_package(name))}-[\w-]+")
        yield from filter(
            None, (_in_node_modules(part, main.top) for part in filter(own.fullmatch, parts))
        )


def types_package(name: str) -> str:
    return f"@types/{name.lstrip('@').replace('/', '__')}"


def _manifest_in(files: Files) -> Fields:
    try:
        return as_fields(json.loads(files.text("package.json") or ""))
    except (ValueError, RecursionError):
        return {}


def _first_repository(addresses: Iterable[str]) -> tuple[str, str]:
    return next((found for found in map(repository_in, addresses) if found[0]), ("", ""))


def _one_line(value: object) -> str:
    return " ".join(as_text(value).split())[:200]
