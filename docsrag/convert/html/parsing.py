"""HTML text to an lxml tree, as a browser would show it."""

import re
from functools import cache

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.core.errors import Code, PageError
from docsrag.core.urls import resolve, web_url

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_CONTROL_BYTES = bytes({*range(32), 127} - set(b"\t\n\r"))
_WIDE_CONTROLS = re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xef\xbf[\xbe\xbf]")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_CONTROL_REFERENCES = re.compile(
    rb"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|127)(?!\d)|x0*(?:[1-8bcef]|1[\da-f]|7f)(?![\da-f]));?",
    re.I,
)
# libxml2 drops what follows `</body>`, and waits for the end of a `wbr`; browsers do neither.
_MISREAD_TAGS = re.compile(rb"<(?:/body|/html|/?wbr)\s*/?>", re.I)
# libxml2 ends a heading where a paragraph begins in it; browsers do not.
_PARAGRAPH_IN_HEADING = re.compile(
    rb"""(<h[1-6]\b(?:[^<>"]|"[^"<]*+")*+>\s*+)<p\b[^<>]*+>((?:[^<]++|<(?!/?p\b|/?h[1-6]))*+)</p>"""
)
# Pygments and Sphinx put a span around each word of code. Those are most of a page's elements,
# and every rule would have to pass over them.
_COLOURED_WORD = re.compile(
    rb"""<span(?:></span>|\ class="(?:pre|sig-paren|[cgkmnops][a-z12]?|w|fm|bp|vm)">
        (?:<span\ class="pre">([^<]*+)</span>|([^<]*+))</span>)""",
    re.X,
)
_HEAD_TAGS = {"title", "meta", "link", "script", "style", "base", "noscript", "template"}
# React streams late content to the end of the page, with a script that puts it in its place.
_STREAMED = re.compile(r'\$R([CSR])\("([^"]+)","([^"]+)"')
_BOUNDARY = re.compile(rb"<!--(/?)\$[?!]?-->")
_PROTECTED = "/cdn-cgi/l/email-protection"
_MEANINGFUL = re.compile(r"line-through|white-space: ?pre\b(?!-line)")
_CLASS_SELECTOR = re.compile(r"[a-z]*+\.([\w-]++)")


def without_controls(text: str) -> str:
    has_controls = _has_controls(text.encode(errors="replace"))
    return _CONTROLS.sub("", _COLOURS.sub("", text)) if has_controls else text


def _has_controls(data: bytes) -> bool:
    if len(data.translate(None, _CONTROL_BYTES)) < len(data):
        return True
    return not data.isascii() and any(pattern.search(data) for pattern in _WIDE_CONTROLS)


def _for_libxml2(html: str, options: ConvertOptions) -> bytes:
    """The page, changed where libxml2 would read it otherwise than a browser does."""
    data = html.encode(errors="replace")  # bytes are searched several times as quickly
    if _has_controls(data):
        data = without_controls(html).encode(errors="replace")
    data = _MISREAD_TAGS.sub(b"", _CONTROL_REFERENCES.sub(b"", data))
    if data.count(b"<") > options.max_html_elements:
        start_tags = sum(1 for _ in re.finditer(b"<[A-Za-z]", data))
        if start_tags > options.max_html_elements:
            raise PageError(Code.TOO_MANY_ELEMENTS, f"over {options.max_html_elements}")
    has_selectors = options.remove_css or options.content_css  # a selector may name the spans
    if not has_selectors and (b'<span class="pre">' in data or b'class="highlight' in data):
        data = b"".join(filter(None, _COLOURED_WORD.split(data)))
    data = _PARAGRAPH_IN_HEADING.sub(rb"\1\2", data)
    if b"$RC" in data:
        data = _BOUNDARY.sub(rb'<template data-boundary="\1"></template>', data)
    return data


def parse(html: str, options: ConvertOptions) -> Element:
    """The page's `html` element, which always has a body."""
    data = _for_libxml2(html, options)
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    tree = etree.fromstring(data or b" ", parser)
    if tree is None:
        tree = etree.Element("html")
    if _has_levels(options.max_html_depth)(tree):
        raise PageError(Code.HTML_TOO_DEEP, f"over {options.max_html_depth} levels")
    body = tree.find("body")
    if body is None:
        body = etree.SubElement(tree, "body")
    # Without a body tag, libxml2 leaves the elements that HTML5 added in the head.
    for stray in reversed(tree.findall("head/*")):
        if stray.tag not in _HEAD_TAGS:
            dom.prepend(body, stray)
    if calls := _STREAMED.findall(html):
        _place_streamed(tree, calls)
    if b"cfemail" in data or _PROTECTED.encode() in data:
        _reveal_addresses(tree)
    return tree


@cache
def _has_levels(count: int) -> etree.XPath:
    return etree.XPath(f"boolean({'/'.join('*' * count)})")


def _place_streamed(tree: Element, calls: list[tuple[str, str, str]]) -> None:
    by_id = {element.get("id"): element for element in tree.iterfind(".//*[@id]")}
    for call, one, other in calls:
        slot, content = map(by_id.get, (other, one) if call == "S" else (one, other))
        if slot is not None and content is not None and not dom.contains(content, slot):
            content.attrib.clear()
            content.tag = "span"
            if call == "C":
                dom.drop_all(_fallback(slot))
            dom.become(slot, "span")
            dom.prepend(slot, content)


def _fallback(slot: Element) -> list[Element]:
    """What React shows until the late content comes: all up to the end of the slot's boundary."""
    depth = 1
    shown: list[Element] = []
    for sibling in slot.itersiblings():
        if (boundary := sibling.get("data-boundary")) is not None:
            depth += -1 if boundary else 1
        if not depth:
            for element in (slot, *shown):
                element.tail = None
            return shown
        shown.append(sibling)
    return []


def _reveal_addresses(tree: Element) -> None:
    """Cloudflare encodes whatever looks like an address, such as `lantern@2.4.1`, for a script."""
    for element in tree.findall(".//*[@data-cfemail]"):
        if address := _decoded(element.get("data-cfemail", "")):
            dom.become(element, "span", address)
    for link in tree.iter("a"):
        if address := _decoded(link.get("href", "").partition(f"{_PROTECTED}#")[2]):
            link.set("href", f"mailto:{address}")


def _decoded(digits: str) -> str:
    """The first byte is the key, which each of the others is XORed with."""
    if not re.fullmatch(r"(?:[0-9a-f]{2}){2,}+", digits):
        return ""
    key, *data = bytes.fromhex(digits)
    return without_controls(bytes(byte ^ key for byte in data).decode(errors="replace"))


def base_of(tree: Element, url: str) -> str:
    """What the page's links are relative to."""
    base = tree.find(".//base[@href]")
    if base is None:
        return url
    target = resolve(url, base.get("href", ""))
    is_file = url.startswith("file:") and target.startswith("file:")
    return target if is_file else web_url(target) or url


def prepared_body(tree: Element, options: ConvertOptions) -> Element:
    """The body without scripts, styles and what the user leaves out, and with no loose text."""
    dom.drop_all(dom.select(tree, options.remove_css))
    apply_style_sheets(tree)
    body = tree.find("body")
    if body is None:
        return dom.make("body")
    dom.drop_all(
        s for s in body.iter("script", "style") if not s.get("type", "").startswith("math")
    )
    dom.wrap_loose_text(body)
    return body


def apply_style_sheets(tree: Element) -> None:
    """Copy the few rules that change what text means to the elements that they name by a class."""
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
