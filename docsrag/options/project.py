"""The project file, `docsrag.toml`: each corpus of a team, with its spider's arguments."""

import re
import tomllib
from pathlib import Path
from typing import Any

from docsrag.core.errors import UsageProblem, did_you_mean
from docsrag.options.arguments import Arguments
from docsrag.options.file_arguments import MODELS, model_for
from docsrag.options.reading import read_arguments
from docsrag.options.saved_text import read_text
from docsrag.options.validation import validated

Corpora = dict[str, dict[str, Any]]

_TOP_KEYS = {"corpora", "output"}
_PLACES = ("urls", "urls_file", "input", "path", "repo", "package")
_OF_ONE_RUN = {
    "name": "the table's own name is the corpus's",
    "corpus": "the table's own name is the corpus's",
    "redefine": "sync always does that",
}
_LOGIN = re.compile(r"https?://[^/\s]*:[^/\s]*@|https://(gh[pous]_|github_pat_|glpat-)")
_QUOTES = 'A name with a dot or an @ needs quotes, as in [corpora."widget@2.1"].'


def read_project(file: Path, *, may_be_empty: bool = False) -> Corpora:
    """Each corpus's arguments, by its name. Raises `UsageProblem` for the first mistake."""
    text = re.sub(r"\r\n?", "\n", read_text(file, "the project file"))
    try:
        tables = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageProblem(
            f"{file} is not valid TOML: {error}.{_advice(str(error), text)}"
        ) from None
    for key in tables.keys() - _TOP_KEYS:
        raise UsageProblem(
            f"{file}: {_as_setting(key) or f'unknown key {key!r}' + did_you_mean(key, _TOP_KEYS)}"
        )
    corpora = tables.get("corpora", {})
    if not (corpora or may_be_empty) or not isinstance(corpora, dict):
        raise UsageProblem(f"{file} has no corpus; each is a table such as [corpora.team].")
    if len({name.casefold() for name in corpora}) < len(corpora):
        raise UsageProblem(f"{file} has two corpora whose names differ only in their letter case.")
    found = {}
    for name, table in corpora.items():
        try:
            found[name] = corpus_arguments(name, table, file.resolve().parent)
        except UsageProblem as problem:
            cause = str(problem)
            raise UsageProblem(f"{file}, corpus {name!r}: {cause[0].lower()}{cause[1:]}") from None
    return found


def _advice(error: str, text: str) -> str:
    number = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    if line.lstrip().startswith("[") and "@" in line:
        return f" {_QUOTES}"
    if re.search(r"[^\S \t]|[\u200b\ufeff]", line):
        return " That line has a space that is not a plain one."
    if line.startswith("```"):
        return " Take out the lines with ```."
    if re.search("[“”‘’]", line):
        return " Its quotes must be plain ones."
    return " Write a path with /, or between single quotes." if "\\" in line else ""


def _as_setting(key: str) -> str:
    is_setting = key.upper().startswith("DOCSRAG_") or (key.isupper() and "_" in key)
    return f"{key!r} is a setting, which belongs in the environment." if is_setting else ""


def corpus_arguments(name: str, table: Any, folder: Path) -> dict[str, Any]:
    """One table, checked, and with its paths counted from the file's `folder`."""
    if not isinstance(table, dict):
        raise UsageProblem(f"It should be a table, [corpora.{name}], with urls, path or repo.")
    _check_keys(table)
    model = model_for(table)
    arguments = ({"installed_in": "."} if "package" in table else {}) | table
    for key in ("path", "urls_file", "input", "repo", "installed_in"):
        value = arguments.get(key)
        is_path = isinstance(value, str) and value and not value.lstrip().startswith("{")
        if is_path and (key != "repo" or str(value).startswith(".")):
            arguments[key] = str(folder / Path(str(value).replace("\\", "/")).expanduser())
    validated(Arguments, {"name": name or "?"}, "key")
    validated(model, arguments, "key")
    read_arguments(arguments, model)
    return arguments


def _check_keys(table: dict[str, Any]) -> None:
    known = {key for model in MODELS.values() for key in model.model_fields} - _OF_ONE_RUN.keys()
    for key, value in table.items():
        if key in _OF_ONE_RUN:
            raise UsageProblem(f"The key {key!r} is not needed, as {_OF_ONE_RUN[key]}.")
        if key == "output":
            raise UsageProblem(
                "The key 'output' belongs at the top of the file, above every table."
            )
        if key not in known:
            is_nested = isinstance(value, dict) and value.keys() & _PLACES
            unknown = f"Unknown key {key!r}" + (
                f". {_QUOTES}" if is_nested else did_you_mean(key, known)
            )
            raise UsageProblem(unknown if key.lower() in known else _as_setting(key) or unknown)
        if key in _PLACES and _LOGIN.search(str(value)):
            raise UsageProblem(
                f"The key {key!r} has a secret in it; use git's credential helper, or for a site "
                "DOCSRAG_HEADERS."
            )
    places = [key for key in _PLACES if table.get(key)]
    places = [key for key in places if key != "repo" or "package" not in places]
    if not places:
        raise UsageProblem("It needs one of the keys urls, path and repo, or else package.")
    if places[1:] and {"path", "repo", "package"} & set(places):
        raise UsageProblem(
            f"The keys {' and '.join(map(repr, places))} each need their own corpus."
        )
    model = model_for(table)
    for key in table:
        if key not in model.model_fields or key in model.not_taken:
            raise UsageProblem(f"The key {key!r} does not go with {places[0]!r}.")
