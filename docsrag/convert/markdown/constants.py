"""The texts that an MDX page exports or imports under a name, put where the page uses them."""

import re
from collections.abc import Mapping

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.core.errors import Code, PageError

_EXPORT = re.compile(
    r"""^export\ const\ (\w++)\ *+=\s*+(?:`((?:[^`\\]|\\.)*+)`|"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)')
        ;?[ \t]*$""",
    re.M | re.X | re.S,
)
_USE = re.compile(r"\{ *(\w+) *\}")
_MOST_GROWTH = 20_000_000  # characters


def exported_by(mdx: str) -> dict[str, str]:
    found = _EXPORT.findall(mdx) if "export const" in mdx else ()
    return {name: unescaped("".join(texts)) for name, *texts in found}


def unescaped(literal: str) -> str:
    return re.sub(r"""\\([\\`$"])|\\n""", lambda escape: escape[1] or "\n", literal)


def put_in(root: Element, constants: Mapping[str, str]) -> None:
    room = _MOST_GROWTH

    def filled(text: str) -> str:
        return _USE.sub(value_of, text)

    def value_of(use: re.Match[str]) -> str:
        nonlocal room
        room -= len(value := constants.get(use[1], use[0]))
        if room < 0:
            raise PageError(Code.TOO_COMPLEX, "its constants come to too much")
        return value

    for component in root.findall(".//*[@data-component]"):
        use = _USE.fullmatch(dom.text(component))
        is_code = "code" in component.get("data-component", "").lower()
        if use and use[1] in constants and (is_code or "\n" in constants[use[1]]):
            component.text, component[:] = None, []
            component.set("data-code", use[0])
        for name, value in component.items():
            component.set(name, filled(value) if _USE.fullmatch(value) else value)
    for element in root.iter():
        if dom.inside(element, "pre", "code"):
            continue
        if element.text and element.tag not in ("pre", "code"):
            element.text = filled(element.text)
        if element.tail:
            element.tail = filled(element.tail)
