"""The templates, in which every value is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.responses import HTMLResponse

from docsrag.core.counts import age_of, counted

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {"age": age_of, "counted": counted}


def rendered(name: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(values), status)
