"""Markdown and MDX to a Document, by way of HTML, so that both come out in the same forms."""

import re
from collections import Counter

from docsrag.convert import dom
from docsrag.convert.checking.account import Account
from docsrag.convert.dom import Element
from docsrag.convert.html.parsing import parse, without_controls
from docsrag.convert.markdown import components, constants, notes_to_models, parser
from docsrag.convert.markdown.front_matter import metadata_in, split_front_matter
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import PLATFORMS, Platform, detect_markdown, slugs
from docsrag.convert.rewriting import convert_tree, git_host_anchors
from docsrag.core.document import About, Document
from docsrag.core.project import ProjectFacts

_HIGHLIGHT_MARK = re.compile(r"(?m)^[^\w\n]++highlight-(?:next-line|start|end)[^\w\n]*+$\n?")
_EXPLICIT_ID = re.compile(
    r"(?:\{:?\s*+#([^\s{}]++)[^{}]*+\}|\[#([^\s\[\]]++)\]|:id=([^\s:]++))\s*+$"
)


def convert_markdown(
    text: str,
    url: str,
    options: ConvertOptions,
    base: str = "",
) -> Document:
    """`base` is the address of the file, where that is not the page's."""
    text = re.sub(r"\r\n?", "\n", without_controls(text)).lstrip("\ufeff")
    project = options.project
    named = options.platform or project.generator
    platform = PLATFORMS.get(named) or (Platform(named) if named else detect_markdown(text))
    account, page = Account(), notes_to_models.without_preamble(text)
    account.set_aside(notes_to_models.REASON, text.removesuffix(page))
    fields, body = split_front_matter(page)
    account.set_aside("front matter", page.removesuffix(body))
    root = parse(f"<body>{parser.to_html(body, account, options)}", options).findall("body")[0]
    notes_to_models.set_aside(root, account)
    if texts := constants.exported_by(body) | project.constants:
        constants.put_in(root, texts)
    components.resolve(root)
    _resolve_labels(root, project)
    if project.generator == "docusaurus":
        _set_aside_highlight_marks(root, account)
    about = _about(fields)
    about.metadata = metadata_in(page, is_file=options.addresses is not None)
    about.title = about.title or ("" if dom.has(root, "h1") else project.title)
    on_git_host = git_host_anchors(root, options)
    _add_title(root, about.title, fields)
    _add_anchors(root, platform, project)
    for heading, anchor in on_git_host.items():
        if (own := heading.get("id")) and own != anchor:  # the other pages link to that
            heading.addprevious(dom.make("a", id=own))
        heading.set("id", anchor)
    document = convert_tree(root, about, url, base, options, "markdown", account)
    document.platform = platform.name
    return document


def _about(fields: dict[str, str]) -> About:
    def field(*names: str) -> str:
        return " ".join(next(filter(None, map(fields.get, names)), "").split())

    return About(
        title=re.split(r" [|·] ", field("title"))[0],
        language=field("lang", "language")[:35],
        version=field("version")[:200],
        author=field("author", "authors"),
        published=field("date", "published"),
        modified=field("lastupdated", "last_updated", "lastmodifiedat", "lastmod", "updated"),
    )


def _add_title(root: Element, title: str, fields: dict[str, str]) -> None:
    """Platforms show front matter above the text."""
    heading = dom.first(root, "h1")
    has_text_first = (
        heading is not None and heading.getparent() is root and not dom.is_first(heading)
    )
    is_shown = any(dom.text(h).casefold() == title.casefold() for h in root.iter("h1"))
    if title and (heading is None or (has_text_first and not is_shown)):
        dom.prepend(root, dom.make("h1", title, id=""))
    elif heading is not None and "description" in fields and not {"title", "url"} & fields.keys():
        heading.addnext(dom.make("p", fields["description"]))


def _set_aside_highlight_marks(root: Element, account: Account) -> None:
    for block in root.iter("pre"):
        if block.text and block.get("data-language") not in ("md", "mdx", "markdown"):
            account.set_aside("highlighting", "".join(_HIGHLIGHT_MARK.findall(block.text)))
            block.text = _HIGHLIGHT_MARK.sub("", block.text)


def _resolve_labels(root: Element, project: ProjectFacts) -> None:
    """To MyST, a link's target may be a label on any page, and gives an empty link its title."""
    for link in root.iter("a") if project.generator == "sphinx" else ():
        if found := project.links.get(f"ref:{link.get('href', '').lstrip('#')}"):
            link.set("href", found.url)
            link.text = link.text if dom.has_text(link) else found.title


def _add_anchors(root: Element, platform: Platform, project: ProjectFacts) -> None:
    used: Counter[str] = Counter()
    generator = project.generator
    # Only some generators give the title an anchor, which a later heading then cannot have.
    title = None if generator in slugs.WITH_ANCHORED_TITLES else dom.first(root, "h1")
    slug_of = slugs.OF_GENERATORS.get(generator, platform.slug)
    slug_of = slugs.github if project.has_unicode_anchors else slug_of
    for heading in root.iter(*dom.HEADINGS):
        last, place = (heading[-1], "tail") if len(heading) else (heading, "text")
        if explicit := _EXPLICIT_ID.search(getattr(last, place) or ""):
            setattr(last, place, explicit.string[: explicit.start()].rstrip())
            heading.set("id", explicit[explicit.lastindex or 0])
        elif heading is not title and heading.get("id") is None and heading.find("a[@id]") is None:
            heading.set("id", slugs.unique(slug_of(dom.text(heading)), used, generator))
