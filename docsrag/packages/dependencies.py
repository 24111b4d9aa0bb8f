"""A project's direct dependencies, as `pypi:NAME` and `npm:NAME`."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from docsrag.convert.data import as_fields, as_list
from docsrag.core.errors import UsageProblem
from docsrag.options.saved_text import read_text
from docsrag.packages.installed import normalised, types_package

MANIFESTS = ("pyproject.toml", "requirements.txt", "package.json")

_REQUIREMENT = re.compile(r" *([A-Za-z\d][\w.-]*) *(?:$|[\[(;@<>=!~#\\])")
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
_OTHER_FILE = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")


def direct_dependencies(project: Path) -> list[str]:
    python = [*_in_pyproject(project / MANIFESTS[0]), *_in_requirements(project / MANIFESTS[1])]
    node = list(_in_package_json(project / MANIFESTS[2]))
    # The types of a package are read with that package.
    folded = set(map(types_package, node))
    names = [f"pypi:{normalised(name)}" for name in python]
    return list(dict.fromkeys(names + [f"npm:{name}" for name in node if name not in folded]))


def _in_pyproject(file: Path) -> Iterator[str]:
    tables = _parsed(file, tomllib.loads)
    project, tools = as_fields(tables.get("project")), as_fields(tables.get("tool"))
    lists = [
        project.get("dependencies"),
        *as_fields(project.get("optional-dependencies")).values(),
        *as_fields(tables.get("dependency-groups")).values(),
        as_fields(tools.get("uv")).get("dev-dependencies"),
    ]
    lines = (line for lines in lists for line in as_list(lines) if isinstance(line, str))
    names = [found[1] for found in map(_REQUIREMENT.match, lines) if found]
    poetry = as_fields(tools.get("poetry"))
    for group in (poetry, *map(as_fields, as_fields(poetry.get("group")).values())):
        names += [*as_fields(group.get("dependencies")), *as_fields(group.get("dev-dependencies"))]
    not_dependencies = {"python", normalised(str(project.get("name")))}
    yield from (name for name in names if normalised(name) not in not_dependencies)


def _in_requirements(first: Path) -> Iterator[str]:
    files = [first.resolve()]
    for file in (file for file in files if file.is_file()):
        text = re.sub(r"\r\n?", "\n", read_text(file, "the file")).replace("\\\n", " ")
        # pip-compile and uv say under each requirement what needs it.
        for entry in re.split(r"\n(?![ \t]+#)", text):
            line = entry.strip().replace("\t", " ").partition("\n")[0]
            is_indirect = "# via" in entry and not re.search(r"-r |\.(in|toml|py|cfg)\b", entry)
            if other := _OTHER_FILE.match(line):
                path = (file.parent / other[1].replace("\\", "/")).resolve()
                if path not in files and path.is_relative_to(files[0].parent):
                    files.append(path)
            elif is_indirect or line.startswith("#"):
                continue
            elif found := _REQUIREMENT.match(line) or _EGG.search(line):
                yield found[1]


def _in_package_json(file: Path) -> Iterator[str]:
    manifest = _parsed(file, json.loads)
    for key in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        yield from as_fields(manifest.get(key))


def _parsed(file: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return as_fields(parse(read_text(file, "the file"))) if file.exists() else {}
    except (ValueError, RecursionError) as error:
        raise UsageProblem(f"Cannot read {file.name}: {error}.") from None
