"""What class names suggest about an element. A role is a hint: rules also look at the shape."""

import re
from collections import defaultdict
from functools import lru_cache

from docsrag.convert import dom
from docsrag.convert.dom import Element

KINDS = (
    "note", "tip", "info", "important", "warning", "caution", "danger", "error", "hint",
    "attention", "success", "check", "example", "question", "bug", "failure", "abstract",
)  # fmt: skip

# Each is matched against whole class names, spelt in lower case with hyphens between words.
# `~` stands for any other words.
_PATTERNS = {
    "callout": r"""
        ~(admonition(block)?|callout|alert|aside|hint|notice|notices|notecard|custom-block
          |custom-container|blockquote-tag|infobox|pageinfo)~
        | (note|tip|info|important|warning|warn|caution|danger|attention)(-?(box|block|panel))?
        | .*-(macro|box|panel|message|msg)-(note|tip|info|information|warning|caution|danger)
        | hint-container | \w{1,4}-note""",
    "kind": ".*-(note|tip|important|warning|caution|danger)",
    "part": """
        ~(title|heading|header|head|content|body|icon|text|label|inner|link|list|arrow|emoji
          |description|button)~""",
    "title": "~(title|heading|header|head|label|caption|filename|file-name)~",
    "code": """
        ~(code|codeblock|codehilite|highlight|highlighter|highlighttable|hljs|prism|shiki|chroma
          |syntax|syntaxhighlighter|listing|listingblock|literal-block|snippet|fragment|sourcecode
          |programlisting|language|lang|src|cm|monaco|terminal)~""",
    "line": """
        line|(code|token|ec|cm|code-mirror|crayon|view|highlight|hljs|giallo)-(line|l)
        |code-block-line~""",
    "gutter": """
        ~(linenos?|lineno|linenodiv|line-?numbers?|line-?nums?|line-no|gutter|gutters|blob-num
          |ln-numbers|ln-n)~ | ln|lnt|gl|linenr|lnr|giallo-ln""",
    "popup": "~(popup|popover|tooltip(-?(text|content|inner))|twoslash-completion-list|ttc)~",
    "copy": "~(copy|copybtn|copybutton|clipboard|copied|click-advice)~",
    "theme": "~(dark|light)~",
    "dark": "~(only-dark|dark-only|(image|img|logo|component|theme|mode)-dark|dark-(image|img))~",
    "diagram": "mermaid",
    "caption": "~(card-(title|heading))~|rubric|(topic|sidebar)-title",
    "signature": "(member|type|tsd|function|method|api)-signature|signature|sig",
    "prototype": "~(func)?prototype~",
    "monospace": "~(mono|monospace)~",
    "literal": "literal|monospaced|inline-code",
    "classifier": "classifier",
    "token": "token|keyword|kw\\d?|type|params|hljs-\\w+|type-signature",
    "struck": "~(strike|strikethrough|strike-through|strikeout|struck|line-through|crossed-out)~",
    "removed": "~(del|deleted|remove|removed)~",
    "flex": "(d-)?(inline-)?flex",
    "prompt": "~(prompt|input-prompt|output-prompt)",
    "header": "~(header|head|heading|thead)~",
    "message": "~(notification|toast|snackbar|alert|error|success)~",
    "separator": "~(sep|separator|divider|delimiter|spacer|hspace)~",
    "field": "(.*-)?(schema|params?|parameters?|property|field)-(item|row|entry)(-.*)?",
    "math": "math|arithmatex|katex|katex-display|math-(inline|display|block)|mwe-math-element",
    "tabs": "~(tabs?|tabbed|tabset|tablist|tabpanel?|tabber|code-?group|code-?tabs|switcher)~",
    "fold": "~(accordion|collapse|collapsible|collapsed|expand|expandable|spoiler|faq|answer)~",
    "unseen": """
        sr-only|~(visually-?hidden|screen-?reader|show-for-sr|sr-only|a11y-only|print-only)~
        |hidden|d-none|is-hidden|hide-when-js~""",
    "spoken": "~(visually-?hidden|screen-?reader|show-for-sr|sr-only|a11y-only|print-only)~",
    "button": "~(btn|button)",
    "control": "~((src|source|edit|run)-?(link|button|btn))~",
    "icon": "material-(icons|symbols)~|twemoji|fa-svg",
    "permalink": "~(anchor|anchorjs|headerlink|header-link|hash-link|permalink|hanchor|pilcrow)~",
    "noteref": "~(footnote-?ref(erence)?|fnref|noteref)~|footnote",
    "backref": "~(footnote-?back(ref)?|reversefootnote|backrefs?|fn-backref|footnote-return)~",
    "steps": "~(steps|stepper)~",
    "marker": "~(step|list|item)-(number|marker|bullet|counter|indicator)",
    "grid": "~(table|grid)~",
    # Furniture if it is also mostly links.
    "menu": """
        ~(toc|table-?of-?contents|on-this-page|outline|nav|navbar|navigation
          |subnav|sidenav|menu|sidebar|breadcrumbs?|crumbs?|pagination|paginator|pager
          |prev|previous|next|prevnext|tags|social|toolbar|dropdown-(panel|trigger))~
        |contents|dropdown""",
    # Furniture if it is also short.
    "widget": """
        ~(breadcrumbs?|feedback|helpful|rating|edit-(this|link|page|on|meta|button|url)|editsection
          |page-(edit|actions|meta|info|tools)|last-?(updated?|modified|mod|edit|edited)|git-info
          |(back|scroll)-to-top|skip-(link|to|nav)|share|sharing|newsletter|subscribe|advert
          |advertisement|ads|carbonads|sponsored|cookies?-(banner|consent|notice|bar|popup)
          |consent|gdpr|reading-time|read-time|version-(banner|badge|warning)|viewcode-link
          |source-link|view-source|announcement|announce|search-(box|bar|form|results|modal)
          |(site|page|doc|docs|post|entry|article|content)-footer|contributors
          |(post|entry|article)-meta|byline|dateline|no-?print)~
        |footer""",
    # Furniture unless it is most of the content.
    "comments": """
        comments|comments?-(area|list|section|respond|wrap|wrapper|form)|disqus~|giscus
        |~(related|recommended|popular|recent|more)-(posts?|articles?|content|stories)~
        |author-(bio|box|card)|my-bio|about-(the-)?author""",
    "footer": "((site|page|docs?|global|main|copyright)-)?footer",
    "banner": "masthead|(site|global)-(header|banner)",
    "sidebar": "~(sidebar|sphinxsidebar|navigation|navbar)~",
    "consent": "~(cookies?-(banner|consent|notice|bar|popup)|consent-(banner|bar|popup))~",
    "brand": """
        ~(logo|brand|masthead|navbar|(site|project|menu|app)-(name|title|header)
          |project(name|brief)|site(name|title))~|sidebar|sphinxsidebar""",
    "badge": """
        ~(badge|pill|chip)~|(.*-)?(tag|flag)|label-\\w+|signature-attributes|mlabel|since""",
    # Furniture if it also stands apart from the text.
    "edge": """
        ~(masthead|banner|topbar|modal|cta|promo|copyright)~
        |((site|page|docs?|global|main)-)?(header|footer)""",
    # A menu that no author's list is named like.
    "bar": "~(nav|navbar|navigation|breadcrumbs?|pagination|pager|prev|tags|social|toolbar)~",
}
_ROLES = {
    role: re.compile(
        re.sub(r"~(?=\()", "(?:.*-)?", pattern).replace("~", "(?:-.*)?"),
        re.X,
    )
    for role, pattern in _PATTERNS.items()
}
# Colours, and names like `has-sidebar`, which tell what an element holds and not what it is.
_NO_ROLE = re.compile(r"(bg|text(?!-decoration|-strike)|border)-.*")
_QUALIFIER = re.compile(r"(^|-)(has|with|no|not|show|without)-(?!for-sr).*")
FURNITURE_ARIA_ROLES = (
    "navigation", "search", "banner", "contentinfo", "menu", "menubar", "toolbar", "dialog",
    "alertdialog", "status",
)  # fmt: skip
_INDEXED_ATTRIBUTES = {
    "hidden", "aria-hidden", "style", "data-as", "data-bs-content", "data-content",
    "data-tippy-content", "data-note",
}  # fmt: skip
_NOT_SHOWN = re.compile(r"display:\s*none|visibility:\s*hidden")
_SHOWN_WHEN_WIDE = re.compile(
    r"(sm|md|lg|xl):(block|flex|grid|inline|table)|d-(sm|md|lg|xl)-(?!no)"
)


def names(value: str) -> list[str]:
    """Class names in one spelling: `codeBlock_Title` is `code-block-title`."""
    plain = (
        re.sub(r"^\w{1,2}[:_]", "", name) if ":hidden" not in name else "" for name in value.split()
    )
    return [
        re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[-_/]+", "-", name)
        .lower()
        .strip("-")
        for name in plain
        if name and not re.search(r"[:\[(]", name) and len(name) < 80
    ]


@lru_cache(maxsize=4096)
def roles_in(value: str) -> frozenset[str]:
    found: set[str] = set()
    for name in (_QUALIFIER.sub("", name) for name in names(value)):
        if not _NO_ROLE.fullmatch(name):
            roles = {role for role, pattern in _ROLES.items() if pattern.fullmatch(name)}
            found |= roles - {"callout"} if "part" in roles else roles
    if _SHOWN_WHEN_WIDE.search(value):
        found.discard("unseen")
    return frozenset(found)


def roles_of(element: Element) -> frozenset[str]:
    return roles_in(element.get("class", ""))


def all_roles(element: Element) -> frozenset[str]:
    """By its id too, unless that is a section's, which is the author's word and tells nothing."""
    name = element.get("id")
    if not name or element.tag in ("section", *dom.HEADINGS) or "section" in dom.classes(element):
        return roles_of(element)
    roles = roles_in(name)
    return roles_of(element) | (frozenset() if roles and _is_section(element, name) else roles)


def _is_section(element: Element, name: str) -> bool:
    """The element has a heading and text, as a chapter on comments has, and no form or dates."""
    heading = dom.first(element, *dom.HEADINGS[1:])
    if heading is None or not dom.has(element, "p", "pre") or dom.has(element, "form", "time"):
        return False
    is_named_so = "section" in element.get("class", "")
    return is_named_so or element[0] is heading or name.lower()[:5] in dom.text(heading).lower()


def is_hidden(element: Element) -> bool:
    if element.get("hidden") not in (None, "until-found") or "unseen" in roles_of(element):
        return True
    return bool(_NOT_SHOWN.search(element.get("style", "")))


def index(root: Element) -> dict[str, list[Element]]:
    """The elements below the root by role, ARIA's roles included, in one pass over the tree."""
    found = defaultdict(list)
    for element in root.iterdescendants():
        for name, value in element.items():
            if name == "class":
                for role in roles_in(value):
                    found[role].append(element)
            elif name == "role":
                found[f"role={value}"].append(element)
            elif name in _INDEXED_ATTRIBUTES:
                found[f"@{name}"].append(element)
            elif name == "id" and element.tag in ("div", "ul", "aside", "span", "a", "p"):
                found["@id"].append(element)
    return found
