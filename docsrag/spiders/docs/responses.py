"""What a response is: a page, with or without a twin, or a file of another kind."""

import re
from dataclasses import replace

from parsel import Selector

from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.outcomes import Skipped
from docsrag.core.urls import origin, page_key, resolve, web_url
from docsrag.discovery import llms
from docsrag.discovery.frontier import Frontier, Target
from docsrag.discovery.generated import NOT_A_DOCUMENT, is_named_like_a_file
from docsrag.discovery.scope import at_home
from docsrag.items import Page
from docsrag.pipelines.records import bare_record


def is_page(page: Page, target: Target, body: Body, frontier: Frontier) -> bool:
    kind = kind_of(body)
    if kind in ("notebook", "rst") and not target.is_start:
        return not _is_source_of_a_page(page.url, frontier)
    if may_be_a_file(page, target):
        return kind in ("html", "openapi", "office")
    return target.is_start or bool(kind)


def _is_source_of_a_page(url: str, frontier: Frontier) -> bool:
    """Sites offer the notebook that a page was made from, beside it or among their downloads."""
    stem = url.partition("?")[0].rpartition(".")[0]
    folder, _, name = stem.rpartition("/")
    pages = [stem, f"{stem}.html", *([folder] if folder.endswith(f"/{name}") else [])]
    is_beside = any(frontier.is_known(page_key(page)) for page in pages)
    return is_beside or "/_downloads/" in url


def may_be_a_file(page: Page, target: Target) -> bool:
    """Only a link names it, and it is called like a file: `/guides/node.js`."""
    has_rows = page.stored is not None and bool(page.stored.rows)
    return (
        is_named_like_a_file(target.url) and target.found_in in ("links", "known") and not has_rows
    )


def skip_file(page: Page, body: Body, settings_hash: str) -> Skipped:
    """The file's validators are kept, so that it is not downloaded again."""
    page.body = replace(body, data=b"")
    record = bare_record(page, settings_hash)
    return Skipped(NOT_A_DOCUMENT, replace(record, reasons=[NOT_A_DOCUMENT]))


def declared_twin(body: Body) -> str:
    """The address of the page's Markdown, if its head names one."""
    if not re.search(rb"text/(x-)?markdown", body.data):
        return ""
    link = "//link[contains(@rel, 'alternate') and contains(@type, 'markdown')]/@href"
    href = Selector(text_of(body), type="html").xpath(link).get("")
    url = href and web_url(resolve(body.url, href))
    return at_home(origin(body.url), [url])[0] if url and not llms.is_llms_file(url) else ""
