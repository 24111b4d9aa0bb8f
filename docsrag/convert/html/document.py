"""An HTML page to a Document: each strategy in turn, until one passes the gate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from docsrag.convert import dom
from docsrag.convert.checking import gate
from docsrag.convert.checking.explanation import Attempt, place_of
from docsrag.convert.checking.ownership import NAMED_CONTENT
from docsrag.convert.content import Content
from docsrag.convert.dom import Element
from docsrag.convert.html import finding, titles, wrong_pages
from docsrag.convert.html.about import read_about
from docsrag.convert.html.parsing import base_of, parse, prepared_body
from docsrag.convert.options import ConvertOptions
from docsrag.convert.platforms import PLATFORMS, Platform, detect
from docsrag.convert.rewriting import to_document
from docsrag.core.document import LITTLE_OF_PAGE, About, Document
from docsrag.core.errors import EMPTY_SHELL, NeedsReview

_MOST_PLACES = 20


@dataclass(frozen=True)
class _Page:
    html: str
    url: str
    base: str
    about: About
    platform: Platform
    options: ConvertOptions


def convert_html(
    html: str,
    url: str,
    options: ConvertOptions,
    tree: Element | None = None,
) -> Document:
    """`tree`, if the page is already parsed, is used up."""
    tree = parse(html, options) if tree is None else tree
    platform = PLATFORMS[options.platform] if options.platform else detect(tree, html)
    about = read_about(tree, html)
    page = _Page(html, url, base_of(tree, url), about, platform, options)
    has_login_form = wrong_pages.has_login_form(tree)
    attempts = []
    for attempt in _attempts(page, tree):
        document = attempt.document
        reason = wrong_pages.recognise(document, about.title, html, has_login_form=has_login_form)
        if reason:
            attempt.failures = [reason]
            if reason != EMPTY_SHELL or document.strategy == "density":
                raise NeedsReview([reason], document.markdown)
        attempts.append(attempt)
        if document.sections and not attempt.failures:
            break
    return gate.best_of(attempts)


def _attempts(page: _Page, tree: Element) -> Iterator[Attempt]:
    body: Element | None = prepared_body(tree, page.options)
    for strategy in finding.strategies(page.platform, page.options):
        if body is None:
            body = prepared_body(parse(page.html, page.options), page.options)
        if not (parts := strategy.find(body)):
            continue
        named = next(iter(dom.select(body, page.platform.title)), None)
        title = titles.choose(body, parts, page.about.title, page.url, named)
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
) -> Attempt:
    places = [f"Content: {place_of(part)}" for part in parts[:_MOST_PLACES]]
    if title.element is not None:
        places.append(f"Title: {dom.text(title.element)!r} at {place_of(title.element)}")
    root = finding.gathered(parts)
    is_whole_body = body in parts
    if not is_whole_body:
        root.set(NAMED_CONTENT, "true")
    share = 1.0 if is_whole_body else finding.share_found(root, body)
    # What a user or a platform names is the content, however little of the page it is.
    is_too_little = (strategy.guesses and not is_whole_body) and (
        share < page.options.min_content_ratio or finding.leaves_sections(root, body)
    )
    shown = (
        title.element if title.element is not None and dom.contains(root, title.element) else None
    )
    content = Content(
        root,
        page.url,
        page.base,
        title=shown,
        declared_title=page.about.title,
        keep_links=page.options.links == "keep",
        typesets=_loads_typesetter(page.html),
        guessed=strategy.guesses,
        platform=page.platform,
        addresses=page.options.addresses,
    )
    about = replace(page.about, title=title.declared)
    attempt = to_document(content, about, page.options, strategy.name)
    attempt.document.scores["content_ratio"] = round(share, 3)
    attempt.places = places
    if is_too_little:
        attempt.failures.append(LITTLE_OF_PAGE)
    if not is_whole_body:  # only now, as this text is none of the content's blocks
        attempt.account.record("outside the content", dom.spaced_text(body))
    return attempt


def _loads_typesetter(html: str) -> bool:
    return bool(re.search(r"\\[(\[]", html) and re.search("mathjax|katex", html, re.I))
