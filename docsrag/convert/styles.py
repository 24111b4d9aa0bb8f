"""The few rules of a page's own style sheets that change what its text means."""

import re

from docsrag.convert import dom
from docsrag.convert.dom import Element

_MEANINGFUL = re.compile(r"line-through|white-space: ?pre\b(?!-line)")
_CLASS_SELECTOR = re.compile(r"[a-z]*+\.([\w-]++)")


def apply_style_sheets(tree: Element) -> None:
    """Copy those rules to the `style` of the elements that they name by one class."""
    by_class: dict[str, str] = {}
    for sheet in tree.iter("style"):
        if _MEANINGFUL.search(sheet.text or ""):
            for rule in (sheet.text or "").split("}"):
                selectors, _, declarations = rule.rpartition("{")
                if _MEANINGFUL.search(declarations) and "@" not in selectors:
                    named = (_CLASS_SELECTOR.fullmatch(s.strip()) for s in selectors.split(","))
                    by_class |= {name[1]: declarations for name in named if name}
    for element in tree.iterfind(".//*[@class]") if by_class else ():
        for name in by_class.keys() & dom.classes(element):
            element.set("style", f"{by_class[name][:500]};{element.get('style', '')}")
