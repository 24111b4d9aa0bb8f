"""Components, by their name and attributes, as the HTML shapes that the shared rules know."""

import re

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.fields import as_item
from docsrag.convert.roles import KINDS
from docsrag.convert.sentences import FULL_STOPS, is_sentence
from docsrag.convert.writing.render import SCOPE

_CALLOUTS = {"callout", "aside", "admonition", "alert", "hint", "banner", "notice"}
_FIELD = re.compile("field$|^(param|parameter|property)$")
_FIELD_NAMES = ("name", "body", "path", "query", "header", "param")
_PARAMETER = re.compile(r"""(?<![\w$-])([\w$-]++)["']?:\s*\{((?:"[^"]*"|'[^']*'|[^{}"'])*+)\}""")
_PROPERTY = re.compile(r"""\b(\w++):\s*(?:(["'`])(.*?)(?<!\\)\2|([\w.-]+))""", re.S)
_TITLES = ("title", "label", "summary", "heading", "header", "filename", "text")
_CODE = ("code", "command", "commands", "cmd", "snippet")
_READ = {*_TITLES, *_CODE, "description", "caption", "alt", "default"}
_MARKS_OF_CALLOUTS = {"!> ": "important", "?> ": "tip"}


def resolve(root: Element) -> None:
    for paragraph in root.iter("p"):  # Docsify's callouts
        if kind := _MARKS_OF_CALLOUTS.get((paragraph.text or "")[:3]):
            paragraph.text = (paragraph.text or "")[3:]
            paragraph.set("class", f"callout {kind}")
    for note in root.findall(".//div[@data-name][@class='footnote-text']"):
        opening = note[0] if len(note) and note[0].tag == "p" else note
        dom.prepend(opening, dom.make("verbatim", f"[^{note.get('data-name')}]: "))
    for element in root.findall(".//*[@data-component]"):
        name = element.attrib.pop("data-component").rpartition(".")[2].lower()
        data = {key.removeprefix("data-"): value for key, value in element.items()}
        element.tag = element.get("as", "div")
        element.attrib.clear()
        title = next(filter(None, map(data.get, _TITLES)), "")
        title = "" if title.startswith("<") else title
        # An attribute that no rule here knows may hold a sentence for the reader.
        for text in (text for key, text in data.items() if key not in _READ and _is_prose(text)):
            said = text if element.tag == "div" else f" ({text})"
            element.append(dom.make(str(element.tag), "", _inline(said)))
        if name in KINDS or name in _CALLOUTS:
            _callout(element, name if name in KINDS else "", title, data)
        elif name in ("tabs", "codetabs"):
            _name_panels(element, data)
        elif name in ("tab", "tabitem", "tabpanel", "tabscontent", "codetab"):
            element.set(SCOPE, "closed")
            _entitle(element, title or data.get("name") or data.get("value", ""))
        elif name == "step":
            _step(element, title)
        elif _FIELD.search(name) and any(map(data.get, _FIELD_NAMES)):
            _field(element, data)
        elif name == "typetable":
            _type_table(element, data.get("type", ""))
        elif code := next(filter(None, map(data.get, _CODE)), ""):
            in_class = re.search(r"language-([\w+#-]+)", data.get("classname", ""))
            language = data.get("lang") or data.get("language") or (in_class[1] if in_class else "")
            attributes = {"data-language": language, "data-title": title}
            is_template = code.startswith("`") and not code.startswith("```")
            dom.prepend(element, dom.make("pre", code[1:-1] if is_template else code, **attributes))
        else:
            _other(element, name, title, data)


def _is_prose(value: str) -> bool:
    return value[:1].isalpha() and value.endswith(FULL_STOPS) and is_sentence(value)


def _inline(markdown: str) -> Element:
    """An attribute's text, with its code spans."""
    holder = dom.make("span")
    parts = markdown.split("`") if markdown.count("`") % 2 == 0 else [markdown]
    for number, part in enumerate(parts):
        holder.append(dom.make("code" if number % 2 else "span", part))
    return holder


def _entitle(element: Element, title: str) -> None:
    if title:
        dom.prepend(element, dom.label(_inline(title)))


def _callout(element: Element, kind: str, title: str, data: dict[str, str]) -> None:
    kinds = (data.get(key, "") for key in ("type", "style", "intent", "variant", "kind"))
    element.tag = "div"
    element.set("class", "admonition")
    element.set("data-type", kind or next(filter(None, kinds), "note"))
    if title:
        dom.prepend(element, dom.make("p", "", _inline(title), **{"class": "admonition-title"}))


def _name_panels(tabs: Element, data: dict[str, str]) -> None:
    """Some tab sets list their labels, where others leave that to each tab."""
    listed = data.get("items") or data.get("values") or ""
    quoted = r"""(["'])(.*?)\1"""
    labels = re.findall(rf"label:\s*{quoted}", listed) or re.findall(quoted, listed)
    for panel, (_, label) in zip(tabs.findall("*[@data-component]"), labels, strict=False):
        panel.set("data-label", panel.get("data-label") or label)


def _step(step: Element, title: str) -> None:
    _entitle(step, title)
    step.tag = "li"
    previous = step.getprevious()
    if previous is None or previous.get("class") != "steps":
        step.addprevious(previous := dom.make("ol", **{"class": "steps"}))
    previous.append(step)


def _field(field: Element, data: dict[str, str]) -> None:
    notes = [data["type"]] if data.get("type") else []
    notes += [f"default: {data['default']}"] if data.get("default") else []
    notes += [flag for flag in ("required", "deprecated") if data.get(flag) == "true"]
    as_item(field, next(filter(None, map(data.get, _FIELD_NAMES))), notes)


def _type_table(table: Element, literal: str) -> None:
    """The table's parameters are a JavaScript object, each an object of plain values."""
    for name, body in _PARAMETER.findall(literal):
        data = {key: quoted or word for key, _, quoted, word in _PROPERTY.findall(body)}
        description = dom.make("p", "", _inline(data.get("description", "")))
        table.append(field := dom.make("div", "", description))
        _field(field, data | {"name": name})


def _other(element: Element, name: str, title: str, data: dict[str, str]) -> None:
    """A card, fold, frame or unknown component gives its title, its link and its text."""
    href = data.get("href") or data.get("url") or data.get("to") or data.get("link")
    if element.tag == "span" or not (title or len(element)):
        if not dom.text(element):
            element.text = title or (href if name == "embed" else "")
        if href:
            element.tag = "a"
            element.set("href", href)
        elif name in ("image", "img") and data.get("src"):
            dom.become(element, "img", src=data["src"], alt=data.get("alt", ""))
        return
    if description := data.get("description"):
        dom.prepend(element, dom.make("p", "", _inline(description)))
    if caption := data.get("caption"):
        element.append(dom.make("p", caption))
    if title:
        element.set(SCOPE, "nested")
        words = dom.make("a", "", _inline(title), href=href) if href else _inline(title)
        dom.prepend(element, dom.label(words))
    elif href:
        element.tag = "a"
        element.set("href", href)
