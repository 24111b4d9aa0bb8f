import re

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.fields import as_item
from docsrag.convert.platforms.base import Platform


def _parts(element: Element, *names: str) -> list[Element]:
    return dom.select(element, ", ".join(f"[data-component-part={name}]" for name in names))


def _prepare(root: Element) -> None:
    for title in _parts(root, "step-title", "card-title"):
        if not dom.inside(title, "a"):
            title.tag = "span"
            title.attrib.clear()
            dom.make_label(title)
    for field in reversed(dom.select(root, "div.field")):
        if names := _parts(field, "field-name"):
            pills = _parts(
                field[0], "field-info-pill", "field-required-pill", "field-deprecated-pill"
            )
            notes = [" ".join(filter(None, map(str.strip, pill.itertext()))) for pill in pills]
            name = dom.text(names[0])
            dom.drop(field[0])
            as_item(field, name, notes)


def _slug(heading: str) -> str:
    return re.sub(r"[\s.-]+", "-", re.sub(r"[?,;:!'\"()\[\]{}]", "", heading.lower())).strip("-")


MINTLIFY = Platform(
    "mintlify",
    generators=("Mintlify",),
    content=("header#header, #content.mdx-content, #content-area > .mdx-content",),
    furniture="""#page-context-menu, .eyebrow, [data-floating-buttons], [data-agent-docs-index],
        [data-component-part=step-number]""",
    prepare=_prepare,
    markdown_marks=(r"theme=\{null\}", "> ## Documentation Index", r"</(ParamField|\w+Group)>"),
    slug=_slug,
)
