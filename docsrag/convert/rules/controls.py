"""Buttons, forms, and the links that a theme puts beside every heading or example."""

import re
from collections import defaultdict
from itertools import chain

from lxml import etree

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL, LINK_CONTROL
from docsrag.convert.roles import roles_of

_SENTENCE_HOLDERS = ("p", "li", "td", "th", "dt", "strong", *dom.HEADINGS)
_NOT_IN_FILTER = ("a", "p", "pre", "code", "table", "dl", *dom.HEADINGS)
_SHORT_FORM = 400
_MAX_CONTROL = 30
_FEWEST_REPEATS = 3
_SEPARATORS = " \t\n\xa0·|•"


def drop_buttons(content: Content) -> None:
    for form in content.tags("form", "dialog"):
        if not dom.has(form, "pre", "h1", "main") and dom.length(form) < _SHORT_FORM:
            content.drop(form)
    drawn = (b for b in content.find("button") if b.tag == "div" and not dom.has(b, "a"))
    for button in chain(content.tags("button"), content.find("role=button"), drawn):
        in_sentence = dom.inside(button, *_SENTENCE_HOLDERS) or bool((button.tail or "").strip())
        # A control says one short thing; a row that opens says more.
        wraps = dom.has(button, "img", "pre", "p", "code", *dom.HEADINGS) or dom.length(button) > 40
        wraps |= len({piece.strip() for piece in button.itertext()} - {""}) > 1
        in_sentence = in_sentence or _is_choice(button)
        stock = dom.text(button) and CONTROL.fullmatch(dom.text(button))
        if (stock and not _is_named_in_sentence(button)) or not (
            in_sentence or wraps or button.tag == "a"
        ):
            content.drop(button)
        elif wraps and not in_sentence and button.tag == "button":
            for part in button:
                part.tail = part.tail or " "
    for copier in content.find("copy"):
        if CONTROL.fullmatch(dom.text(copier)) and not dom.has(copier, "img"):
            content.drop(copier)
    etree.strip_elements(content.root, "select", "textarea", "input", with_tail=False)


def drop_filters(content: Content) -> None:
    """A search field and the choices around it, where no `form` holds them."""
    fields = (f for f in content.tags("input") if f.get("type", "text") in ("text", "search"))
    for field in () if content.authored else fields:
        box = field
        for outer in content.ancestors(field):
            if len(outer[: _MAX_CONTROL + 1]) > _MAX_CONTROL:
                break
            written = content.has_sentences(outer) or dom.has(outer, *_NOT_IN_FILTER)
            if written or outer.tag not in ("div", "span") or dom.length(outer) > _SHORT_FORM:
                break
            box = outer
        if not dom.inside(field, "td", "li"):
            content.drop(box)


def drop_link_controls(content: Content) -> None:
    """Links such as "source" and "Run", by their words or by coming again and again."""
    if content.authored:
        return
    by_words: dict[str, list[Element]] = defaultdict(list)
    for link in content.root.iter("a"):
        if link.get("href") is None and link.get("onclick") is None:
            continue
        if len((link.tail or "").strip(_SEPARATORS + "])")) == 0 or _runs_script(link):
            words = dom.text(link)
            if len(words) <= _MAX_CONTROL and not dom.has(link, "code"):
                by_words[words].append(link)
    found = [_controls_among(content, words, links) for words, links in by_words.items()]
    for link in chain.from_iterable(found):
        _drop_with_separators(link)


def _controls_among(content: Content, words: str, links: list[Element]) -> list[Element]:
    if not re.search(r"\w", words):
        # A fold's mark, or a picture that leads to the top of the page.
        return [link for link in links if (words and _runs_script(link)) or _is_arrow_up(link)]
    known = bool(LINK_CONTROL.fullmatch(words))
    if not known and len(links) < _FEWEST_REPEATS:
        return [link for link in links if _runs_script(link) and _is_before_hidden_code(link)]
    apart = [link for link in links if _stands_apart(content, link)]
    if known:
        apart = [link for link in apart if not _leads_to_namesake(link, words)]
        if len(apart) < _FEWEST_REPEATS:
            return list(filter(_is_themes, apart))
        return [
            link
            for link in apart
            if _has_own_class(link) or _is_themes(link) or _is_beside_item(link)
        ]
    # A name that comes again leads to one place, or to places that are named after it.
    targets = {link.get("href", "") for link in apart if not link.get("href", "").startswith("#")}
    varied = len({target for target in targets if words.lower() not in target.lower()})
    if varied < max(_FEWEST_REPEATS, 0.7 * len(apart)):
        return [link for link in links if _runs_script(link) and _is_before_hidden_code(link)]
    return [link for link in apart if _is_beside_item(link) and not dom.inside(link, "td")]


def _leads_to_namesake(link: Element, words: str) -> bool:
    """A command or a setting may be called `source` too."""
    target = link.get("href", "")
    ends_with_name = re.search(rf"\b{re.escape(words)}(\.html?|/)?$", target[-100:], re.I)
    is_name = ends_with_name or (target.startswith("#") and not _runs_script(link))
    return dom.inside(link, "code") or (bool(is_name) and "top" not in words.lower())


def _runs_script(link: Element) -> bool:
    href = link.get("href", "#").strip()
    return href == "#" or href.startswith("javascript:")


def _is_arrow_up(link: Element) -> bool:
    picture = dom.first(link, "img")
    leads_up = picture is not None and LINK_CONTROL.fullmatch(picture.get("alt", ""))
    return bool(leads_up) and link.get("href", "").startswith("#")


def _is_before_hidden_code(link: Element) -> bool:
    """Within code, a link that leads nowhere opens a part of it."""
    return dom.inside(link, "pre") and link.get("class") is not None and len(link) == 0


def _stands_apart(content: Content, link: Element) -> bool:
    """It is no part of a sentence, nor an item of an author's list."""
    block = next(link.iterancestors(*dom.BLOCKS))
    if block.tag == "pre":
        return _runs_script(link)
    if block.tag in dom.HEADINGS:
        return dom.text(block) != dom.text(link) and link.get("class") is not None
    if link.get("class") and "control" in roles_of(link):
        return True
    if block in content.sentences and dom.text(block).endswith((".", "。", ":")):
        return False
    listed = block.tag in ("li", "td", "dd") or next(block.iterancestors(), block).tag == "li"
    return not listed or (_has_own_class(link) and dom.text(block) != dom.text(link))


def _is_themes(link: Element) -> bool:
    drawn = next(link.iterancestors(*dom.BLOCKS)).tag != "p"
    return drawn or (_has_own_class(link) and _is_beside_item(link)) or _runs_script(link)


def _has_own_class(link: Element) -> bool:
    """Authors give their links no class, apart from those that a generator gives to all."""
    return any(not re.search("reference|internal|external", name) for name in dom.classes(link))


def _is_beside_item(link: Element) -> bool:
    """It ends the line of a heading or a signature, or stands next to one or to an example."""
    block = next(link.iterancestors(*dom.BLOCKS))
    if dom.text(block) != dom.text(link) and not dom.has(block, "pre", *dom.HEADINGS):
        return link.get("class") is not None and any(part.get("id") for part in block.iter())
    outer = link if dom.text(block) != dom.text(link) else block
    while outer.getparent() is not block and outer is not block:
        outer = next(outer.iterancestors())
    near = (outer.getprevious(), outer.getnext())
    items = ("pre", *dom.HEADINGS)
    drawn = block.tag != "p" or block.get("class") is not None
    return block.tag in items or (drawn and any(n is not None and dom.has(n, *items) for n in near))


def _is_choice(button: Element) -> bool:
    """One of a row of buttons that completes a label, as in "One of: Table, Stream"."""
    row = next(button.iterancestors())
    if len(row) < 2 or any(other.tag != "button" for other in row):
        return False
    label = row.getprevious()
    if label is None or label.tag != "span" or not dom.text(label):
        return False
    button.tail = ", " if button.getnext() is not None else ""
    return True


def _is_named_in_sentence(button: Element) -> bool:
    return bool((button.tail or "").strip()) and not dom.is_first(button)


def _drop_with_separators(link: Element) -> None:
    if not dom.inside(link, "pre"):
        before = dom.text_before(link)
        after = link.tail or ""
        if before.endswith(("[", "(")) and after.startswith(("]", ")")):
            before, after = before[:-1], after[1:]
        link.tail = after if after.strip(_SEPARATORS) else " "
        dom.set_text_before(link, before.rstrip(_SEPARATORS) + " ")
    dom.drop(link)
