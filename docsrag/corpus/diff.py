"""What a run changed, as people read it: by page and section."""

import json
from collections import defaultdict
from collections.abc import Iterator
from difflib import unified_diff
from typing import TypedDict

from docsrag.convert.writing.escaping import escape, settle
from docsrag.core.syntax import fenced, without_section_line
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.history import History


class SectionChange(TypedDict):
    section: str
    diff: str


class PageChange(TypedDict):
    url: str
    outcome: str
    sections: list[SectionChange]


def page_changes(corpus: Corpus, run: str) -> Iterator[PageChange]:
    history = History(corpus)
    outcomes = {line["url"]: line["outcome"] for line, _ in history.outcomes(run)}
    for entry in history.changes(run):
        before, after = _sections(entry.before), _sections(entry.lines)
        sections = []
        for name in after | before:
            lines = list(unified_diff(before[name], after[name], n=2, lineterm=""))[3:]
            if lines:
                text = "\n".join("…" if line.startswith("@@") else line for line in lines)
                sections.append(SectionChange(section=name, diff=text))
        if sections:
            outcome = outcomes.get(entry.url, "changed" if entry.before else "new")
            yield PageChange(url=entry.url, outcome=outcome, sections=sections)


def as_markdown(page: PageChange) -> str:
    parts = [f"## {page['outcome'].title()}: <{page['url']}>"]
    for change in page["sections"]:
        parts += f"### {settle(escape(change['section']))}", fenced(change["diff"], "diff")
    return "\n\n".join(parts) + "\n"


def _sections(lines: bytes) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = defaultdict(list)
    for row in map(json.loads, lines.splitlines()):
        if "markdownChunk" in row:
            text = without_section_line(row["markdownChunk"])
            sections[row["sectionBreadcrumb"]] += text.split("\n")
    return sections
