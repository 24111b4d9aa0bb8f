"""Reading what a user typed or saved, with one sentence for what is wrong with it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import (
    BaseModel,
    ValidationError,
)

from docsrag.core.errors import UsageProblem, did_you_mean

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any], noun: str) -> Model:
    """The model, or the first thing wrong with the values as one sentence."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    fields = {field.alias or key: field for key, field in model.model_fields.items()}
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "extra_forbidden":
        raise UsageProblem(f"Unknown {noun} {name!r}{did_you_mean(name, fields)}")
    if problem["type"] == "literal_error":
        choices = get_args(fields[name].annotation)
        choices = get_args(choices[0]) or choices
        reason = f"{problem['input']!r} is not one of {', '.join(choices)}"
        advice = did_you_mean(str(problem["input"]), choices)
        reason += advice if advice.endswith("?") else ""
    reason = reason[0].lower() + reason[1:] + ("" if reason.endswith("?") else ".")
    raise UsageProblem(f"Bad {noun} {name!r}: {reason}" if name else f"Bad {noun}: {reason}")


def is_plain_file_in(folder: Path, path: str) -> bool:
    """Whether a relative path leads to a file through no link and nothing hidden."""
    parts = path.split("/")
    if any(not part or part.startswith(".") or "\0" in part for part in parts):
        return False
    file = folder.resolve().joinpath(*parts)
    with suppress(OSError):  # such as for a name that is too long
        return file.is_file() and file.resolve() == file
    return False
