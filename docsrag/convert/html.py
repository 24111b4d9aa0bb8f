"""An HTML page to a Document: each strategy in turn, until one passes the gate."""

import re
from collections.abc import Iterator
from dataclasses import replace

from docsrag.convert import dom, finding, gate, impostors, rules
from docsrag.convert.about import read_about
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.options import ConvertOptions
from docsrag.convert.parsing import base_of, parse
from docsrag.convert.platforms import GENERIC, PLATFORMS, Platform, detect
from docsrag.convert.render import Renderer
from docsrag.document import About, Document, Section
from docsrag.errors import Code, NeedsReview, PageError
from docsrag.urls import path_of

_AROUND = ("script", "style", "nav", "header", "footer", "aside", "template", "noscript", "svg")


def convert_html(
    html: str, url: str, options: ConvertOptions, tree: Element | None = None
) -> Document:
    """`tree`, if the page is already parsed, is used up."""
    tree = parse(html, options) if tree is None else tree
    about = read_about(tree)
    platform = PLATFORMS[options.platform] if options.platform else detect(tree, html)
    failures: list[tuple[Document, list[str]]] = []
    for document, failed in _attempts(html, tree, url, about, platform, options):
        if reason := impostors.unmask(document, about.title, html):
            failed = [reason]
            if reason != impostors.EMPTY_SHELL or document.strategy == "density":
                raise NeedsReview(reason, document.markdown)
        if document.sections and not failed:
            return document
        failures.append((document, failed))
    read = [(document, failed) for document, failed in failures if document.sections]
    if not read:
        raise PageError(Code.NO_CONTENT)
    document, failed = min(read, key=lambda attempt: len(attempt[1]))
    if failed == ["LITTLE_OF_PAGE"]:
        return replace(document, passed=False, reasons=document.reasons + failed)
    raise NeedsReview(", ".join(failed), document.markdown)


def _attempts(
    html: str, tree: Element, url: str, about: About, platform: Platform, options: ConvertOptions
) -> Iterator[tuple[Document, list[str]]]:
    base = base_of(tree, url)
    typesets = "\\(" in html or "\\[" in html
    typesets = typesets and bool(re.search("mathjax|katex", html, re.I))
    body: Element | None = _body(tree, options)
    for strategy in finding.strategies(platform, options):
        body = _body(parse(html, options), options) if body is None else body
        if strategy.narrows:
            finding.promote_title(body, about.title)
        if not (parts := strategy.find(body)):
            continue
        # What a user or a platform names is the content, however little of the page it is.
        guessed = strategy.name not in ("content_css", platform.name)
        root, rest = finding.gathered(parts), body
        outside = 0.0 if rest in parts else _prose_outside(rest)
        body = None
        dom.drop_all(dom.select(root, platform.furniture))
        if platform.prepare:
            platform.prepare(root)
        content = Content(root, url, base, keep_links=options.links == "keep", typesets=typesets)
        document, failed = finish(content, about, options, outside, narrows=strategy.narrows)
        document.platform, document.strategy = platform.name, strategy.name
        yield document, [reason for reason in failed if guessed or reason != "LITTLE_OF_PAGE"]


def finish(
    content: Content,
    about: About,
    options: ConvertOptions,
    outside: float = 0,
    *,
    narrows: bool = False,
) -> tuple[Document, list[str]]:
    """The road that HTML and Markdown share: the rules, markdownify, and the gate."""
    for rule in rules.RECOGNISE:
        rule(content)
    if narrows:
        finding.narrow(content)
    for rule in rules.SIMPLIFY:
        rule(content)
    own = dom.length(content.root)
    evidence = gate.Evidence.of(content.root, own + outside, own)
    rendering = Renderer().render(content.root)
    sections = _without_repeated_title(rendering.sections)
    title = _title(sections) or about.title or path_of(content.url)
    reasons = list(dict.fromkeys(content.reasons + rendering.reasons))
    document = Document(
        content.url, replace(about, title=title), sections, GENERIC.name, reasons=reasons
    )
    return document, gate.judge(document, evidence, options)


def _body(tree: Element, options: ConvertOptions) -> Element:
    dom.drop_all(dom.select(tree, options.remove_css))
    body = tree.find("body")
    return dom.make("body") if body is None else body


def _prose_outside(body: Element) -> float:
    """How much running text a strategy left behind."""
    dom.drop_all(body.iter(*_AROUND))
    return sum(map(finding.prose_length, body.iter("p", "pre")))


def _title(sections: list[Section]) -> str:
    """The first h1, or a heading that opens the page and has all the rest under it."""
    tops = [section.path[0] for section in sections if section.path]
    main = next((heading for heading in tops if heading.level == 1), None)
    if main is None and len(set(tops)) == 1 and sections[0].path:
        main = tops[0]
    return main.text if main else ""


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
