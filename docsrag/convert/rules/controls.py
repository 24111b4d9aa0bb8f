"""Buttons, forms and search fields."""

from itertools import chain

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL
from docsrag.convert.roles import is_hidden

_SENTENCE_HOLDERS = ("p", "li", "td", "th", "dt", "strong", *dom.HEADINGS)
_SHORT_FORM = 400


def drop_buttons(content: Content) -> None:
    for form in content.tags("form", "dialog"):
        # A form that sends nothing only holds a choice, with the author's words about it.
        explains = form.tag == "form" and not dom.has(form, "input", "textarea", "button")
        if explains and content.has_sentences(form):
            continue
        if not dom.has(form, "pre", "h1", "main") and dom.length(form) < _SHORT_FORM:
            content.remove(form, "furniture")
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
            content.remove(button, "furniture")
        elif wraps and not in_sentence and button.tag == "button":
            for part in button:
                part.tail = part.tail or " "
    for copier in content.find("copy"):
        if CONTROL.fullmatch(dom.text(copier)) and not dom.has(copier, "img"):
            content.remove(copier, "furniture")
    content.remove_all(content.tags("select", "textarea", "input"), "a control")


def show_values(content: Content) -> None:
    """A field that cannot be edited only shows a value to copy."""
    for field in content.tags("input", "textarea"):
        if field.get("readonly") is None or field.get("type", "text") not in ("text", "url"):
            continue
        value = field.get("value") or field.text or ""
        if value.strip() and value != content.url and not is_hidden(field):
            dom.become(field, "pre" if field.tag == "textarea" else "code", value)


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
