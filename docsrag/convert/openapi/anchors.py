"""The anchor of each part of a description, as the program that shows it has them."""

import re
from collections import Counter

from docsrag.convert.platforms import slugs

SWAGGER_UI, REDOC, SCALAR = "swagger-ui", "redoc", "scalar"


class Anchors:
    """With no viewer, an anchor only tells the sections apart."""

    def __init__(self, viewer: str) -> None:
        self._viewer = viewer
        self._used: Counter[str] = Counter()

    def of_tag(self, tag: str) -> str:
        forms = {SWAGGER_UI: f"/{tag}", REDOC: f"tag/{tag.replace(' ', '-')}"}
        return self.unique(forms.get(self._viewer, f"tag/{slugs.github(tag)}"))

    def of_operation(self, method: str, path: str, name: str, tag: str) -> str:
        if self._viewer == SWAGGER_UI:
            name = name or re.sub(r"\W", "_", method + path)
            return self.unique(f"/{tag or 'default'}/{name}")
        if self._viewer == REDOC:
            pointer = f"{tag and 'tag/' + tag.replace(' ', '-')}/paths/{path.replace('/', '~1')}"
            return self.unique(f"operation/{name}" if name else f"{pointer}/{method}")
        if self._viewer == SCALAR:
            return self.unique(f"{tag and f'tag/{slugs.github(tag)}/'}{method.upper()}{path}")
        return self.unique(re.sub(r"\W+", "-", f"{method} {path}".lower()).strip("-"))

    def of_schema(self, name: str) -> str:
        forms = {SWAGGER_UI: f"model-{name}", SCALAR: f"model/{slugs.github(name)}"}
        return self.unique(forms.get(self._viewer, f"schema-{name}"))

    def unique(self, anchor: str) -> str:
        return slugs.unique(anchor, self._used)
