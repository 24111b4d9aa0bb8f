"""The steps that the formats share: the rules, the Markdown, and the gate."""

from collections import Counter
from dataclasses import replace

from docsrag.convert import dom, rules
from docsrag.convert.checking import gate
from docsrag.convert.checking.account import Account
from docsrag.convert.checking.explanation import Attempt
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import Platform, slugs
from docsrag.convert.rules.api_objects.objects import DOCSTRING
from docsrag.convert.writing import sections
from docsrag.convert.writing.inner_anchors import InnerAnchors
from docsrag.convert.writing.render import Renderer
from docsrag.core.document import INCLUDE_UNREAD, About, Document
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


def convert_tree(
    root: Element,
    about: About,
    url: str,
    base: str,
    options: ConvertOptions,
    strategy: str,
    account: Account | None = None,
) -> Document:
    """For a tree made of an author's source. `base` is the file's address, if not the page's."""
    content = Content(
        root,
        url,
        base or url,
        keep_links=options.links == "keep",
        authored=True,
        platform=Platform(strategy),
        addresses=options.addresses,
        account=account or Account(),
    )
    document = gate.best_of([to_document(content, about, options, strategy)])
    if options.project.unread:
        gate.mark_failed(document, INCLUDE_UNREAD)
    return document


def git_host_anchors(root: Element, options: ConvertOptions) -> dict[Element, str]:
    """The anchors that GitHub or GitLab gives the headings, if one of them shows the file.

    Both make them from the whole text of a heading, and know no way to choose one.
    """
    if not (options.addresses and options.addresses.is_on_git_host):
        return {}
    anchors, used = {}, Counter[str]()
    for heading in root.iter(*dom.HEADINGS):
        if any(outer.get(DOCSTRING) for outer in heading.iterancestors()):
            continue  # the host does not show it
        anchors[heading] = slugs.unique(slugs.github(dom.text(heading)), used)
    return anchors
