from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.platforms.base import Platform


def _drop_added_main(root: Element) -> None:
    """mdBook wraps Rust in a hidden `main` of its own; other hidden lines are the author's."""
    for code in root.iter("code"):
        hidden = {dom.text(line): line for line in code if "boring" in dom.classes(line)}
        if "#![allow(unused)]" in hidden:
            added = ["#![allow(unused)]", "fn main() {", "}"] if "fn main() {" in hidden else []
            dom.drop_all(hidden[line] for line in added or ["#![allow(unused)]"] if line in hidden)


MDBOOK = Platform(
    "mdbook",
    marks=("<!-- Book generated using mdBook -->",),
    content=("#mdbook-content > main, #content > main",),
    furniture="span.img-wrapper",
    prepare=_drop_added_main,
)
