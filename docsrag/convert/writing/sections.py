"""A page's sections, tidied so that each is worth a chunk of its own."""

import re
from collections import Counter
from dataclasses import replace

from docsrag.convert import declarations
from docsrag.convert.phrases import OTHER_PART, SIGNATURE_PART
from docsrag.core.document import Heading, Section
from docsrag.core.syntax import HEADING_LINE

_SHORT_LEAD = 600
_SHORT_PART = 1500
_RETURNED = re.compile(r"(?<=\))( ->|:| →) .*")


def tidied(sections: list[Section]) -> list[Section]:
    return _with_lead_under_title(_with_parts_in_objects(sections))


def opening_heading(sections: list[Section]) -> str:
    """The heading that opens the page and has all the rest under it."""
    tops = {section.path[0] if section.path else None for section in sections}
    return sections[0].path[0].text if len(tops) == 1 and None not in tops else ""


def first_main_heading(sections: list[Section]) -> str:
    return next((s.path[0].text for s in sections if s.path and s.path[0].level == 1), "")


def _with_parts_in_objects(sections: list[Section]) -> list[Section]:
    """An API object keeps its short "Parameters", "Returns" and "Examples" in its own section."""
    starts = [
        section for section in sections if section.path and HEADING_LINE.match(section.markdown)
    ]
    parents = {section.path[:-1] for section in starts}
    repeats = Counter(section.path[-1].text for section in starts if len(section.path) > 2)
    owners: dict[tuple[Heading, ...], Section] = {}
    joined: list[Section] = []
    for section in sections:
        owner = owners.get(section.path[:-1]) if len(section.path) > 2 else None
        if HEADING_LINE.match(section.markdown):
            owners[section.path] = section
            is_short = len(section.markdown) < _SHORT_PART and section.path not in parents
            if owner and is_short and _is_part_of(owner, section, repeats[section.path[-1].text]):
                inner = _anchors_in(section)
                section = replace(
                    section, path=owner.path, anchor=owner.anchor, inner_anchors=inner
                )
                if joined[-1].path == owner.path:
                    section = _after(joined.pop(), section)
        joined.append(section)
    return joined


def _is_part_of(owner: Section, section: Section, repeats: int) -> bool:
    """In any language, the parts of objects have headings that come again and again."""
    label = section.path[-1].text.rstrip(":")
    if SIGNATURE_PART.fullmatch(label) and repeats > 1:
        return True
    if SIGNATURE_PART.fullmatch(label) or OTHER_PART.fullmatch(label):
        return _is_declared(owner) or _is_code(owner)
    return repeats > 1 and _is_declared(owner) and not (_is_declared(section) or _is_code(section))


def _is_code(section: Section) -> bool:
    name = section.path[-1].text
    return declarations.is_code_name(name) and not name.isupper()


def _is_declared(section: Section) -> bool:
    """The section's heading is a call, or names what the code right under it declares."""
    name = section.path[-1].text
    call = _RETURNED.sub("", name[: declarations.MAX_LINE])
    # With a space before the bracket, it could be a name and a note.
    if declarations.is_plain_call(call) and (" (" not in call or call[0].islower() or "_" in call):
        return True
    _, _, text = section.markdown[:_SHORT_PART].partition("\n\n")
    opening = text.partition("\n\n")[0]
    names_it = re.split("[.:]", name)[-1] in opening.partition("\n")[2]
    return opening.startswith("```") and " " not in name and names_it


def _with_lead_under_title(sections: list[Section]) -> list[Section]:
    """A line or a small table above the title belongs to the title's section."""
    if len(sections) < 2 or sections[0].path or sections[0].anchor:
        return sections
    lead, first, *rest = sections
    if [heading.level for heading in first.path] != [1] or len(lead.markdown) > _SHORT_LEAD:
        return sections
    return [_after(lead, first), *rest]


def _after(earlier: Section, section: Section) -> Section:
    markdown = f"{earlier.markdown}\n\n{section.markdown}"
    inner = earlier.inner_anchors + section.inner_anchors
    return replace(section, markdown=markdown, inner_anchors=inner)


def _anchors_in(*sections: Section) -> tuple[tuple[str, str], ...]:
    """With each section's own anchor, for sections that become parts of another."""
    own = ((section.anchor, section.path[-1].text) for section in sections if section.anchor)
    return (*own, *(anchor for section in sections for anchor in section.inner_anchors))
