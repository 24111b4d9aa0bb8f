"""Tabs and code groups: every panel, hidden or not, under its label."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import islice

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.phrases import CONTROL
from docsrag.convert.roles import is_hidden, roles_of
from docsrag.convert.writing.render import SCOPE

_REFERENCES = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_LABELS = ("data-label", "data-title", "data-tab-title", "data-tab-name", "label", "title", "name")
_MAX_LABEL = 80


def label_panels(content: Content) -> None:
    for tabs in list(_strips(content)):
        if not content.holds(tabs[0]):
            continue
        if len(tabs) > 1 and len({tab.get("aria-controls", tab) for tab in tabs}) == 1:
            content.remove_all(tabs, "tabs that only filter one panel")
            continue
        panels = _by_reference(content, tabs) or _by_position(content, tabs)
        for tab, panel in panels.items():
            _label(panel, dom.text(tab) or tab.get("aria-label", ""), _wording(tab))
            dom.drop(tab)
        if panels:
            content.remove_all(tabs, "a tab whose panel the page does not hold")
    # Where a script builds the strip, each panel names itself.
    for panel in content.find("tabs", "role=tabpanel"):
        name = next(filter(None, map(panel.get, _LABELS)), "")
        if panel.get("data-panel") or panel.tag in ("a", "button", "label", "li", "input"):
            continue
        if panel.get("role") == "tabpanel" or (name and dom.text(panel) not in ("", name)):
            _label(panel, name)


def label_choices(content: Content) -> None:
    """A drop-down list, followed by a panel for each choice, of which one is shown."""
    for chooser in content.tags("select"):
        names = [dom.text(option) for option in chooser.iter("option")]
        panels = list(islice(chooser.itersiblings("div", "section"), len(names)))
        if len(names) > 1 and sum(map(is_hidden, panels)) == len(panels) - 1 == len(names) - 1:
            for name, panel in zip(names, panels, strict=True):
                _label(panel, name)


def _wording(tab: Element) -> Element | None:
    """A label that has code in it, without the tab's own link and state."""
    if not dom.has(tab, "code"):
        return None
    wording = deepcopy(tab)
    for part in wording.iter():
        part.attrib.clear()
    wording.tag, wording.tail = "span", None
    return wording


def _label(panel: Element, name: str, wording: Element | None = None) -> None:
    keep = {key: value for key, value in panel.items() if key in ("data-lang", "data-language")}
    # The panel may be a code block or its frame, whose classes still have to be read.
    inner = dom.make("pre" if panel.tag == "pre" else "div", panel.text or "", **keep)
    inner.set("class", " ".join(c for c in dom.classes(panel) if c.startswith(("lang", "high"))))
    inner.extend(list(panel))
    dom.become(panel, "div", **{"data-panel": name or "true", SCOPE: "closed"})
    panel.extend([dom.label(name if wording is None else wording), inner] if name else [inner])


def _strips(content: Content) -> Iterator[list[Element]]:
    """The tabs of each set."""
    sets: dict[Element, list[Element]] = {}
    for tab in content.find("role=tab"):
        lists = (outer for outer in tab.iterancestors() if outer.get("role") == "tablist")
        sets.setdefault(next(lists, next(tab.iterancestors())), []).append(tab)
    for holder in content.find("tabs", "role=tablist"):
        if holder not in sets and not any(
            tab.get("role") == "tab" for tab in holder.iter("a", "li", "button", "div")
        ):
            for strip in (holder, *holder[:2], *(holder[0][:1] if len(holder) else ())):
                if strip not in sets and (tabs := _tabs_in(strip)):
                    sets[strip] = tabs
                    break
    yield from sets.values()


def _tabs_in(strip: Element) -> list[Element]:
    children = [child for child in strip if not CONTROL.fullmatch(dom.text(child))]
    if controls := [child for child in children if child.tag in ("label", "button")]:
        return controls
    short = all(
        dom.length(child) < _MAX_LABEL
        and not dom.has(child, "pre", "table", *dom.HEADINGS)
        and (child.tag == "li" or not dom.has(child, "p"))
        for child in children
    )
    parent = next(strip.iterancestors())
    wrapped_list = strip.tag == "ul" and len(parent) == 1 and "tabs" in roles_of(parent)
    named = wrapped_list or any("tabs" in roles_of(part) for part in (strip, *children))
    # Links to other pages are a menu, whatever they look like.
    away = any(
        not link.get("href", "#").startswith(("#", "javascript")) for link in strip.iter("a")
    )
    alike = len({child.tag for child in children}) == 1
    several = len(children) > 1 or wrapped_list
    return children if short and named and alike and several and not away else []


def _by_reference(content: Content, tabs: list[Element]) -> dict[Element, Element]:
    """Panels that the tabs name. Ids repeat between sets, so the nearest one counts."""
    for holder in list(tabs[0].iterancestors())[:5]:
        panels = {}
        if len(holder) > 4 * len(tabs) + 4:
            break
        known: dict[str, Element] = {}
        for part in holder.iterdescendants("div", "section", "li", "pre"):
            if part not in tabs and not part.get("data-panel"):
                known.setdefault(part.get("id", ""), part)
                known.setdefault("by " + part.get("aria-labelledby", ""), part)
        for tab in tabs:
            names = [part.get(key, "").lstrip("#") for part in tab.iter() for key in _REFERENCES]
            names += [f"by {tab.get('id')}"]
            if panel := [known[name] for name in names if name and name in known][:1]:
                panels[tab] = panel[0]
        if panels:
            return panels if len(set(panels.values())) == len(panels) else {}
    return {}


def _by_position(content: Content, tabs: list[Element]) -> dict[Element, Element]:
    following = [tab.getnext() for tab in tabs]
    if all(p is not None and p not in tabs and p.tag in dom.BLOCKS for p in following):
        return dict(zip(tabs, following, strict=True))  # type: ignore[arg-type]
    strip = tabs[-1]
    for _ in range(5):
        later = list(filter(_could_be_panel, islice(strip.itersiblings(), 4 * len(tabs) + 4)))
        if later or not content.holds(strip := next(strip.iterancestors())):
            break
    marked = [panel for panel in later if panel.get("role") == "tabpanel"]
    panels = marked[: len(tabs)] or later
    if not marked and later and _inner_panels(later[0], len(tabs)):
        panels = _inner_panels(later[0], len(tabs))
    if not marked and any(_is_section(panel, tabs) for panel in panels):
        return {}
    if len(panels) == len(tabs):
        return dict(zip(tabs, panels, strict=True))
    # Only the chosen panel was sent.
    chosen = [tab for tab in tabs if _is_chosen(tab)]
    return {chosen[0]: panels[0]} if chosen and len(panels) == 1 else {}


def _is_section(element: Element, tabs: list[Element]) -> bool:
    """Tabs may only filter the page's own sections, each of which opens with an `h2`."""
    opens = len(element) > 0 and element[0].tag == "h2"
    return opens and dom.text(element[0]) not in map(dom.text, tabs)


def _is_chosen(tab: Element) -> bool:
    marked = re.search(r"(?<!in)(?<!not-)(active|selected|current)", tab.get("class", ""))
    return tab.get("aria-selected", "true" if marked else "") == "true"


def _inner_panels(holder: Element, count: int) -> list[Element]:
    """The panels, where one element holds them all."""
    children = [child for child in holder if _could_be_panel(child)]
    if len(children) == 1 and count > 1:
        return _inner_panels(children[0], count)
    alike = len({child.tag for child in children}) == 1 and children[0].tag not in ("p", "span")
    marked = alike and children[0].get("role") == "tabpanel"
    lone = holder.getnext() is None or "tabs" in roles_of(holder)
    return children if marked or (alike and lone and len(children) == count) else []


def _could_be_panel(element: Element) -> bool:
    if element.tag in ("input", "button", "label") or "copy" in roles_of(element):
        return False
    named = re.search("tab.*(block|pane|content)", element.get("class", "")[:300])
    marked = element.get("role") == "tabpanel" or bool(named) or dom.has(element, "img", "pre")
    return marked or any(piece.strip() for piece in element.itertext())
