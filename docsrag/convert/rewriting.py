"""The steps that HTML, Markdown and PDF share: the rules, the Markdown, and the gate."""

from dataclasses import replace

from docsrag.convert import gate, rules, sections
from docsrag.convert.content import Content
from docsrag.convert.evidence import Evidence, Outside
from docsrag.convert.explanation import Attempt
from docsrag.convert.inner_anchors import InnerAnchors
from docsrag.convert.options import ConvertOptions
from docsrag.convert.render import Renderer
from docsrag.core.document import About, Document
from docsrag.core.urls import path_of

_NOTHING_OUTSIDE = Outside()


def to_document(
    content: Content,
    about: About,
    options: ConvertOptions,
    outside: Outside = _NOTHING_OUTSIDE,
    attempt: Attempt | None = None,
) -> tuple[Document, list[str]]:
    """The document, and the reason codes that fail it. `attempt`, if given, records the work."""
    inner_anchors = InnerAnchors(content)
    for rule in rules.RULES:
        if not attempt:
            rule(content)
            continue
        name = f"{rule.__module__.rpartition('.')[2]}.{rule.__name__}"
        with attempt.watching(content.root, name):
            rule(content)
    evidence = Evidence.of(content, outside)
    rendering = Renderer(content.title).render(content.root)
    parts = sections.tidied(inner_anchors.add_to(rendering.sections, rendering.places))
    title = rendering.title or (sections.first_main_heading(parts) if content.authored else "")
    title = title or sections.opening_heading(parts) or about.title
    in_folder = content.addresses and content.addresses.path_at(content.url)
    title = title or in_folder or path_of(content.url)
    reasons = list(dict.fromkeys(content.reasons + rendering.reasons))
    document = Document(content.url, replace(about, title=title), parts, reasons=reasons)
    document.dropped = max([*content.dropped, *outside.sentences], key=len, default="")
    failures = gate.judge(document, evidence, options)
    if attempt:
        attempt.scores, attempt.failures = document.scores, failures
    return document, failures
