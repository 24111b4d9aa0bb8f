"""A page's sections, tidied so that each is worth a chunk of its own."""

import re
from dataclasses import replace

from docsrag.document import Section

_SHORT_LEAD = 600


def tidied(sections: list[Section]) -> list[Section]:
    return _with_lead_under_title(_without_repeated_title(sections))


def opening_heading(sections: list[Section]) -> str:
    """The heading that opens the page and has all the rest under it."""
    tops = {section.path[0] if section.path else None for section in sections}
    return sections[0].path[0].text if len(tops) == 1 and None not in tops else ""


def first_main_heading(sections: list[Section]) -> str:
    return next((s.path[0].text for s in sections if s.path and s.path[0].level == 1), "")


def _without_repeated_title(sections: list[Section]) -> list[Section]:
    """Platforms write the title, and a description, above a text that begins with its own."""
    if len(sections) < 2 or any([h.level for h in s.path] != [1] for s in sections[:2]):
        return sections
    first, second, *rest = sections
    _, *description = first.markdown.split("\n\n")
    heading, *text = second.markdown.split("\n\n", 1)
    titles = {re.sub(r"\W", "", section.path[0].text).lower() for section in (first, second)}
    if len(titles) > 1 or len(description) > 1:
        return sections
    return [replace(second, markdown="\n\n".join([heading, *description, *text])), *rest]


def _with_lead_under_title(sections: list[Section]) -> list[Section]:
    """A line or a small table above the title belongs to the title's section."""
    if len(sections) < 2 or sections[0].path or sections[0].anchor:
        return sections
    lead, first, *rest = sections
    if [heading.level for heading in first.path] != [1] or len(lead.markdown) > _SHORT_LEAD:
        return sections
    return [replace(first, markdown=f"{lead.markdown}\n\n{first.markdown}"), *rest]
