"""Headings with the anchor that opens them, and without permalink marks."""

import re
from itertools import islice, takewhile
from urllib.parse import unquote

from docsrag.convert import anchors, dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.writing.render import BADGE
from docsrag.core.text import letters_in
from docsrag.core.urls import resolve

PERMALINK = "a permalink"
_SHORT_NOTE = 40
_MARKS = re.compile(r"[#¶§🔗⚓∞↑◆\s\ufe0e\ufe0f]*|(perma|anchor )?link( to .*)?|anchor", re.I)


def restore_tags(content: Content) -> None:
    """Headings and paragraphs that are other elements, and only say what they stand for."""
    for element in content.find("role=heading"):
        if (level := element.get("aria-level", "")) in tuple("123456"):
            element.tag = f"h{level}"
    for element in content.find("@data-as"):
        if element.get("data-as") == "p":
            element.tag = "p"
    for heading in content.root.iter(*dom.HEADINGS):
        for part in heading.iterdescendants():
            if part.tag in dom.BLOCKS:
                dom.pad(part)
    if content.title is not None:
        content.title.tag = "h1"
        # Only an element can be named as furniture.
        for outer in list(content.ancestors(content.title)):
            dom.wrap_loose_text(outer)
        label = anchors.block_before(content.title)
        if label is not None and label.tag in dom.HEADINGS:
            label.tag = "p"  # the label heads nothing, and says what kind of page this is


def mark_badges(content: Content) -> None:
    """A badge stays in its heading's line, as a word apart, and out of the breadcrumb."""
    raised = (word for word in content.tags("sup") if re.fullmatch(r"[^\W\d]{3,}", dom.text(word)))
    for badge in (*content.find("badge"), *raised):
        if badge.tag not in dom.HEADINGS and dom.inside(badge, *dom.HEADINGS):
            badge.set(BADGE, "true")
            badge.tag = "span" if badge.tag == "sup" else badge.tag
            dom.pad(badge)


def keep_anchors(content: Content) -> None:
    for heading in content.tags(*dom.HEADINGS):
        _put_first(heading)
        anchor = _anchor(content, heading)
        for link in [*heading.iter("a"), *heading.iterancestors("a")]:
            if _points_here(content, link):
                mark = dom.contains(heading, link) and _is_permalink(link)
                if mark and dom.text(link) != dom.text(heading):
                    content.remove(link, PERMALINK)
                link.attrib.clear()
                link.tag = "span"
        for button in list(heading.iter("button")):
            if dom.text(button) != dom.text(heading) and not button.get("aria-expanded"):
                content.remove(button, "a control")
        heading.set("id", anchor)
    for link in content.find("permalink"):
        pictures = [picture.get("alt", "") for picture in link.iter("img")]
        bare = all(alt and _MARKS.fullmatch(alt) for alt in pictures)
        bare = bare and (link.tag in ("a", "button") or bool(pictures))
        if not bare or not _MARKS.fullmatch(dom.text(link)):
            continue
        if fragment := content.fragment(link):
            dom.block_around(link).set(anchors.PERMALINK, fragment)
        if name := anchors.name_of(link):
            link.addprevious(anchor_alone := dom.make("a", id=name))
            content.ids[name] = anchor_alone
        content.remove(link, PERMALINK)


def lift_blocks(content: Content) -> None:
    """An inline element that holds blocks is a block."""
    for block in list(content.root.iterdescendants(*dom.BLOCKS)):
        parent = block.getparent()
        if parent is None or parent.tag in dom.BLOCKS:
            continue
        if dom.inside(block, *dom.HEADINGS, "code"):
            block.tail = " " + (block.tail or "")
            continue
        for outer in block.iterancestors():
            if outer.tag in dom.BLOCKS:
                break
            outer.tag = "div"


def _is_permalink(link: Element) -> bool:
    if _MARKS.fullmatch(dom.text(link)):
        return True
    return "permalink" in roles_of(link) and link.get("aria-hidden") == "true"


def _points_here(content: Content, link: Element) -> bool:
    href = link.get("href", "#")
    target = resolve(content.base, href).partition("#")[0]
    return href.startswith("#") or target == content.url or ("#" in href and _is_permalink(link))


def _anchor(content: Content, heading: Element) -> str:
    """The id that a permalink names, the heading's own, or that of what it opens."""
    for link in heading.iter("a"):
        fragment = unquote(link.get("href", "").partition("#")[2])
        if fragment and _is_permalink(link) and (fragment in content.ids or not heading.get("id")):
            return fragment
    beside = (link for link in (heading.getprevious(), heading.getnext()) if link is not None)
    linked = [content.fragment(a) for a in beside if a.tag == "a" and _is_permalink(a)]
    wrappers = list(anchors.opened_by(heading))
    if heading is content.title:  # the id of the box around a page's text names no section
        wrappers = [w for w in wrappers if w.tag == "section" or "section" in dom.classes(w)]
    section = [wrapper for wrapper in wrappers[:1] if wrapper.tag == "section"]
    names = [
        *map(anchors.name_of, [heading, *section]),
        *anchors.within(heading),
        *(name for name in linked if name in content.ids),
        *anchors.just_before(heading),
        *map(anchors.name_of, wrappers),
        *(name for wrapper in wrappers for name in anchors.just_before(wrapper)),
    ]
    return next(filter(None, names), "")


def _put_first(heading: Element) -> None:
    """A short note before the heading, in an element that is the heading's alone, follows it."""
    wrapper = next(heading.iterancestors())
    if wrapper.tag != "section" or not wrapper.get("id") or dom.has_own_text(wrapper):
        return
    notes = list(filter(dom.has_text, heading.itersiblings(preceding=True)))
    if len(notes) == 1 and notes[0].tag == "span" and dom.length(notes[0]) < _SHORT_NOTE:
        heading.addnext(dom.make("div", "", notes[0]))


def merge_repeated_title(content: Content) -> None:
    """Platforms write the title, and a description, above a text that begins with its own."""
    headings = list(islice(content.root.iter(*dom.HEADINGS), 2))
    if [heading.tag for heading in headings] != ["h1", "h1"]:
        return
    first, second = headings
    between = takewhile(lambda block: block is not second, content.root.iter("p", "pre", "h1"))
    if letters_in(dom.text(first)) == letters_in(dom.text(second)) and len(list(between)) < 3:
        content.remove(second, "the title, repeated")
