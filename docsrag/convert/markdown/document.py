"""Markdown and MDX to a Document, by way of HTML, so that both come out in the same forms."""

import re
from collections import Counter

from docsrag.convert import dom
from docsrag.convert.checking.account import Account
from docsrag.convert.dom import Element
from docsrag.convert.html.parsing import parse, without_controls
from docsrag.convert.markdown import components, notes_to_models, parser
from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import PLATFORMS, Platform, detect_markdown
from docsrag.convert.rewriting import convert_tree, git_host_anchors
from docsrag.core.document import About, Document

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
    platform = PLATFORMS[options.platform] if options.platform else detect_markdown(text)
    account, page = Account(), notes_to_models.without_preamble(text)
    account.set_aside(notes_to_models.REASON, text.removesuffix(page))
    fields, body = split_front_matter(page)
    account.set_aside("front matter", page.removesuffix(body))
    root = parse(f"<body>{parser.to_html(body, account)}", options).findall("body")[0]
    notes_to_models.set_aside(root, account)
    components.resolve(root)
    about = _about(fields)
    on_git_host = git_host_anchors(root, options)
    _add_title(root, about.title, fields)
    _add_anchors(root, platform)
    for heading, anchor in on_git_host.items():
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


def _add_anchors(root: Element, platform: Platform) -> None:
    used: Counter[str] = Counter()
    title = dom.first(root, "h1")
    for heading in root.iter(*dom.HEADINGS):
        last, place = (heading[-1], "tail") if len(heading) else (heading, "text")
        if explicit := _EXPLICIT_ID.search(getattr(last, place) or ""):
            setattr(last, place, explicit.string[: explicit.start()].rstrip())
            heading.set("id", explicit[explicit.lastindex or 0])
        elif heading.get("id") is None and heading.find("a[@id]") is None and heading is not title:
            slug = platform.slug(dom.text(heading))
            heading.set("id", f"{slug}-{used[slug]}" if used[slug] else slug)
            used[slug] += 1
