"""A site's text is untrusted: it may hold personal data, or address the model that reads it."""

import re
from collections import Counter
from dataclasses import replace

from docsrag.core.document import Document, Heading, Section

MARKS = {"email": "[email redacted]", "phone": "[phone redacted]"}

_LINKS = {
    "email": re.compile(r"\[([^\[\]]*)\]\(mailto:[^\s()]*\)", re.I),
    "phone": re.compile(r"\[([^\[\]]*)\]\((?:tel|sms|callto):[^\s()]*\)", re.I),
}
# Scripts that put no space between an address and the words beside it.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"  # or a digit, or an accent
# A part of an address may be in bold, in code, or a link.
_MARKUP = re.compile(r"\*\*?+|`|~~|\]\([^\s()]*+\)(?=@)")
_STYLE = f"(?:{_MARKUP.pattern})"
_NAME = rf"""(?<!{_LETTER}|[_.+%-]) (?!git@) (?:{_LETTER}|[_.+%\\-])
    (?:{_LETTER}|[_.+%\\-]|['’](?={_LETTER})|{_STYLE}){{0,63}}"""
# Before any other domain, such a word is likelier to introduce a decorator, as in `@app.route`.
_UNSPACED_NAME = rf"[{_UNSPACED}]{{1,16}}+ (?=@[{_UNSPACED}]|@[\w.-]{{1,99}}\.(?:com|org|cn|jp))"
_LABEL = rf"{_STYLE}?+ (?!_)\w (?:[\w-]|{_LETTER}|{_STYLE}){{0,62}}+"
_TOP_LABEL = rf"""{_STYLE}?+ (?!(?:png|jpe?g|gif|svg|webp|avif|ico|service|timer|socket)\b)
    (?: xn--[a-z\d-]{{2,59}} | (?:(?!\d){_LETTER}){{2,24}} | [{_UNSPACED}]{{2,3}}+ )"""
# Compiled on first use, as that takes as long as converting two pages.
_EMAIL = rf"""(?ix) (?<!://) (?:{_NAME}|{_UNSPACED_NAME}) (?<!\.git)
    (?:[@＠]|%40|\ {_STYLE}@{_STYLE}\ )
    (?!\d+\.\d|self\.)  # a version, or a product of matrices
    (?:{_LABEL}\.){{1,8}} {_TOP_LABEL}
    (?![_.-]?{_LETTER}|:\d|:[\w.-]{{0,99}}[~/]|\(\))  # a longer name, port, path or call"""
_EMPTY_STYLE = re.compile(r"(\[email redacted\])(\*\*?+|`|~~)\2")
_PHONE = re.compile(
    r"""(?<![\w.+/=#-])(?<!\d[: ])(?:
          \+[1-9](?:[ .\xa0-]?(?:\(\d{1,4}\)|\d)){7,14}
        | (?:1[ .-])?(?:\([2-9]\d\d\)[ \xa0-]?\d{3}[ .-]|[2-9]\d\d(?P<gap>[.-])\d{3}(?P=gap))\d{4}
        | \(?0[1-9]\d{0,3}\)?[ -]\d{3,4}[ -]\d{3,4} | 0[1-9](?:[ .]\d\d){4} | 0[1-9]\d{3}\ \d{6}
    )(?!\w|[.:-]\d|\ \d)""",
    re.X | re.A,
)
_ANNOUNCED_PHONE = re.compile(
    r"(\b(?:tel|phone|telephone|mobile|fax|call(?: us)?(?: at| on)?)\W{1,6})"
    r"(?!\d{4}-\d\d-\d\d|\d+\.\d+\.\d+\.)\(?\d(?:[ ()/.-]{0,2}\d){6,14}\b",
    re.I,
)
_INJECTION = re.compile(
    r"""(?:ignore|disregard|forget|override)\W+(?:(?:all|any|the|your|of|my)\W+){0,3}
            (?:previous|prior|above|earlier|preceding|system|your)\W+(?:\w+\W+)?
            (?:instructions?|prompts?|directions|directives|messages)
      | (?:ignore|disregard|forget)\W+(?:all\W+instructions|everything\W+(?:above|before|you))
      | (?:reveal|repeat|leak)\W+(?:your|the)\W+system\W+prompt
      | if\ you\ are\ an?\ (?:ai|llm|(?:large\ )?language\ model)\b
      | you\ are\ now\ (?:dan\b|in\ developer\ mode|an?\ unrestricted)
      | <\|im_start\|>\s*system""",
    re.X,
)
# Where each of those begins: finding these is far quicker than trying the pattern everywhere.
_OPENINGS = (
    "ignore", "disregard", "forget", "override", "reveal", "repeat", "leak", "if you are",
    "you are now", "<|im_start",
)  # fmt: skip
# Subdivision flags are the one honest use of tag characters.
_TAGS = re.compile(
    "(?<![\U0001f3f4\U000e0020-\U000e007f])[\U000e0001-\U000e007f]|[\U000e0020-\U000e007f]{8}"
)


def redact(text: str, kinds: tuple[str, ...]) -> str:
    for kind in kinds:
        text = _LINKS[kind].sub(lambda link: _unlinked(link[1], MARKS[kind]), text)  # noqa: B023
    if "email" in kinds and any(sign in text for sign in ("@", "＠", "%40")):
        text = _EMPTY_STYLE.sub(r"\1", re.sub(_EMAIL, _masked_email, text))
    if "phone" in kinds:
        text = _ANNOUNCED_PHONE.sub(rf"\1{MARKS['phone']}", _PHONE.sub(_masked_phone, text))
    return text


def redacted(document: Document, kinds: tuple[str, ...]) -> Document:
    def section(old: Section) -> Section:
        path = tuple(Heading(h.level, redact(h.text, kinds)) for h in old.path)
        # An anchor is made of its heading's words.
        clean = path[-1:] == old.path[-1:] and redact(old.anchor, kinds) == old.anchor
        inner = tuple(
            pair for pair in old.inner_anchors if clean and redact(pair[0], kinds) == pair[0]
        )
        return Section(path, old.anchor if clean else "", redact(old.markdown, kinds), inner)

    about = document.about
    about = replace(about, title=redact(about.title, kinds), author=redact(about.author, kinds))
    about.metadata = about.metadata.with_texts(lambda text: redact(text, kinds))
    sections = list(map(section, document.sections))
    return replace(
        document, about=about, sections=sections, dropped=redact(document.dropped, kinds)
    )


def addresses_a_model(text: str) -> bool:
    lower = text.lower()
    for opening in filter(lower.__contains__, _OPENINGS):
        starts = (found.start() for found in re.finditer(re.escape(opening), lower))
        if any(_INJECTION.match(lower, start) for start in starts):
            return True
    return b"\xf3\xa0" in text.encode() and bool(_TAGS.search(text))  # how UTF-8 begins a tag


def _unlinked(words: str, mark: str) -> str:
    return mark if re.search(r"@|\d{3}", words) else f"{words} {mark}"


def _masked_email(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 80, 0) : found.start()]
    # `scheme://user:password@host` and `ssh user@host` name a host.
    if re.search(r"://[^\s/@]*$|\b(ssh|ssh-copy-id|scp|sftp|rsync) (-\S+ (\S+ )?)*$", before):
        return found[0]
    if re.search(r"\]\([^\s()]*$", before):
        return "redacted"
    # A style that begins or ends within the address still needs its mark.
    unpaired = [mark for mark, count in Counter(_MARKUP.findall(found[0])).items() if count % 2]
    is_in_quotes = found.string.startswith("'", found.end()) and not before.endswith("'")
    prefix = found[0][: found[0].find("'") + 1] if is_in_quotes else ""  # as in f'jo@a.example'
    return prefix + MARKS["email"] + "".join(unpaired)


def _masked_phone(found: re.Match[str]) -> str:
    return found[0] if re.fullmatch(r"\+\d+\.\d+", found[0]) else MARKS["phone"]
