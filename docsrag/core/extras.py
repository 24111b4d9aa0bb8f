"""Heavy dependencies, imported only when they are used."""

from importlib import import_module
from typing import Any

from docsrag.core.errors import UsageProblem


def install_command(extra: str) -> str:
    return f'run pip install ".[{extra}]" in docsrag\'s folder.'


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise UsageProblem(f"The extra {extra!r} is missing; {install_command(extra)}") from None
