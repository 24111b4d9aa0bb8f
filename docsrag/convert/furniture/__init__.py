"""Furniture: whatever on a page is not the author's text.

A rule here only names elements, and changes nothing. `Content.remove` has the last word.
"""

from collections.abc import Callable, Iterable

from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.furniture import controls, ends, menus

_Rules = tuple[tuple[Callable[[Content], Iterable[Element]], str], ...]

_LINKS: _Rules = (
    (menus.pagers, "a pager"),
    (menus.language_switchers, "a language switcher"),
    (controls.links, "a control"),
    (controls.links_in_headings, "a control"),
)
_OTHERS: _Rules = (
    (menus.side_columns, "a menu"),
    (controls.forms_and_buttons, "a control"),
    (menus.named_menus, "a menu"),
    (menus.tables_of_contents, "a table of contents"),
    (ends.widgets, "a widget"),
    (ends.above_title, "a banner above the title"),
    (ends.stock_lines, "a stock phrase"),
    (ends.repeated_menu, "a menu"),
)


def remove_links(content: Content) -> None:
    _remove(content, _LINKS)


def remove_others(content: Content) -> None:
    _remove(content, _OTHERS)


def _remove(content: Content, rules: _Rules) -> None:
    for rule, reason in () if content.authored else rules:
        for element in filter(content.holds, rule(content)):
            content.remove(element, reason)
