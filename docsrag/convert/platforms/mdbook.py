from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.platforms.base import Platform


def _mark_added_main(root: Element) -> None:
    """mdBook wraps Rust in a hidden `main` of its own; other hidden lines are the author's."""
    for code in root.iter("code"):
        hidden = {dom.text(line): line for line in code if "boring" in dom.classes(line)}
        if "#![allow(unused)]" in hidden:
            added = ["#![allow(unused)]", "fn main() {", "}"] if "fn main() {" in hidden else []
            for line in hidden.keys() & (added or ["#![allow(unused)]"]):
                hidden[line].set("class", "added-main")


MDBOOK = Platform(
    "mdbook",
    marks=("<!-- Book generated using mdBook -->",),
    content=("#mdbook-content > main, #content > main",),
    furniture="span.img-wrapper, span.added-main",
    prepare=_mark_added_main,
)
