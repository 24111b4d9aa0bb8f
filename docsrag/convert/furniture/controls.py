"""Forms, buttons, and links that are controls, such as the "source" beside every heading."""

from collections import defaultdict
from collections.abc import Iterator

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL, LINK_CONTROL
from docsrag.convert.roles import roles_of

_SENTENCE_HOLDERS = ("p", "li", "td", "th", "dt", "strong", *dom.HEADINGS)
_FEWEST_REPEATS = 3
_SHORT_FORM = 400
_LONGEST_LABEL = 40


def forms_and_buttons(content: Content) -> Iterator[Element]:
    yield from (f for f in content.tags("form", "dialog") if not dom.is_longer(f, _SHORT_FORM))
    drawn = (box for box in content.find("button") if box.tag == "div" and not dom.has(box, "a"))
    yield from filter(_is_control, [*content.tags("button"), *content.find("role=button"), *drawn])
    yield from content.tags("select", "textarea", "input")


def _is_control(button: Element) -> bool:
    """A control says one short thing. A button may also be a word of a sentence, or a card."""
    has_words_after = bool((button.tail or "").strip())
    if (label := dom.text(button)) and CONTROL.fullmatch(label):
        return not has_words_after or dom.is_first(button)
    if has_words_after or button.tag == "a" or dom.inside(button, *_SENTENCE_HOLDERS):
        return False
    if _is_choice(button) or len({piece.strip() for piece in dom.pieces(button)} - {""}) > 1:
        return False
    return len(label) <= _LONGEST_LABEL and not dom.has(button, "img", "p", "code", *dom.HEADINGS)


def _is_choice(button: Element) -> bool:
    """One of a row of buttons that completes a label, as in "One of: Table, Stream"."""
    row = next(button.iterancestors())
    label = row.getprevious()
    is_labelled = label is not None and label.tag == "span" and dom.has_text(label)
    return is_labelled and len(row) > 1 and all(other.tag == "button" for other in row[:2])


def links(content: Content) -> Iterator[Element]:
    for link in list(content.root.iter("a")):
        if (len(link) and link[0].tag == "code") or _is_word_of_title(content, link):
            continue  # a name
        label = dom.text(link) or "".join(picture.get("alt", "") for picture in link.iter("img"))
        if len(label) > _LONGEST_LABEL or not label:
            continue
        if dom.inside(link, "pre", "code"):
            is_nested = next(link.iterancestors()).tag not in ("pre", "code")
            opens_line = not is_nested and dom.text_before(link)[-1:] in ("", "\n")
            is_control = opens_line and _runs_script(link) and bool(link.get("class"))
        elif _runs_script(link) and CONTROL.fullmatch(label):
            is_control = True
        else:
            is_control = bool(LINK_CONTROL.fullmatch(label)) and _stands_apart(content, link, label)
        if is_control:
            yield link


def _is_word_of_title(content: Content, link: Element) -> bool:
    """A page may be about something called `Copy` or `Edit`."""
    in_title = content.title is not None and dom.contains(content.title, link)
    return in_title and dom.text(link) in content.declared_title


def links_in_headings(content: Content) -> Iterator[Element]:
    """In any language: the same short link after the words of heading after heading."""
    by_label: dict[str, list[Element]] = defaultdict(list)
    for heading in content.root.iter(*dom.HEADINGS):
        for link in heading.iterchildren("a"):
            # A type in a signature links to a page or an anchor that has the type's name.
            is_name = dom.text(link).lower() in link.get("href", "").lower()
            is_last = link.getnext() is None and not (link.tail or "").strip()
            if is_name or not is_last or dom.is_first(link):
                continue
            if link.get("class") and not content.fragment(link):
                by_label[dom.text(link)].append(link)
    for alike in by_label.values():
        if len({link.get("href") for link in alike}) >= _FEWEST_REPEATS:
            yield from alike


def _runs_script(link: Element) -> bool:
    href = link.get("href", "")
    return href == "#" or href.startswith("javascript:")


def _stands_apart(content: Content, link: Element, label: str) -> bool:
    """A command or a function may be called `source` or `run` too, in a sentence or a list."""
    block, href = dom.block_around(link), link.get("href", "").lower()
    if "control" in roles_of(link):
        return True
    if not href or href.removesuffix(".html").rstrip("/").endswith(label.lower()):
        return href == "#top"
    if block in content.sentences and dom.text(block).endswith((".", "。", ":")):
        return False
    # Authors give their links no class, apart from those that a generator gives to all.
    has_class = any(name not in ("reference", "internal", "external") for name in dom.classes(link))
    if block.tag in ("li", "td", "dd") or dom.inside(block, "li"):
        return has_class and dom.text(block) != label
    return has_class or block.tag != "p"
