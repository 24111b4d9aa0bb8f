"""An HTML page to a Document: each strategy in turn, until one passes the gate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from docsrag.convert import dom, finding, gate, impostors, titles
from docsrag.convert.about import read_about
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.evidence import Outside
from docsrag.convert.explanation import Explanation, watching
from docsrag.convert.options import ConvertOptions
from docsrag.convert.parsing import base_of, parse, prepared_body
from docsrag.convert.platforms import PLATFORMS, Platform, detect
from docsrag.convert.rewriting import to_document
from docsrag.core.document import About, Document
from docsrag.core.errors import EMPTY_SHELL, Code, NeedsReview, PageError


@dataclass(frozen=True)
class _Page:
    html: str
    url: str
    base: str
    about: About
    platform: Platform
    options: ConvertOptions
    explanation: Explanation | None


def convert_html(
    html: str,
    url: str,
    options: ConvertOptions,
    tree: Element | None = None,
    explanation: Explanation | None = None,
) -> Document:
    """`tree`, if the page is already parsed, is used up. `explanation` records the work."""
    tree = parse(html, options) if tree is None else tree
    platform = PLATFORMS[options.platform] if options.platform else detect(tree, html)
    about = read_about(tree, html)
    page = _Page(html, url, base_of(tree, url), about, platform, options, explanation)
    has_login_form = impostors.has_login_form(tree)
    failures: list[tuple[Document, list[str]]] = []
    for document, failed in _attempts(page, tree):
        reason = impostors.recognise(
            document, page.about.title, html, has_login_form=has_login_form
        )
        if reason:
            failed = [reason]
            if reason != EMPTY_SHELL or document.strategy == "density":
                raise NeedsReview([reason], document.markdown)
        if document.sections and not failed:
            return document
        failures.append((document, failed))
    read = [(document, failed) for document, failed in failures if document.sections]
    if not read:
        raise PageError(Code.NO_CONTENT)
    document, failed = min(read, key=lambda attempt: len(attempt[1]))
    if set(failed) <= {gate.LITTLE_OF_PAGE, gate.TEXT_DROPPED}:
        return replace(document, passed=False, reasons=document.reasons + failed)
    raise NeedsReview(failed, document.markdown)


def _attempts(page: _Page, tree: Element) -> Iterator[tuple[Document, list[str]]]:
    body: Element | None = prepared_body(tree, page.options)
    for strategy in finding.strategies(page.platform, page.options):
        if body is None:
            body = prepared_body(parse(page.html, page.options), page.options)
        if not (parts := strategy.find(body)):
            continue
        title = titles.choose(body, parts, page.about.title, page.url)
        if strategy.guesses and not (parts := finding.with_title(parts, title.element)):
            continue
        yield _convert(page, strategy, body, parts, title)
        body = None  # the rules have changed it


def _convert(
    page: _Page,
    strategy: finding.Strategy,
    body: Element,
    parts: list[Element],
    title: titles.Title,
) -> tuple[Document, list[str]]:
    attempt = None
    if page.explanation:
        attempt = page.explanation.begin(page.platform.name, strategy.name, parts, title.element)
    root = finding.gathered(parts)
    outside = Outside()
    if body not in parts:
        if attempt:
            attempt.leave_out(body)
        outside = Outside.of(body, with_sentences=strategy.guesses)
    with watching(attempt, root, f"the platform {page.platform.name}"):
        dom.drop_all(dom.select(root, page.platform.furniture))
        if page.platform.prepare:
            page.platform.prepare(root)
    shown = (
        title.element if title.element is not None and dom.contains(root, title.element) else None
    )
    content = Content(
        root,
        page.url,
        page.base,
        title=shown,
        keep_links=page.options.links == "keep",
        typesets=_loads_typesetter(page.html),
        guessed=strategy.guesses,
        cautious=strategy.cautious,
        addresses=page.options.addresses,
    )
    about = replace(page.about, title=title.declared)
    document, failed = to_document(content, about, page.options, outside, attempt)
    document.platform, document.strategy = page.platform.name, strategy.name
    # What a user or a platform names is the content, however little of the page it is.
    if not strategy.guesses and gate.LITTLE_OF_PAGE in failed:
        failed.remove(gate.LITTLE_OF_PAGE)
    return document, failed


def _loads_typesetter(html: str) -> bool:
    return bool(re.search(r"\\[(\[]", html) and re.search("mathjax|katex", html, re.I))
