"""The steps that the formats share: the rules, the Markdown, and the gate."""

from dataclasses import replace

from docsrag.convert import gate, rules, sections
from docsrag.convert.content import Content
from docsrag.convert.explanation import Attempt
from docsrag.convert.inner_anchors import InnerAnchors
from docsrag.convert.options import ConvertOptions
from docsrag.convert.render import Renderer
from docsrag.core.document import About, Document
from docsrag.core.urls import path_of


def to_document(content: Content, about: About, options: ConvertOptions, strategy: str) -> Attempt:
    inner_anchors = InnerAnchors(content)
    for rule in rules.RULES:
        rule(content)
    rendering = Renderer(content.title).render(content.root)
    parts = sections.tidied(inner_anchors.add_to(rendering.sections, rendering.places))
    title = rendering.title or (sections.first_main_heading(parts) if content.authored else "")
    title = title or sections.opening_heading(parts) or about.title
    in_folder = content.addresses and content.addresses.path_at(content.url)
    title = title or in_folder or path_of(content.url)
    reasons = list(dict.fromkeys(content.reasons + rendering.reasons))
    document = Document(
        content.url, replace(about, title=title), parts, content.platform.name, strategy
    )
    document.reasons = reasons
    document.dropped = max(content.removed_prose, key=len, default="")
    return gate.judge(document, content.account, options)
