"""The links in a page, and what it says about its own variants."""

import re
from collections.abc import Iterable
from html import unescape

from docsrag.convert import dom
from docsrag.convert.dom import Element
from docsrag.convert.html.about import DOCS_VERSION_TAGS, meta_tags, read_about
from docsrag.convert.html.parsing import base_of
from docsrag.core.pages import Relations
from docsrag.core.syntax import CODE_SPAN, prose_lines
from docsrag.core.urls import origin, page_key, resolve, route_of, web_url
from docsrag.discovery.scope import VERSION

_MARKDOWN_LINK = re.compile(
    rf"""(?:^|(?=[`!\]h]))(?:{CODE_SPAN}
      | !\[[^\[\]]*\]\(
      | \]\(\s*+(?:<(?P<spaced>[^<>\n]+)>|(?P<plain>(?:[^\s()]|\([^\s()]*\))++))
      | ^\ *+\[[^\]^\n]++\]:\ ++<?(?P<defined>[^\s>]+)
      | \bhref=["'](?P<attribute>[^"'\n]+)
      | ^\ *+(?:[-*+]\ ++(?:[^\n:\[]*+:\ ++)?)?<?(?P<bare>https?://[^\s<>]+(?<!:))[>:]*+(?:\s|$))""",
    re.X | re.M,
)
_HOST_FIRST = re.compile(r"([\w-]+\.)+(com|org|net|io|dev|app|ai|co|sh)/")
_MENU_SCRIPT = re.compile(
    r"""<script\b[^<>]{0,200}?\bsrc=["']?((?:[^\s"'<>]{0,200}/)?
        (?:navtreedata|menudata|toc|nav|navigation|sidebar)(?:[-.][\da-f]{6,})?\.js)\b""",
    re.I | re.X,
)
_PAGE_IN_SCRIPT = re.compile(r"""["'](\w[\w./%~-]{0,300}\.html?)\\?["'#]""")
_SELECTOR = re.compile("version|dropdown", re.I)
_OUTDATED = "boolean(//div[contains(@class, 'theme-doc-version-banner')])"


def in_markdown(text: str, url: str) -> list[str]:
    # A code span may go on over lines, so paragraphs are passed over whole or not at all.
    paragraphs = "\n".join(prose_lines(text)).split("\n\n")
    linking = (p for p in paragraphs if "](" in p or "]:" in p or "href=" in p or "://" in p)
    found = _MARKDOWN_LINK.finditer("\n\n".join(linking))
    hrefs = (
        unescape(link[link.lastgroup]) for link in found if link.lastgroup not in (None, "ticks")
    )
    return _absolute(
        url, (f"https://{href}" if _HOST_FIRST.match(href) else href for href in hrefs)
    )


def in_html(tree: Element, url: str, robots_header: str = "") -> Relations:
    base = base_of(tree, url)
    about = read_about(tree)
    anchors = list(tree.iter("a", "area", "frame", "iframe"))
    hrefs = [e.get("href" if e.tag in ("a", "area") else "src", "") for e in anchors]
    meta = meta_tags(tree)
    robots_tag = meta.get("robots", "").lower()[:100]
    robots_tag = re.sub(r"(?<![:\w])none\b", "noindex,nofollow", robots_tag)
    relations = Relations(
        language=about.language,
        version=about.version,
        version_is_of_docs=any(map(meta.get, DOCS_VERSION_TAGS)),
        robots=f"{robots_tag} {robots_header}".strip(),
    )
    for link in tree.iter("link"):
        kinds, href = link.get("rel", "").lower().split(), link.get("href", "")
        if not (target := web_url(resolve(base, href))):
            continue
        if "canonical" in kinds:
            relations.canonical = target
        elif "sitemap" in kinds:
            relations.sitemaps.append(target)
        elif "alternate" in kinds and link.get("hreflang"):
            if link.get("hreflang") != "x-default":
                relations.translations[target] = link.get("hreflang", "")
        elif {"next", "prev"} & set(kinds):
            hrefs.append(href)
    for link in (link for link in anchors if link.get("hreflang") is not None):
        if link.tag == "a" and (target := web_url(resolve(base, link.get("href", "")))):
            relations.translations.setdefault(target, link.get("hreflang", ""))
    relations.links = _absolute(base, hrefs)
    relations.versions = _absolute(base, _version_links(tree))
    relations.outdated = bool(about.version) and bool(tree.xpath(_OUTDATED))
    return relations


def routes_in(tree: Element, url: str) -> list[str]:
    """The links to the other routes of the application that a browser has shown."""
    base, app = base_of(tree, url).partition("#")[0], web_url(url)
    hrefs = tree.xpath("//a/@href[contains(., '#/') or contains(., '#!/')]", smart_strings=False)
    targets = dict.fromkeys(resolve(base, href) for href in hrefs)
    own = (target for target in targets if page_key(web_url(target) or app) == page_key(app))
    return [app + route_of(target).partition("?")[0] for target in own if route_of(target)]


def menu_scripts(html: str, url: str) -> list[str]:
    """The site's own scripts that hold its menu, as those of Doxygen and mdBook do."""
    found = _absolute(url, map(unescape, _MENU_SCRIPT.findall(html)))
    return [script for script in found if origin(script) == origin(url)]


def in_script(text: str, url: str) -> list[str]:
    """The pages that a menu's script names, and the scripts in which Doxygen's menu goes on."""
    index = re.search(r"NAVTREEINDEX\s*=\s*\[([^\]]*)", text)
    parts = range(index[1].count(",") + 1) if index else ()
    return _absolute(url, [*_PAGE_IN_SCRIPT.findall(text), *(f"navtreeindex{n}.js" for n in parts)])


def _absolute(base: str, hrefs: Iterable[str]) -> list[str]:
    targets = dict.fromkeys(href.partition("#")[0] for href in hrefs)
    return list(dict.fromkeys(filter(None, (web_url(resolve(base, t)) for t in targets if t))))


def _version_links(tree: Element) -> list[str]:
    """Where a version selector leads, the chosen version first."""
    choices = []
    for choice in tree.iter("a", "option"):
        label = None if len(choice) else choice.text
        if not label or len(label) > 30 or not _names_a_version(label):
            continue
        around = [choice, *choice.iterancestors()][:5]
        names = " ".join(
            p.get(key, "") for p in around for key in ("class", "id", "aria-label", "name")
        )
        in_text = dom.inside(choice, "p", "td") or any(part.tag == "section" for part in around)
        if not in_text and (choice.tag == "option" or _SELECTOR.search(names)):
            state = f"{choice.get('class')} {around[1].get('class')}"
            chosen = choice.get("selected") is not None or re.search(
                "active|current|selected", state
            )
            choices.append((not chosen, choice.get("href") or choice.get("value") or ""))
    return [href for _, href in sorted(choices, key=lambda choice: choice[0]) if "/" in href]


def _names_a_version(label: str) -> bool:
    """As `2.1 LTS` and `latest (3.0)` do, and `Next steps` does not."""
    first, _, rest = label.strip().partition(" ")
    goes_on_as_prose = re.match(r"(?i)(?!v\d|version|release|docs)[^\W\d]", rest)
    return bool(VERSION.fullmatch(first)) and not (first.isalpha() and goes_on_as_prose)
