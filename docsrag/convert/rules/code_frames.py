"""The frame around a code block: its language and title are kept, and its furniture is not."""

import re
from collections import Counter
from itertools import pairwise

from docsrag.convert import dom
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.roles import roles_of
from docsrag.convert.rules.code import DECORATION

_ATTRIBUTES = ("data-language", "data-lang", "language", "data-code-language", "syntax")
_PREFIXED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-(?!line|code|wrap|cont|block)|src-"
    r"(?!container)|brush:\s*|sourceCode\s+(?!sourceCode)(?:numberSource\s+)?)([\w+#.-]+)"
)
_NO_LANGUAGE = {"text", "none", "default", "plain", "plaintext", "txt", "undefined", "fallback"}
# Themes write these as bare class names, or as a label above the code.
_WELL_KNOWN = {
    "bash", "c", "c#", "c++", "console", "cpp", "csharp", "css", "dart", "diff", "dockerfile",
    "elixir", "erlang", "go", "graphql", "haskell", "html", "http", "ini", "java", "javascript",
    "js", "json", "jsx", "julia", "kotlin", "lua", "markdown", "mermaid", "perl", "php",
    "powershell", "py", "python", "r", "ruby", "rust", "scala", "scss", "sh", "shell", "sql",
    "swift", "toml", "ts", "tsx", "typescript", "xml", "yaml", "yml", "zsh",
}  # fmt: skip
_CONTROL = re.compile(r"(copy|copied|copy code|copy to clipboard|code|run|wrap|[\d\s]*+)\W*+", re.I)
_MAX_TITLE = 160


def unwrap(content: Content) -> None:
    _drop_theme_copies(content)
    for pre in content.tags("pre"):
        frames = _frames(content, pre)
        language = _language([pre, *frames]) or _language_nearby(content, pre)
        titles = [pre.get("data-title") or pre.get("data-filename") or ""]
        outermost = frames[-1] if frames else pre
        source = pre.text or ""
        if frames:
            pre.text = None
            titles += _texts(content, outermost)
            titles += [f.get("data-title") or f.get("data-filename") or "" for f in frames]
        names = list(dict.fromkeys(t for t in titles if not _CONTROL.fullmatch(t)))
        tab = next(filter(None, (outer.get("data-panel") for outer in pre.iterancestors())), "")
        for name in list(names):
            if _is_language_label(name.lower(), language, outermost):
                language = language or name.lower()
                names.remove(name)
            elif name == tab:
                names.remove(name)
        for unused in (Counter(titles) - Counter(names)).elements():
            content.account.record(DECORATION, unused)
        language = {"shellscript": "bash"}.get(language, language)
        dom.become(outermost, "div")
        if names:
            outermost.append(dom.label(" ".join(names)))
        outermost.append(dom.make("pre", source, lang="" if language in _NO_LANGUAGE else language))


def _frames(content: Content, pre: Element) -> list[Element]:
    """The ancestors, innermost first, that hold this block and nothing else but furniture."""
    frames: list[Element] = []
    framed = 0
    inner = pre
    for outer in content.ancestors(pre):
        roles = roles_of(outer)
        plain = outer.tag in ("div", "span", "figure") or "-" in str(outer.tag)
        if not plain or "callout" in roles or len(outer) > 8 or outer.get("data-panel"):
            break
        if any(_is_content(other) for other in outer if other is not inner):
            break
        loose = "".join([outer.text or "", *(other.tail or "" for other in outer)]).strip()
        if loose and not _CONTROL.fullmatch(loose):
            break
        frames.append(outer)
        below, inner = inner, outer
        named = "code" in roles or outer.tag == "figure" or any(map(outer.get, _ATTRIBUTES))
        if named or any(dom.has(other, "button") for other in outer if other is not below):
            framed = len(frames)
    return frames[:framed]


def _is_content(element: Element) -> bool:
    roles = roles_of(element)
    if dom.has(element, "pre", "table", "ul", "ol", "blockquote", "verbatim", *dom.HEADINGS):
        return True
    if roles & {"gutter", "copy", "popup"} or _CONTROL.fullmatch(dom.text(element)):
        return False
    titled = "title" in roles or element.tag == "figcaption"
    return dom.length(element) > _MAX_TITLE or (dom.has(element, "p", "img") and not titled)


def _texts(content: Content, frame: Element) -> list[str]:
    """The separate pieces of text that a frame shows."""
    for part in list(frame.iterdescendants()):
        roles = roles_of(part)
        is_furniture = part.tag in ("button", "select") and "title" not in roles
        is_furniture |= bool(roles & {"gutter", "copy", "unseen", "popup", "icon", "permalink"})
        if is_furniture and not dom.has(part, "pre"):
            content.remove(part, DECORATION, is_certain=True)
    return _leaves(frame)


def _leaves(element: Element) -> list[str]:
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        return [dom.text(element)]
    return [text for child in element for text in _leaves(child)]


def _is_language_label(name: str, language: str, frame: Element) -> bool:
    if name == language or name in _NO_LANGUAGE:
        return True
    return name in _WELL_KNOWN and (not language or frame.get("data-title") is None)


def _language(elements: list[Element]) -> str:
    for element in elements:
        attributes = dict(element.items())  # far quicker than asking the element for each
        if not attributes:
            continue
        names = [attributes[name] for name in _ATTRIBUTES if name in attributes]
        names += _PREFIXED.findall(attributes.get("class", ""))
        names += _PREFIXED.findall(attributes.get("data-syntaxhighlighter-params", ""))
        names += [name for name in dom.classes(element) if name.lower() in _WELL_KNOWN]
        if element.tag == "pre" and element.get("lang", "").lower() in _WELL_KNOWN:
            names.append(element.get("lang", ""))
        for name in names:
            if found := re.match(r"\w[\w+#.-]*", name):
                return found[0].lower()
    return ""


def _language_nearby(content: Content, pre: Element) -> str:
    """From a wrapper that holds more than the block, where only an explicit class is trusted."""
    for outer in list(content.ancestors(pre))[:2]:
        if found := re.search(r"(?:^|\s)language-([\w+#.-]+)", outer.get("class", "")):
            return found[1].lower()
    return ""


def _drop_theme_copies(content: Content) -> None:
    """Some themes write each block twice, coloured for light and for dark."""
    for one, other in pairwise(content.tags("pre")):
        if one.text != other.text or not content.holds(one):
            continue
        shared = set(one.iterancestors())
        own = [other, *(a for a in other.iterancestors() if a not in shared)]
        hints = " ".join(f"{part.get('class')} {part.get('data-theme')}" for part in own)
        themed = re.search("dark|light(?!er)", hints.replace("highlight", ""))
        first = next(a for a in [one, *one.iterancestors()] if a.getparent() is own[-1].getparent())
        beside = first.getnext() is own[-1] and not (first.tail or "").strip()
        differs = (one.attrib, first.attrib) != (other.attrib, own[-1].attrib)
        same = dom.text(first) == dom.text(own[-1]) and not own[-1].get("data-panel")
        if themed and beside and differs and same:
            content.remove(own[-1], "a copy for another theme", is_certain=True)
