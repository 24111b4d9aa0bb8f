"""Formulas as TeX: `$x$` in a line, `$$x$$` on its own."""

import re

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element

_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$", re.S)
_IN_TEXT = re.compile(r"(\\\(.{1,2000}?\\\)|\\\[.{1,2000}?\\\])", re.S)
_LITERAL = ("pre", "code", "script", "style", "verbatim")
_REWRITTEN = "the markup of a formula, which is kept as TeX"
_LAYOUTS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "mover": "{}^{{{}}}",
    "munder": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}


def write_tex(content: Content) -> None:
    for script in content.tags("script"):
        if (kind := script.get("type", "")).startswith("math/tex"):
            formula = _written(script.text or "", display="display" in kind)
            content.replace(script, formula, _REWRITTEN)
    for formula in (*content.find("math"), *content.tags("mjx-container", "math")):
        if not content.holds(formula) or dom.inside(formula, "pre"):
            continue
        _take_number_out(formula)
        markup = dom.first(formula, "math")
        hints = f"{formula.get('class')} {formula.get('display')}"
        display = formula.tag == "div" or bool(re.search("display|block|true", hints))
        if markup is not None:
            tex, display = _tex(markup), display or markup.get("display") == "block"
        elif found := _DELIMITED.fullmatch(dom.text(formula)):
            tex, display = found[found.lastindex or 0], found.lastindex in (2, 3)
        elif (image := dom.first(formula, "img")) is not None:
            tex = image.get("alt", "")
        elif not dom.has(formula, "verbatim", *dom.HEADINGS, "p", "pre"):
            tex = dom.text(formula)
        else:
            continue
        content.replace(formula, _written(tex, display=display), _REWRITTEN)


def _take_number_out(formula: Element) -> None:
    number = formula[0] if formula.tag == "div" and len(formula) else None
    if number is None or not (number.tail or "").strip():
        return
    if found := re.match(r"\([\w.-]+\)", dom.text(number)):
        dom.drop(number)
        formula.addprevious(dom.make("p", found[0]))


def read_delimiters(content: Content) -> None:
    """On a page that loads a typesetter, `\\(x\\)` in running text is a formula."""
    if not content.typesets:
        return
    for piece in content.root.xpath(r".//text()[contains(., '\(') or contains(., '\[')]"):
        owner = piece.getparent()
        holder = owner.getparent() if piece.is_tail else owner
        if holder.tag in _LITERAL or dom.inside(holder, *_LITERAL):
            continue
        before, *rest = _IN_TEXT.split(piece)
        setattr(owner, "tail" if piece.is_tail else "text", before)
        place = holder.index(owner) + 1 if piece.is_tail else 0
        for formula, after in reversed(list(zip(rest[::2], rest[1::2], strict=True))):
            holder.insert(place, element := _written(formula[2:-2], display=formula[1] == "["))
            element.tail = after


def _written(tex: str, *, display: bool) -> Element:
    *lines, last = tex.split("\n")
    tex = " ".join(" ".join([*(re.sub(r"(?<!\\)%.*", "", line) for line in lines), last]).split())
    mark = "$$" if display else "$"
    return dom.make("p" if display else "span", "", dom.make("verbatim", tex and mark + tex + mark))


def _tex(node: Element) -> str:
    """The TeX that MathML carries, or else its layout put into TeX."""
    for annotation in node.iter("annotation") if node.tag == "math" else ():
        if "tex" in annotation.get("encoding", "").lower():
            return annotation.text or ""
    if source := node.get("alttext"):
        return source
    parts = [_tex(child) for child in node if child.tag not in ("annotation", "annotation-xml")]
    layout = _LAYOUTS.get(str(node.tag))
    if layout and len(parts) == layout.count("{{") + (node.tag != "mfrac"):
        return layout.format(*parts)
    if node.tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    joint = {"mtable": r" \\ ", "mtr": " & "}.get(str(node.tag), "")
    return (node.text or "").strip() + joint.join(parts)
