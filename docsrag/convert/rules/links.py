"""Links and images with absolute targets and no payloads; cards as a bold link and its text."""

import re

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.core.urls import resolve

_UNUSABLE = re.compile(r"\s*(data|javascript|vbscript|blob|file|about|attachment):", re.I)
_UNSAFE = re.compile(r"[\s()<>|\\`]")
_MARKS = ("#", "¶", "🔗")
_MAX_TARGET = 2000


def unwrap_cards(content: Content) -> None:
    holders = dom.with_ancestors(content.root.iter(*dom.BLOCKS))
    for link in filter(content.holds, [a for a in content.root.iter("a") if a in holders]):
        if not dom.has(link, *dom.BLOCKS) or dom.inside(link, *dom.HEADINGS):
            continue
        parts = [part for part in link.iter(*dom.BLOCKS) if dom.text(part)]
        leaves = [p for p in parts if not any(dom.text(b) for b in p.iterdescendants(*dom.BLOCKS))]
        title = next((p for p in parts if p.tag in dom.HEADINGS), leaves[0] if leaves else None)
        href = link.get("href")
        one_line = title is None or (len(leaves) == 1 and title.tag not in dom.HEADINGS)
        if one_line and not dom.has(link, "pre", "table"):
            for part in list(link.iter(*dom.BLOCKS)):
                part.tag, part.tail = "span", " " + (part.tail or "")
            continue
        link.tag = "div"
        if href and title is not None and title.tag != "pre":
            name = dom.make("a", dom.text(title), href=href)
            dom.become(title, "div")
            title.append(dom.label(name))


def drop_permalinks(content: Content) -> None:
    """The permalinks that are left beside lines that are no headings."""
    marks = (link for link in content.root.iter("a") if link.text in _MARKS and not len(link))
    if not content.authored:
        content.remove_all(filter(content.fragment, marks), "a permalink")


def drop_pixels(content: Content) -> None:
    """Pictures of one pixel count visitors or make space."""
    sizes = ("0", "1", "1px")
    dom.drop_all(
        i for i in content.tags("img") if i.get("width") in sizes or i.get("height") in sizes
    )


def make_absolute(content: Content) -> None:
    for link in content.root.iter("a"):
        if (href := link.get("href")) is not None:
            link.set("href", _target(content, href))
    for code in list(content.root.iter("code")):
        # A link that fills a code span goes around it, where Markdown can say it.
        if len(code) == 1 and code[0].tag == "a" and dom.text(code) == dom.text(code[0]):
            href, words = code[0].get("href", ""), dom.raw_text(code)
            dom.become(code, "a", href=href)
            code.append(dom.make("code", words))
    for image in content.tags("img"):
        if "emoji" in image.get("class", ""):
            dom.become(image, "span", image.get("alt", ""))
        else:
            image.set("src", _target(content, _source(image)))
    for frame in content.tags("iframe", "video", "audio"):
        source = next(filter(None, (part.get("src") for part in frame.iter())), "")
        name = frame.get("title") or frame.get("aria-label") or ""
        dom.become(frame, "a", name if source else "", href=_target(content, source))


def _source(image: Element) -> str:
    """Lazy loaders keep the real address aside, and a placeholder in `src`."""
    sources = (
        image.get(name, "") for name in ("data-src", "data-lazy-src", "data-original", "src")
    )
    return next((source for source in sources if source and not _UNUSABLE.match(source)), "")


def _target(content: Content, href: str) -> str:
    href = href.replace("\t", "").replace("\r", "").replace("\n", "")
    is_usable = href not in ("", "#") and len(href) <= _MAX_TARGET and not _UNUSABLE.match(href)
    if not (content.keep_links and is_usable):
        return ""
    url = resolve(content.url if href.startswith("#") else content.base, href)
    addresses = content.addresses
    # A link from the root to a Markdown file means the root of the files, and not of their site.
    if addresses and re.match("/(?!/)" if addresses.top else r"/(?!/)[^#?]*\.mdx?(#|$)", href):
        is_inside = url.startswith(addresses.root) and not addresses.top
        url = url if is_inside else resolve(addresses.top or addresses.root, f".{href}")
    url = addresses.of_link(url) if addresses else url
    return _UNSAFE.sub(lambda char: "".join(f"%{byte:02X}" for byte in char[0].encode()), url)
