"""Running text as Markdown: emphasis, links, pictures and code spans."""

import re

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.writing.escaping import escape
from docsrag.core.syntax import code_span

Tags = frozenset[str]  # of the elements around the one that is being written

_CODE = ("code", "kbd", "samp", "tt")
_SPACE = re.compile(r"[ \t\r\n]+")
_PLAIN_PUNCTUATION = ".,:;?-=/'\"：，。、；！？「」『』（）【】《》“”‘’"
_ALIASES = {"strong": "b", "i": "em", "var": "em", "s": "del", "strike": "del"}
_MARKS = {"b": "**", "em": "*", "del": "~~"}


def write_text(text: str | None, tags: Tags) -> str:
    if not text or not text.strip(" \t\r\n"):
        return " " if text else ""
    words = dom.visible(text).replace("\n", " ").replace("\t", " ").replace("\r", " ")
    return escape(words, in_link="a" in tags)


def write_inline(element: Element, tags: Tags) -> str:
    tag = str(element.tag)
    if tag in _CODE:
        return _write_code(dom.raw_text(element))
    if tag == "verbatim":
        return element.text or ""
    tag = _ALIASES.get(tag, tag)
    inner = tags | {tag}
    text = write_text(element.text, inner)
    for child in element:
        text += write_inline(child, inner) + write_text(child.tail, inner)
    return text if tag in tags else _with_markup(element, tag, text, tags)


def _with_markup(element: Element, tag: str, text: str, tags: Tags) -> str:
    match tag:
        case "a":
            href, words = element.get("href"), text.strip()
            return text.replace(words, f"[{words}]({href})", 1) if href and words else text
        case "b" | "em" | "del":
            return _marked(element, text, _MARKS[tag])
        case "br":
            return " " if tags & {"_inline", "a"} else "\n"
        case "img":
            alt, source = write_text(element.get("alt"), tags | {"a"}).strip(), element.get("src")
            return f"![{alt}]({source})" if source else alt
        case "q":
            return f'"{text}"'
        case "sup":
            return _raised(text)
    return text


def _write_code(code: str) -> str:
    """A code span. A space at either end of the code goes outside the span."""
    if code.isidentifier() and code.isascii():  # as most are
        return f"`{code}`"
    code = _SPACE.sub(" ", code.replace("\xa0", " ")).replace("\u200b", "")
    words = code.strip()
    return code.replace(words, code_span(words), 1) if words else code


def _raised(text: str) -> str:
    """`2^32`, since `232` would be another number."""
    if not text.strip() or text.startswith("[") or text in ("®", "™", "st", "nd", "rd", "th"):
        return text
    return f"^{text}" if re.fullmatch(r"-?\w+", text) else f"^({text.strip()})"


def _marked(element: Element, text: str, mark: str) -> str:
    """Markdown reads no mark that has punctuation on its inner side and a letter on its outer."""
    words = text.strip()
    if not words:
        return text
    before, after = " " * text[0].isspace(), " " * text[-1].isspace()
    if not after and not words[-1].isalnum() and (element.tail or " ")[0].isalnum():
        inner = words.rstrip(_PLAIN_PUNCTUATION)
        words, after = (inner, words[len(inner) :]) if inner[-1:].isalnum() else (words, " ")
    if not before and not words[0].isalnum() and dom.text_before(element)[-1:].isalnum():
        inner = words.lstrip(_PLAIN_PUNCTUATION)
        words, before = (inner, words[: -len(inner)]) if inner[:1].isalnum() else (words, " ")
    return f"{before}{mark}{words}{mark}{after}"
