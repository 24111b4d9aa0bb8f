"""What publishers of Markdown copies tell language models, or leave over, around a page's text."""

import re

from docsrag.convert import dom
from docsrag.convert.checking.account import Account
from docsrag.convert.dom import Element

REASON = "a publisher's note"

_PREAMBLE = re.compile(
    r"""\A\s*(?: <SYSTEM>.*?</SYSTEM>
               | (?=(?:>[^\n]*\n){0,5}?>[^\n]*(?:llms(?:-full)?\.txt|clean\ Markdown))
                 (?:>[^\n]*(?:\n|\Z))+
               | (?:Fetch\ the\ complete\ documentation\ index|For\ AI\ agents:)
                 (?=[^\n]*llms\.txt)[^\n]* )""",
    re.X | re.S,
)
_LEFTOVER = re.compile(r"\[\[?(toc|TOC)\]\]?|Section titled “.*”")


def without_preamble(text: str) -> str:
    while preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :]
    return text


def set_aside(root: Element, account: Account) -> None:
    notes = [line for line in root.iter("p") if _is_leftover(line)]
    for heading in root.iter("h1", "h2"):
        title, parent = dom.text(heading), next(heading.iterancestors())
        if title == "Documentation Index" and parent.tag == "blockquote":
            notes.append(parent)
        elif title.startswith("Agent Instructions"):
            section = [heading, *heading.itersiblings()]
            notes += section if any("?ask=" in dom.raw_text(part) for part in section) else ()
        elif title.startswith("title: ") and getattr(heading.getprevious(), "tag", "") == "hr":
            notes.append(heading)  # front matter that was read as text
    for note in notes:
        account.set_aside(REASON, dom.spaced_text(note))
        dom.drop(note)


def _is_leftover(paragraph: Element) -> bool:
    text = paragraph.text or (len(paragraph) == 1 and paragraph[0].text) or ""
    return bool(_LEFTOVER.fullmatch(text)) and text == dom.text(paragraph)
