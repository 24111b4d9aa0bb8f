"""The YAML or TOML block that opens a Markdown file."""

import re
import tomllib
from contextlib import suppress

import yaml

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[^\n]*\n){0,200}?)---[ \t]*(?:\n|\Z)")
_TOML = re.compile(r"\s*\+\+\+[ \t]*\n((?:[^\n]*\n){0,200}?)\+\+\+[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)", re.M)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields by lower-case name, with `a.b` for nested ones, and the text after them."""
    if hugos := _TOML.match(text):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            values = tomllib.loads(hugos[1]).items()
            texts = ((k, str(v).lower() if isinstance(v, bool) else v) for k, v in values)
            return {k.lower(): v for k, v in texts if isinstance(v, str)}, text[hugos.end() :]
    found = FRONT_MATTER.match(text)
    if not found or not re.match(r"\s*(#.*\n\s*)*[\w-]+:(\s|$)|\s*\Z", found[1]):
        return {}, text
    if not found[1].partition("\n")[0].strip() and re.search(r"(?m)^[A-Z]", found[1]):
        return {}, text  # a rule, a blank line, and text such as "Warning: unplug it"
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)  # all strings: no tags, dates or objects
    except (yaml.YAMLError, RecursionError):
        # Exporters write titles that hold a colon without quotes.
        fields = {name: value.strip("\"' ") for name, value in _FIELD.findall(found[1])}
    flat: dict[str, str] = {}
    for name, value in fields.items() if isinstance(fields, dict) else ():
        if isinstance(value, dict):
            for key, inner in value.items():
                parts = inner.items() if isinstance(inner, dict) else [("", inner)]
                names = ((f"{name}.{key}.{k}".rstrip(".").lower(), v) for k, v in parts)
                flat |= {dotted: v for dotted, v in names if isinstance(v, str)}
        elif isinstance(value, list):
            flat[name.lower()] = ", ".join(item for item in value if isinstance(item, str))
        else:
            flat[name.lower()] = value
    return flat, text[found.end() :]
