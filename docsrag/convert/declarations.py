"""Reading the line that declares an API object, an option or a setting."""

import re
from urllib.parse import unquote

from docsrag.convert import dom
from docsrag.convert.dom import Element

_NAME = re.compile(r"[\w$~@%][\w$'!?]*+(?:(?:::|[.#-])[\w$~][\w$'!?]*+)*+")
_CODE_MARKS = re.compile(r"[\w>\]]\(|::|->|→|=>|[=;{}|]|[<\[]\S| \[ |\w\??: \S")
_PLAIN_CALL = re.compile(r"(new )?[\w$.:#]++ ?\(.*\)")
_NOTE = re.compile(r" \(.*\)$")
_CODE_NAME = re.compile(r"[a-z_$][\w$]*+|[\w$]*(\w[_.]\w|[a-z][A-Z]|::)[\w$.:]*+|[A-Z]{2,}\w*+")
_MODIFIERS = re.compile(r"@\w+\([^()]*\)|^\([a-z, ]+\) ")
MAX_LINE = 1000


def is_signature(text: str, anchor: str = "") -> bool:
    """Whether it is code that says more than a name, and not a name with a note in brackets."""
    if text.startswith("-") or len(text) > MAX_LINE:
        return False
    bare = _NOTE.sub("", text)
    if _CODE_MARKS.search(bare):
        return " " in bare or "(" in bare
    # C puts a space before the bracket too: `int open (const char *path)`.
    spelt_out = _letters(bare) in _letters(anchor)
    return bare != text and " " in bare and not spelt_out and bool(name_in(bare, anchor))


def is_plain_call(text: str) -> bool:
    return len(text) <= MAX_LINE and bool(_PLAIN_CALL.fullmatch(text))


def is_code_name(text: str) -> bool:
    """Whether it is one word, spelt as only code is: `max_jobs`, `getName`, `PATH`."""
    return len(text) < 100 and bool(_CODE_NAME.fullmatch(text))


def name_in(text: str, anchor: str) -> str:
    """The word of the text that its anchor is named after."""
    target = _letters(anchor)
    declared = re.split(" =>? ", text[:MAX_LINE])[0]  # a value or a placeholder names nothing
    names = [name for name in _NAME.findall(declared) if any(map(str.isalpha, name))]
    agreeing = [name for name in names if _letters(re.split(r"::|[.#]", name)[-1]) in target]
    if (called := called_in(text)) in agreeing:
        return called
    # An anchor may open with the kind of object, as `type-t` does.
    last = [name for name in agreeing if target.endswith(_letters(name))]
    return max(last or [name for name in agreeing if len(name) > 1], key=len, default="")


def is_named_after(anchor: str, code: str) -> bool:
    """Whether the anchor begins or ends with a name in the code's first line."""
    name, target = _letters(name_in(code.partition("\n")[0], anchor)), _letters(anchor)
    return bool(name) and (target.startswith(name) or target.endswith(name))


def called_in(text: str) -> str:
    """The name before the first bracket of arguments."""
    before, bracket, _ = _MODIFIERS.sub("", text[:MAX_LINE]).partition("(")
    if not bracket:
        return ""
    depth, outside = 0, []
    for char in before:  # without type parameters
        depth += char in "<["
        outside.append("" if depth > 0 else char)
        depth -= char in ">]" and depth > 0
    last = "".join(outside).split()[-1:]
    return "".join(last).lstrip("*&")


def code_of(line: Element) -> str:
    """A signature's text, with the line breaks that the page shows."""
    for part in line.iter():
        part.text = re.sub(r"[ \t\r\n]+", " ", part.text or "")
        if part is not line:
            part.tail = re.sub(r"[ \t\r\n]+", " ", part.tail or "")
        if part.tag == "br" or (part is not line and part.tag in dom.BLOCKS):
            part.text = "\n" + part.text
    rows = (
        re.sub("  +", " ", row).strip(" ") for row in dom.visible(dom.raw_text(line)).split("\n")
    )
    return "\n".join(row.replace("\xa0", " ").rstrip() for row in rows if row.strip())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unquote(text).lower())


def has_plain_words(text: str) -> bool:
    """Four words in a row, as prose has and a declaration has not."""
    return bool(re.search(r"(?:\b[^\W\d_]{2,}+,? ){4}", text[:200]))
