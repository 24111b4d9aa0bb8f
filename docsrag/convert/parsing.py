"""HTML text to an lxml tree, as a browser would show it."""

import re

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.errors import Code, PageError
from docsrag.urls import resolve, web_url

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_CONTROL_REFERENCES = re.compile(
    r"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|127)(?!\d)|x0*(?:[1-8bcef]|1[\da-f]|7f)(?![\da-f]));?",
    re.I,
)
# libxml2 drops what follows these; browsers do not.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.I)
_HEAD_TAGS = {"title", "meta", "link", "script", "style", "base", "noscript", "template"}
# React streams late content to the end of the page, with a script that puts it in its place.
_STREAMED = re.compile(r'\$R([CSR])\("([^"]+)","([^"]+)"')


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", _COLOURS.sub("", text))


def parse(html: str, options: ConvertOptions) -> Element:
    """The page's `html` element, which always has a body."""
    html = _EARLY_END.sub("", _CONTROL_REFERENCES.sub("", without_controls(html)))
    if html.count("<") > options.max_html_elements:
        start_tags = sum(1 for _ in re.finditer("<[A-Za-z]", html))
        if start_tags > options.max_html_elements:
            raise PageError(Code.TOO_MANY_ELEMENTS, f"over {options.max_html_elements}")
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    tree = etree.fromstring(html.encode(errors="replace") or b" ", parser)
    if tree is None:
        tree = etree.Element("html")
    if tree.xpath("boolean(" + "/".join("*" * options.max_html_depth) + ")"):
        raise PageError(Code.HTML_TOO_DEEP, f"over {options.max_html_depth} levels")
    body = tree.find("body")
    if body is None:
        body = etree.SubElement(tree, "body")
    # Without a body tag, libxml2 leaves the elements that HTML5 added in the head.
    for stray in reversed(tree.findall("head/*")):
        if stray.tag not in _HEAD_TAGS:
            dom.prepend(body, stray)
    etree.strip_tags(body, "wbr")  # libxml2 waits for its end tag
    if "$R" in html:
        _place_streamed(tree, html)
    return tree


def _place_streamed(tree: Element, html: str) -> None:
    by_id = {element.get("id"): element for element in tree.iterfind(".//*[@id]")}
    for call, one, other in _STREAMED.findall(html):
        slot, content = map(by_id.get, (other, one) if call == "S" else (one, other))
        if slot is not None and content is not None and not dom.contains(content, slot):
            content.attrib.clear()
            content.tag = "span"
            dom.become(slot, "span")
            dom.prepend(slot, content)


def base_of(tree: Element, url: str) -> str:
    """What the page's links are relative to."""
    base = tree.find(".//base[@href]")
    return (base is not None and web_url(resolve(url, base.get("href", "")))) or url
