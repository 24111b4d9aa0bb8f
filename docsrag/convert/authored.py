"""What Markdown, notebooks and reStructuredText share, once each has become an HTML tree."""

from collections import Counter

from docsrag.convert import dom, gate
from docsrag.convert.account import Account
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import Platform, slugs
from docsrag.convert.rewriting import to_document
from docsrag.core.document import About, Document


def convert_tree(
    root: Element,
    about: About,
    url: str,
    base: str,
    options: ConvertOptions,
    strategy: str,
    account: Account | None = None,
) -> Document:
    """`base` is the address of the file, where that is not the page's."""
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
    return gate.best_of([to_document(content, about, options, strategy)])


def git_host_anchors(root: Element, options: ConvertOptions) -> dict[Element, str]:
    """The anchors that GitHub or GitLab gives the headings, if one of them shows the file.

    Both make them from the whole text of a heading, and know no way to choose one.
    """
    if not (options.addresses and options.addresses.is_on_git_host):
        return {}
    anchors, used = {}, Counter[str]()
    for heading in root.iter(*dom.HEADINGS):
        slug = slugs.github(dom.text(heading))
        anchors[heading] = f"{slug}-{used[slug]}" if used[slug] else slug
        used[slug] += 1
    return anchors
